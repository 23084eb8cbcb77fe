;;;; The lambda lists of functions. Code carries a text of notes: its documentation string, a zero character, and its
;;;; lambda list and type declarations in print. As text, that keeps no
;;;; symbol in a program and needs no package when it is loaded.

(in-package "FUNCL-INTERNALS")

(defconstant +shown-depth+ 6 "How deep the default forms in a lambda list may be.")
(defconstant +shown-length+ 2000 "How long a list in it may be, which may be circular.")

(defun showable-copy (object depth)
  "Return OBJECT with what cannot be read back, or depends on a count of gensyms, replaced."
  (declare (type fixnum depth))
  (typecase object
    (symbol (if (%symbol-package object) object (make-symbol (string-right-trim "0123456789" object))))
    ((or string character rational (and float (satisfies finite-float-p))) object)
    (t (if (and (consp object) (plusp depth))
           (loop for rest = object then (cdr rest)
                 repeat +shown-length+
                 while (consp rest)
                 collect (showable-copy (car rest) (1- depth)) into elements
                 finally (return (nconc elements (and (atom rest) (showable-copy rest 0)))))
           (make-symbol "...")))))

(defun type-declaration-p (specifier)
  (and (consp specifier)
       (or (consp (first specifier)) (eq (first specifier) 'type)
           (and (symbolp (first specifier)) (%type-name-p (first specifier))))))

(defun %make-function-notes (documentation lambda-list specifiers)
  "Return the notes of a function whose declarations are SPECIFIERS."
  (let* ((given (find '%lambda-list specifiers :key #'first))
         (shown (showable-copy (if given (second given) lambda-list) +shown-depth+))
         (types (and *describing-code* (remove-if-not #'type-declaration-p specifiers)))
         (package *package*)
         (*reading-base-strings* t))
    (narrowed-string
     (with-output-to-string (out)
       (write-string (or documentation "") out)
       (write-char (code-char 0) out)
       (with-standard-io-syntax
         (let ((*package* package))
           (unless (%library-code-p)
             (prin1 (coerce (package-name package) '(simple-array character (*))) out))
           (write (ldiff shown (loop for rest on shown when (eq (first rest) '&aux) return rest))
                  :stream out :readably nil :pretty nil)
           (when types
             (write (showable-copy types +shown-depth+) :stream out :readably nil :pretty nil))))))))

(defun notes-separator (notes)
  (position (code-char 0) notes :from-end t))

(defun carried-documentation (function)
  "Return the documentation string that the code of FUNCTION was compiled with, or NIL."
  (let* ((notes (%function-notes function))
         (end (and notes (notes-separator notes))))
    (and notes (not (eql end 0)) (subseq notes 0 end))))

(defun carried-lambda-list (function)
  "Return the lambda list that FUNCTION was compiled with, whether it has one, and its declarations of types."
  (let* ((notes (%function-notes function))
         (start (and notes (notes-separator notes))))
    (when start
      (with-standard-io-syntax
        (with-input-from-string (in notes :start (1+ start))
          (let ((*package* (if (eql (peek-char nil in) #\")
                               (or (%find-package (read in)) *package*)
                               (%symbol-package 'carried-lambda-list)))
                (*unlocked-packages* t))
            ;; A package that only the compiler needed may be missing.
            (handler-bind ((package-error #'continue))
              (values (read in) t (read in nil)))))))))

(defun carried-types (function)
  (nth-value 2 (carried-lambda-list function)))

(defun arity-lambda-list (function)
  "Return a lambda list for the count of arguments that FUNCTION takes, and whether that is all there is to it."
  (multiple-value-bind (least most) (%function-arity function)
    (flet ((parameters (from below)
             (loop for number from from below below collect (make-symbol (format nil "ARGUMENT-~D" (1+ number))))))
      (values (append (parameters 0 (or least 0))
                      (cond ((null most) (list '&rest (make-symbol "ARGUMENTS")))
                            ((> most least) (cons '&optional (parameters least most)))))
              (eql most 0)))))

(defun special-operator-lambda-list (name)
  (ecase name
    (block '(name &body forms))
    (catch '(tag &body forms))
    (eval-when '((&rest situations) &body forms))
    ((flet labels macrolet) '(definitions &body body))
    (function '(name-or-lambda))
    (go '(tag))
    (if '(test then &optional else))
    ((let let* symbol-macrolet) '(bindings &body body))
    (load-time-value '(form &optional read-only-p))
    ((locally progn tagbody) '(&body body))
    (multiple-value-call '(function &rest forms))
    (multiple-value-prog1 '(first-form &body forms))
    (progv '(symbols values &body forms))
    (quote '(object))
    (return-from '(name &optional result))
    (setq '(&rest variables-and-values))
    (the '(type form))
    (throw '(tag result))
    (unwind-protect '(protected-form &body cleanup-forms))))

(defun function-lambda-list (designator)
  "Return the lambda list of a function, or of the function, macro or special operator of that name. The second value
is false if the names of the parameters are not known, and were made up."
  (let ((function (if (functionp designator) designator (untraced-operator designator))))
    (cond ((and (symbolp designator) (special-operator-p designator))
           (values (special-operator-lambda-list designator) t))
          ((null function) (error 'undefined-function :name designator))
          ((%generic-function-p function) (values (generic-function-lambda-list function) t))
          ((typep function '%funcallable) (function-lambda-list (%funcallable-function function)))
          (t (multiple-value-bind (lambda-list known-p) (carried-lambda-list function)
               (if known-p (values lambda-list t) (arity-lambda-list function)))))))
