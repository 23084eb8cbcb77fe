;; needs: cl-salza2
;; expect: Smaller: T Same: T

(asdf:load-systems "salza2" "chipz")

(let* ((data (coerce (loop for number below 100000 collect (mod (* number number) 251))
                     '(simple-array (unsigned-byte 8) (*))))
       (packed (salza2:compress-data data 'salza2:gzip-compressor)))
  (format t "~&Smaller: ~A Same: ~A~%"
          (< (length packed) 10000) (equalp data (chipz:decompress nil 'chipz:gzip packed))))
