;;;; POSIX: how its functions are defined, take their arguments and fail. Most make the system call themselves, so
;;;; that a static executable has them too.

(in-package "FUNCL-INTERNALS")

(defun posix-symbol (name)
  (multiple-value-bind (symbol status) (find-symbol (string name) "FUNCL-POSIX")
    (if (eq status :external) symbol (error "FUNCL-POSIX does not export ~A." name))))

(define-condition funcl-posix:syscall-error (error)
  ((errno :initarg :errno :type integer :reader funcl-posix:syscall-errno)
   (name :initarg :name :initform nil :type symbol :reader funcl-posix:syscall-name))
  (:report (lambda (condition stream)
             (format stream "~:[A system call~;~:*~(~A~)~] has failed: ~A." (funcl-posix:syscall-name condition)
                     (errno-message (funcl-posix:syscall-errno condition)))))
  (:documentation "A POSIX function has failed with an error number."))

(defun funcl-posix:syscall-error (&optional name)
  "Signal that the function NAME has failed with the present errno."
  (error 'funcl-posix:syscall-error :name name :errno (errno)))

(defun posix-result (name result)
  "Return RESULT, unless it is a negated error number."
  (declare (type symbol name) (type integer result))
  (if (< -4096 result 0) (error 'funcl-posix:syscall-error :name name :errno (- result)) result))

(defun c-result (name result)
  "Return the RESULT of a function of the C library, unless it is -1 or the null pointer."
  (if (if (pointerp result) (null-pointer-p result) (eql result -1)) (funcl-posix:syscall-error name) result))

(deftype funcl-posix:filename-designator () "A native name, a pathname or a file stream." '(or string pathname stream))
(deftype funcl-posix:filename () "A native name." 'string)
(deftype funcl-posix:file-descriptor-designator () "A descriptor or its stream." '(or fixnum system-stream))
(deftype funcl-posix:file-descriptor () "A descriptor." 'fixnum)

(defun funcl-posix:filename (designator)
  "Return the system's name for a file. A string is that name already, and no default is merged."
  (declare (type funcl-posix:filename-designator designator))
  (reveal-files nil nil)
  (if (stringp designator)
      designator
      (let ((name (%native-namestring (translate-logical-pathname designator))))
        (if (string= name "") name (without-final-slash name)))))

(defun funcl-posix:file-descriptor (designator)
  "Return the descriptor that DESIGNATOR is, or that it is a stream on."
  (declare (type funcl-posix:file-descriptor-designator designator))
  (if (streamp designator) (stream-descriptor designator) designator))

(defgeneric foreign-address (object)
  (:documentation "Return the integer or the pointer that a system call gets for OBJECT.")
  (:method ((object null)) 0)
  (:method ((object integer)) object)
  (:method ((object foreign-pointer)) object))

(defmacro posix-call (name number &rest arguments)
  "Make the system call of that NUMBER for the function NAME, and check its result. Each argument is an integer or a
pointer, or else (:FILE form), (:DESCRIPTOR form) or (:ADDRESS form)."
  (let* ((variables (%temporaries arguments))
         (call `(system-call ,number ,@variables)))
    (loop for argument in (reverse arguments)
          for variable in (reverse variables)
          for (kind form) = (if (consp argument) argument '())
          do (setf call (case kind
                          (:file `(with-foreign-string (,variable (funcl-posix:filename ,form)) ,call))
                          (:descriptor `(let ((,variable (funcl-posix:file-descriptor ,form))) ,call))
                          (:address `(let ((,variable (foreign-address ,form))) ,call))
                          (t `(let ((,variable ,argument)) ,call)))))
    `(posix-result ',(posix-symbol name) ,call)))

(defmacro define-system-calls (&body rows)
  "Each row is the name of a function, the number of its system call, and its parameters as POSIX-CALL takes them."
  `(progn ,@(loop for (name number . parameters) in rows
                  collect `(defun ,(posix-symbol name) ,(mapcar (lambda (it) (if (consp it) (second it) it)) parameters)
                             ,(format nil "Make the system call ~(~A~)(2)." name)
                             (posix-call ,name ,number ,@parameters)))))

(defmacro define-c-calls (&body rows)
  "Each row is the name of a function that the C library has too, and its parameters, which are integers."
  `(progn ,@(loop for (name . parameters) in rows
                  collect `(defun ,(posix-symbol name) ,(mapcar (lambda (it) (if (consp it) (second it) it)) parameters)
                             ,(format nil "Call the C library's ~(~A~)." name)
                             (c-result ',(posix-symbol name)
                                       (foreign-call ,(string-downcase name) :int
                                                     ,@(loop for parameter in parameters
                                                             collect (if (consp parameter)
                                                                         `(:long (funcl-posix:file-descriptor
                                                                                  ,(second parameter)))
                                                                         `(:long ,parameter)))))))))

(defmacro define-posix-record (name documentation &body fields)
  "Define the class NAME for a structure of C, and functions READ-POSIX-name and WRITE-POSIX-name of an instance and a
pointer. Each field is (name type offset). One with no type is left to the caller."
  (flet ((accessor (field)
           (posix-symbol (format nil "~A-~A" name field))))
    `(progn
       (defclass ,(posix-symbol name) ()
         ,(loop for (field) in fields
                collect `(,(accessor field) :initarg ,(%symbol-keyword field) :accessor ,(accessor field)))
         (:documentation ,documentation))
       (defun ,(%symbolicate "READ-POSIX-" name) (record pointer)
         (let ((record (or record (make-instance ',(posix-symbol name)))))
           ,@(loop for (field type offset) in fields
                   when type
                     collect `(setf (,(accessor field) record)
                                    ,(if (eq type :string)
                                         `(foreign-string (foreign-ref pointer :pointer ,offset))
                                         `(foreign-ref pointer ,type ,offset))))
           record))
       ,@(unless (find :string fields :key #'second)
           `((defun ,(%symbolicate "WRITE-POSIX-" name) (record pointer)
               ,@(loop for (field type offset) in fields
                       when type
                         collect `(setf (foreign-ref pointer ,type ,offset)
                                        (if (slot-boundp record ',(accessor field)) (,(accessor field) record) 0)))
               pointer))))))
