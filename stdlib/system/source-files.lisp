;;;; From the octets of a source file to its text, which is the same however an editor has saved it.

(in-package "FUNCL-INTERNALS")

(defvar *source-external-format* :default "What :DEFAULT means for a source file. The option --encoding sets it.")

(defun %set-source-encoding (name)
  "Read source files in the encoding that the string NAME names. Return false if there is none."
  (let ((keyword (intern (string-upcase name) "KEYWORD")))
    (and (or (find-encoding keyword) (%convert-to-utf-8 (%make-vector +octet-kind+ 0) (%simple-string name)))
         (setf *source-external-format* keyword))))

(defun returns-end-lines-p (text)
  "In a file whose first line ends in a bare linefeed, a return is there on purpose, as part of a string."
  (declare (type character-buffer text))
  (let ((end (position #\Newline text)))
    (if end
        (and (plusp end) (char= (schar text (1- end)) #\Return))
        (find #\Return text))))

(defun decode-source-octets (octets text-format)
  "Return the text in OCTETS, and the position of each replacement character that stands for bad data."
  (let* ((bad-positions '())
         (start (multiple-value-bind (code length)
                    (and (plusp (length octets)) (not (text-format-mark text-format))
                         (decode-character text-format octets 0 (length octets) t))
                  (if (eql code +byte-order-mark+) length 0)))
         (text (decode-octets text-format octets start (length octets)
                              (lambda (position)
                                (push position bad-positions)
                                (text-format-replacement *lenient-utf-8*)))))
    (if (and (eq (text-format-newline text-format) :lf) (returns-end-lines-p text))
        (decode-source-octets octets (vary-text-format text-format :newline :any))
        (values text (nreverse bad-positions)))))

(defun source-text-format (octets external-format)
  "Return OCTETS and their text format. Those in an encoding that only the compiler has are converted."
  (multiple-value-bind (name options) (external-format-parts external-format)
    (let ((converted (and (symbolp name) (not (find-encoding name))
                          (%convert-to-utf-8 octets (%simple-string (symbol-name name))))))
      (values (or converted octets) (parse-external-format (cons (if converted :utf-8 name) options))))))

(defun skip-script-line (source)
  (let ((text (source-text-string source)))
    (when (and (string= "#!" text :end2 (min 2 (length text)))
               (not (and (char-dispatch-table #\# *readtable*) (get-dispatch-macro-character #\# #\!))))
      (read-line (source-text-stream source)))))

(defun octets-source-text (octets name external-format)
  (when (eq external-format :default)
    (setf external-format *source-external-format*))
  (multiple-value-bind (text bad-positions)
      (multiple-value-call #'decode-source-octets (source-text-format octets external-format))
    (let ((source (make-source-text name text)))
      (setf (source-text-bad-positions source) bad-positions
            (source-text-external-format source) (external-format-parts external-format))
      (skip-script-line source)
      source)))

(defun source-text-hash (source)
  "Return the number by which objects know SOURCE. The ends of its lines, and of its last, make no difference."
  (or (source-text-known-hash source)
      (setf (source-text-known-hash source)
            (%source-hash (string-right-trim '(#\Newline) (source-text-string source))))))

;;; Octets that are not text

(defun bad-text-error (source position)
  (make-condition 'invalid-syntax
                  :stream (source-text-stream source) :span (make-span source position)
                  :format-control "the text is not valid ~A; name its encoding with --encoding or :EXTERNAL-FORMAT"
                  :format-arguments (list (source-text-external-format source))))

(defun require-valid-text (source)
  (let ((position (first (source-text-bad-positions source))))
    (when position
      (error (bad-text-error source position)))))

(defun read-source-form (source)
  "Like READ-TOP-LEVEL-FORM. Bad octets are an error if they become part of the form, and in a comment a warning."
  (multiple-value-bind (form form-p) (read-top-level-form source)
    (let* ((end (%string-input-position (source-text-stream source)))
           (positions (loop for (position) = (source-text-bad-positions source)
                            while (and position (< position end))
                            collect (pop (source-text-bad-positions source))))
           (inner (find (source-text-form-position source) positions :test #'<=)))
      (cond ((null positions))
            ((and inner (find (code-char +replacement-code+)
                              (with-standard-io-syntax (write-to-string form :readably nil :escape nil :circle t))))
             (error (bad-text-error source inner)))
            (t (let ((span (make-span source (first positions)))
                     (message (syntax-error-message (bad-text-error source (first positions)))))
                 (if *compilation*
                     (signal-diagnostic :style-warning span message)
                     (print-diagnostic span "warning" message))))))
    (values form form-p)))
