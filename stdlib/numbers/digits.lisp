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

(defun %parse-integer (string start end radix)
  "Scan blanks, a sign and digits. Return the integer, or NIL without digits, and where the scan stopped."
  (declare (type simple-string string) (type index start end) (type radix radix))
  (let* ((index (%skip-blanks string start end))
         (sign (and (< index end) (%digit-string-ref string index)))
         (value 0))
    (declare (type index index) (type (unsigned-byte 62) value))
    (when (or (eql sign #\+) (eql sign #\-))
      (incf index))
    (let ((first-digit index))
      ;; VALUE stops growing before it could leave the fixnums, and the kernel then starts over.
      (do () ((>= index end))
        (let ((weight (%digit-weight (%digit-string-ref string index))))
          (when (>= weight radix)
            (return))
          (when (typep value '(unsigned-byte 56))
            (setq value (+ (* value radix) weight)))
          (incf index)))
      (values (and (> index first-digit)
                   (let ((magnitude (if (typep value '(unsigned-byte 56))
                                        value
                                        (%parse-digits string first-digit index radix))))
                     (if (eql sign #\-) (- magnitude) magnitude)))
              index))))

(declaim (ftype (function (t t t) (values index &optional)) %skip-blanks))
(defun %skip-blanks (string start end)
  (declare (type simple-string string) (type index start end))
  (do ((index start (+ index 1)))
      ((or (>= index end)
           (let ((code (%char-code (%digit-string-ref string index))))
             (not (or (= code 32) (<= 9 code 10) (<= 12 code 13)))))
       index)))

(defun parse-integer (string &key (start 0) end (radix 10) junk-allowed)
  "Read a signed integer in RADIX from part of STRING. Return it and the index where reading stopped.
Only whitespace may surround it, unless JUNK-ALLOWED is true; then no digits at all give NIL."
  (declare (type string string) (type radix radix))
  (%with-array-data ((data string) (data-start start) (data-end end))
    (multiple-value-bind (integer index) (%parse-integer data data-start data-end radix)
      (unless junk-allowed
        (setq index (%skip-blanks data index data-end))
        (when (or (null integer) (< index data-end))
          (error 'simple-parse-error
                 :format-control "PARSE-INTEGER: ~S is not an integer in radix ~D."
                 :format-arguments (list (subseq string start end) radix))))
      (values integer (+ start (- index data-start))))))

(defun %decimal-to-float (mantissa exponent format)
  "Return the float of FORMAT nearest to the integer MANTISSA times ten to the EXPONENT.
Return NIL if it is too large. One that is too small is zero."
  (declare (type integer mantissa exponent))
  (let ((double-p (eq format 'double-float)))
    (cond ((or (eql mantissa 0) (< (+ (* 3 exponent) (integer-length mantissa)) -1100))
           (%assemble-float (< mantissa 0) 0 0 double-p))
          ((> exponent 310) nil)
          ;; One operation on two exact floats rounds correctly.
          ((and (typep exponent '(integer -18 0)) double-p (typep mantissa '(signed-byte 54)))
           (/ (%to-double mantissa) (%to-double (expt 10 (- exponent)))))
          ((and (typep exponent '(integer -10 0)) (not double-p) (typep mantissa '(signed-byte 25)))
           (/ (%to-single mantissa) (%to-single (expt 10 (- exponent)))))
          ((< exponent 0) (%quotient-to-float mantissa (expt 10 (- exponent)) double-p))
          (t (%quotient-to-float (* mantissa (expt 10 exponent)) 1 double-p)))))
