;;; A load form that makes an object of another type cannot put it in a typed slot, and a literal structure needs its
;;; definition.
(defstruct turncoat)
(defstruct holder (part nil :type (or null turncoat)))
(defmethod make-load-form ((object turncoat) &optional environment)
  (declare (ignore environment))
  '(identity 42))
(defmethod make-load-form ((object holder) &optional environment)
  (make-load-form-saving-slots object :environment environment))

(defun compiled (text)
  (with-open-file (out "literal.lisp" :direction :output :if-exists :supersede)
    (write-string text out))
  (compile-file "literal.lisp" :verbose nil :print nil))

(handler-case (load (compiled "(print '#.(make-holder :part (make-turncoat)))"))
  (type-error (condition) (format t "refused ~A~%" (type-error-datum condition))))

(let ((file (compiled "(eval-when (:compile-toplevel)
                         (defstruct (ghost (:include holder))))
                       (print '#.(make-ghost))")))
  (unintern (find-symbol "GHOST"))
  (handler-case (load file)
    (error (condition) (format t "names it: ~A~%" (and (search "GHOST" (princ-to-string condition)) t)))))
