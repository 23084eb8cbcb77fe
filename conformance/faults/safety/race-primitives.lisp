;; A string that changes while it is interned or parsed, and a changing environment, damage nothing.
(use-package :funcl-threads)
(defmacro racing (change &body body)
  `(let* ((done (list nil))
          (changer (make-thread (lambda () (loop until (car done) do ,change)))))
     (unwind-protect (progn ,@body)
       (setf (car done) t)
       (join-thread changer))))

(let ((name (make-string 3000 :initial-element #\a))
      (package (make-package "RACE" :use '())))
  (racing (setf (char name (random 3000)) (code-char (if (zerop (random 2)) 97 955))
                name (fill name #\a))
    (dotimes (round 5000)
      (intern name package)
      (assert (every (lambda (character) (member (char-code character) '(97 955))) (symbol-name (make-symbol name))))))
  (print (loop for symbol being the present-symbols of package
               always (eq symbol (find-symbol (copy-seq (symbol-name symbol)) package)))))

(let ((digits (make-string 3000 :initial-element #\7)))
  (racing (setf (char digits 100) (if (zerop (random 5000)) (char "7x" (random 2)) (char digits 100)))
    (print (loop repeat 5000
                 always (typep (ignore-errors (parse-integer digits :junk-allowed t)) '(or null integer))))))

(let ((count 0))
  (setf (funcl:getenv "RACE_KEPT") "kept")
  (racing (setf (funcl:getenv (format nil "RACE_~D" (mod (incf count) 500))) (and (oddp (floor count 500)) "set"))
    (print (loop repeat 30000 always (equal (funcl:getenv "RACE_KEPT") "kept")))))
(terpri)
