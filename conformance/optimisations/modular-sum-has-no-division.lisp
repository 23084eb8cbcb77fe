;; has: Select
;; lacks: Divide
(defun f (octets)
  (declare (type (simple-array (unsigned-byte 8) (*)) octets))
  (let ((sum 0))
    (loop for octet across octets
          do (setf sum (mod (+ sum octet) 65521)))
    sum))
