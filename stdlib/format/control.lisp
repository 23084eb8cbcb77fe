;;;; Formatted output (section 22.3): conditionals, iteration, recursion, escapes and function calls.

(in-package "FUNCL-INTERNALS")

(define-format-directive (format-go-to #\*) ((count index))
  (cond ((and colon-p at-sign-p) (directive-error directive "~~* cannot have both modifiers."))
        (at-sign-p (go-to-format-argument directive arguments (+ (arguments-origin arguments) (or count 0))))
        (colon-p (back-up-format-argument directive arguments (or count 1)))
        (t (go-to-format-argument directive arguments (+ (arguments-index arguments) (or count 1))))))

;;; Conditionals

(defun check-conditional-directive (directive)
  (let ((count (length (directive-clauses directive)))
        (colon-p (directive-colon-p directive))
        (at-sign-p (directive-at-sign-p directive)))
    (cond ((and colon-p at-sign-p) (directive-error directive "~~[ cannot have both modifiers."))
          ((and colon-p (/= count 2)) (directive-error directive "~~:[ has ~D clause~:P; expected 2." count))
          ((and at-sign-p (/= count 1)) (directive-error directive "~~@[ has ~D clauses; expected 1." count)))
    (loop for (separator . later) on (directive-terminators directive)
          when (and later (directive-colon-p separator) (or colon-p (rest later)))
            do (directive-error separator "~~:; may only start the last clause of a plain ~~[."))))

(defun select-format-clause (directive selector)
  "The clause of ~[ with the number SELECTOR, or else its default clause, or else NIL."
  (loop for (clause . later) on (directive-clauses directive)
        for terminator in (directive-terminators directive)
        for index of-type index from 0
        when (eql index selector)
          return clause
        when (directive-colon-p terminator)
          return (first later)))

(define-format-directive (format-conditional #\[) ((selector integer))
  (let ((clauses (directive-clauses directive)))
    (return (run-format-items (cond (colon-p (if (next-argument) (second clauses) (first clauses)))
                                    (at-sign-p (when (next-argument)
                                                 (back-up-format-argument directive arguments)
                                                 (first clauses)))
                                    (t (select-format-clause directive
                                                             (or selector (next-argument integer)))))
                              stream arguments))))

;;; Iteration and recursion

(defun next-format-body (directive arguments)
  "Take a format control from ARGUMENTS, and return it as a function or a list of items."
  (let ((control (checked-for-directive directive (next-format-argument directive arguments)
                                        (or string function))))
    (if (functionp control) control (format-control-items control))))

(defun next-argument-list (directive arguments)
  "Take a list from ARGUMENTS, and return the position at its start."
  (make-format-arguments (checked-for-directive directive (next-format-argument directive arguments) list)))

(defun run-format-body (body directive stream arguments)
  (if (functionp body)
      (run-format-function body directive stream arguments)
      (run-format-items body stream arguments)))

(defmacro with-argument-origin ((arguments) &body body)
  "Run BODY with ~@* counting from the next of ARGUMENTS."
  `(let ((outer-origin (shiftf (arguments-origin ,arguments) (arguments-index ,arguments))))
     ,@body
     (setf (arguments-origin ,arguments) outer-origin)))

(defun run-format-step-on-sublist (body directive stream sublists)
  "Perform one step of ~:{, and return true if it ends the iteration."
  (let ((arguments (if (arguments-remaining sublists)
                       (next-argument-list directive sublists)
                       (make-format-arguments '()))))
    (unless (%proper-list-p (arguments-all arguments))
      (directive-type-error directive (cdr (last (arguments-all arguments))) 'list))
    (setf (arguments-sublists arguments) sublists)
    (eq (run-format-body body directive stream arguments) :iteration)))

(define-format-directive (format-iteration #\{) ((limit integer))
  (let* ((body (or (first (directive-clauses directive)) (next-format-body directive arguments)))
         (source (if at-sign-p arguments (next-argument-list directive arguments)))
         (at-least-once (directive-colon-p (first (directive-terminators directive)))))
    (with-argument-origin (source)
      (loop for step of-type index from 0
            while (and (or (null limit) (< step limit))
                       (or (arguments-remaining source) (and at-least-once (zerop step))))
            until (if colon-p
                      (run-format-step-on-sublist body directive stream source)
                      (run-format-body body directive stream source))))))

(define-format-directive (format-recursively #\?) ()
  (let* ((body (next-format-body directive arguments))
         (source (if at-sign-p arguments (next-argument-list directive arguments))))
    (with-argument-origin (source)
      (run-format-body body directive stream source))))

(defun format-parameters-ordered-p (low middle high)
  (cond ((and (integerp low) (integerp middle) (integerp high)) (<= low middle high))
        ((and (characterp low) (characterp middle) (characterp high)) (char<= low middle high))))

(define-format-directive (format-escape #\^) ((first t) (second t) (third t))
  (let ((tested (if colon-p
                    (or (arguments-sublists arguments)
                        (directive-error directive "~~:^ is not directly inside ~~:{ or ~~:@{."))
                    arguments)))
    (when (cond (third (format-parameters-ordered-p first second third))
                (second (eql first second))
                (first (eql first 0))
                (t (null (arguments-remaining tested))))
      (return (if colon-p :iteration :step)))))

;;; Function calls

(defconstant +format-function-argument-count+ 4 "~/NAME/ passes a stream, an object and two flags, and then parameters.")

(defun in-library-package-p (symbol)
  "Return true if SYMBOL belongs to one of the packages that the library makes. It makes the user's last of all."
  (declare (type symbol symbol))
  (let ((later (member (symbol-package symbol) (%all-packages))))
    (and (member (load-time-value (%find-package "COMMON-LISP-USER")) (rest later)) t)))

(defun format-function-name-p (symbol)
  "Return true if ~/NAME/ can call SYMBOL. A control can be computed, so every program keeps all such functions."
  (declare (type symbol symbol))
  (let ((function (%symbol-function symbol)))
    (cond ((not (functionp function)) nil)
          ((in-library-package-p symbol) (member symbol '(pprint-fill pprint-linear pprint-tabular format)))
          ((instance-of-p function 'standard-generic-function)
           (generic-function-takes-plain-arguments-p function +format-function-argument-count+))
          (t (%takes-plain-arguments-p function +format-function-argument-count+)))))

(defun directive-function-name (directive)
  "The symbol that ~/name/ names."
  (let* ((text (directive-text directive))
         (colon (position #\: text))
         (package-name (if colon (subseq text 0 colon) "COMMON-LISP-USER"))
         (name (subseq text (cond ((null colon) 0)
                                  ((eql (position #\: text :start (1+ colon)) (1+ colon)) (+ colon 2))
                                  (t (1+ colon))))))
    (let ((symbol (find-symbol name (or (find-package package-name)
                                        (directive-error directive "There is no package named ~S." package-name)))))
      (if (format-function-name-p symbol)
          symbol
          (directive-error directive "~A has no function named ~S that takes a stream, an object and two flags."
                           package-name name)))))

(define-format-directive (format-call #\/ call-arguments-limit) ()
  (let ((parameters (mapcar (lambda (parameter) (format-parameter-value parameter directive arguments))
                            (directive-parameters directive))))
    (apply (directive-function-name directive) stream (next-argument) colon-p at-sign-p parameters)))
