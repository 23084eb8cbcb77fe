(declaim (notinline exp expt))

(format t "~S~%" (ignore-errors (list (exp -1000d0) (expt 1e-30 2) (expt 0.5d0 5000))))
