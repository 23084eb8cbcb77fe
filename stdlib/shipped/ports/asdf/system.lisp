;;;; The port of ASDF/SYSTEM.

(defun primary-system-name (designator)
  "Return the name of the .asd file that defines a component, or the part of a system's name before its first slash.
This reads the slot, since SYSTEM-SOURCE-FILE searches for the file in a program that has forgotten it."
  (let ((file (and (typep designator 'component) (slot-value (component-system designator) 'source-file))))
    (if file
        (let ((file (physicalize-pathname file)))
          (and (equal (pathname-type file) "asd") (pathname-name file)))
        (let ((name (coerce-name (if (typep designator 'component) (component-system designator) designator))))
          (subseq name 0 (position #\/ name))))))
