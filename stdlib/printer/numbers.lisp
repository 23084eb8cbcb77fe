;;;; The printer (chapter 22): numbers.

(in-package "FUNCL-INTERNALS")

;;; Integers

(deftype natural-fixnum ()
  '(unsigned-byte 62))

(defmacro powers-of-ten ()
  (coerce (loop for power to 18 collect (expt 10 power)) 'vector))

(define-inline numeral-length (number radix)
  (declare (type natural-fixnum number) (type radix radix))
  (if (= radix 10)
      ;; 1233/4096 is just below the logarithm of two.
      (let ((estimate (ash (* (integer-length (logior number 1)) 1233) -12)))
        (if (< (logior number 1) (the fixnum (svref (powers-of-ten) estimate)))
            estimate
            (1+ estimate)))
      (do ((count 1 (1+ count))
           (power radix (* power radix))
           (limit (truncate number radix)))
          ((> power limit) (if (> power number) count (1+ count)))
        (declare (type (integer 1 62) count) (type natural-fixnum power)))))

(define-inline store-digits (number radix string end)
  "Put the digits of NUMBER into STRING, so that they stop at END. There is room for them."
  (declare (type natural-fixnum number) (type radix radix) (type index end) (optimize (safety 0)))
  (macrolet ((store-each (division)
               `(loop (multiple-value-bind (higher digit) ,division
                        (setf (%vector-ref string (decf end)) (%code-char (+ digit (if (< digit 10) 48 55)))
                              number higher))
                      (when (zerop number)
                        (return)))))
    (case radix
      (10 (store-each (truncate number 10)))
      (16 (store-each (truncate number 16)))
      (2 (store-each (truncate number 2)))
      (t (store-each (truncate number radix))))))

(declaim (ftype (function (t t) (values simple-base-string &optional)) integer-digits))
(defun integer-digits (integer radix)
  "Return the digits of the natural INTEGER in RADIX."
  (if (typep integer 'natural-fixnum)
      (let* ((count (numeral-length integer radix))
             (string (make-string count :element-type 'base-char)))
        (store-digits integer radix string count)
        string)
      (%integer-to-string integer radix)))

(defun output-natural-fixnum (number radix stream)
  (when (typep stream 'built-in-stream)
    (let ((window (%stream-output-window stream))
          (end (+ (%stream-output-index stream) (numeral-length number radix))))
      (when (and (< end (%stream-output-limit stream)) (< end (length window)))
        (store-digits number radix window end)
        (setf (%stream-output-index stream) end)
        (return-from output-natural-fixnum))))
  (%write-string (integer-digits number radix) stream))

(defun fixnum-string (fixnum radix)
  "Return a string of characters with the sign and the digits of FIXNUM, which is not the least."
  (declare (type fixnum fixnum))
  (let* ((magnitude (abs fixnum))
         (length (+ (numeral-length magnitude radix) (if (minusp fixnum) 1 0)))
         (string (make-string length)))
    (setf (schar string 0) #\-)
    (store-digits magnitude radix string length)
    string))

(defun output-digits (integer radix stream)
  "Write INTEGER in RADIX, with its sign if it is negative, and with no mark of the radix."
  (typecase integer
    (natural-fixnum (output-natural-fixnum integer radix stream))
    ((integer * -1)
     (%write-char #\- stream)
     (output-digits (- integer) radix stream))
    (t (%write-string (%integer-to-string integer radix) stream))))

(defun output-radix-prefix (radix stream)
  (%write-char #\# stream)
  (case radix
    (2 (%write-char #\b stream))
    (8 (%write-char #\o stream))
    (16 (%write-char #\x stream))
    (t (output-digits radix 10 stream)
       (%write-char #\r stream))))

(defun output-integer (integer stream)
  (let ((radix *print-base*))
    (cond ((not *print-radix*) (output-digits integer radix stream))
          ((= radix 10)
           (output-digits integer radix stream)
           (%write-char #\. stream))
          (t (output-radix-prefix radix stream)
             (output-digits integer radix stream)))))

(defun output-ratio (ratio stream)
  (let ((radix *print-base*))
    (when *print-radix*
      (output-radix-prefix radix stream))
    (output-digits (numerator ratio) radix stream)
    (%write-char #\/ stream)
    (output-digits (denominator ratio) radix stream)))

;;; Floats

(defun finite-float-p (float)
  (%float-finite-p float))

(defun float-exponent-marker (float)
  "The letter before the exponent of FLOAT: #\\e if it has the reader's default format."
  (let ((double-by-default (member *read-default-float-format* '(double-float long-float))))
    (if (typep float 'double-float)
        (if double-by-default #\e #\d)
        (if double-by-default #\f #\e))))

(defun output-pointed-digits (digits point stream)
  "Write DIGITS with a decimal point after POINT of them, and at least one digit on each side of it."
  (declare (type simple-string digits) (type fixnum point))
  (let ((length (length digits)))
    (cond ((<= point 0)
           (%write-string "0." stream)
           (output-repeated #\0 (- point) stream)
           (%write-string digits stream))
          ((< point length)
           (%write-string digits stream 0 point)
           (%write-char #\. stream)
           (%write-string digits stream point length))
          (t (%write-string digits stream)
             (output-repeated #\0 (- point length) stream)
             (%write-string ".0" stream)))))

(defun output-finite-float (float stream)
  (declare (type float float))
  (when (%float-sign-bit-p float)
    (%write-char #\- stream))
  (multiple-value-bind (digits point) (%with-float-format (float)
                                        (if (zerop float) (values "0" 1) (%shortest-digits (abs float))))
    (let ((marker (float-exponent-marker float))
          (fixed-p (< -3 point 8)))
      (output-pointed-digits digits (if fixed-p point 1) stream)
      (unless (and fixed-p (char= marker #\e))
        (%write-char marker stream)
        (output-digits (if fixed-p 0 (1- point)) 10 stream)))))

(defun output-float (float stream)
  (cond ((finite-float-p float) (output-finite-float float stream))
        ((and *read-eval* (%float-infinity-p float))
         (%write-string (if (typep float 'double-float) "#.FUNCL:DOUBLE-FLOAT-" "#.FUNCL:SINGLE-FLOAT-") stream)
         (%write-string (if (plusp float) "POSITIVE-INFINITY" "NEGATIVE-INFINITY") stream))
        (t (print-unreadable-object (float stream :type t)
             (%write-string (cond ((%float-nan-p float) "NaN")
                                  ((plusp float) "+infinity")
                                  (t "-infinity"))
                            stream)))))

(defun output-complex (complex stream)
  (%write-string "#C(" stream)
  (output-object (realpart complex) stream)
  (%write-char #\Space stream)
  (output-object (imagpart complex) stream)
  (%write-char #\) stream))
