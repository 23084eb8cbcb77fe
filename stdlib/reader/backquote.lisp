;;;; The reader: backquote (section 2.4.6).
;;;;
;;;; `(a ,b) is read as (%BACKQUOTE (a (%COMMA b))), which prints as it was written. That macro makes list operations of
;;;; it. The reader does so itself for the library, and where labels may make the template circular. Then the innermost
;;;; backquote goes first, so the commas of outer ones are left inside the forms of its own.

(in-package "FUNCL-INTERNALS")

(defvar *backquote-depth* 0 "How many more backquotes than commas surround what is being read.")

(defstruct (template-comma (:constructor make-template-comma (form marker)) (:copier nil))
  form
  (marker '%comma :type (member %comma %comma-at %comma-dot)))

(defun template-comma-splice-p (comma)
  (not (eq (template-comma-marker comma) '%comma)))

(defun read-comma (stream char)
  (declare (ignore char))
  (when (and (<= *backquote-depth* 0) (not *read-suppress*))
    (%reader-error stream "Found a comma that is not inside a backquote."))
  (let* ((next (read-required-char stream "a form after the comma"))
         (marker (case next (#\@ '%comma-at) (#\. '%comma-dot) (t '%comma)))
         (*backquote-depth* (1- *backquote-depth*)))
    (when (eq marker '%comma)
      (%unread-char next stream))
    (make-template-comma (read-inner-object stream) marker)))

(defun read-backquote (stream char)
  (declare (ignore char))
  (let ((template (let ((*backquote-depth* (1+ *backquote-depth*)))
                    (read-inner-object stream))))
    (if (or *reader-labels* (%library-code-p))
        (template-form template stream)
        (list '%backquote (mark-commas template stream)))))

(defun misplaced-splice-error (stream)
  "STREAM is NIL for a template that a macro has made."
  (let ((message "Found ,@ right after a backquote or a dot; expected it in a list."))
    (if stream (%reader-error stream message) (%simple-program-error message))))

;;; Templates as lists

(defun mark-commas (template stream &optional element-p)
  "Change the commas in TEMPLATE into lists. It is changed in place, since the reader has noted where its parts are."
  (typecase template
    (template-comma (when (and (template-comma-splice-p template) (not element-p))
                      (misplaced-splice-error stream))
                    (list (template-comma-marker template) (template-comma-form template)))
    (cons (loop for cell on template
                do (setf (car cell) (mark-commas (car cell) stream t))
                when (atom (cdr cell))
                  return (setf (cdr cell) (mark-commas (cdr cell) stream)))
          template)
    (simple-vector (map-into template (lambda (element) (mark-commas element stream t)) template))
    (t template)))

(defun unmark-elements (list depth)
  "A comma with several forms, as ,,@ makes, stands for as many commas."
  (loop for tail = list then (cdr tail)
        while (and (consp tail) (or (eq tail list) (not (or (comma-list-p tail) (backquote-list-p tail)))))
        if (and (zerop depth) (comma-list-p (car tail)))
          append (mapcar (lambda (form) (make-template-comma form (caar tail))) (cdar tail)) into elements
        else
          collect (unmark-commas (car tail) depth) into elements
        finally (return (append elements (unmark-commas tail depth)))))

(defun unmark-commas (template depth)
  "Return a copy of TEMPLATE, which is inside DEPTH inner backquotes, with a structure for each of its own commas."
  (cond ((simple-vector-p template) (coerce (unmark-elements (coerce template 'list) depth) 'simple-vector))
        ((atom template) template)
        ((backquote-list-p template) (unmark-elements template (1+ depth)))
        ((not (comma-list-p template)) (unmark-elements template depth))
        ((plusp depth) (unmark-elements template (1- depth)))
        (t (make-template-comma (if (typep template '(cons t (cons t null))) (second template)
                                    `(append ,@(rest template)))
                                (first template)))))

(defmacro %backquote (template)
  (let ((*reader-labels* nil))
    (template-form (unmark-commas template 0) nil)))

;;; Templates as list operations

(defun template-form (template stream)
  (multiple-value-bind (form constant-p) (expand-template template stream)
    (if (and (not constant-p) (splicing-form-p form))
        `(append ,form)
        form)))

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
         (misplaced-splice-error stream))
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
