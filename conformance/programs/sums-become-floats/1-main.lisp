;;;; Variables of loops that start as something else and then stay floats.

(deftype doubles () '(simple-array double-float (*)))

(defun total (vector)
  (declare (type doubles vector))
  (loop for element across vector sum element))

(defun signed-totals (vector)
  (declare (type doubles vector))
  (let ((positive 0) (negative 0.0) (count 0))
    (dotimes (index (length vector) (list positive negative count))
      (let ((element (aref vector index)))
        (cond ((plusp element) (incf positive element))
              ((minusp element) (incf negative element))
              (t (incf count)))))))

(defun nested (vector rounds)
  (declare (type doubles vector))
  (let ((sum 0) (steps '()))
    (dotimes (round rounds (cons sum steps))
      (dotimes (index (min round (length vector)))
        (incf sum (aref vector index)))
      (push sum steps))))

(defun restarting (vector)
  "The sum goes back to being an integer."
  (declare (type doubles vector))
  (let ((sum 0) (seen '()))
    (loop for element across vector
          do (setf sum (if (zerop element) 0 (+ sum element)))
             (push sum seen))
    seen))

(defun until-over (vector limit)
  (declare (type doubles vector))
  (let ((sum 0))
    (dotimes (index (length vector) (values sum nil))
      (when (> (incf sum (aref vector index)) limit)
        (return (values sum index))))))

(defun past-the-end (vector count)
  (declare (type doubles vector))
  (handler-case (loop for index below count sum (aref vector index))
    (error () :refused)))

(defun others (vector)
  (declare (type doubles vector))
  (list (reduce #'+ vector)
        (let ((largest nil))
          (loop for element across vector
                do (when (or (null largest) (> element largest)) (setf largest element)))
          largest)
        (loop for element across vector sum (coerce element 'single-float))
        (loop for element across vector sum (complex element 1d0))))

(dolist (contents '(() (0d0) (1.5d0 2d0) (0d0 1d0 0d0 -2.5d0 4d0 -1d0)))
  (let ((vector (coerce contents 'doubles))
        (*print-pretty* nil))
    (format t "~{~S~%~}" (list (total vector) (signed-totals vector) (nested vector 4) (restarting vector)
                               (multiple-value-list (until-over vector 2)) (past-the-end vector 2) (others vector)))))
