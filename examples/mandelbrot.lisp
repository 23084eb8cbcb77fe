;;;; Draws the Mandelbrot set on every processor. Each thread takes the next row that nobody has taken.

(defpackage "MANDELBROT"
  (:use "COMMON-LISP" "FUNCL-THREADS"))

(in-package "MANDELBROT")

(defconstant +rows+ 25)
(defconstant +columns+ 78)
(defconstant +step-limit+ 20000)

(defun escape-steps (x y)
  "Return how many steps the point takes to escape, or NIL if it seems not to."
  (declare (type double-float x y))
  (loop with real of-type double-float = 0d0
        with imaginary of-type double-float = 0d0
        for step below +step-limit+
        when (> (+ (* real real) (* imaginary imaginary)) 4d0)
          return step
        do (psetf real (+ (- (* real real) (* imaginary imaginary)) x)
                  imaginary (+ (* 2d0 real imaginary) y))))

(defun draw-row (row)
  (let ((line (make-string +columns+)))
    (dotimes (column +columns+ (string-right-trim " " line))
      (let ((steps (escape-steps (- (/ column 28d0) 2.1d0) (- (/ row 10d0) 1.2d0))))
        (setf (char line column) (if steps (char "  .:-=+*" (min 7 (floor steps 3))) #\#))))))

(defun main ()
  (let* ((lines (make-array +rows+))
         (rows (list (loop for row below +rows+ collect row)))
         (workers (loop repeat (processor-count)
                        collect (make-thread (lambda ()
                                               (loop for row = (atomic-pop (car rows))
                                                     while row
                                                     do (setf (aref lines row) (draw-row row))))))))
    (mapc #'join-thread workers)
    (map nil #'write-line lines)))

(main)
