;;;; The printer (chapter 22): characters and strings.

(in-package "FUNCL-INTERNALS")

(defun output-character-syntax (char stream)
  "Write CHAR as the #\\ syntax reads it."
  (%write-string "#\\" stream)
  (let ((name (and (or (not (graphic-char-p char)) (and *print-readably* (char= char #\Space))) (char-name char))))
    (if name
        (write-string name stream)
        (%write-char char stream))
    (let ((pretty (and (char= char #\Space) (find-pretty-stream stream))))
      (when pretty
        (enqueue-layout-event pretty :keep-blanks)))))

(defun output-character (char stream)
  (if (printer-escaping-p)
      (output-character-syntax char stream)
      (%write-char char stream)))

(defmacro with-string-kind ((string) &body body)
  "Run BODY, compiled once for each kind of simple string that the variable STRING can hold."
  `(etypecase ,string
     ((simple-array character (*)) ,@body)
     (simple-base-string ,@body)))

(defun output-delimited (string delimiter stream)
  "Write the simple STRING between two DELIMITERs, escaping those and backslashes within it."
  (declare (type character delimiter))
  (%write-char delimiter stream)
  (let ((start 0))
    (with-string-kind (string)
      (dotimes (index (length string))
        (let ((char (schar string index)))
          (when (or (char= char delimiter) (char= char #\\))
            (%write-string string stream start index)
            (%write-char #\\ stream)
            (setf start index)))))
    (%write-string string stream start))
  (%write-char delimiter stream))

(define-inline string-has-characters-p (string)
  "False if STRING is not empty and yet has no elements that can be read."
  (or (typep string '(or character-buffer simple-base-string))
      (and (or (array-element-type string) (zerop (length string)))
           (not (displaced-too-far-p string)))))

(defun output-string (string stream)
  (let ((simple (if (typep string '(or character-buffer simple-base-string)) string (%simple-string string))))
    (if (printer-escaping-p)
        (output-delimited simple #\" stream)
        (%write-string simple stream))))
