;;;; The functions that the library declares usual exist, so that none is compressed by mistake after a renaming.

(dolist (rule (funcl-internals::usage-rules '()))
  (unless (member (first rule) '(:usual-facts :seldom))
    (format t "~A lacks ~A~%" (first rule) (remove-if #'fboundp (rest rule)))))
