;;;; The FUNCL package: the bits of floats, infinities and NaNs, and the modes of a thread's float unit.

(in-package "FUNCL-INTERNALS")

;;; Bits

(define-inline float-bits (float)
  "Return the 32 or 64 bits of FLOAT in the format of IEEE 754, as a non-negative integer."
  (if (typep (the float float) 'double-float)
      (logand (%double-bits float) #xFFFFFFFFFFFFFFFF)
      (logand (%single-bits float) #xFFFFFFFF)))

(define-inline bits-single-float (bits)
  "Return the single float that has those 32 BITS."
  (declare (type (unsigned-byte 32) bits))
  (%bits-single (- (logxor bits #x80000000) #x80000000)))

(define-inline bits-double-float (bits)
  "Return the double float that has those 64 BITS."
  (%bits-double (%signed-word (the (unsigned-byte 64) bits))))

(defun float-infinity-p (float)
  "Return true if FLOAT is an infinity."
  (%float-infinity-p (the float float)))

(defun float-nan-p (float)
  "Return true if FLOAT is not a number."
  (%float-nan-p (the float float)))

(defconstant single-float-positive-infinity (%bits-single #x7F800000) "The single float above all others.")
(defconstant single-float-negative-infinity (%bits-single #x-800000) "The single float below all others.")
(defconstant double-float-positive-infinity (%bits-double #x7FF0000000000000) "The double float above all others.")
(defconstant double-float-negative-infinity (%bits-double #x-10000000000000) "The double float below all others.")
(defconstant single-float-nan (%bits-single #x7FC00000) "A quiet NaN that is a single float.")
(defconstant double-float-nan (%bits-double #x7FF8000000000000) "A quiet NaN that is a double float.")

;;; Modes

(defun float-exception-names (bits)
  (declare (type fixnum bits))
  (%filter-list (lambda (name) (logtest bits (float-exception-bits (list name))))
                '(:underflow :overflow :inexact :invalid :divide-by-zero)))

(defun %float-trap-masked-p (name)
  (logtest (ash (%float-mode) (- +float-mask-position+)) (float-exception-bits (list name))))

(defun float-modes ()
  "Return a property list of this thread's :TRAPS, its :ROUNDING-MODE and the :EXCEPTIONS that have occurred."
  (let ((mode (%float-mode)))
    (list :traps (float-exception-names (lognot (ash mode (- +float-mask-position+))))
          :rounding-mode (nth (ldb (byte 2 +rounding-position+) mode) (rounding-modes))
          :exceptions (float-exception-names mode))))

(defun set-float-modes (&key (traps '() traps-p) rounding-mode (exceptions '() exceptions-p))
  "Change those of this thread's FLOAT-MODES that are given. The threads that it then starts have them too."
  (declare (type list traps exceptions))
  (let ((mode (%float-mode)))
    (when traps-p
      (setf (ldb (byte 6 +float-mask-position+) mode) (lognot (float-exception-bits traps))))
    (when rounding-mode
      (setf (ldb (byte 2 +rounding-position+) mode)
            (or (position rounding-mode (rounding-modes)) (%type-error rounding-mode `(member ,@(rounding-modes))))))
    (when exceptions-p
      (setf (ldb (byte 6 0) mode) (float-exception-bits exceptions)))
    (%set-float-mode mode)
    (values)))

(defun call-with-float-traps-masked (bits function)
  (declare (type (unsigned-byte 6) bits) (type function function))
  (let ((outer (%float-mode))
        (affected (logior bits (ash bits +float-mask-position+))))
    (unwind-protect (progn (%set-float-mode (logxor (logior outer affected) bits))
                           (funcall function))
      (%set-float-mode (logior (logand outer affected) (logandc2 (%float-mode) affected))))))

(defmacro with-float-traps-masked ((&rest traps) &body body)
  "Run BODY where TRAPS, such as :OVERFLOW, :INVALID and :DIVIDE-BY-ZERO, give an infinity or a NaN and no error."
  `(call-with-float-traps-masked ,(float-exception-bits traps) (lambda () ,@body)))
