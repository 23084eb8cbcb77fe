;;;; Solves the N queens puzzle: cargo xtask run examples/queens.lisp -- [N]

(defun attacked-p (column placed)
  "Return true if a queen in COLUMN would be attacked by those PLACED on the rows above, nearest first."
  (loop for other in placed
        for distance from 1
          thereis (member (abs (- column other)) (list 0 distance))))

(defun solutions (size &optional placed)
  (if (= (length placed) size)
      (list (reverse placed))
      (loop for column below size
            unless (attacked-p column placed)
              nconc (solutions size (cons column placed)))))

(let* ((size (parse-integer (or (first (funcl:arguments)) "8")))
       (solutions (solutions size)))
  (format t "~D queen~:P: ~D solution~:P~%" size (length solutions))
  (dolist (queen (first solutions))
    (format t "~{~:[.~;Q~]~^ ~}~%" (loop for column below size collect (= column queen)))))
