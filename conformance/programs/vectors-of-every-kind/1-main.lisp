;;; Undeclared access, copying, filling and searching, for each element type and for lengths around every
;;; size at which the method changes.

(defparameter *samples*
  `((t nil 1.5d0 a (1)) (character #\a ,(code-char 955) #\b) (base-char #\a #\~ #\b) (bit 0 1 1)
    ((unsigned-byte 7) 0 127 1) ((unsigned-byte 8) 0 255 1) ((signed-byte 8) 0 -128 127)
    ((unsigned-byte 16) 0 65535 1) ((signed-byte 16) 0 -32768 32767)
    ((unsigned-byte 32) 0 4294967295 1) ((signed-byte 32) 0 -2147483648 2147483647)
    (fixnum 0 ,most-negative-fixnum ,most-positive-fixnum) ((unsigned-byte 64) 0 ,(1- (expt 2 64)) 1)
    ((signed-byte 64) 0 ,(- (expt 2 63)) -1) (single-float 0f0 -1.5f0 1f30) (double-float 0d0 1d300 -2.5d0)))

(defparameter *lengths* '(0 1 2 3 4 7 8 9 15 16 17 24 25 31 32 33 63 64 65 255 256 257 300))

(defun refuses-p (function)
  (handler-case (progn (funcall function) nil)
    (error () t)))

(defun shapes (type length blank)
  (flet ((plain (length &rest options)
           (apply #'make-array length :element-type type :initial-element blank options)))
    (list (plain length)
          (plain length :adjustable t :fill-pointer length)
          (make-array length :element-type type :displaced-to (plain (+ length 5)) :displaced-index-offset 3)
          (make-array length :element-type type :displaced-to (plain (+ length 1) :adjustable t)
                             :displaced-index-offset 1))))

(defun behaves-p (vector blank item other)
  (let* ((length (length vector))
         (last (1- length)))
    (and (refuses-p (lambda () (aref vector length)))
         (refuses-p (lambda () (setf (aref vector -1) item)))
         (refuses-p (lambda () (aref vector 0.0)))
         (null (position item vector))
         (or (zerop length)
             (let ((before (copy-seq vector)))
               (and (eql (setf (aref vector last) item) item)
                    (eql (aref vector last) item)
                    (eql (position item vector) last)
                    (null (position item vector :end last))
                    (eql (mismatch before vector) last)
                    (eql (search (subseq vector last) vector) last)
                    (eql (count blank (subseq vector 0 last)) last)
                    (eql (position blank (fill vector other :end last)) nil)
                    (eql (aref vector last) item)
                    (equal (coerce (replace before vector :start1 (min 1 last)) 'list)
                           (if (zerop last)
                               (list item)
                               (cons blank (make-list last :initial-element other))))))))))

(loop for (type blank item other) in *samples*
      do (format t "~S ~A~%" type
                 (loop for length in *lengths*
                       always (loop for vector in (shapes type length blank)
                                    always (behaves-p vector blank item other)))))

(loop for (type . values) in '((bit 2 -1 0.0) ((unsigned-byte 8) 256 -1 #\a) ((unsigned-byte 16) 65536 -1)
                               ((unsigned-byte 32) 4294967296 -1 nil) ((signed-byte 32) 2147483648 -2147483649)
                               (fixnum 1.0 4611686018427387904) (character 65) (single-float 1d0 1)
                               (double-float 1f0 1))
      do (let ((vector (make-array 1 :element-type type)))
           (format t "~S refuses ~A~%" type
                   (loop for value in values always (refuses-p (lambda () (setf (aref vector 0) value)))))))

(dolist (object (list #(#\a) '(#\a) 'a 3 (make-array '(1 1) :element-type 'character :initial-element #\a)))
  (princ (refuses-p (lambda () (char object 0)))))
(dolist (object (list '(1 . 2) 'a 3 (make-array '(1 1))))
  (princ (refuses-p (lambda () (length object)))))
(terpri)
