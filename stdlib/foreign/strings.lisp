;;;; The foreign interface: C's strings, which are UTF-8 and end in a zero byte.

(in-package "FUNCL-INTERNALS")

(defun copy-to-foreign (address octets start end)
  (declare (type fixnum address) (type octet-buffer octets) (type index start end))
  (loop for index from start below end
        for offset of-type index from 0
        do (foreign-store :uint8 address offset (aref octets index))))

(defun copy-from-foreign (address octets start end)
  (declare (type fixnum address) (type octet-buffer octets) (type index start end))
  (loop for index from start below end
        for offset of-type index from 0
        do (setf (aref octets index) (foreign-load :uint8 address offset)))
  octets)

(defun foreign-string-octets (string)
  "Return a vector that starts with the encoding of STRING and its final zero, and the number of those bytes."
  (declare (type string string))
  (when (find (code-char 0) string)
    (error "The string ~S cannot be passed to C, because it holds a zero character." string))
  (let* ((characters (coerce string 'character-buffer))
         (size (1+ (encoded-length :utf-8 characters 0 (length characters))))
         (octets (%make-vector 6 size)))
    (encode-characters :utf-8 characters 0 (length characters) octets 0)
    (values octets size)))

(defun make-foreign-string (string)
  "Return a pointer to a copy of STRING in memory from malloc."
  (multiple-value-bind (octets size) (foreign-string-octets string)
    (let ((pointer (foreign-allocate size)))
      (copy-to-foreign (pointer-word pointer) octets 0 size)
      pointer)))

(defun prepare-foreign-string (string)
  (if (typep string '(or null foreign-pointer))
      (values (or string (null-pointer)) 0)
      (foreign-string-octets string)))

(defun place-foreign-string (contents size memory)
  (cond ((pointerp contents) contents)
        (t (copy-to-foreign (pointer-word memory) contents 0 size)
           memory)))

(defmacro with-foreign-string ((pointer string) &body body)
  "Run BODY with POINTER bound to a copy of STRING that lasts until it is left. NIL stands for the null pointer, and
a pointer for itself."
  (with-gensyms (contents size memory)
    `(multiple-value-bind (,contents ,size) (prepare-foreign-string ,string)
       (with-foreign-memory (,memory ,size)
         (let ((,pointer (place-foreign-string ,contents ,size ,memory)))
           ,@body)))))

(defun foreign-string (pointer &optional size)
  "Return the text at POINTER, which has SIZE bytes or else ends in a zero; or NIL for the null pointer.
Bytes that are not UTF-8 become the replacement character."
  (declare (type (or null index) size))
  (unless (null-pointer-p pointer)
    (let* ((size (or size (foreign-call "strlen" :size (:pointer pointer))))
           (octets (copy-from-foreign (pointer-word pointer) (%make-vector 6 size) 0 size))
           (string (make-string size))
           (length 0)
           (index 0))
      (declare (type octet-buffer octets) (type index length index))
      (loop while (< index size)
            do (multiple-value-bind (code count) (if (< (aref octets index) #x80)
                                                     (values (aref octets index) 1)
                                                     (decode-sequence :utf-8 octets index size))
                 (setf (schar string length) (code-char (if (integerp code) code +replacement-code+)))
                 (incf length)
                 (incf index count)))
      (if (= length size) string (subseq string 0 length)))))
