;;;; The foreign interface: Lisp functions that C can call.
;;;;
;;;; A callback has a number, from which its address follows, so a pointer to it holds also in a saved image.
;;;; Its function takes the address of a frame that holds the arguments, and stores the result at its start.

(in-package "FUNCL-INTERNALS")

(defconstant +callback-floats-offset+ 48 "Where a callback's frame holds the float registers.")
(defconstant +callback-stack-offset+ 128 "Where the arguments on the stack start, counted from the frame.")

(declaim (type simple-vector *callback-functions*))
(defvar *callback-functions* #() "The function of each callback, by its number.")

(defun run-callback (number frame)
  "Call the callback whose entry point C has called."
  (declare (optimize (safety 0)))
  (funcall (the function (svref *callback-functions* number)) frame))

(defun callback-entry (number)
  (or (%callback-address number 'run-callback)
      (error "There are too many callbacks.")))

(defun restore-callback-entries ()
  (dotimes (number (length *callback-functions*))
    (callback-entry number)))

(defun-exclusive register-callback (name function)
  (let ((known (get name 'callback)))
    (if known
        (setf (svref *callback-functions* (car known)) function)
        (let* ((number (length *callback-functions*))
               (pointer (word-pointer (the fixnum (callback-entry number)))))
          (setf *callback-functions* (concatenate 'simple-vector *callback-functions* (list function))
                (get name 'callback) (cons number pointer))
          (pushnew #'restore-callback-entries *startup-hooks*))))
  name)

(defun callback-pointer (name)
  "Return the pointer by which C calls the callback NAME. It stays the same when that is defined again."
  (declare (type symbol name))
  (or (cdr (get name 'callback))
      (error "No callback is named ~S." name)))

(defun callback-argument-forms (frame types)
  (let ((offsets (list :integer 0 :float +callback-floats-offset+ :stack +callback-stack-offset+)))
    (mapcar (lambda (type class)
              (let ((offset (- (incf (getf offsets class) 8) 8)))
                (if (eq type :string)
                    `(foreign-string (foreign-load :pointer ,frame ,offset))
                    `(foreign-load ,type ,frame ,offset))))
            types (classify-foreign-arguments types))))

(defun callback-result-form (frame type form)
  (cond ((eq type :void) form)
        ((foreign-float-type-p type) `(foreign-store ,type ,frame 0 ,form))
        (t `(%foreign-store ,(foreign-type-kind :long) ,frame 0 ,(to-foreign-form type form)))))

(defmacro define-callback (name result-type (&rest parameters) &body body)
  "Define a function that C can call through (CALLBACK-POINTER 'NAME). Each parameter is (variable type)."
  (declare (type symbol name))
  (with-gensyms (frame)
    (let ((arguments (callback-argument-forms frame (mapcar #'second parameters))))
      `(register-callback
        ',name
        #'(%named-lambda (callback ,name) (,frame)
            (declare (type fixnum ,frame) (ignorable ,frame))
            ,(callback-result-form frame result-type
                                   `(block ,name ((lambda ,(mapcar #'first parameters) ,@body) ,@arguments)))
            nil)))))
