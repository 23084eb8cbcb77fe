;;;; Formatted output (section 22.3): tabs, justification, and the directives of the pretty printer.

(in-package "FUNCL-INTERNALS")

(defconstant +default-justification-line-width+ 72)

(define-format-directive (format-tabulate #\T) ((target :count 1) (increment :count 1))
  (let ((pretty (find-pretty-stream stream)))
    (cond (colon-p (pprint-tab (if at-sign-p :section-relative :section) target increment stream))
          (pretty (enqueue-tab pretty (if at-sign-p :line-relative :line) target increment))
          (t (let ((column (%stream-column stream)))
               (output-repeated #\Space
                                (cond (column (tab-width column target increment at-sign-p))
                                      (at-sign-p target)
                                      (t 2))
                                stream))))))

(define-format-directive (format-conditional-newline #\_) ()
  (pprint-newline (if colon-p (if at-sign-p :mandatory :fill) (if at-sign-p :miser :linear)) stream))

(define-format-directive (format-indent #\I) ((amount fixnum 0))
  (pprint-indent (if colon-p :current :block) amount stream))

;;; Logical blocks

(defun logical-block-directive-p (directive)
  (and (char= (directive-character directive) #\<)
       (directive-colon-p (directive-closer directive))))

(defun constant-clause-text (items)
  "The text of a clause that is the prefix or the suffix of a logical block."
  (with-output-collected (text)
    (dolist (item items)
      (unless (or (stringp item)
                  (and (member (directive-character item) '(#\~ #\% #\| #\Newline))
                       (every #'integerp (directive-parameters item))))
        (directive-error item "The prefix and the suffix of a logical block must be constant text.")))
    (run-format-items items text (make-format-arguments '()))))

(defun split-after-blanks (text newline)
  "Return the pieces of TEXT, with the directive NEWLINE after each group of blanks."
  (loop with start = 0
        while (< start (length text))
        nconc (let* ((blank (position #\Space text :start start))
                     (end (or (and blank (position #\Space text :start blank :test #'char/=)) (length text))))
                (cons (subseq text (shiftf start end) end) (and blank (list newline))))))

(defun insert-fill-newlines (items newline)
  "Return ITEMS with the directive NEWLINE after their blanks, other than those in a nested ~<."
  (loop for item in items
        when (and (not (stringp item)) (char/= (directive-character item) #\<))
          do (setf (directive-clauses item)
                   (mapcar (lambda (clause) (insert-fill-newlines clause newline)) (directive-clauses item)))
        nconc (if (stringp item) (split-after-blanks item newline) (list item))))

(defun prepare-logical-block-directive (directive)
  "Give DIRECTIVE exactly three clauses: a prefix and a suffix of one string each, around the body."
  (let* ((clauses (directive-clauses directive))
         (count (length clauses))
         (parentheses-p (directive-colon-p directive))
         (body (if (= count 1) (first clauses) (second clauses))))
    (when (> count 3)
      (directive-error directive "This logical block has ~D segments; expected at most 3." count))
    (when (directive-parameters directive)
      (directive-error directive "A logical block takes no parameters."))
    ;; If one string held the directive, every program would keep the pretty printer.
    (when (directive-at-sign-p (directive-closer directive))
      (setf body (insert-fill-newlines body (parse-directive (concatenate 'string "~:" "_") 0))))
    (setf (directive-function directive) #'format-logical-block
          (directive-clauses directive)
          `((,(cond ((> count 1) (constant-clause-text (first clauses))) (parentheses-p "(") (t "")))
            ,body
            (,(cond ((> count 2) (constant-clause-text (third clauses))) (parentheses-p ")") (t "")))))))

(defun take-remaining-arguments (arguments)
  (let ((count (remaining-argument-count arguments)))
    (incf (arguments-index arguments) count)
    (setf (arguments-previous arguments) '())
    (shiftf (arguments-remaining arguments) '())))

(defun format-logical-block (directive stream arguments)
  (destructuring-bind ((prefix) body (suffix)) (directive-clauses directive)
    (let* ((at-sign-p (directive-at-sign-p directive))
           (list (if at-sign-p
                     (take-remaining-arguments arguments)
                     (next-format-argument directive arguments)))
           (terminators (directive-terminators directive))
           ;; A list of arguments is not data, so it gets no label.
           (*labelled-object* (if at-sign-p list *labelled-object*)))
      (call-with-logical-block (lambda (stream)
                                 (let ((elements (make-format-arguments list stream)))
                                   (catch elements
                                     (run-format-items body stream elements))))
                               stream list prefix
                               (and (rest terminators) (directive-at-sign-p (first terminators)))
                               suffix))))

;;; Justification

(defun line-overflow-directive-p (directive)
  "True for ~<...~:;...~>."
  (and (char= (directive-character directive) #\<)
       (not (logical-block-directive-p directive))
       (directive-colon-p (first (directive-terminators directive)))))

(defun refuse-pretty-directives (items place)
  (let ((offender (find-nested-directive (lambda (directive)
                                           (case (directive-character directive)
                                             ((#\W #\_ #\I) t)
                                             (#\T (directive-colon-p directive))
                                             (#\< (logical-block-directive-p directive))))
                                         items)))
    (when offender
      (directive-error offender "A directive of the pretty printer cannot be ~A." place))))

(defun check-justification-directive (directive)
  (dolist (clause (directive-clauses directive))
    (refuse-pretty-directives clause "inside a justification"))
  (dolist (separator (rest (directive-terminators directive)))
    (when (directive-colon-p separator)
      (directive-error separator "~~:; may only end the first clause of ~~<."))))

(defun output-justified (segments padding pad-before-p pad-after-p padchar stream)
  "Write SEGMENTS with PADDING pad characters spread between them, and around them as asked."
  (let ((gaps (+ (1- (length segments)) (if pad-before-p 1 0) (if pad-after-p 1 0))))
    (flet ((output-gap ()
             (let ((width (floor padding gaps)))
               (output-repeated padchar width stream)
               (decf padding width)
               (decf gaps))))
      (when pad-before-p
        (output-gap))
      (loop for (segment . later) on segments
            do (%write-string segment stream)
               (when (or later pad-after-p)
                 (output-gap))))))

(defun collect-justified-segments (directive stream arguments)
  "Return the texts of the clauses of ~< that run to their end, other than one before ~:;. Then return
that one's text, the columns that it leaves for the line, and the exit of any ~^."
  (let ((segments '()) (overflow-text nil) (room nil) (exit nil))
    (loop for clause in (directive-clauses directive)
          for terminator in (directive-terminators directive)
          for text = (with-output-collected (segment) (setf exit (run-format-items clause segment arguments)))
          until exit
          do (if (directive-colon-p terminator)
                 (with-directive-parameters
                     ((spare fixnum 0)
                      (width fixnum (or (%stream-line-length stream) +default-justification-line-width+)))
                     terminator arguments
                   (setf overflow-text text
                         room (- width spare)))
                 (push text segments)))
    (values (or (nreverse segments) (list "")) overflow-text room exit)))

(define-format-directive (format-justification #\<)
    ((mincol :count 0) (colinc (and fixnum (integer 1)) 1) (minpad :count 0) (padchar character #\Space))
  (multiple-value-bind (segments overflow-text room exit)
      (collect-justified-segments directive stream arguments)
    (let* ((text-width (reduce #'+ segments :key #'length))
           (least (+ text-width (* minpad (1- (length segments)))))
           (width (+ mincol (* colinc (max 0 (ceiling (- least mincol) colinc))))))
      (when (and overflow-text (> (+ (or (%stream-column stream) 0) width) room))
        (%write-string overflow-text stream))
      (output-justified segments (- width text-width)
                        (or colon-p (not (or at-sign-p (rest segments)))) at-sign-p padchar stream)
      (when (eq exit :iteration)
        (return exit)))))
