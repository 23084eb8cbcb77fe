;; has: Load { address: u1@
;; lacks: CheckIndex
;; lacks: Poll
;; lacks: Generic
(defun f (octets)
  (declare (type (simple-array (unsigned-byte 8) (*)) octets))
  (let ((hash 0))
    (dotimes (index (length octets) hash)
      (setf hash (logand (logxor (* hash 31) (aref octets index)) #xFFFFFFFF)))))
