;;; Keys that a table's test makes the same find one entry, however they are stored.

(defstruct sample (weight 0d0 :type double-float) name)

(defun long-key (number)
  "Return a string that differs from the others only in its middle."
  (format nil "~100,,,'xA~D~100,,,'yA" "" number ""))

(defun displaced (vector offset)
  (let ((type (array-element-type vector)))
    (replace (make-array (length vector) :element-type type :displaced-index-offset offset
                                         :displaced-to (make-array (+ offset (length vector)) :element-type type))
             vector)))

(let ((table (make-hash-table :test 'equal)))
  (dotimes (number 3000)
    (setf (gethash (long-key number) table) number)
    (assert (eql (gethash (long-key (ash number -1)) table) (ash number -1))))
  (dotimes (number 3000)
    (let ((key (coerce (long-key number) (if (evenp number) 'base-string '(vector character)))))
      (assert (eql (gethash (displaced key (mod number 9)) table) number))))
  (format t "~D long strings~%" (hash-table-count table)))

(let ((table (make-hash-table :test 'equal)))
  (dotimes (length 200)
    (let ((bits (make-array length :element-type 'bit :initial-element 1)))
      (setf (gethash bits table) length)
      (assert (eql (gethash (displaced bits (mod length 70)) table) length))))
  (format t "~D bit vectors~%" (hash-table-count table)))

(let ((table (make-hash-table :test 'equalp))
      (numbers (list 0 1 -3 1/2 -5/8 (expt 2 60) (expt 2 61) (- (expt 2 62)) (expt 2 100) (expt 2 -100))))
  (dolist (number numbers)
    (setf (gethash number table) number
          (gethash (vector number) table) number))
  (format t "~S~%" (loop for number in numbers
                         always (loop for other in (list (float number 1.0) (float number 1d0) (complex (float number)))
                                      always (and (eql (gethash other table) number)
                                                  (eql (gethash (vector other) table) number)))))
  (setf (gethash (make-sample :weight 1.5d0 :name "One") table) :sample
        (gethash #\a table) :letter
        (gethash 9.0 table) :nine)
  (format t "~S~%" (list (gethash (make-sample :weight 1.5d0 :name "ONE") table)
                         (gethash (make-sample :name "One") table)
                         (gethash #\A table) (gethash 9 table) (gethash -0d0 table))))

;; A key that is used twice in a row, in two tables or around a removal
(let ((one (make-hash-table :test 'equal)) (other (make-hash-table :test 'equal)) (key (list 1 2)))
  (incf (gethash key one 0))
  (incf (gethash key one 0))
  (setf (gethash "first" other) :first)
  (format t "~S~%" (list (gethash key one) (gethash key other) (gethash key one) (remhash key one) (gethash key one))))

(let ((table (make-hash-table :test 'eq :weakness :key))
      (kept (loop for number below 10 collect (list number))))
  (flet ((collect () #+sbcl (sb-ext:gc :full t) #+funcl (funcl:gc :full t))
         (counted-p () (= (hash-table-count table) (loop for key being the hash-keys of table count key))))
    (dotimes (round 3)
      (dotimes (number 500)
        (setf (gethash (list number) table) t))
      (dolist (key kept)
        (setf (gethash key table) t))
      (collect)
      (format t "~A ~A" (counted-p) (< (hash-table-count table) 100))
      (remhash (first kept) table)
      (format t " ~A" (counted-p))
      (when (= round 1)
        (clrhash table))
      (format t " ~A~%" (counted-p)))))
