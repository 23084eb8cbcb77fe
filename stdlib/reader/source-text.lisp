;;;; The reader: positions in the file that is being compiled or loaded, and the errors that cite them.

(in-package "FUNCL-INTERNALS")

(defstruct (source-text (:constructor make-source-text
                            (name string &aux (stream (%make-string-input-stream string 0 (length string)))))
                        (:copier nil) (:predicate nil))
  "The whole text of a source file. A position is an index into it."
  (name "" :type string)
  (string "" :type simple-string)
  stream
  ;; Where the current top-level form starts, and an association list from its lists to their positions.
  (form-position 0 :type index)
  (list-positions '() :type list)
  ;; The position of the first character of each line, once someone has asked.
  (line-starts nil :type (or null simple-vector)))

(declaim (type (or null source-text) *source-text*))
(defvar *source-text* nil "The file whose top-level forms are being read, if any.")

(define-inline stream-source-text (stream)
  "Return the source text that STREAM reads, or NIL."
  (let ((source *source-text*))
    (and source (eq stream (source-text-stream source)) source)))

(defun last-character-position (source)
  (max 0 (1- (%string-input-position (source-text-stream source)))))

(defun source-line-starts (source)
  (or (source-text-line-starts source)
      (setf (source-text-line-starts source)
            (coerce (cons 0 (loop for char across (source-text-string source)
                                  for next from 1
                                  when (char= char #\Newline) collect next))
                    'simple-vector))))

(defun source-location (source position)
  "Return \"file:line:column\" for POSITION in SOURCE. Lines and columns count from 1."
  (let* ((starts (source-line-starts source))
         (low 0)
         (high (length starts)))
    (loop while (< (1+ low) high)
          do (let ((middle (floor (+ low high) 2)))
               (if (<= (svref starts middle) position)
                   (setf low middle)
                   (setf high middle))))
    (format nil "~A:~D:~D" (source-text-name source) (1+ low) (1+ (- position (svref starts low))))))

(defun source-forms-position (source forms)
  "Return the position of the first of FORMS that was read as part of the current top-level form."
  (dolist (form forms (source-text-form-position source))
    (let ((entry (assoc form (source-text-list-positions source) :test #'eq)))
      (when entry
        (return (cdr entry))))))

;;; Errors

(define-condition located-syntax-error (simple-condition)
  ((location :initarg :location :initform nil :reader syntax-error-location))
  (:report (lambda (condition stream)
             (format stream "~@[~A: ~]~A" (syntax-error-location condition)
                     (syntax-error-message condition)))))

(define-condition invalid-syntax (located-syntax-error reader-error) ())
(define-condition invalid-package-syntax (invalid-syntax package-error) ())
(define-condition unfinished-object (located-syntax-error end-of-file) ())

(defun syntax-error-message (condition)
  (let ((*print-readably* nil)
        (*print-circle* t))
    (apply #'format nil (simple-condition-format-control condition)
           (simple-condition-format-arguments condition))))

(defun make-syntax-error (type stream control arguments &rest initargs)
  (let ((source (stream-source-text stream)))
    (apply #'make-condition type
           :stream stream :format-control control :format-arguments arguments
           :location (and source (source-location source (if (eq type 'unfinished-object)
                                                             (source-text-form-position source)
                                                             (last-character-position source))))
           initargs)))

(declaim (ftype (function (t t &rest t) nil) %reader-error)
         (ftype (function (t t) nil) reader-end-of-file))

(defun %reader-error (stream control &rest arguments)
  (error (make-syntax-error 'invalid-syntax stream control arguments)))

(defun reader-end-of-file (stream expected)
  "Signal that STREAM ended inside an object, where the text that EXPECTED describes should be."
  (error (make-syntax-error 'unfinished-object stream
                            "The input ends inside ~:[an unclosed form~;this unclosed form~]; expected ~A."
                            (list (stream-source-text stream) expected))))
