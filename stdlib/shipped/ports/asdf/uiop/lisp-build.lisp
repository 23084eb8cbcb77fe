;;;; The port of UIOP/LISP-BUILD.

(defparameter +optimization-variables+ '(funcl-internals::*policy*))

(defun get-optimization-settings ()
  "Return the optimisation policy, in the form that PROCLAIM takes."
  (loop for quality in '(speed space safety debug compilation-speed)
        collect (list quality (or (cdr (assoc quality funcl-internals::*policy*)) 1))))

(defun call-with-muffled-compiler-conditions (thunk)
  "Call THUNK, which compiles a file, with the uninteresting conditions muffled. A form that cannot be compiled leaves
no object, so that it stops the build, which a warning does not."
  (let ((errors-p nil))
    (multiple-value-bind (object warnings-p failure-p)
        (handler-bind ((funcl-internals::compiler-error
                         (lambda (condition)
                           (declare (ignore condition))
                           (setf errors-p t))))
          (call-with-muffled-conditions thunk (append *uninteresting-conditions* *uninteresting-compiler-conditions*)))
      (when (and errors-p failure-p)
        (delete-file-if-exists (shiftf object nil)))
      (values object warnings-p failure-p))))

(defun combine-fasls (inputs output)
  "Write an object OUTPUT that holds the objects INPUTS, and loads them in order."
  (funcl-internals::%write-file-atomically
   output
   (funcl-internals::object-of-forms
    (loop for input in inputs
          collect `(funcl-internals::load-octets ,(funcl-internals::%read-file-octets input) nil
                                                 ,(file-namestring input))))))
