;;;; Types (chapter 4): intervals of integers, ratios, floats and characters, for SUBTYPEP.
;;;;
;;;; An interval lies between two cuts. A cut is a rational, meaning just before it; a list of a ratio,
;;;; meaning just after it; :LOWEST or :HIGHEST. Floats and characters are numbered by consecutive integers,
;;;; which tells -0.0 from 0.0 and knows that nothing lies between neighbouring floats.

(in-package "FUNCL-INTERNALS")

(defun cut< (cut-1 cut-2)
  (cond ((or (eq cut-1 :highest) (eq cut-2 :lowest)) nil)
        ((or (eq cut-1 :lowest) (eq cut-2 :highest)) t)
        ((consp cut-1) (< (first cut-1) (if (consp cut-2) (first cut-2) cut-2)))
        ((consp cut-2) (<= cut-1 (first cut-2)))
        (t (< cut-1 cut-2))))

(defun interval-uncovered-p (low high intervals)
  "True if something between the cuts LOW and HIGH is in none of INTERVALS, a fresh list of (low high)."
  (loop for (start end) in (sort intervals #'cut< :key #'first)
        until (cut< low start)
        when (cut< low end) do (setq low end))
  (cut< low high))

(defun float-ordinal (float)
  "Return the position of FLOAT among those of its format: 0 for 0.0, and -1 for -0.0."
  (multiple-value-bind (bits sign-position)
      (if (typep float 'single-float) (values (%single-bits float) 31) (values (%double-bits float) 63))
    (if (minusp bits)
        (- -1 (+ bits (ash 1 sign-position)))
        bits)))

(defun ordinal-float (ordinal double-p)
  (let ((bits (if (minusp ordinal) (- -1 ordinal (ash 1 (if double-p 63 31))) ordinal)))
    (if double-p (%bits-double bits) (%bits-single bits))))

(defun float-cut (real after-p double-p)
  "Return the ordinal of the least float that is at least REAL, or that exceeds it if AFTER-P."
  (let* ((largest (if double-p most-positive-double-float most-positive-single-float))
         (smallest (if double-p least-positive-normalized-double-float least-positive-normalized-single-float))
         (infinity (1+ (float-ordinal largest))))
    (flet ((bisect (low high)
             (loop while (< low high)
                   do (let* ((middle (ash (+ low high) -1))
                             (float (ordinal-float middle double-p)))
                        (if (if after-p (> float real) (>= float real))
                            (setq high middle)
                            (setq low (1+ middle)))))
             low))
      (cond ((and (floatp real) (%float-infinity-p real))
             (+ (if (plusp real) infinity (- -1 infinity)) (if after-p 1 0)))
            ((zerop real) (if after-p 1 -1))
            ((<= smallest (abs real) largest)
             (let ((nearest (float-ordinal (float real largest))))
               (bisect nearest (1+ nearest))))
            (t (bisect (- infinity) infinity))))))

(defun bound-cut (bound upper-p format)
  "Return the cut for the lower or upper BOUND of a type, among the numbers of FORMAT."
  (if (eq bound '*)
      (if upper-p :highest :lowest)
      (let ((real (if (consp bound) (first bound) bound))
            (after-p (if (consp bound) (not upper-p) upper-p)))
        (cond ((member format '(single-float double-float))
               (float-cut real after-p (eq format 'double-float)))
              ((and (floatp real) (%float-infinity-p real)) (if (plusp real) :highest :lowest))
              ((eq format 'integer) (if after-p (1+ (floor real)) (values (ceiling real))))
              (t (let ((rational (rational real)))
                   (if (and after-p (not (integerp rational))) (list rational) rational)))))))
