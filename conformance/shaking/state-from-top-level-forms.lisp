;;;; With the compiler: what top-level forms leave behind, whose own code a preloaded program has lost.

(defvar *formatter* #'format)
(setf (fdefinition 'class-for) #'find-class)
(setf *print-pretty* t *print-right-margin* 12 *print-miser-width* nil)
(let ((describer #'documentation))
  (defun explain (name) "Explains." (funcall describer name 'function)))

(defun main ()
  (funcall *formatter* t (reverse "R~") 5)
  (print (class-name (class-for 'cons)))
  (print (explain 'explain))
  (print '(:aaaa :bbbb :cccc)))
