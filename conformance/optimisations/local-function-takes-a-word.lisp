;; has: words: 1, result: Word
;; lacks: Generic
(defun f (seed)
  (declare (type (unsigned-byte 64) seed))
  (labels ((mix (bits depth)
             (if (eql depth 0)
                 bits
                 (logxor (mix (ldb (byte 64 0) (* bits 6364136223846793005)) (ash depth -1))
                         (mix (ash bits -1) (ash depth -1))))))
    (mix seed 100)))
