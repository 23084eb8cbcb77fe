;;;; The list of encodings.

(defun list-encodings-and-aliases ()
  "Return a list of the names of each encoding."
  (sort (mapcar (lambda (name) (list (string name))) (funcl:external-formats)) #'string< :key #'first))
