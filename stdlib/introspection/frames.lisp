;;;; The FUNCL package: the stack as a list of objects.

(in-package "FUNCL-INTERNALS")

(defstruct (frame (:constructor make-frame (caller name file line in-library-p place rows))
                  (:copier nil) (:predicate nil))
  "A call that was under way when STACK-FRAMES looked."
  ;; The name of its function, which is LAMBDA for an anonymous one and NIL for a top-level form.
  (name nil :type (or symbol cons) :read-only t)
  (file nil :type (or null string) :read-only t)
  (line nil :type (or null index) :read-only t)
  (in-library-p nil :type boolean :read-only t)
  ;; The arguments for PLACE-LOCATION.
  (place nil :type list :read-only t)
  ;; A (purpose package-name name [value]) for each variable in scope.
  (rows '() :type list :read-only t)
  ;; The next frame outwards.
  (caller nil :type (or null frame) :read-only t))

(defmethod print-object ((frame frame) stream)
  (print-unreadable-object (frame stream :type t)
    (format stream "~S~@[ at ~A:~D~]" (frame-name frame) (frame-file frame) (frame-line frame))))

(defun linked-frames (rows)
  (let ((frames '()))
    (dolist (parts (reverse rows) frames)
      (push (apply #'make-frame (first frames) parts) frames))))

(defun stack-frames (&key (start 0) count)
  "Return the frames that a backtrace shows, innermost first: COUNT of them or all, after the first START."
  (declare (type index start) (type (or null index) count))
  (let ((frames (linked-frames (nthcdr start (shown-frames (%frames most-positive-fixnum))))))
    (subseq frames 0 (and count (min count (length frames))))))

(defconstant +debugger-depth+ 10000 "How many frames a debugger looks at.")

(defun debugger-frames ()
  "Return the frames outside the innermost entry to the debugger or interruption."
  (let ((rows (%frames +debugger-depth+)))
    (linked-frames (shown-frames (or (member-if (lambda (name) (member name '(invoke-debugger %run-interrupts))) rows
                                                :key #'first)
                                     rows)))))

(defun frame-location (frame)
  "Return the location of the form that FRAME has got to, or else of its function, or NIL."
  (declare (type frame frame))
  (or (listed-location (frame-place frame)) (recorded-location :function (frame-name frame))))

;;; Variables

(defun row-symbol (row)
  (destructuring-bind (package-name name &rest value) (rest row)
    (declare (ignore value))
    (multiple-value-bind (symbol status)
                         (and (%find-package package-name) (find-symbol name (%find-package package-name)))
      (if status symbol (make-symbol name)))))

(defun frame-variables (frame)
  "Return a (name . value) for each variable of FRAME whose value is still held, in the order of their binding."
  (declare (type frame frame))
  (loop for row in (frame-rows frame)
        when (cdddr row)
          collect (cons (row-symbol row) (fourth row))))

(defstruct (lost-value (:constructor make-lost-value (name)) (:copier nil) (:predicate nil))
  "Stands for an argument that its function no longer holds."
  (name "" :type string :read-only t))

(defmethod print-object ((object lost-value) stream)
  (print-unreadable-object (object stream)
    (format stream "~A: gone" (lost-value-name object))))

(defun frame-arguments (frame)
  "Return the arguments of FRAME as its parameters now have them. An object that prints as gone stands for a lost one."
  (declare (type frame frame))
  (loop with rest-p = (find-if (lambda (row) (and (eq (first row) :rest) (cdddr row))) (frame-rows frame))
        for (purpose nil name . held) in (frame-rows frame)
        append (ecase purpose
                 (:positional (or held (list (make-lost-value name))))
                 (:rest (if (and held (%proper-list-p (first held))) (first held) (list (make-lost-value name))))
                 (:key (and held (not rest-p) (cons (intern name "KEYWORD") held)))
                 (:local '()))))

(defun frame-call-form (frame)
  (cons (frame-name frame) (frame-arguments frame)))

(defun frame-package (frame)
  "Return the package in which the code of FRAME is likely to be written, or NIL."
  (let ((symbol (find-if (lambda (part) (and (symbolp part) (%symbol-package part) (not (in-library-package-p part))))
                         (append (if (listp (frame-name frame)) (frame-name frame) (list (frame-name frame)))
                                 (mapcar #'row-symbol (frame-rows frame))))))
    (and symbol (%symbol-package symbol))))

(defun %frame-value (name value)
  (declare (ignore name))
  value)

(defun (setf %frame-value) (new name value)
  (declare (ignore new value))
  (error "~S cannot be set, since the debugger has only a copy of its value." name))

(defun eval-in-frame (form frame)
  "Evaluate FORM where the names of the variables of FRAME have their values."
  (declare (type frame frame))
  (eval `(symbol-macrolet ,(loop for (name . value) in (remove-duplicates (frame-variables frame) :key #'car)
                                 unless (or (%special-variable-p name) (constantp name))
                                   collect `(,name (%frame-value ',name ',value)))
           ,form)))
