;;;; From the octets of a source file to its text, which is the same however an editor has saved it.

(in-package "FUNCL-INTERNALS")

(defvar *source-external-format* :utf-8 "What :DEFAULT means for a source file. The option --encoding sets it.")

(defun %set-source-encoding (name)
  "Read source files in the encoding that the string NAME names. Return false if there is none."
  (and (%convert-to-utf-8 (%make-vector 6 0) (%simple-string name))
       (setf *source-external-format* (intern (string-upcase name) "KEYWORD"))))

(defun decode-source-octets (octets encoding replacement)
  "Return the text in OCTETS, and the position of each REPLACEMENT that stands for bad data."
  (declare (type octet-buffer octets))
  (let* ((limit (length octets))
         (text (make-string limit))
         (count 0)
         (index 0)
         (bad-positions '()))
    (declare (type index count index))
    (when (and (eq encoding :utf-8) (>= limit 3) (not (mismatch octets #(#xEF #xBB #xBF) :end1 3)))
      (setf index 3))
    ;; In a file whose first line ends in a bare linefeed, a return is there on purpose, as part of a string.
    (loop with returns-p = (let ((end (position 10 octets)))
                             (or (null end) (and (plusp end) (= (aref octets (1- end)) 13))))
          while (< index limit)
          do (multiple-value-bind (code length)
                 (let ((octet (aref octets index)))
                   (cond ((>= octet #x80) (decode-sequence encoding octets index limit))
                         ((and (= octet 13) returns-p)
                          (values 10 (if (and (< (1+ index) limit) (= (aref octets (1+ index)) 10)) 2 1)))
                         (t (values octet 1))))
               (setf (schar text count) (cond ((typep code 'fixnum) (code-char code))
                                              (t (push count bad-positions)
                                                 replacement)))
               (incf count)
               (incf index length)))
    (values (if (= count limit) text (subseq text 0 count)) (nreverse bad-positions))))

(defun source-encoding (octets external-format)
  "Return OCTETS or their conversion, and then what PARSE-EXTERNAL-FORMAT returns for those."
  (destructuring-bind (name &rest options) (if (consp external-format) external-format (list external-format))
    (let ((converted (and (not (find-encoding name))
                          (or (%convert-to-utf-8 octets (%simple-string name))
                              (error "The encoding ~A is unknown; expected a name such as UTF-8, LATIN-1, ~
                                      WINDOWS-1252 or UTF-16." name)))))
      (multiple-value-call #'values
        (or converted octets)
        (parse-external-format (if converted (cons :utf-8 options) external-format))))))

(defun skip-script-line (source)
  (let ((text (source-text-string source)))
    (when (and (string= "#!" text :end2 (min 2 (length text)))
               (not (and (char-dispatch-table #\# *readtable*) (get-dispatch-macro-character #\# #\!))))
      (read-line (source-text-stream source)))))

(defun octets-source-text (octets name external-format)
  (when (eq external-format :default)
    (setf external-format *source-external-format*))
  (multiple-value-bind (octets encoding replacement) (source-encoding octets external-format)
    (multiple-value-bind (text bad-positions)
        (decode-source-octets octets encoding (or replacement (code-char +replacement-code+)))
      (let ((source (make-source-text name text)))
        (unless replacement
          (setf (source-text-bad-positions source) bad-positions
                (source-text-external-format source) external-format))
        (skip-script-line source)
        source))))

(defun source-text-hash (source)
  "Return the number by which objects know SOURCE. The ends of its lines, and of its last, make no difference."
  (%source-hash (string-right-trim '(#\Newline) (source-text-string source))))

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
