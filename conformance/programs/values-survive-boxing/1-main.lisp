;;; A variable may have to be boxed where two branches meet, while their later values wait to be received.

(declaim (notinline values-and-product))

(defun values-and-product (flag factor number)
  (declare (double-float factor))
  (let ((product 0))
    (list (multiple-value-list (if flag
                                   (progn (setf product (* factor 1d150)) (values number (list number)))
                                   (progn (setf product nil) (values 1 2))))
          product)))

(let ((results (loop for number below 300000
                     collect (progn (make-list (mod (* number number) 11)) (values-and-product t 2d0 number)))))
  (format t "~D wrong~%" (loop for result in results
                               for number from 0
                               count (not (equal result `((,number (,number)) 2d150))))))
