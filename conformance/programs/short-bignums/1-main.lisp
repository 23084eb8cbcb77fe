;;; Each operation on integers around the boundaries of words, in both signs, reduced to a checksum.

(defparameter *integers*
  (loop for magnitude in (append '(0 1 10 255)
                                 (loop for bits in '(61 62 63 64 128 192 704 768 832 5200)
                                       collect (1- (expt 2 bits)) collect (expt 2 bits)
                                       collect (floor (expt 2 (+ bits 3)) 7)))
        collect magnitude
        collect (- magnitude)))

(defparameter *counts* '(0 1 7 61 62 63 64 65 127 128 190 700 1100))

(defmacro check (seconds &rest forms)
  `(progn ,@(loop for form in forms
                  collect `(let ((sum 0))
                             (dolist (a *integers*)
                               (dolist (b ,seconds)
                                 (dolist (value (multiple-value-list ,form))
                                   (setf sum (mix sum value)))))
                             (format t "~A ~D~%" ',(first form) sum)))))

(defun mix (sum value)
  "Add VALUE to the checksum SUM. An integer must be EQL to what its digits read as."
  (when (and (integerp value) (not (eql value (parse-integer (format nil "~X" value) :radix 16))))
    (error "~S is not normalised." value))
  (mod (+ (* sum 31) (case value ((t) 1) ((nil) 2) (t (mod value 1000003)))) 1000000007))

(check *integers* (logand a b) (logior a b) (logxor a b) (* a b) (< a b) (= a b) (gcd a b))
(check (remove 0 *integers*) (floor a b) (truncate a b) (round a b) (mod a b) (rem a b))
(check *counts* (ash a b) (ash a (- b)) (logbitp b a) (ldb (byte 9 b) a) (ldb (byte 64 b) a) (dpb 165 (byte 8 b) a)
       (+ b (integer-length a) (logcount a)))
