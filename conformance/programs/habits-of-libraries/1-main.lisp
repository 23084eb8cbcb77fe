(defstruct (point (:print-function (lambda (point stream depth) (format stream "<~D at ~D>" (point-x point) depth))))
  x)

(format t "~S~%" (make-point :x 1))

;; The whole tail of a class option is the value of its initarg.
(defclass labelled-class (standard-class)
  ((label :initarg :label :reader label)))

(defmethod funcl-mop:validate-superclass ((class labelled-class) (superclass standard-class))
  t)

(defclass jar () () (:metaclass labelled-class) (:label . jam))

(format t "~S~%" (label (find-class 'jar)))

(define-condition spill (error) ())

(format t "~S~%" (type-of (nth-value 1 (ignore-errors (error 'spill :format-control "Not a simple error.")))))

(format t "~S~%" (rest (multiple-value-list
                        (compile nil '(lambda (x) (unless (typep x 'bignum) (+ (integer-length x) (logcount x))))))))

(defconstant +greeting+ "hello")
(defconstant +greeting+ "hello")
