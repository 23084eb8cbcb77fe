;;;; What the two writers of programs share. Each writes 1.lisp, 2.lisp and so on in the working folder. Its arguments
;;;; are a seed, how many programs to write, and for the ANSI forms their folder.

(defparameter *choices* (parse-integer (first (funcl:arguments))))
(defparameter *program-count* (parse-integer (second (funcl:arguments))))

(defun below (limit)
  (setf *choices* (ldb (byte 61 0) (+ (* *choices* 437799614237992725) 1442695040888963407)))
  (mod (ash *choices* -29) limit))

(defun pick (sequence) (elt sequence (below (length sequence))))

(defparameter *showing*
  '(defun show (function)
    (let ((values (handler-case (multiple-value-list (funcall function))
                    (error (condition) (list :error (type-of condition))))))
      (loop with address-p = nil
            for char across (write-to-string values :circle t :length 200 :level 9 :readably nil :pretty nil)
            do (setf address-p (or (char= char #\{) (and address-p (digit-char-p char 16))))
            unless address-p
              do (write-char char))
      (terpri)))
  "Prints the values of a form, or the type of its error. It leaves out the addresses of objects.")

(defun write-program (number definitions forms)
  (with-open-file (out (format nil "~D.lisp" number) :direction :output)
    (with-standard-io-syntax
      (let ((*print-circle* t))
        (dolist (form `(,*showing* ,@definitions
                        (defun main () ,@(loop for form in forms collect `(show (lambda () ,form))))))
          (print form out))))))
