;;;; Without the compiler: each operation on a file keeps what it needs of the stream.

(defun main ()
  (with-open-file (out "octets" :direction :output :if-exists :supersede :element-type '(unsigned-byte 8))
    (write-sequence '(65 66 67) out))
  (with-open-file (in "octets" :element-type '(unsigned-byte 8))
    (print (read-sequence (list 0 0) in)))
  (with-open-file (in "octets")
    (let ((both (make-two-way-stream in *standard-output*)))
      (print (list (peek-char nil both) (listen in) (file-position in 1) (read-line both) (clear-input in))))))
