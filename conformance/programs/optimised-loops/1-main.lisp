;;; What must stay true of inlined calls, of copied and vectorised loops, and of objects that are taken apart.

(deftype doubles () '(simple-array double-float (*)))
(deftype u64 () '(unsigned-byte 64))

(defun show (&rest values)
  (let ((*print-pretty* nil))
    (format t "~{~S~^ ~}~%" values)))

(defun counting (type length &optional (start 0))
  (let ((vector (make-array length :element-type type)))
    (dotimes (index length vector)
      (setf (aref vector index) (coerce (+ start index) type)))))

;;; A redefinition is seen in the middle of a loop, and through two levels of inlining.

(defun step-size (x) (* 2 x))
(defun two-steps (x) (step-size (step-size x)))

(defun total-of-steps (turn)
  (let ((total 0))
    (dotimes (index 10 total)
      (when (= index turn)
        (setf (fdefinition 'step-size) (lambda (x) (* 10 x))))
      (incf total (two-steps index)))))

(show (total-of-steps -1) (total-of-steps 5) (total-of-steps -1))

(defun pair (x) (cons x 1))
(defun sum-of (pair) (+ (car pair) (cdr pair)))
(defun through-a-pair (x) (sum-of (pair x)))

(show (through-a-pair 5))
(setf (fdefinition 'pair) (lambda (x) (cons x 100)))
(show (through-a-pair 5))
(fmakunbound 'sum-of)
(show (handler-case (through-a-pair 5) (undefined-function (error) (cell-error-name error))))

;;; Arrays that are one and the same.

(defun shifted-sum (from to shift)
  (declare (type doubles from to) (fixnum shift))
  (loop for index from 8 below 24
        do (setf (aref to (+ index shift)) (+ (aref from index) (aref from (1- index))))))

(dolist (shift '(-5 -1 0 1 3 4))
  (let ((vector (counting 'double-float 30)))
    (shifted-sum vector vector shift)
    (show shift (map 'list #'round vector))))

;;; An error comes at its own element, with all before it stored and none after.

(defun invert (vector)
  (declare (type doubles vector))
  (dotimes (index (length vector))
    (setf (aref vector index) (/ 1024d0 (aref vector index)))))

(let ((vector (counting 'double-float 16 -10)))
  (show (handler-case (invert vector) (division-by-zero () :trapped)) (map 'list #'round vector)))

(defun double-octets (octets end)
  (declare (type (simple-array (unsigned-byte 8) (*)) octets) (fixnum end))
  (dotimes (index end)
    (setf (aref octets index) (+ (aref octets index) (aref octets index)))))

(let ((octets (counting '(unsigned-byte 8) 64 90)))
  (show (handler-case (double-octets octets 64) (type-error (error) (type-error-datum error))) octets))

(let ((octets (counting '(unsigned-byte 8) 40)))
  (show (handler-case (double-octets octets 41) (error () :out-of-bounds)) octets))

;;; Folds, choices and masked stores.

(defun statistics (vector)
  (declare (type (simple-array (signed-byte 16) (*)) vector))
  (let ((least 0) (most 0))
    (declare (type (signed-byte 16) least most))
    (dotimes (index (length vector)) (setf least (min least (aref vector index))))
    (dotimes (index (length vector)) (setf most (max (aref vector index) most)))
    (list least most
          (loop for element across vector count (< -7 element 20))
          (loop for element across vector sum (* element element)))))

(show (statistics (counting '(signed-byte 16) 101 -30)))

(defun clip (vector)
  (declare (type (simple-array single-float (*)) vector))
  (dotimes (index (length vector) vector)
    (unless (< -2.0 (aref vector index) 5.0)
      (setf (aref vector index) 0.5))))

(show (clip (counting 'single-float 21 -8)))

(defun ordered-sum (vector)
  (declare (type doubles vector))
  (let ((sum 0d0))
    (declare (double-float sum))
    (dotimes (index (length vector) sum)
      (incf sum (/ (aref vector index))))))

(show (rational (ordered-sum (counting 'double-float 1003 1))))

;;; An object that escapes on a rare way is still that object.

(defvar *kept* '())

(defun keep-rarely (count)
  (let ((total 0))
    (dotimes (index count total)
      (let ((cell (cons index 0)))
        (when (= index 7)
          (push cell *kept*))
        (setf (cdr cell) (* index index))
        (incf total (cdr cell))))))

(show (keep-rarely 10) *kept*)

;;; Slots that hold whole words.

(defstruct generator
  (name nil)
  (state 1 :type u64)
  (weight 0.5d0 :type double-float))

(defun advance (generator)
  (let ((state (generator-state generator)))
    (setf (generator-state generator)
          (logxor (ldb (byte 64 0) (logior (ash state 23) (ash state -41))) #x7FF0000000000001))))

(let ((generator (make-generator :state 0)))
  (show (advance generator) generator (equalp generator (copy-generator generator)))
  (dotimes (turn 100)
    (advance generator))
  (show generator (equalp generator (make-generator)) (funcall 'generator-state generator))
  (show (equalp (make-generator :state 0) (make-generator :state (expt 2 63)))
        (handler-case (funcall 'make-generator :state (- (generator-state generator))) (type-error () :refused))))

;;; Complexes of singles, and undeclared numbers that may or may not be floats.

(defun square-sum (vector)
  (declare (type (simple-array (complex single-float) (*)) vector))
  (let ((sum #c(0.0 0.0)))
    (declare (type (complex single-float) sum))
    (dotimes (index (length vector) (list sum (* sum 2d0) (abs (- sum sum))))
      (incf sum (* (aref vector index) (aref vector index)))
      (setf (aref vector index) (/ (- 1 sum) 2)))))

(let ((vector (make-array 3 :element-type '(complex single-float) :initial-element #c(1.0 2.0)))
      (adjustable (make-array 2 :element-type '(complex single-float) :adjustable t :initial-element #c(0.0 0.0))))
  (show (square-sum vector) (reverse vector) (array-element-type vector) (position #c(3.5 -4.0) vector))
  (show (replace adjustable vector) (equalp adjustable (subseq vector 0 2)) (typep adjustable '(array t))
        (multiple-value-list (subtypep '(array (complex single-float)) 'simple-array))
        (multiple-value-list (subtypep (type-of adjustable) '(array (complex single-float))))
        (handler-case (setf (aref adjustable 0) (first (list #c(1d0 2d0)))) (type-error () :refused))))

(let ((classes (mapcar (lambda (type) (class-of (make-array 1 :element-type type)))
                       '((complex single-float) (complex double-float) single-float))))
  (show (length (remove-duplicates classes)) (mapcar (lambda (class) (subtypep class 'simple-array)) classes)))

(defun blend (a b c) (- (* a b) (/ c b)))

(show (mapcar #'blend '(1d0 1 1.0 1d0 #c(1 1)) '(2d0 2 2.0 2 2d0) '(3d0 3 3.0 3.0 3d0)))
