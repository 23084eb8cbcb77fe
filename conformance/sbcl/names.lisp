;; A name that funcl has in one of SBCL's packages must be there in SBCL, and be defined as it is there.

(defun meanings (symbol)
  (loop for (meaning present) on (list :operator (fboundp symbol)
                                       :variable (or (boundp symbol) (nth-value 1 (macroexpand-1 symbol)))
                                       :type (sb-ext:defined-type-name-p symbol))
          by #'cddr
        when present collect meaning))

(defun write-names ()
  (with-open-file (out "names" :direction :output)
    (dolist (package (list-all-packages))
      (when (eql (search "SB-" (package-name package)) 0)
        (do-external-symbols (symbol package)
          (print (list (package-name package) (symbol-name symbol) (meanings symbol)) out))))))

(defun check-names ()
  (with-open-file (in "names")
    (loop for (package name meanings) = (read in nil)
          while package
          do (multiple-value-bind (symbol status) (find-symbol name package)
               (cond ((null status) (format t "~A has no ~A~%" package name))
                     ((and (meanings symbol) (not (intersection (meanings symbol) meanings)))
                      (format t "~A:~A is no ~A~%" package name (meanings symbol)))))
          count t into count
          finally (when (> count 1000)
                    (write-line "checked")))))
