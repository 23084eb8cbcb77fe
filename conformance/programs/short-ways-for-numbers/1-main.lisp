;; Each of these has a short way for its common operands, which must agree with the general one at the edges.

(defun product-modulo (a b m) (mod (* a b) m))

(let ((edges (list 0 1 (1- (expt 2 31)) (expt 2 31) (expt 2 61) (1- (expt 2 62)) (expt 2 62) -3 (- (expt 2 62)))))
  (dolist (m (list 1 7 (1- (expt 2 61)) (1- (expt 2 62)) (expt 2 70) -5))
    (print (loop for a in edges sum (loop for b in edges sum (product-modulo a b m))))))
(print (product-modulo 2.5d0 3 2))
(print (type-of (nth-value 1 (ignore-errors (product-modulo (expt 2 40) (expt 2 40) 0)))))

(dolist (number (list (1- (expt 2 64)) (expt 3 100) (- (expt 3 100))))
  (dolist (divisor (list 10 (1- (expt 2 64)) (1+ (expt 2 64)) (- (expt 7 30))))
    (print (list (multiple-value-list (floor number divisor)) (mod number divisor) (< number divisor) (<= 5 number)))))
(print (list (logxor (expt 2 63) 5) (logior (expt 2 63) (expt 2 62)) (ash (1- (expt 2 64)) -63) (logxor (expt 2 63) -1)))

(defun float-divisions (x y)
  (declare (double-float x y))
  (list (multiple-value-list (floor x y)) (mod x y) (multiple-value-list (fceiling x)) (expt x 3) (expt (abs y) 2d0)))

(dolist (x '(7.5d0 -7.5d0 8d0))
  (dolist (y '(2d0 -0.25d0))
    (print (float-divisions x y))))

;; A complement must not reach the bits after the end.
(let ((ones (make-array 70 :element-type 'bit :initial-element 1)))
  (print (equal (bit-not (bit-xor ones ones)) ones))
  (print (count 1 (bit-nand ones (bit-andc2 ones ones) t))))

(let ((text (copy-seq "abcdef")))
  (print (replace text text :start1 1 :end2 3))
  (print (typep (nth-value 1 (ignore-errors (replace text "xy" :start2 (length text)))) 'error)))
