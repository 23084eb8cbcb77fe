;;; Calls of sequence functions that are compiled into loops, or that take a short cut, keep their meaning.

(declaim (notinline opaque))
(defun opaque (value) value)

(defmacro show (&rest forms)
  `(format t "~{~S~^ ~}~%" (list ,@(loop for form in forms collect `(handler-case ,form (error () :error))))))

(deftype octets () '(simple-array (unsigned-byte 8) (*)))

(dolist (numbers (list (list 1 2 3 4 5) (vector 1 2 3 4 5) (coerce '(1 2 3 4 5) 'octets)
                       (make-array 7 :fill-pointer 5 :initial-contents '(1 2 3 4 5 6 7))))
  (show (position-if #'evenp numbers :start 2) (find-if #'evenp numbers :end 1)
        (count-if #'oddp numbers :start 1 :end nil)
        (position 3 numbers :test #'< :start 1 :end 4) (find-if #'minusp numbers :end (opaque 6))
        (count-if #'oddp numbers :start (opaque 6)) (position-if #'oddp numbers :start (opaque 3) :end 2))
  (show (map 'list #'+ numbers '(10 20)) (map 'vector #'1+ numbers) (map 'string #'digit-char numbers)
        (map '(vector (unsigned-byte 8)) #'* numbers #(1 2 3)) (map nil #'1+ numbers)
        (map '(vector bit) (lambda (number) (opaque number)) numbers) (map 'octets #'1+ numbers))
  (show (map-into (make-array 3 :element-type 'double-float) (lambda (number) (* number 1d0)) numbers)
        (map-into (make-array 7 :initial-element 0) #'- numbers) (map-into (opaque (list 0 0)) #'+ numbers numbers)
        (map-into (opaque (make-array 9 :fill-pointer 0)) #'1+ numbers) (map-into (make-array 2) (lambda () 7)))
  (show (every (opaque #'<) numbers '(2 3)) (some (opaque #'>) numbers '(2 3) #(0 0 0)) (remove 3 numbers)
        (delete 1 (copy-seq numbers)) (delete-if (opaque #'oddp) (copy-seq numbers))
        (remove-if (opaque #'oddp) numbers :count 2) (replace (copy-seq numbers) '(7 8 9) :start1 3 :start2 1)))

(let ((long (loop for number below 300 collect (mod (* number number) 97))))
  (show (length (remove-duplicates long)) (subseq (remove-duplicates long) 0 5)
        (subseq (remove-duplicates (mapcar #'princ-to-string long) :test #'string= :from-end t) 0 5)
        (remove-duplicates '("a" a "A" #\a) :test #'string=) (remove-duplicates '(1 1.0 2) :test #'=)
        (remove-duplicates '(#\a #\A 1 1.0) :test #'equalp) (remove-duplicates '((1 a) (2 b) (1 c)) :key #'car)))

(let ((circle (list 1 2 3)))
  (show (list-length circle) (list-length (nconc circle circle)) (list-length (opaque '(1 . 2)))
        (mapcar (opaque #'list) '(1 2) '(3 4) '(5 6) circle) (mapcan #'identity (list nil (list 1 2) nil (list* 3 4)))
        (sublis '((a . 1) (2.5d300 . 2)) '(a (2.5d300 . a))) (subst 0 nil '(1 (2))) (tree-equal '(1 (2)) '(1 2))
        (adjoin '(1 b) '((1 a)) :key #'car) (butlast '(1 2 . 3)) (search '(2 3) '(1 2 2 3)) (mismatch '(1 2) '(1 2 3))))

(let ((vector (make-array 3 :adjustable t :fill-pointer 2 :initial-contents '(1 2 3))))
  (show (eq vector (adjust-array vector 5 :initial-element 9)) (aref vector 2) (aref vector 4) (length vector)
        (adjust-array vector 1) (adjust-array (vector 1 2 3) 2)))

(dolist (size '(5 40))
  (let ((octets (make-array (opaque size) :element-type '(unsigned-byte 8) :initial-element 1)))
    (declare (type octets octets))
    (show (count 7 (fill octets 7 :start 1 :end (- size 1))) (position 7 octets :from-end t) (position 263 octets)
          (fill octets (opaque 256)) (fill octets 0 :end (opaque 99)) (position 7 octets :start (opaque -1))
          (subseq (replace octets octets :start1 1) 0 4) (subseq (replace (copy-seq octets) (vector 3 4) :start1 1) 0 4)
          (replace octets (vector (opaque -1))) (replace octets (copy-seq octets) :start2 (opaque 99))
          (reduce #'+ octets :start 1 :end 3) (reduce #'+ octets :initial-value 100 :start size)
          (reduce #'max octets :end (opaque 99)))))

(dolist (item (list nil t #\b 'b 2))
  (show (position item '(a b nil b t)) (find item #(t 2)) (position item "abcb") (find item '(nil))))

(let ((part (make-array 3 :displaced-to (vector 1 2 3 4 5) :displaced-index-offset 1 :fill-pointer 2)))
  (show (reduce #'+ part) (map 'list #'- part) (every #'< part '(3 4 0)) (count-if #'evenp part)))

(dolist (operation (list #'bit-and #'bit-ior #'bit-xor #'bit-eqv #'bit-nand #'bit-nor #'bit-andc1 #'bit-andc2
                         #'bit-orc1 #'bit-orc2))
  (show (funcall operation #*0011 #*0101) (count 1 (funcall operation #*0011 #*0101))))
