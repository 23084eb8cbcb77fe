;;;; Without the compiler: functions that only a format control names, written out or computed.

(defun bracket (stream object colon at) (declare (ignore colon at)) (format stream "[~A]" object))
(defun brace (stream object &rest flags) (declare (ignore flags)) (format stream "{~A}" object))
(defmethod angle (stream object colon at) (format stream "<~A>" object))

(defun main ()
  (format t "~/bracket/ ~:/pprint-linear/~%" 1 '(2 3))
  (dolist (name '("ecarb" "elgna"))
    (format t (concatenate 'string "~" "/" (reverse name) "/~%") 4)))
