;; expect: Octets: #(1 2) 6 NIL

(asdf:load-system "kmrcl")

(let ((out (kmrcl::make-byte-array-output-stream))
      (in (kmrcl:make-byte-array-input-stream (coerce '(5 6 7) '(vector (unsigned-byte 8))) 1 2)))
  (write-byte 1 out)
  (write-byte 2 out)
  (format t "~&Octets: ~S ~S ~S~%" (kmrcl::get-output-stream-data out) (read-byte in) (read-byte in nil)))
