;;;; Formatted output (section 22.3): parsing a control string.
;;;;
;;;; The result is a list of items: strings to write, and directives. A bracketing directive holds its
;;;; clauses, which are such lists too. Every error of syntax is found here, before any output.

(in-package "FUNCL-INTERNALS")

(define-condition format-error (simple-error)
  ((control :initarg :control :reader format-error-control)
   (position :initarg :position :reader format-error-position))
  (:report report-format-error)
  (:documentation "A control string is malformed, or does not suit its arguments."))

(define-condition format-argument-error (format-error type-error) ()
  (:documentation "An argument or a parameter of a format directive has the wrong type."))

(defun report-format-error (condition stream)
  (let* ((control (format-error-control condition))
         (position (format-error-position condition))
         (start (1+ (or (position #\Newline control :end position :from-end t) -1))))
    (format stream "FORMAT: ~?~%  ~A~%  ~VA^"
            (simple-condition-format-control condition) (simple-condition-format-arguments condition)
            (subseq control start (position #\Newline control :start position))
            (- position start) "")))

(defstruct (format-directive (:conc-name directive-) (:constructor make-directive (control position))
                             (:copier nil) (:predicate nil))
  ;; The control string, and the position of the tilde in it.
  (control "" :type simple-string :read-only t)
  (position 0 :type index :read-only t)
  (character #\~ :type character)
  (colon-p nil :type boolean)
  (at-sign-p nil :type boolean)
  ;; Each is an integer, a character, NIL if omitted, :ARGUMENT for V or :COUNT for #.
  (parameters '() :type list)
  ;; The name in ~/name/, or what a tilde and a newline leave in place.
  (text "" :type simple-string)
  (clauses '() :type list)
  ;; The directive that ends each clause.
  (terminators '() :type list)
  ;; (directive stream arguments): see DEFINE-FORMAT-DIRECTIVE.
  (function #'identity :type function))

(defvar *format-directive-definitions* (make-array 128 :initial-element nil)
  "By the code of a directive's upper-case character: its function, consed to its number of parameters.")

(declaim (ftype (function (t t &rest t) nil) directive-error))
(defun directive-error (directive control &rest arguments)
  (error 'format-error :control (directive-control directive) :position (directive-position directive)
                       :format-control control :format-arguments arguments))

;;; One directive

(defun control-character-at (directive index)
  (let ((control (directive-control directive)))
    (if (< index (length control))
        (schar control index)
        (directive-error directive "The control string ends inside this directive."))))

(defun parse-directive-parameter (directive index)
  "Return the parameter at INDEX, or NIL if there is none, and the index after it."
  (let ((char (control-character-at directive index)))
    (case char
      ((#\V #\v) (values :argument (1+ index)))
      (#\# (values :count (1+ index)))
      (#\' (values (control-character-at directive (1+ index)) (+ index 2)))
      ((#\+ #\- #\0 #\1 #\2 #\3 #\4 #\5 #\6 #\7 #\8 #\9)
       (multiple-value-bind (integer end)
           (parse-integer (directive-control directive) :start index :junk-allowed t)
         (values (or integer (directive-error directive "The sign ~C has no digits after it." char)) end)))
      (t (values nil index)))))

(defun parse-directive-parameters (directive index)
  (let ((parameters '()))
    (loop (multiple-value-bind (parameter end) (parse-directive-parameter directive index)
            (let ((more (char= (control-character-at directive end) #\,)))
              (when (or parameter more)
                (push parameter parameters))
              (unless more
                (setf (directive-parameters directive) (nreverse parameters))
                (return end))
              (setf index (1+ end)))))))

(defun parse-directive-modifiers (directive index)
  (loop for char = (control-character-at directive index)
        while (find char ":@")
        do (when (if (char= char #\:)
                     (shiftf (directive-colon-p directive) t)
                     (shiftf (directive-at-sign-p directive) t))
             (directive-error directive "The modifier ~C appears twice." char))
           (incf index))
  index)

(defun parse-directive-text (directive index)
  "Take the text at INDEX that belongs to DIRECTIVE, if it is of a kind that has any. Return its end."
  (let ((control (directive-control directive)))
    (case (directive-character directive)
      (#\/ (let ((end (or (position #\/ control :start index)
                          (directive-error directive "The function name has no closing slash."))))
             (setf (directive-text directive) (string-upcase (subseq control index end)))
             (1+ end)))
      (#\Newline
       (let ((end (or (position-if-not (lambda (char) (member char '(#\Space #\Tab #\Page #\Return)))
                                       control :start index)
                      (length control))))
         (setf (directive-text directive)
               (subseq control
                       (if (directive-at-sign-p directive) (1- index) index)
                       (if (directive-colon-p directive) end index)))
         end))
      (t index))))

(defun attach-directive-function (directive)
  (let* ((char (directive-character directive))
         (definition (or (and (< (char-code char) 128)
                              (svref *format-directive-definitions* (char-code char)))
                         (directive-error directive "There is no directive ~~~:C." char)))
         (count (length (directive-parameters directive))))
    (when (> count (cdr definition))
      (directive-error directive "~~~:C has ~D parameter~:P; expected at most ~D."
                       char count (cdr definition)))
    (setf (directive-function directive) (car definition))))

(defun parse-directive (control start)
  "Return the directive whose tilde is at START, and the index after it."
  (let* ((directive (make-directive control start))
         (index (parse-directive-modifiers directive (parse-directive-parameters directive (1+ start)))))
    (setf (directive-character directive) (char-upcase (schar control index)))
    (unless (find (directive-character directive) ";)]}>")
      (attach-directive-function directive))
    (values directive (parse-directive-text directive (1+ index)))))

;;; Nesting

(defun parse-format-clause (control index)
  "Return the items from INDEX on, the directive that ends them or NIL at the end, and the next index."
  (let ((items '()))
    (loop (let* ((tilde (position #\~ control :start index))
                 (text-end (or tilde (length control))))
            (when (< index text-end)
              (push (subseq control index text-end) items))
            (unless tilde
              (return (values (nreverse items) nil text-end)))
            (multiple-value-bind (directive end) (parse-directive control tilde)
              (case (directive-character directive)
                ((#\; #\) #\] #\} #\>) (return (values (nreverse items) directive end)))
                ((#\( #\[ #\{ #\<) (setf end (parse-bracketed-clauses directive end))))
              (push directive items)
              (setf index end))))))

(defun parse-bracketed-clauses (directive index)
  "Give DIRECTIVE the clauses that start at INDEX, and return the index after its closing directive."
  (let* ((opener (directive-character directive))
         (closer (schar ")]}>" (position opener "([{<"))))
    (loop (multiple-value-bind (items terminator end)
              (parse-format-clause (directive-control directive) index)
            (unless terminator
              (directive-error directive "~~~C has no matching ~~~C." opener closer))
            (push items (directive-clauses directive))
            (push terminator (directive-terminators directive))
            (setf index end)
            (let ((char (directive-character terminator)))
              (cond ((char= char closer) (return))
                    ((not (and (char= char #\;) (find opener "[<")))
                     (directive-error terminator "Found ~~~C where ~~~C was expected." char closer))))))
    (setf (directive-clauses directive) (nreverse (directive-clauses directive))
          (directive-terminators directive) (nreverse (directive-terminators directive)))
    (case opener
      (#\[ (check-conditional-directive directive))
      (#\< (if (logical-block-directive-p directive)
               (prepare-logical-block-directive directive)
               (check-justification-directive directive))))
    index))

(defun directive-closer (directive)
  (first (last (directive-terminators directive))))

(defun find-nested-directive (predicate items)
  "Return the first directive among ITEMS, at any depth, that satisfies PREDICATE."
  (dolist (item items)
    (unless (stringp item)
      (let ((found (if (funcall predicate item)
                       item
                       (some (lambda (clause) (find-nested-directive predicate clause))
                             (directive-clauses item)))))
        (when found
          (return found))))))

(defun parse-format-control (control)
  "Return the items of the simple string CONTROL, which they refer to."
  (multiple-value-bind (items terminator) (parse-format-clause control 0)
    (when terminator
      (directive-error terminator "~~~C is outside any construct that it could belong to."
                       (directive-character terminator)))
    (when (find-nested-directive #'line-overflow-directive-p items)
      (refuse-pretty-directives items "in a control string whose justification has a clause for overflow"))
    items))

;;; The cache

(defconstant +format-cache-size+ 256)

(defvar *format-cache* (make-array +format-cache-size+ :initial-element nil)
  "Recently parsed control strings, by a hash of their text: a private copy consed to its items.")

(defun format-control-items (string)
  "Return the parsed form of the control STRING."
  (let ((control (if (typep string 'character-buffer) string (%simple-string string)))
        (cache *format-cache*))
    (declare (type simple-vector cache))
    (with-string-kind (control)
      (let* ((length (length control))
             (slot (let ((hash length))
                     (declare (type (unsigned-byte 32) hash))
                     (dotimes (index length (logand (logxor hash (ash hash -9)) (1- +format-cache-size+)))
                       (setf hash (logand (+ (* hash 33) (char-code (schar control index))) #xFFFFFFFF)))))
             (entry (svref cache slot)))
        (if (and entry
                 (let ((cached (car entry)))
                   (declare (type character-buffer cached))
                   (and (= (length cached) length)
                        (dotimes (index length t)
                          (unless (char= (schar cached index) (schar control index))
                            (return nil))))))
            (cdr entry)
            (cdr (setf (svref cache slot) (make-format-cache-entry control))))))))

(defun make-format-cache-entry (control)
  (let ((copy (replace (make-string (length control)) control)))
    (cons copy (parse-format-control copy))))
