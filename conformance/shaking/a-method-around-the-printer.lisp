;;;; Without the compiler: a program that has no class of its own still combines methods of the library's functions.

(defstruct point x)

(defmethod print-object :around ((point point) stream)
  (write-string "point " stream)
  (call-next-method))

(defun main ()
  (print (make-point :x 1))
  (print (type-of (make-condition 'simple-warning :format-control "x"))))
