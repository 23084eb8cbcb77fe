;;;; A literal comes out of an object file as it went in.

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defun same-random-objects ()
    (let ((*seed* 7))
      (loop repeat 3000 collect (random-object)))))

(macrolet ((literals () `',(same-random-objects)))
  (princ (loop for literal in (literals)
               for object in (same-random-objects)
               count (same-p object literal))))
