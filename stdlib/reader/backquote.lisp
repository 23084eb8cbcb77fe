;;;; The reader: backquote (section 2.4.6). A template becomes ordinary list operations as it is read.
;;;; The innermost backquote goes first, so the commas of outer ones are left inside the forms of its own.

(in-package "FUNCL-INTERNALS")

(defvar *backquote-depth* 0 "How many more backquotes than commas surround what is being read.")

(defstruct (template-comma (:constructor make-template-comma (form splice-p)) (:copier nil))
  form
  (splice-p nil :type boolean))

(defun read-comma (stream char)
  (declare (ignore char))
  (when (and (<= *backquote-depth* 0) (not *read-suppress*))
    (%reader-error stream "Found a comma that is not inside a backquote."))
  (let* ((next (read-required-char stream "a form after the comma"))
         (splice-p (or (char= next #\@) (char= next #\.)))
         (*backquote-depth* (1- *backquote-depth*)))
    (unless splice-p
      (%unread-char next stream))
    (make-template-comma (read-inner-object stream) splice-p)))

(defun read-backquote (stream char)
  (declare (ignore char))
  (let ((template (let ((*backquote-depth* (1+ *backquote-depth*)))
                    (read-inner-object stream))))
    (multiple-value-bind (form constant-p) (expand-template template stream)
      (if (and (not constant-p) (splicing-form-p form))
          `(append ,form)
          form))))

(defun splicing-form-p (form)
  "Return true if an outer backquote may replace FORM with any number of forms."
  (and (template-comma-p form)
       (or (template-comma-splice-p form) (splicing-form-p (template-comma-form form)))))

(defun expand-template (template stream)
  "Return a form that builds TEMPLATE, and whether it just quotes it."
  (flet ((constant ()
           (values (list 'quote template) t)))
    (typecase template
      (template-comma
       (when (template-comma-splice-p template)
         (%reader-error stream "Found ,@ right after a backquote or a dot; expected it in a list."))
       (values (template-comma-form template) nil))
      (cons (if (circular-label-value-p template) (constant) (expand-list-template template stream)))
      (simple-vector
       (multiple-value-bind (form constant-p)
           (if (circular-label-value-p template) (constant) (expand-template (coerce template 'list) stream))
         (if constant-p (constant) (values `(coerce ,form 'simple-vector) nil))))
      (t (constant)))))

(defun expand-list-template (template stream)
  (let ((cells '())
        (tail template))
    (loop do (push tail cells)
             (setf tail (cdr tail))
          while (and (consp tail) (not (circular-label-value-p tail))))
    ;; Build from the end. The result so far is (OPERATOR . ARGUMENTS), or one form if OPERATOR is NIL.
    (multiple-value-bind (last constant-p) (expand-template tail stream)
      (let ((operator (and (splicing-form-p last) 'append))
            (arguments (list last)))
        (flet ((result ()
                 (if operator (cons operator arguments) (first arguments))))
          (dolist (cell cells (values (result) constant-p))
            (let ((element (car cell))
                  (empty-p (and constant-p (null (cdr cell)))))
              (flet ((prepend (new-operator form)
                       (setf arguments (cons form (cond (empty-p '())
                                                        ((eq new-operator operator) arguments)
                                                        (t (list (result)))))
                             operator new-operator
                             constant-p nil)))
                (if (and (template-comma-p element) (template-comma-splice-p element))
                    (prepend 'append (template-comma-form element))
                    (multiple-value-bind (form element-constant-p) (expand-template element stream)
                      (if (and constant-p element-constant-p)
                          (setf arguments (list (list 'quote cell)))
                          (prepend (if (or empty-p (eq operator 'list)) 'list 'list*) form))))))))))))

(defun read-outside-backquote (stream)
  "Read an object that no surrounding backquote reaches into."
  (let ((*backquote-depth* 0))
    (read-inner-object stream)))
