;;;; Encodings: converting whole strings, and what happens to text that does not fit its format.

(in-package "FUNCL-INTERNALS")

(define-condition decoding-error (error)
  ((octets :initarg :octets :reader decoding-error-octets)
   (line :initarg :line :reader decoding-error-line)
   (offset :initarg :offset :reader decoding-error-offset)
   (format-name :initarg :format-name :reader decoding-error-format-name)
   (source :initarg :source :initform nil :reader decoding-error-source))
  (:report (lambda (condition stream)
             (format stream "The octets~{ #x~2,'0X~} at line ~D, offset ~D~@[ of ~A~] are not valid ~A."
                     (decoding-error-octets condition) (decoding-error-line condition)
                     (decoding-error-offset condition) (decoding-error-source condition)
                     (decoding-error-format-name condition))))
  (:documentation "Some octets are no character in an external format. Lines count from 1, and the offset from 0."))

(define-condition encoding-error (error)
  ((character :initarg :character :reader encoding-error-character)
   (format-name :initarg :format-name :reader encoding-error-format-name)
   (target :initarg :target :initform nil :reader encoding-error-target))
  (:report (lambda (condition stream)
             (format stream "The character U+~4,'0X cannot be written~@[ to ~A~] in ~A."
                     (char-code (encoding-error-character condition)) (encoding-error-target condition)
                     (encoding-error-format-name condition))))
  (:documentation "An external format lacks a character."))

(defun signal-for-stand-in (type text-format &rest arguments)
  "Signal an error of TYPE. Return the string that a restart gives to take the place of the bad text."
  (replacement-string (restart-case (error (apply #'make-condition type :format-name (text-format-name text-format)
                                                  arguments))
                        (continue () :report "Leave it out." "")
                        (use-value (text) :report "Use a given character or string instead." text))
                      (text-format-encoding text-format)))

(defun encodable-stand-in (text-format char type &rest arguments)
  "Return a string to write in place of CHAR, which TEXT-FORMAT lacks. That may take an error of TYPE."
  (loop for string = (text-format-replacement text-format)
          then (apply #'signal-for-stand-in type text-format :character char arguments)
        when (and string (encoded-length text-format string nil))
          return string))

(defun octet-list (octets start count)
  (coerce (subseq octets start (+ start count)) 'list))

(defun decode-octets (text-format octets start end &optional stand-in-function)
  "Return the string that part of OCTETS holds. STAND-IN-FUNCTION takes the position in it of some bad data, and returns
the string to put there."
  (declare (type octet-buffer octets) (type index start end))
  (multiple-value-bind (text-format mark-length) (obey-byte-order-mark text-format octets start end)
    (let ((string (%make-vector +character-kind+ (ceiling (- end start) (text-format-unit-size text-format))))
          (index (+ start mark-length))
          (place 0)
          (line 1)
          (counted start))
      (declare (type character-buffer string) (type index index place))
      (flet ((stand-in (length)
               (cond ((text-format-replacement text-format))
                     (stand-in-function (funcall stand-in-function place))
                     (t (incf line (count-line-ends text-format octets (shiftf counted index) index))
                        (signal-for-stand-in 'decoding-error text-format
                                             :octets (octet-list octets index length) :line line :offset index)))))
        (loop (setf (values index place) (decode-characters text-format octets index end string place t))
              (when (>= index end)
                (return (if (= place (length string)) string (subseq string 0 place))))
              (let* ((length (undecodable-length text-format octets index end t))
                     (text (if length (stand-in length) "")))
                (when (or (null length) (> (+ place (length text)) (length string)))
                  (setf string (replace (%make-vector +character-kind+ (+ (* 2 (length string)) (length text) 1)) string)))
                (replace string text :start1 place)
                (incf place (length text))
                (incf index (or length 0))))))))

(defun encode-string (text-format string start end null-terminate-p)
  "Return a vector that starts with the encoding of part of STRING, and the number of those octets."
  (declare (type string string))
  (%with-array-data ((data string) (start start) (end end))
    (let* ((count (- end start))
           (size (text-format-unit-size text-format))
           (octets (%make-vector +octet-kind+ (+ (* count size) (* 2 +longest-encoding+))))
           (index 0))
      (declare (type octet-buffer octets) (type index index))
      (labels ((put (string start end)
                 (declare (type index start end))
                 (loop (setf (values start index) (encode-characters text-format string start end octets index))
                       (cond ((> (+ index +longest-encoding+) (length octets))
                              (setf octets (replace (%make-vector +octet-kind+ (* 3 (length octets))) octets :end2 index)))
                             ((= start end) (return))
                             (t (let ((text (encodable-stand-in text-format (schar string start) 'encoding-error)))
                                  (put text 0 (length text))
                                  (incf start)))))))
        (when (text-format-mark text-format)
          (setf index (encode-character text-format (code-char +byte-order-mark+) octets 0)))
        (put data start end))
      (values octets (if null-terminate-p (+ index size) index)))))

(defun string-to-octets (string &key (external-format :default) (start 0) end null-terminate)
  "Return a simple vector of the octets that encode STRING between START and END. NULL-TERMINATE adds a zero character."
  (multiple-value-bind (octets count)
      (encode-string (parse-external-format external-format) string start end null-terminate)
    (subseq (the octet-buffer octets) 0 count)))

(defun octets-to-string (vector &key (external-format :default) (start 0) end)
  "Return the string that the octets of VECTOR encode between START and END."
  (declare (type vector vector))
  (let ((text-format (parse-external-format external-format))
        (octets (if (typep vector 'octet-buffer) vector (coerce vector 'octet-buffer))))
    (%with-array-data ((octets octets) (start start) (end end))
      (decode-octets text-format octets start end))))
