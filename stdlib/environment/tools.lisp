;;;; The environment (chapter 25): searching for symbols, listing code, editing, and recording a session.

(in-package "FUNCL-INTERNALS")

(defun apropos-list (string &optional package)
  "Return the symbols accessible in PACKAGE, or in any package, whose names contain STRING in either case."
  (let ((text (string string))
        (found (make-hash-table :test 'eq)))
    (flet ((consider (symbol)
             (when (search text (symbol-name symbol) :test #'char-equal)
               (setf (gethash symbol found) t))))
      (if package
          (do-symbols (symbol package) (consider symbol))
          (do-all-symbols (symbol) (consider symbol))))
    (stable-sort (loop for symbol being the hash-keys of found collect symbol) #'string<)))

(defun apropos (string &optional package)
  "Print the symbols that APROPOS-LIST finds, with what they name. Return no values."
  (dolist (symbol (apropos-list string package) (values))
    (format t "~&~S~@[ (~{~A~^, ~})~]~%"
            symbol
            (remove nil (list (and (boundp symbol) (if (constantp symbol) "constant" "variable"))
                              (cond ((special-operator-p symbol) "special operator")
                                    ((macro-function symbol) "macro")
                                    ((fboundp symbol) "function"))
                              (and (find-class symbol nil) "class"))))))

(defun disassemble (function)
  "Print the machine code of FUNCTION, which may also be a function name or a lambda expression."
  (declare (type (or function symbol (cons (eql lambda)) (cons (eql setf) (cons symbol null))) function))
  (let ((function (typecase function
                    (function function)
                    ((cons (eql lambda)) (compile nil function))
                    (t (or (global-operator function) (fdefinition function))))))
    (loop while (typep function '%funcallable)
          do (setf function (%funcallable-function function)))
    (format t "~&~A~&" (%disassemble function))))

(defvar *editors* '()
  "Functions that ED calls in turn with its argument, until one returns true.")

(defun ed (&optional target)
  "Hand TARGET, a file or a function name, to the first of *EDITORS* that takes it."
  (declare (type (or symbol string pathname (cons (eql setf) (cons symbol null))) target))
  (or (some (lambda (editor) (funcall editor target)) *editors*)
      (error "There is no editor for ~S. Add a function to ~S." target '*editors*)))

(defvar *dribbles* '()
  "For each recording in progress, its file and the standard streams that it replaced.")

(defun dribble (&optional pathname)
  "Start to append standard input and output to the file PATHNAME, or without it end the latest recording."
  (cond (pathname
         (let ((file (open pathname :direction :output :if-exists :append :if-does-not-exist :create)))
           (setf (descriptor-line-buffered-p file) t)
           (push (list file *standard-input* *standard-output* *error-output*) *dribbles*)
           (setf *standard-input* (make-echo-stream *standard-input* file)
                 *standard-output* (make-broadcast-stream file *standard-output*)
                 *error-output* (make-broadcast-stream file *error-output*))))
        (*dribbles*
         (destructuring-bind (file input output errors) (pop *dribbles*)
           (setf *standard-input* input
                 *standard-output* output
                 *error-output* errors)
           (close file))))
  (values))
