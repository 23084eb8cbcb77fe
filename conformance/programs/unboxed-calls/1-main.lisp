;;; Floats and words that pass between functions without boxes, and all that must still see those calls.

(deftype bits () '(unsigned-byte 64))

(defun show (&rest values)
  (format t "~{~S~^ ~}~%" values))

(defun fibonacci (n)
  (declare (double-float n))
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))

(defun scramble (bits rounds)
  (declare (type bits bits) (fixnum rounds))
  (dotimes (round rounds bits)
    (setf bits (ldb (byte 64 0) (* (logxor bits (ash bits -31)) 11400714819323198485)))))

(defun scramble-often (bits turn)
  (declare (type bits bits))
  (dotimes (index 4 bits)
    (when (eql index turn)
      (setf (fdefinition 'scramble) (lambda (bits rounds) (ash bits (- rounds)))))
    (setf bits (scramble bits 9))))

(defun scramble-each (list)
  (loop for item in list collect (scramble item 9)))

(show (fibonacci 20d0) (scramble-often 1 nil) (scramble-each '(1 18446744073709551615)))
(show (handler-case (scramble-each '(1 -1)) (type-error (condition) (type-error-datum condition))))
(show (scramble-often 1 2))

;;; More arguments of each sort than there are registers.
(defun crowd (x bits)
  (declare (double-float x) (type bits bits))
  (labels ((turn (depth a b c d e f g h i j p q r s u v w)
             (if (zerop depth)
                 (+ a (* 2 b) (* 3 c) (* 4 d) (* 5 e) (* 6 f) (* 7 g) (* 8 h) (* 9 i) (* 10 j) x
                    (logand 1023 (+ p (* 2 q) (* 3 r) (* 4 s) (* 5 u) (* 6 v) (* 7 w))))
                 (- (turn (1- depth) b c d e f g h i j (* a 1d30) q r s u v w (logxor p bits))))))
    (turn 1 1d-30 2d0 3d0 4d0 5d0 6d0 7d0 8d0 9d0 x bits 2 3 (logxor bits 4) 5 6 (logxor bits 7))))

(show (round (crowd 10d0 18446744073709551615)))

;;; Tail calls stay tail calls, whichever way the results are held.
(defun alternate (count x)
  (declare (double-float x) (fixnum count))
  (labels ((even (n sum) (if (<= n 0) sum (odd (1- n) (+ sum x))))
           (odd (n sum) (if (<= n 0) sum (even (1- n) (- sum 1))))
           (either (n) (if (<= n 0) :done (if (= n 7) (even n 0d0) (other (1- n)))))
           (other (n) (if (<= n 0) (odd n 0d0) (either (1- n)))))
    (list (even count 0d0) (odd count 0d0) (either count) (other count))))

(show (alternate 30000000 2d0))

;;; A function that is defined later, and one that calls it back.
(defun total (count)
  (loop for index below count sum (weight index)))

(defun weight (index)
  (if (< index 0) (total 1) (* 3 index)))

(show (total 5) (weight -1))
(setf (fdefinition 'weight) #'identity)
(show (total 5))

(defmacro self-calls-traced (name form)
  `(let ((text (with-output-to-string (*trace-output*) (trace ,name) ,form (untrace ,name))))
     (count #\Newline text)))

(show (self-calls-traced fibonacci (fibonacci 4d0)))

;;; Keywords that a function passes on.
(defun forward (function &rest options &key (scale 1) &allow-other-keys)
  (* scale (apply function options)))

(show (loop for index below 3
            collect (forward (lambda (&key scale other) (- scale other)) :other 10 :scale index :scale 7)))
