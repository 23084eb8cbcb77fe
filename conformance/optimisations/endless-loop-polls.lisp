;; has: Poll
(defun f (list) (loop for count from 0 for tail on list finally (return count)))
