(declaim (notinline number-and-string))
(defun number-and-string () (values 1 "a"))

(defmacro try (&rest forms)
  `(progn ,@(loop for form in forms
                  collect `(format t "~S~%" (handler-case (multiple-value-list ,form)
                                              (type-error () :type-error))))))

(try (the (values fixnum string) (number-and-string))
     (the (values fixnum fixnum) (number-and-string))
     (the (values fixnum &optional fixnum) (number-and-string))
     (the (values fixnum &optional string fixnum) (number-and-string))
     (the (values &rest fixnum) (number-and-string))
     (the (values &rest atom) (number-and-string))
     (the (values fixnum string fixnum) (number-and-string))
     (the (values fixnum string null) (number-and-string))
     (block early (the string (values (number-and-string) (return-from early :left-first))))
     (the (values t fixnum) (if (number-and-string) (values 1 2.0) (values 1 2))))
