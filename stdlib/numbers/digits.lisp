;;;; Numbers (chapter 12): from digits to numbers. The runtime has the kernels for the other direction.

(in-package "FUNCL-INTERNALS")

(define-inline %digit-weight (character)
  "Return the weight of CHARACTER as a digit, or 36 if it is a digit in no radix."
  (let ((code (%char-code (the character character))))
    (cond ((<= 48 code 57) (- code 48))
          ((<= 65 code 90) (- code 55))
          ((<= 97 code 122) (- code 87))
          (t 36))))

(define-inline %digit-string-ref (string index)
  (%truly-the character (%dispatch-vector (string character-string)
                          (%vector-ref string index))))

(define-inline %skip-blanks (string start end)
  (do ((index start (+ index 1)))
      ((or (>= index end)
           (let ((code (%char-code (%digit-string-ref string index))))
             (not (and (<= code 32) (or (= code 32) (<= 9 code 10) (<= 12 code 13))))))
       index)
    (declare (type index index))))

(define-inline %fixnum-digits (radix)
  "Return a number of digits in RADIX that cannot make more than a fixnum."
  (cond ((<= radix 10) 18) ((<= radix 16) 15) (t 11)))

(declaim (ftype (function (t t t t) (values (unsigned-byte 62) index &optional)) %scan-digits))
(defun %scan-digits (string start end radix)
  "Return the low bits of the value of the digits of the simple STRING from START on, and where they stop."
  (declare (type index start end) (type radix radix) (optimize (safety 0)))
  (%dispatch-vector (string character-string simple-base-string)
    (do ((index start (+ index 1))
         (value 0))
        ((>= index end) (values value index))
      (declare (type index index) (type (unsigned-byte 62) value))
      (let ((weight (%digit-weight (%vector-ref string index))))
        (when (>= weight radix)
          (return (values value index)))
        (setq value (logand (+ (* value radix) weight) most-positive-fixnum))))))

(declaim (ftype (function (t t t t t) (values (or null integer) index &optional)) %parse-integer))
(defun %parse-integer (string start end radix junk-allowed)
  (declare (type string string) (type radix radix))
  (%with-array-data ((data string) (data-start start) (data-end end))
    (let* ((signed (%skip-blanks data data-start data-end))
           (sign (and (< signed data-end) (%digit-string-ref data signed)))
           (first-digit (if (or (eql sign #\+) (eql sign #\-)) (+ signed 1) signed)))
      (multiple-value-bind (value stop) (%scan-digits data first-digit data-end radix)
        (let ((index (if junk-allowed stop (%skip-blanks data stop data-end))))
          (when (and (not junk-allowed) (or (= stop first-digit) (< index data-end)))
            (error 'simple-parse-error
                   :format-control "PARSE-INTEGER: ~S is not an integer in radix ~D."
                   :format-arguments (list (subseq string start end) radix)))
          (values (cond ((= stop first-digit) nil)
                        ((<= (- stop first-digit) (%fixnum-digits radix)) (if (eql sign #\-) (- value) value))
                        (t (* (if (eql sign #\-) -1 1) (%parse-digits data first-digit stop radix))))
                  (+ start (- index data-start))))))))

(defun parse-integer (string &key (start 0) end (radix 10) junk-allowed)
  "Read a signed integer in RADIX from part of STRING. Return it and the index where reading stopped.
Only whitespace may surround it, unless JUNK-ALLOWED is true; then no digits at all give NIL."
  (%parse-integer string start end radix junk-allowed))

(define-source-transform parse-integer (string &rest options &key start end radix junk-allowed)
  (declare (ignore start end radix junk-allowed))
  (with-gensyms (text)
    (let ((bindings (loop for (nil form) on options by #'cddr collect (list (gensym "OPTION") form))))
      (flet ((option (key default)
               (loop for given in options by #'cddr
                     for (variable) in bindings
                     when (eq given key) return variable
                     finally (return default))))
        `(let ((,text ,string) ,@bindings)
           (%parse-integer ,text ,(option :start 0) ,(option :end nil) ,(option :radix 10)
                           ,(option :junk-allowed nil)))))))

(defparameter *exact-powers-of-ten*
  #(1d0 1d1 1d2 1d3 1d4 1d5 1d6 1d7 1d8 1d9 1d10 1d11 1d12 1d13 1d14 1d15 1d16 1d17 1d18 1d19 1d20 1d21 1d22))

(defun %decimal-to-float (mantissa exponent format)
  "Return the float of FORMAT nearest to the integer MANTISSA times ten to the EXPONENT.
Return NIL if it is too large. One that is too small is zero."
  (declare (type integer mantissa exponent))
  (let ((double-p (eq format 'double-float)))
    (cond ((or (eql mantissa 0) (< (+ (* 3 exponent) (integer-length mantissa)) -1100))
           (%assemble-float (< mantissa 0) 0 0 double-p))
          ((> exponent 310) nil)
          ;; One operation on two exact floats rounds correctly.
          ((and (typep exponent '(integer -22 22)) (typep mantissa '(signed-byte 54))
                (let* ((power (svref *exact-powers-of-ten* (abs exponent)))
                       (double (if (< exponent 0)
                                   (/ (%to-double mantissa) (the double-float power))
                                   (* (%to-double mantissa) (the double-float power)))))
                  (cond (double-p double)
                        ((%narrows-safely-p double) (%to-single double))))))
          ((< exponent 0) (%quotient-to-float mantissa (expt 10 (- exponent)) double-p))
          (t (%quotient-to-float (* mantissa (expt 10 exponent)) 1 double-p)))))
