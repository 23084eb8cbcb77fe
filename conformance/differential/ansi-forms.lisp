;;;; Writes programs of a few neighbouring forms from the ANSI suite, so that each needs little of the library.

(load (merge-pathnames "common.lisp" *load-truename*))

(defconstant +group-size+ 10)

(defparameter *helpers*
  '((defun notnot (object) (and object t))
    (defun eqt (a b) (and (eq a b) t))
    (defun eqlt (a b) (and (eql a b) t))
    (defun equalt (a b) (and (equal a b) t))
    (defun equalpt (a b) (and (equalp a b) t))
    (defmacro notnot-mv (form) `(values-list (mapcar #'notnot (multiple-value-list ,form))))
    (defmacro signals-error (form type &rest options)
      (declare (ignore options))
      `(handler-case ,form (,type (condition) (type-of condition))))))

(defparameter *unrepeatable*
  '(get-universal-time get-decoded-time get-internal-real-time get-internal-run-time time room sleep dribble ed inspect
    make-random-state gensym *gensym-counter* macroexpand macroexpand-1 open with-open-file directory delete-file
    rename-file ensure-directories-exist compile-file load *load-pathname* *load-truename* *standard-input* *query-io*
    *terminal-io* *debug-io* disassemble do-symbols do-all-symbols apropos apropos-list load-time-value eval-when)
  "What these give depends on the clock, the files, or what the reader and the compiler have done in the process.")

(defun mentions-p (form symbols)
  (if (consp form)
      (or (mentions-p (car form) symbols) (mentions-p (cdr form) symbols))
      (member form symbols)))

(defun self-contained-p (form)
  "True if FORM can be written to a file, and needs none of the suite's own definitions."
  (ignore-errors
   (let ((text (with-standard-io-syntax (write-to-string form :circle t)))
         (*error-output* (make-broadcast-stream)))
     (and (not (search "#1=" text))
          (not (mentions-p form *unrepeatable*))
          (not (nth-value 1 (compile nil `(lambda () ,form))))))))

(defun forms-of (file)
  (with-open-file (in file)
    (loop for form = (ignore-errors (read in nil))
          while form
          when (and (typep form '(cons (eql deftest) (cons symbol (cons cons)))))
            collect (third form))))

(mapc #'eval *helpers*)

(defun some-forms-of (file)
  "Return at most two groups' worth of self-contained forms, from a random place in FILE on."
  (let ((forms (forms-of file)))
    (loop for form in (nthcdr (below (max 1 (- (length forms) (* 2 +group-size+)))) forms)
          when (self-contained-p form)
            collect form into chosen
          until (= (length chosen) (* 2 +group-size+))
          finally (return chosen))))

(loop with files = (directory (merge-pathnames "**/*.lsp" (funcl:parse-native-namestring (third (funcl:arguments))
                                                                                         :as-directory t)))
      with forms = '()
      for number from 1 to *program-count*
      do (loop while (< (length forms) +group-size+)
               do (let ((file (pick (or files (error "The suite has forms for only ~D programs." (1- number))))))
                    (setf files (remove file files)
                          forms (append forms (some-forms-of file)))))
         (write-program number `((eval-when (:compile-toplevel :load-toplevel :execute) ,@*helpers*))
                        (loop repeat +group-size+ collect (pop forms))))
