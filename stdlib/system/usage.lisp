;;;; Compilation units, and the warnings about how a program uses its names.

(in-package "FUNCL-INTERNALS")

(defstruct (function-use (:copier nil) (:predicate nil))
  "A call of a global function, or a reference to one, to be judged when all definitions are known."
  name
  ;; NIL unless it is a call that shows how many arguments it has.
  (count nil :type (or null index))
  (span nil :type (or null span))
  ;; Where its name is written, if it was undefined then.
  (name-span nil :type (or null span))
  (notes '() :type list)
  ;; What MUFFLING-DECLARATIONS says of its place.
  (muffling '() :type list)
  (package *package* :type package))

(defstruct (compilation-unit (:constructor make-compilation-unit ()) (:copier nil) (:predicate nil))
  ;; The uses of functions, latest first.
  (uses '() :type list)
  ;; From the name of each function that it defines to a (least . most) for each definition that shows them.
  (functions (make-hash-table :test 'equal) :type hash-table)
  ;; From such a name to the declared types of the required parameters of its latest definition.
  (parameter-types (make-hash-table :test 'equal) :type hash-table))

(defvar *compilation-unit* nil "The unit that collects the uses of functions, if any.")

(defun note-unit-definitions (definitions)
  (loop with table = (compilation-unit-functions *compilation-unit*)
        for (kind . name) in definitions
        when (eq kind :function)
          do (setf (gethash name table) (gethash name table))))

(defun %note-arity (name least most &optional parameter-types)
  "Note that a definition of NAME takes from LEAST to MOST arguments. MOST is NIL if there is no limit."
  (when (and *compilation-unit* least)
    (setf (gethash name (compilation-unit-parameter-types *compilation-unit*)) parameter-types)
    (push (cons least most) (gethash name (compilation-unit-functions *compilation-unit*)))))

;;; Counts of arguments

(defun function-arities (name unit)
  "Return a (least . most) for each definition that a call of NAME may reach, or NIL if they are not known."
  (multiple-value-bind (arities defined-p) (gethash name (compilation-unit-functions unit))
    (let ((function (%symbol-function (%function-record name))))
      (cond (defined-p arities)
            ((typep function 'generic-function)
             (ignore-errors (list (multiple-value-call #'cons
                                    (lambda-list-arity (generic-function-lambda-list function))))))
            ((functionp function) (multiple-value-bind (least most) (%function-arity function)
                                    (and least (list (cons least most)))))))))

(defun wrong-count-text (name count least most)
  (diagnostic-text "~S is called with ~D argument~:P; expected ~A"
                   (list name count (cond ((null most) (format nil "at least ~D" least))
                                          ((= least most) (format nil "exactly ~D" least))
                                          (t (format nil "from ~D to ~D" least most))))))

(defun %note-wrong-count (name count least most forms)
  (signal-diagnostic :warning (forms-span forms) (wrong-count-text name count least most) (forms-notes forms) forms))

;;; Functions

(defun known-function-p (name unit)
  (or (fboundp name) (nth-value 1 (gethash name (compilation-unit-functions unit)))))

(defun near-function-name (name unit)
  (flet ((similar (symbol)
           (if (consp name) (list 'setf symbol) symbol)))
    (let ((symbol (near-name (%block-name name) (lambda (other) (known-function-p (similar other) unit)))))
      (and symbol (similar symbol)))))

(defun judge-function-use (use unit)
  (let* ((name (function-use-name use))
         (count (function-use-count use))
         (arities (and count (function-arities name unit)))
         (*package* (if (package-name (function-use-package use)) (function-use-package use) *package*)))
    (flet ((report (severity span message &optional notes)
             (signal-diagnostic severity (or span (function-use-span use)) message
                                (append (and (not span) (function-use-notes use)) notes)
                                `(((declare ,@(reverse (function-use-muffling use)))))
                                (and count (function-use-span use)))))
      (cond ((not (known-function-p name unit))
             (report :style-warning (function-use-name-span use)
                     (diagnostic-text "the function ~S is undefined" (list name))
                     (near-name-notes (near-function-name name unit))))
            ((and count (symbolp name) (macro-function name) (function-use-name-span use))
             (report :style-warning (function-use-name-span use)
                     (diagnostic-text "~S is called as a function, because this comes before its definition as a macro"
                                      (list name))))
            ((and arities (loop for (least . most) in arities never (<= least count (or most count))))
             (report (if (%standard-symbol-p (%block-name name)) :warning :style-warning) nil
                     (wrong-count-text name count (car (first arities)) (cdr (first arities)))))))))

(defun %note-call (name count forms)
  "Note that the first of FORMS uses the global function NAME, with COUNT arguments if that is not NIL."
  (let ((unit *compilation-unit*))
    (when (and unit *compilation*)
      (let ((use (make-function-use :name name :count count :span (forms-span forms) :notes (forms-notes forms)
                                    :muffling (muffling-declarations forms)
                                    :name-span (and (not (known-function-p name unit))
                                                    (symbol-span (%block-name name) forms :own-element-p t)))))
        (if (%protected-function-p name)
            (judge-function-use use unit)
            (push use (compilation-unit-uses unit)))))))

(defun forget-undefined-functions ()
  "Drop the uses of what is undefined so far, since some of the unit's definitions will never be seen."
  (let ((unit *compilation-unit*))
    (setf (compilation-unit-uses unit)
          (remove-if-not (lambda (use) (known-function-p (function-use-name use) unit))
                         (compilation-unit-uses unit)))))

(defun %call-with-compilation-unit (function &key override)
  (if (and *compilation-unit* (not override))
      (funcall function)
      (let ((unit (make-compilation-unit)))
        (flet ((judge-uses ()
                 (dolist (use (reverse (compilation-unit-uses unit)))
                   (judge-function-use use unit))))
          (multiple-value-prog1 (let ((*compilation-unit* unit))
                                  (funcall function))
            (cond ((null (compilation-unit-uses unit)))
                  (*compilation* (judge-uses))
                  (t (call-with-compilation (make-compilation) #'judge-uses))))))))

(defun call-with-unit-policy (function &key override policy &allow-other-keys)
  (declare (type (or null (cons (eql optimize))) policy))
  (let ((*policy* (if override '() *policy*))
        (*policy-limits* (if override '() *policy-limits*)))
    (when policy
      (proclaim policy))
    (%call-with-compilation-unit function :override override)))

(defmacro with-compilation-unit ((&rest options &key override (policy nil policy-p)) &body body)
  "Run BODY, and hold back the warnings about the uses of functions until the outermost unit ends. POLICY is an OPTIMIZE
specifier that is proclaimed meanwhile; with OVERRIDE it starts from the default policy."
  (declare (ignore override policy))
  `(,(if policy-p 'call-with-unit-policy '%call-with-compilation-unit) (lambda () (progn ,@body)) ,@options))

;;; Variables

(defun %note-undefined-variable (name environment forms)
  (let ((span (symbol-span name forms :own-element-p t))
        (near (near-name name (lambda (other)
                                (or (logtest (logior +special-flag+ +constant-flag+) (%symbol-flags other))
                                    (%info other :symbol-macro)
                                    (find-if (lambda (entry)
                                               (and (member (first entry) '(:variable :symbol-macro))
                                                    (eq (second entry) other)))
                                             environment))))))
    (signal-diagnostic :warning (or span (forms-span forms))
                       (diagnostic-text "the variable ~S is undefined" (list name))
                       (append (and (not span) (expansion-notes forms))
                               (if (and (not near) (fboundp name) (not (macro-function name)))
                                   (list (cons "help" (diagnostic-text "the function is #'~S" (list name))))
                                   (near-name-notes near)))
                       forms)))

(defun %note-unused-variable (name forms)
  "Warn of an unused variable, unless a macro has made up its name."
  (let ((span (symbol-span name forms)))
    (when (or span
              (not (or (compilation-source *compilation*)
                       (eq (find-symbol (symbol-name name) (%symbol-package '%note-call)) name))))
      (signal-diagnostic :style-warning span (diagnostic-text "the variable ~S is never used" (list name))
                         (list (cons "help" (diagnostic-text "if that is intended, add (declare (ignore ~(~S~)))"
                                                             (list name))))
                         forms))))

;;; Definitions that change under a file

(defun %note-changed-definition (key name)
  "Warn if the file being compiled has relied on a definition of NAME that it now replaces, and that it did not make."
  (flet ((noted-p (kind)
           (loop for (noted-kind . entry) in *unit-definitions*
                 thereis (and (eq noted-kind kind) (eq (first entry) key) (eq (second entry) name)))))
    (when (and *compilation* (listp *unit-definitions*) (noted-p :assumption) (not (noted-p :fingerprint)))
      (signal-diagnostic :style-warning (forms-span '())
                         (diagnostic-text "earlier forms of this file were compiled against the old definition of ~S"
                                          (list name))
                         '(("help" . "compile the file again if they are to use the new one"))))))
