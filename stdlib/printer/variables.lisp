;;;; The printer (chapter 22): its control variables, and the limits that they set.
;;;;
;;;; Throughout this folder, a function named OUTPUT-... takes a stream, never a stream designator.

(in-package "FUNCL-INTERNALS")

(declaim (type (integer 2 36) *print-base*)
         (type (member :upcase :downcase :capitalize) *print-case*)
         (type (or null (integer 0))
               *print-length* *print-level* *print-lines* *print-miser-width* *print-right-margin*)
         (type index *print-depth*))

(defvar *print-array* t "True to print the elements of arrays other than strings.")
(defvar *print-base* 10 "The radix in which rationals print.")
(defvar *print-case* :upcase "The case for the letters of a symbol that the reader would convert.")
(defvar *print-circle* nil "True to show shared and circular structure with #n= and #n#.")
(defvar *print-escape* t "True to print the quotes, escapes and prefixes that the reader needs.")
(defvar *print-gensym* t "True to print #: before a symbol with no home package.")
(defvar *print-length* nil "How many elements of a list, array or structure to print, or NIL for all.")
(defvar *print-level* nil "How many levels of nested objects to print, or NIL for all.")
(defvar *print-lines* nil "How many lines the pretty printer may produce, or NIL for any number.")
(defvar *print-miser-width* nil
  "A logical block that starts this near the right margin gets the compact layout. NIL means never.")
(defvar *print-pretty* nil "True to print through the pretty printer.")
(defvar *print-radix* nil "True to mark each rational with its radix.")
(defvar *print-readably* nil
  "True to print only what reads back as a similar object, and else signal PRINT-NOT-READABLE.")
(defvar *print-right-margin* nil "The pretty printer's line width, or NIL for that of the stream.")

(defvar *print-pprint-dispatch*)

(defvar *print-depth* 0
  "The number of lists, arrays, structures and logical blocks around the object being printed.")

(defun %structure-print-depth ()
  "Return the depth that the :PRINT-FUNCTION of a structure is given."
  *print-depth*)

(define-inline printer-escaping-p ()
  (or *print-escape* *print-readably*))

(define-inline print-level-reached-p ()
  (let ((level *print-level*))
    (and level (not *print-readably*) (>= *print-depth* level))))

(define-inline print-length-reached-p (count)
  "True if no more than the COUNT elements that are printed already may be."
  (let ((length *print-length*))
    (and length (not *print-readably*) (>= count length))))

(defmacro with-deeper-print-level (&body body)
  `(let ((*print-depth* (1+ *print-depth*)))
     ,@body))

(defun make-collecting-stream ()
  "Return a string output stream that has room for a short text already."
  (let ((stream (%make-string-output-stream))
        (window (make-string 32)))
    (setf (%stream-output-window stream) window
          (%stream-output-limit stream) (length window))
    stream))

(defmacro with-output-collected ((stream) &body body)
  "Return as a string what BODY writes to STREAM."
  `(let ((,stream (make-collecting-stream)))
     ,@body
     (%take-output-string ,stream)))

(defun output-repeated (char count stream)
  "Write CHAR as many times as COUNT, if that is positive."
  (declare (type character char) (type fixnum count))
  (dotimes (i count)
    (%write-char char stream)))
