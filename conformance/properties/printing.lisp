;;;; Reading what was printed readably gives the object back, whatever the printer's other settings.

(defun round-trip-p (object)
  (let* ((*readtable* (copy-readtable nil))
         (*package* (find-package (one-of "COMMON-LISP-USER" "ELSEWHERE" "KEYWORD")))
         (*read-default-float-format* (one-of 'single-float 'double-float))
         (*read-base* (one-of 10 10 (+ 2 (below 35)))))
    (setf (readtable-case *readtable*) (one-of :upcase :upcase :downcase :preserve :invert))
    (let ((text (write-to-string object :readably t :circle t :base *read-base* :radix (one-of nil t)
                                        :case (one-of :upcase :downcase :capitalize) :pretty (one-of nil t)
                                        :right-margin (+ 5 (below 80)) :miser-width (one-of nil 20)
                                        :length (one-of nil 1) :level (one-of nil 1) :lines (one-of nil 1)
                                        :array (one-of nil t) :gensym (one-of nil t) :escape (one-of nil t))))
      (or (same-p object (ignore-errors (read-from-string text)))
          (format t "~A does not read back in base ~D and case ~A.~%" text *read-base* (readtable-case *readtable*))))))

(princ (loop repeat 20000 count (round-trip-p (random-object))))
