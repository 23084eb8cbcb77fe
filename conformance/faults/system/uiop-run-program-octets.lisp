;; UIOP:RUN-PROGRAM passes octets unchanged between a program and a file stream that is its :OUTPUT or :INPUT.
;; needs: cl-asdf
(require :asdf)
(defmacro show (form) `(format t "~A~%" (handler-case ,form (error () :error))))
(uiop:with-temporary-file (:pathname file)
  (show (with-open-file (out file :direction :output :element-type '(unsigned-byte 8) :if-exists :supersede)
          (uiop:run-program '("printf" "a\\351b") :output out :element-type '(unsigned-byte 8))
          (finish-output out)
          (file-length out)))
  (with-open-file (out file :direction :output :element-type '(unsigned-byte 8) :if-exists :supersede)
    (write-sequence #(97 233 98) out))
  (show (with-open-file (in file :element-type '(unsigned-byte 8))
          (uiop:run-program '("wc" "-c") :input in :output :line :element-type '(unsigned-byte 8)))))
