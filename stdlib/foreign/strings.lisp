;;;; The foreign interface: C's strings, which end in a zero character. They are UTF-8 unless a format is given.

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

(define-inline foreign-text-format (external-format)
  "This and its callers are inlined, so that a program that gives no format does not keep the encodings."
  (if external-format (parse-external-format external-format) *lenient-utf-8*))

(defun foreign-string-octets (string text-format)
  "Return a vector that starts with the encoding of STRING and its final zero, and the number of those bytes."
  (declare (type string string))
  (when (find (code-char 0) string)
    (error "The string ~S cannot be passed to C, because it holds a zero character." string))
  (encode-string text-format string 0 nil t))

(defun allocate-foreign-string (string text-format)
  (multiple-value-bind (octets size) (foreign-string-octets string text-format)
    (let ((pointer (foreign-allocate size)))
      (copy-to-foreign (pointer-word pointer) octets 0 size)
      pointer)))

(define-inline make-foreign-string (string &key external-format)
  "Return a pointer to a copy of STRING in memory from malloc."
  (allocate-foreign-string string (foreign-text-format external-format)))

(defun prepare-foreign-string (string text-format)
  (if (typep string '(or null foreign-pointer))
      (values (or string (null-pointer)) 0)
      (foreign-string-octets string text-format)))

(defun place-foreign-string (contents size memory)
  (cond ((pointerp contents) contents)
        (t (copy-to-foreign (pointer-word memory) contents 0 size)
           memory)))

(defmacro with-foreign-string ((pointer string &key external-format) &body body)
  "Run BODY with POINTER bound to a copy of STRING that lasts until it is left. NIL stands for the null pointer, and
a pointer for itself."
  (with-gensyms (contents size memory)
    `(multiple-value-bind (,contents ,size) (prepare-foreign-string ,string (foreign-text-format ,external-format))
       (with-foreign-memory (,memory ,size)
         (let ((,pointer (place-foreign-string ,contents ,size ,memory)))
           ,@body)))))

(defun foreign-string-size (pointer unit-size)
  (if (= unit-size 1)
      (foreign-call "strlen" :size (:pointer pointer))
      (loop for size of-type index from 0 by unit-size
            when (zerop (if (= unit-size 2) (foreign-ref pointer :uint16 size) (foreign-ref pointer :uint32 size)))
              return size)))

(defun read-foreign-string (pointer size text-format)
  (declare (type (or null index) size))
  (unless (null-pointer-p pointer)
    (let ((size (or size (foreign-string-size pointer (text-format-unit-size text-format)))))
      (decode-octets text-format (copy-from-foreign (pointer-word pointer) (%make-vector +octet-kind+ size) 0 size) 0
                     size))))

(define-inline foreign-string (pointer &optional size external-format)
  "Return the text at POINTER, which has SIZE bytes or else ends in a zero; or NIL for the null pointer.
Without EXTERNAL-FORMAT, bytes that are not UTF-8 become the replacement character."
  (read-foreign-string pointer size (foreign-text-format external-format)))
