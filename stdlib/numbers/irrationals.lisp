;;;; Numbers (chapter 12): what the irrational functions share, and the polar parts of a number.
;;;;
;;;; Irrational functions compute in double precision, and narrow the result to a single float unless
;;;; an argument was a double.

(in-package "FUNCL-INTERNALS")

(define-inline %double-format-p (number)
  (typep (realpart number) 'double-float))

(defun %in-format (result double-p operation &rest operands)
  "Narrow RESULT, a real or complex double, unless DOUBLE-P. Blame OPERATION if it is not finite, unless
an operand was no better or the trap is masked."
  (labels ((blame (trap type excuse)
             (unless (or (%float-trap-masked-p trap)
                         (dolist (operand operands nil)
                           (when (or (funcall excuse (realpart operand)) (funcall excuse (imagpart operand)))
                             (return t))))
               (apply #'%arithmetic-error type operation operands)))
           (convert (part)
             (declare (type double-float part))
             (cond ((%float-nan-p part)
                    (blame :invalid 'floating-point-invalid-operation
                           (lambda (real) (and (floatp real) (%float-nan-p real)))))
                   ((or (not (%float-finite-p part))
                        (and (not double-p) (>= (%double-abs part) 3.4028235677973366d38)))
                    (blame :overflow 'floating-point-overflow
                           (lambda (real) (and (floatp real) (%float-infinity-p real))))))
             (if double-p part (%to-single part))))
    (if (complexp result)
        (%make-complex (convert (realpart result)) (convert (imagpart result)))
        (convert result))))

(define-inline %like-argument (result operation argument)
  "Give RESULT the format that OPERATION returns for ARGUMENT."
  (cond ((not (and (typep result 'double-float) (%float-finite-p result) (< (%double-abs result) 1d38)))
         (%in-format result (%double-format-p argument) operation argument))
        ((%double-format-p argument) result)
        (t (%to-single result))))

(defmacro %with-double-parts ((real imaginary &optional (real-as '%to-double) (imaginary-as '%to-double)) number
                              &body body)
  "Bind REAL and IMAGINARY to the parts of the variable NUMBER, as doubles. REAL-AS and IMAGINARY-AS convert those that
are rational."
  (flet ((convert (function part)
           (if (eq function '%to-double)
               `(%to-double ,part)
               `(let ((part ,part))
                  (if (floatp part) (%to-double part) (,function part))))))
    `(let ((,real ,(convert real-as `(realpart ,number)))
           (,imaginary (if (complexp ,number) ,(convert imaginary-as `(imagpart ,number)) 0d0)))
       ,@body)))

(declaim (ftype (function (t) (values double-float &optional)) %saturated-double %reduced-angle))
(defun %saturated-double (real)
  "Return the double nearest to REAL, which may be a rational beyond their range."
  (cond ((typep real '(or float fixnum)) (%to-double real))
        ((%quotient-to-float (numerator real) (denominator real) t))
        ((> real 0) most-positive-double-float)
        (t most-negative-double-float)))

(defun %scaled-pi (bits)
  "Return pi times two to the BITS, by Machin's formula. The error is at most a few units for each bit."
  (flet ((arc-cotangent (n)
           (do ((power (floor (ash 1 bits) n) (truncate power (- (* n n))))
                (divisor 1 (+ divisor 2))
                (sum 0 (+ sum (truncate power divisor))))
               ((eql power 0) sum))))
    (- (* 16 (arc-cotangent 5)) (* 4 (arc-cotangent 239)))))

(defun %reduced-angle (radians)
  "Return the rational RADIANS as a double. Whole turns are taken off a large one first, or rounding would lose it."
  (if (or (typep radians '(signed-byte 54)) (< -1024 radians 1024))
      (%to-double radians)
      (let ((bits (+ (integer-length (truncate radians)) 128)))
        (%to-double (/ (nth-value 1 (round (round (* radians (ash 1 bits))) (* 2 (%scaled-pi bits))))
                       (ash 1 bits))))))

(defmacro define-format-preserving (&rest names)
  "Tell inference that each of NAMES returns a float of its argument's format."
  `(progn ,@(mapcar (lambda (name)
                      `(define-source-transform ,name (number)
                         (%format-preserving-form ',name number)))
                    names)))

(defun %format-preserving-form (name number)
  (with-gensyms (argument result)
    `(let* ((,argument ,number)
            (,result (locally (declare (notinline ,name)) (,name ,argument))))
       (cond ((%known-typep ,argument 'double-float) (%truly-the double-float ,result))
             ((%known-typep ,argument 'single-float) (%truly-the single-float ,result))
             (t ,result)))))

(defmacro define-direct-function (name kernel low high &key may-be-complex)
  "Have NAME of a float above LOW and below HIGH call KERNEL, with no box and no check of the result."
  `(define-source-transform ,name (number)
     (%direct-call-form ',name ',kernel ,low ,high ,may-be-complex number)))

(defmacro %return-if-plain (block number kernel low high)
  "Return from BLOCK with the value of KERNEL, in the format that is due, if the variable NUMBER is a float or a small
integer above LOW and below HIGH."
  `(when (typep ,number '(or float (signed-byte 54)))
     (let ((double (%converted %to-double ,number)))
       (when (and (%float-finite-p double) (< ,low double ,high))
         (let ((result (,kernel double)))
           (return-from ,block (if (typep ,number 'double-float) result (%to-single result))))))))

(defun %direct-call-form (name kernel low high may-be-complex number)
  (with-gensyms (argument)
    (flet ((clause (type conversion)
             `((and (typep ,argument ',type) (< ,low ,argument ,high))
               (,conversion (,kernel (%to-double ,argument))))))
      `(let ((,argument ,number))
         (cond ,(clause 'double-float '%to-double)
               ,(clause 'single-float '%to-single)
               (t ,(if may-be-complex
                       `(locally (declare (notinline ,name)) (values (,name ,argument)))
                       (%format-preserving-form name argument))))))))

(defun %into-double-range (number)
  "Return NUMBER over an even power of two, and the power, so that a rational of any size fits a double."
  (flet ((magnitude (part)
           (if (eql part 0)
               most-negative-fixnum
               (- (integer-length (numerator part)) (integer-length (denominator part))))))
    (let ((power (if (or (floatp (realpart number)) (eql number 0))
                     0
                     (logand (max (magnitude (realpart number)) (magnitude (imagpart number))) -2))))
      (cond ((< -1000 power 1000) (values number 0))
            ((> power 0) (values (/ number (ash 1 power)) power))
            (t (values (* number (ash 1 (- power))) power))))))

(define-inline %balancing-scale (x y)
  "Return a power of two whose square takes the doubles X and Y away from overflow and from the denormals."
  (let ((largest (max (abs x) (abs y))))
    (cond ((> largest 1d300) 0.5d0) ((< largest 1d-300) 1.8446744073709552d19) (t 1d0))))

(defun %complex-abs (number)
  (%with-double-parts (x y) number
    (%like-argument (%double-hypot x y) 'abs number)))

(defun %complex-signum (number)
  "Return the non-zero NUMBER over its magnitude, which may be beyond the range of its format."
  (let ((scaled (%into-double-range number)))
    (%with-double-parts (x y) scaled
      (let* ((scale (%balancing-scale x y))
             (u (* x scale scale))
             (v (* y scale scale))
             (magnitude (%double-hypot u v)))
        (%like-argument (complex (/ u magnitude) (/ v magnitude)) 'signum number)))))

(defun phase (number)
  "Return the angle of NUMBER in the complex plane, from minus pi to pi."
  (let ((scaled (%into-double-range number)))
    (%with-double-parts (x y) scaled
      (%like-argument (%double-atan2 y x) 'phase number))))
