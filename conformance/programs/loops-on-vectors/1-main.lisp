;;;; Loops that get kernels, on arrays of many lengths. Each prints a digest of its results, its errors and what it has
;;;; left in the arrays. The later samples have extreme elements, at which a kernel must leave the rest to its loop.

(defvar *seed*)

(defun next (limit)
  (setf *seed* (mod (* *seed* 48271) 2147483647))
  (mod *seed* limit))

(defun sample (type length wild)
  (let ((array (make-array length :element-type type)))
    (dotimes (index length array)
      (let ((is-extreme (and wild (zerop (next 50))))
            (small (1+ (next 100))))
        (setf (aref array index)
              (cond ((symbolp type) (coerce (if is-extreme 3e37 (/ (- small 50) 4)) type))
                    ((not is-extreme) small)
                    ((eq (first type) 'unsigned-byte) (- (ash 1 (second type)) small))
                    (t (* (- (* 2 (next 2)) 1) (- (ash 1 (1- (second type))) small)))))))))

(defun digest (sum object)
  (mod (etypecase object
         (integer (+ (* sum 31) object))
         (float (+ (* sum 31) (numerator (rational object))))
         (symbol (+ (* sum 31) (length (symbol-name object))))
         (sequence (reduce #'digest object :initial-value sum)))
       1000000007))

(defun try (name function a-type b-type)
  (let ((*seed* 1) (sum 0) (errors 0))
    (loop for length in '(0 3 8 31 32 33 64 100 131)
          do (dolist (wild '(nil t))
               (dolist (k '(0 3 -5 100000))
                 (dolist (is-same (if (equal a-type b-type) '(nil t) '(nil)))
                   (let* ((a (sample a-type length wild))
                          (b (if is-same a (sample b-type length wild)))
                          (result (handler-case (funcall function a b length k)
                                    (error () (incf errors) :stopped))))
                     (setf sum (digest sum (list result a b))))))))
    (format t "~(~A~) ~D ~D~%" name errors sum)))

(defmacro check (name (a-type &optional (b-type a-type)) &body body)
  (flet ((full (type)
           (typecase type
             ((integer 0) `(unsigned-byte ,type))
             (integer `(signed-byte ,(- type)))
             (t type))))
    `(try ',name
          (lambda (a b n k)
            (declare (type (simple-array ,(full a-type) (*)) a) (type (simple-array ,(full b-type) (*)) b)
                     (fixnum n k) (ignorable a b n k))
            ,@body)
          ',(full a-type) ',(full b-type))))

(defmacro check-map (name types form)
  `(check ,name ,types
     (dotimes (i n)
       (symbol-macrolet ((x (aref a i)) (y (aref b i)))
         (setf x ,form)))))

;;; Integers
(check-map sum-of-halves (-32) (+ x y))
(check-map difference (-32) (min x (- y x k)))
(check-map saturated (8) (max 0 (min 255 (+ y k))))
(check-map threshold (8) (if (> y k) 255 0))
(check-map unsigned-order (32) (if (<= x y) (max x 50) (min x y)))
(check-map short-quotient (16) (+ (floor y 7) (rem x 10)))
(check-map long-quotient (32) (+ (truncate y 255) (mod x 1000)))
(check-map signed-remainder (-64) (mod (* y 3) 11))
(check-map signed-word-shift (-64) (ash (- x y) -3))
(check-map shift-by-element (32 8) (ldb (byte 32 0) (+ (ash x (logand y 39)) (ash x (- (logand y 39))))))
(check-map product (-32 -16) (* y k))
(check-map counter (16) (ldb (byte 16 0) (- k (* 700 i))))
(check-map population (64) (logcount y))

;;; Conversions
(check-map from-short (single-float -16) (* 0.5 y))
(check-map from-counter (double-float single-float) (+ (* x i) y))
(check-map narrowed (single-float double-float) (if (< y 1) (* x x) (coerce (* y 3) 'single-float)))
(check-map truncated (-32 single-float) (values (truncate (* y 3))))
(check-map rounded (-64 double-float) (round y))
(check-map floored (-32 single-float) (floor y))
(check-map clamped (single-float) (max -2.0 (min (* x y) 2.0)))

;;; Indices
(check downwards (-32) (loop for i from (1- n) downto k do (incf (aref a i) (aref b (- i k)))))
(check backwards (16) (dotimes (i n) (setf (aref a i) (aref b (- n i 1)))))
(check stored-backwards (double-float) (dotimes (i n) (setf (aref a (- n i 1)) (+ i (aref b i)))))
(check every-third (-16 -8) (dotimes (i (floor n 3)) (setf (aref a i) (- (aref b (* 3 i)) (aref b (+ 2 (* 3 i)))))))
(check every-other (double-float single-float) (dotimes (i (floor n 2)) (incf (aref a i) (aref b (1+ (* 2 i))))))
(check pairs (8) (loop for i from 0 below (1- n) by 2 sum (* (aref a i) (aref b (1+ i)))))
(check fixed-element (single-float) (loop for i from 2 below n do (decf (aref a i) (aref b k))))
(check shifted (-32) (loop for i from 5 below (- n 3) do (setf (aref a i) (1+ (aref b (+ i k))))))
(check read-on-one-way (-32) (dotimes (i n) (setf (aref a i) (if (evenp (aref a i)) (aref b (+ i k)) 0))))

;;; Folds and ways out
(check several-folds (-32)
  (loop for x across a maximize x into most minimize x into least sum x into sum count (oddp x) into odd
        finally (return (and (plusp n) (list most least sum odd)))))
(check two-arrays (8 -16) (loop for x across a for y across b sum (abs (- x y))))
(check shorter-bound (32) (loop for x across a for i from 0 while (< i (+ k 40)) sum x))
(check bits (32 -8)
  (let ((any 0) (all -1) (odd k))
    (dotimes (i n (list any all odd))
      (setf any (logior any (aref a i)) all (logand all (aref a i)) odd (logxor odd (aref b i))))))
(check narrow-sum (-32)
  (let ((sum k))
    (declare (type (signed-byte 32) sum))
    (dotimes (i n sum)
      (incf sum (aref a i)))))
(check refusal (-16) (dotimes (i n) (if (< (aref b i) 0) (error "It is negative.") (setf (aref a i) (aref b i)))))
(check second-counter (-32)
  (loop for x across b for i from 0 for j downfrom k
        do (setf (aref a i) (logand x 7))
        finally (return (list i j))))
(check own-counter (8) (loop for x across b for i from 0 do (setf (aref a i) (logxor x 5))))
