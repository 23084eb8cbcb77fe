;;; Sequence functions whose function arguments are written out, on each shape of sequence.

(defun survey (sequence)
  (list (find-if #'evenp sequence) (find-if-not (lambda (x) (< x 4)) sequence :key #'1+)
        (position-if #'minusp sequence) (position 5 sequence :test #'<) (position 1 sequence :start 0)
        (count-if #'oddp sequence) (count 2 sequence :key #'1+) (find 4 sequence)
        (remove-if #'oddp sequence) (remove-if-not #'oddp sequence) (remove 3 sequence :test #'>)
        (reduce #'+ sequence) (reduce #'list sequence :key #'- :initial-value 'start)
        (let ((kept (remove-if #'zerop sequence)))
          (if (listp kept) 'list (array-element-type kept)))))

(let ((*print-pretty* nil))
  (dolist (sequence (list '() '(3) '(3 1 4 1 5 9 2 6) #() #(3 1 4 1 5 9 2 6) #*0110
                          (make-array 5 :element-type '(unsigned-byte 8) :initial-contents '(3 1 4 1 5)
                                        :fill-pointer 3)))
    (format t "~S~%" (survey sequence)))
  (dolist (object (list 'a '(1 . 2) (make-array '(1 1))))
    (format t "~S~%" (handler-case (count-if #'integerp object) (type-error () 'type-error))))
  (format t "~S~%" (mapcar (lambda (item) (find item "aeiouo")) '(#\o #\x 1 nil)))
  (format t "~S~%" (list (string= "abc" "xabc" :start2 1) (string< "abd" "abc" :end2 3 :end1 2)
                         (string-trim '(#\Space) "  a b ") (string-left-trim "xy" "xyzx")
                         (concatenate 'string "a" '(#\b) #(#\c)) (concatenate 'list "a" '(1)))))
