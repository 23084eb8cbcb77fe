;;;; Formatted output (section 22.3): FORMAT and FORMATTER.

(in-package "FUNCL-INTERNALS")

(defun format-into-string (string control arguments)
  (with-output-to-string (stream string)
    (run-format-control control stream arguments)))

(defun format-list (destination control arguments)
  (cond ((null destination)
         (with-output-collected (stream)
           (run-format-control control stream arguments)))
        (t (cond ((eq destination t) (run-format-control control (%output-stream nil) arguments))
                 ((streamp destination) (run-format-control control destination arguments))
                 ((and (stringp destination) (array-has-fill-pointer-p destination))
                  (format-into-string destination control arguments))
                 (t (%type-error destination
                                 '(or boolean stream (and string (satisfies array-has-fill-pointer-p))))))
           nil)))

(defun format (destination control &rest arguments)
  "Write ARGUMENTS as the format CONTROL directs. DESTINATION is a stream, T for standard output, a string
with a fill pointer to extend, or NIL to return the output as a new string."
  (format-list destination (the (or string function) control) arguments))

;;; A literal control is passed as a constant list of the string, whose tail comes to hold the parsed form.

(defun %format-literally (destination control &rest arguments)
  (format-list destination control arguments))

(define-compiler-macro format (&whole form &rest arguments)
  (if (and (stringp (second arguments)) (not (%library-code-p)))
      `(%format-literally ,(first arguments) '(,(second arguments)) ,@(cddr arguments))
      form))

(defun run-formatter (control stream arguments)
  (run-format-control control (%output-stream stream) arguments))

(defmacro formatter (control-string)
  "Make a function of a stream and arguments, which formats them by CONTROL-STRING and returns the unused."
  (unless (stringp control-string)
    (%simple-program-error "FORMATTER was given ~S; expected a literal string." control-string))
  (format-control-items control-string)
  (with-gensyms (stream arguments)
    `(function (lambda (,stream &rest ,arguments)
       (run-formatter ,control-string ,stream ,arguments)))))
