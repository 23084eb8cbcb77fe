;;;; A choice by the order of two floats takes the second unless the test holds. By IEEE 754 no order holds for a NaN,
;;;; and the two zeros are equal.

(defun lesser (a b)
  (declare (double-float a b))
  (if (< a b) a b))

(defun greater (a b)
  (declare (single-float a b))
  (if (> a b) a b))

(defun clip (numbers)
  (declare (type (simple-array double-float (*)) numbers))
  (dotimes (index (length numbers) numbers)
    (let ((number (aref numbers index)))
      (setf (aref numbers index) (if (> number 1d0) 1d0 number)))))

(defun show (&rest floats)
  (format t "~{~A~^ ~}~%" (mapcar (lambda (float) (if (funcl:float-nan-p float) "NaN" (float float 1f0))) floats)))

(defun try (function nan one zero)
  (show (funcall function nan one) (funcall function one nan) (funcall function zero (- zero))
        (funcall function (- zero) zero) (funcall function one zero) (funcall function zero one)))

(try #'lesser funcl:double-float-nan 1d0 0d0)
(try #'greater funcl:single-float-nan 1f0 0f0)
(let ((numbers (make-array 10 :element-type 'double-float :initial-element 2d0)))
  (setf (aref numbers 5) funcl:double-float-nan)
  (apply #'show (coerce (clip numbers) 'list)))
