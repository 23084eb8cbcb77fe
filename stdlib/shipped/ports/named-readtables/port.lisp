;;;; The macro characters of a readtable, without a search through all characters.

(:read-as :funcl)

(:import-from :funcl-internals #:%readtable-extended #:char-dispatch-table)

(:instead-of (let ((*print-pretty* t)) (simple-style-warn)))

(:namesakes)

(defun %make-readtable-iterator (readtable)
  (let ((characters (append (loop for code below 128 collect (code-char code))
                            (and (%readtable-extended readtable)
                                 (loop for char being the hash-keys of (%readtable-extended readtable) collect char)))))
    (lambda ()
      (loop for char = (pop characters)
            for function = (and char (get-macro-character char readtable))
            while char
            when function
              return (let ((table (char-dispatch-table char readtable)))
                       (values t char function (and table t)
                               (and table (loop for sub-char being the hash-keys of table
                                                for reader = (get-dispatch-macro-character char sub-char readtable)
                                                when reader
                                                  collect (cons sub-char reader)))))))))
