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

;; Readtables are merged by comparing their macro functions.
(let ((merged (copy-readtable nil)))
  (make-dispatch-macro-character #\$ nil merged)
  (format t "~S~%" (eq (get-macro-character #\# nil) (get-macro-character #\$ merged))))

;; A wrapper around the function of # still reaches the sub-characters of its own readtable.
(let* ((*readtable* (copy-readtable nil))
       (sharpsign (get-macro-character #\#)))
  (set-dispatch-macro-character #\# #\? (constantly 'asked))
  (set-macro-character #\# (lambda (stream char) (list (funcall sharpsign stream char))) t)
  (format t "~S~%" (read-from-string "#?")))
