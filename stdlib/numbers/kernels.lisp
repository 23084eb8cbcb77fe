;;;; Numbers (chapter 12): the result types of the runtime's kernels, and the chapter's conditions.
;;;;
;;;; The integer kernels take fixnums and bignums alike. The float kernels take doubles, and return
;;;; infinities and NaNs where compiled arithmetic would trap.

(in-package "FUNCL-INTERNALS")

(deftype bit-count ()
  "A number of bits that an integer in memory can have."
  '(unsigned-byte 56))

(deftype radix ()
  '(integer 2 36))

(declaim (ftype (function (t t) (values integer &optional))
                %integer-add %integer-subtract %integer-multiply %integer-power %integer-shift
                %integer-and %integer-ior %integer-xor)
         (ftype (function (t t) (values integer integer &optional)) %integer-truncate)
         (ftype (function (t t) (values (integer 0) &optional)) %integer-gcd)
         (ftype (function (t) (values (integer 0) &optional)) %integer-sqrt)
         (ftype (function (t t) (values (integer -1 1) &optional)) %integer-compare)
         (ftype (function (t) (values bit-count &optional)) %integer-length %integer-count)
         (ftype (function (t t t) (values (unsigned-byte 62) &optional)) %integer-field)
         (ftype (function (t t) (values simple-base-string &optional)) %integer-to-string)
         (ftype (function (t t t t) (values (integer 0) &optional)) %parse-digits)
         (ftype (function (t) (values simple-base-string fixnum &optional)) %shortest-digits)
         (ftype (function () (values (unsigned-byte 32) &optional)) %entropy)
         (ftype (function (t) (values double-float &optional))
                %double-exp %double-log %double-log1p %double-log2 %double-log10
                %double-sin %double-cos %double-tan %double-asin %double-acos %double-atan
                %double-sinh %double-cosh %double-tanh %double-asinh %double-acosh %double-atanh)
         (ftype (function (t t) (values double-float &optional)) %double-pow %double-atan2 %double-hypot))

(declaim (ftype (function (t t &rest t) nil) %arithmetic-error))
(defun %arithmetic-error (type operation &rest operands)
  "Signal an arithmetic error of TYPE."
  (error type :operation operation :operands operands))

(define-inline %check-integer-size (bits)
  "Refuse to compute an integer of so many BITS that the kernels could not get room to work in."
  (when (> bits #x100000000)
    (%exhausted-error :heap)))
