;;;; Formatted output (section 22.3): characters, printed objects, plurals and case conversion.

(in-package "FUNCL-INTERNALS")

(define-format-directive (format-character #\C) ()
  (let ((char (next-argument character)))
    (cond (colon-p
           (let ((name (and (or (char= char #\Space) (not (graphic-char-p char))) (char-name char))))
             (if name
                 (write-string name stream)
                 (%write-char char stream))))
          (at-sign-p (output-character-syntax char stream))
          (t (%write-char char stream)))))

(define-format-directive (format-newlines #\%) ((count :count 1))
  (dotimes (i count)
    (%write-char #\Newline stream)))

(define-format-directive (format-fresh-line #\&) ((count :count 1))
  (when (plusp count)
    (fresh-line stream)
    (output-repeated #\Newline (1- count) stream)))

(define-format-directive (format-pages #\|) ((count :count 1))
  (output-repeated #\Page count stream))

(define-format-directive (format-tildes #\~) ((count :count 1))
  (output-repeated #\~ count stream))

(define-format-directive (format-ignored-newline #\Newline) ()
  (%write-string (directive-text directive) stream))

(define-format-directive (format-plural #\P) ()
  (when colon-p
    (back-up-format-argument directive arguments))
  (%write-string (if (eql (next-argument) 1)
                     (if at-sign-p "y" "")
                     (if at-sign-p "ies" "s"))
                 stream))

;;; Printed objects

(defun output-padded (string stream mincol colinc minpad padchar pad-left-p)
  "Write STRING with MINPAD pad characters, and then COLINC more at a time until it fills MINCOL columns."
  (declare (type simple-string string) (type index mincol minpad) (type (and fixnum (integer 1)) colinc))
  (let* ((shortfall (- mincol minpad (length string)))
         (padding (if (plusp shortfall) (+ minpad (* colinc (ceiling shortfall colinc))) minpad)))
    (when pad-left-p
      (output-repeated padchar padding stream))
    (%write-string string stream)
    (unless pad-left-p
      (output-repeated padchar padding stream))))

(defun format-printed-object (printer directive stream arguments)
  "Perform ~A or ~S, whose PRINTER is a function of an object and a stream."
  (declare (type function printer) (type format-directive directive))
  (with-directive-parameters ((mincol :count 0) (colinc (and fixnum (integer 1)) 1) (minpad :count 0)
                              (padchar character #\Space))
      directive arguments
    (let ((object (next-format-argument directive arguments)))
      (flet ((output (stream)
               (if (and (null object) (directive-colon-p directive))
                   (%write-string "()" stream)
                   (funcall printer object stream))))
        (if (or (plusp mincol) (plusp minpad))
            (output-padded (with-output-collected (field) (output field))
                           stream mincol colinc minpad padchar (directive-at-sign-p directive))
            (output stream))))))

(define-format-directive (format-aesthetic #\A 4) ()
  (if (or colon-p (directive-parameters directive))
      (format-printed-object #'output-unescaped directive stream arguments)
      (output-unescaped (next-argument) stream)))

(define-format-directive (format-standard #\S 4) ()
  (if (or colon-p (directive-parameters directive))
      (format-printed-object #'output-escaped directive stream arguments)
      (output-escaped (next-argument) stream)))

(define-format-directive (format-write #\W) ()
  (let ((object (next-argument))
        (*print-pretty* (or colon-p *print-pretty*))
        (*print-level* (if at-sign-p nil *print-level*))
        (*print-length* (if at-sign-p nil *print-length*)))
    (output-object object stream)))

;;; Case conversion

(defstruct (case-converting-stream (:include filtering-stream (write-char-function #'write-converted-char))
                                   (:conc-name converter-)
                                   (:constructor make-case-converting-stream (target style))
                                   (:copier nil) (:predicate nil))
  (style :downcase :type (member :downcase :upcase :capitalize :capitalize-first))
  (in-word-p nil))

(defun write-converted-char (stream char)
  (declare (type case-converting-stream stream) (type character char))
  (%write-char (ecase (converter-style stream)
                 (:downcase (char-downcase char))
                 (:upcase (char-upcase char))
                 (:capitalize (if (shiftf (converter-in-word-p stream) (alphanumericp char))
                                  (char-downcase char)
                                  (char-upcase char)))
                 (:capitalize-first (when (alphanumericp char)
                                      (setf (converter-style stream) :downcase))
                                    (char-upcase char)))
               (converter-target stream)))

(define-format-directive (format-case-conversion #\() ()
  (let ((style (if colon-p
                   (if at-sign-p :upcase :capitalize)
                   (if at-sign-p :capitalize-first :downcase))))
    (return (run-format-items (first (directive-clauses directive))
                              (make-case-converting-stream stream style)
                              arguments))))
