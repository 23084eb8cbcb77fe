;;;; The foreign interface: calling C by the System V ABI.
;;;;
;;;; The address of a C symbol is the global value of the Lisp symbol of that name in FUNCL-C-SYMBOLS, from its
;;;; first use in this process on.

(in-package "FUNCL-INTERNALS")

(declaim (%slow-path resolve-c-symbol))

(defmacro c-symbol-address (name)
  "Return the address of the C function or variable that the literal string NAME names."
  (let ((symbol (intern name "FUNCL-C-SYMBOLS")))
    `(let ((address (%symbol-global-value ',symbol)))
       (if (typep address 'fixnum)
           address
           (%truly-the fixnum (resolve-c-symbol ',symbol))))))

(defun foreign-float-type-p (type)
  (member type '(:float :double)))

(defun classify-foreign-arguments (types)
  "Return where each argument of TYPES goes: :INTEGER or :FLOAT for the next register of that class, or :STACK."
  (let ((integers 0)
        (floats 0))
    (mapcar (lambda (type)
              (if (foreign-float-type-p type)
                  (if (<= (incf floats) +float-registers+) :float :stack)
                  (if (<= (incf integers) +integer-registers+) :integer :stack)))
            types)))

(defun scalar-call-form (address result-type types variables &optional (classes (classify-foreign-arguments types)))
  "Return a form that calls ADDRESS on VARIABLES, which hold the bits of TYPES, and gives the result's bits."
  (loop for type in types
        for variable in variables
        for class in classes
        when (eq class :integer)
          collect variable into integers
        when (eq class :float)
          sum (if (eq type :float) (ash 1 (length floats)) 0) into singles
          and collect variable into floats
        when (eq class :stack)
          collect (case type
                    (:float `(%single-bits ,variable))
                    (:double `(%double-bits ,variable))
                    (t variable))
            into stack
        finally (return `(%foreign-call ,(foreign-type-kind result-type) ,(length integers) ,(length floats)
                                        ,singles ,address ,@integers ,@floats ,@stack))))

(defun promote-variadic-arguments (arguments)
  "Return ARGUMENTS without &REST, and with each :FLOAT after it passed as a :DOUBLE, as C does."
  (let ((variadic (member '&rest arguments)))
    (dolist (argument arguments)
      (unless (typep argument '(or (eql &rest) (cons (or keyword cons) (cons t null))))
        (%simple-program-error "~S is not an argument of a foreign call; expected (type form)." argument)))
    (append (ldiff arguments variadic)
            (loop for (type form) in (rest variadic)
                  collect (if (eq type :float)
                              `(:double (%to-double (the single-float ,form)))
                              (list type form))))))

(defun foreign-call-form (address result-type arguments)
  "Return a form that evaluates ARGUMENTS, each a (type form), and then calls the function at ADDRESS."
  (let* ((variables (%temporaries arguments))
         (types (substitute :pointer :string (mapcar #'first arguments)))
         (call (flet ((call (type)
                        (if (some #'consp (cons type types))
                            (aggregate-call-form address type types variables)
                            (scalar-call-form address type types variables))))
                 (case result-type
                   (:void `(progn ,(call :long) (values)))
                   (:string `(foreign-string (word-pointer ,(call :pointer))))
                   (t (from-foreign-form result-type (call result-type)))))))
    (loop for (type form) in (reverse arguments)
          for variable in (reverse variables)
          do (setf call (if (eq type :string)
                            `(with-foreign-string (,variable ,form)
                               (let ((,variable (pointer-word ,variable))) ,call))
                            `(let ((,variable ,(to-foreign-form (if (consp type) :pointer type) form))) ,call))))
    call))

(defmacro foreign-call (function result-type &rest arguments)
  "Call a C function. FUNCTION is its name as a literal string, or a form that gives a pointer to it.
Each argument is (type form), and &REST comes before those that a variadic function takes for its dots.
A structure is passed by value from where its form points, and the RESULT-TYPE for one is (:INTO pointer type)."
  (let ((arguments (promote-variadic-arguments arguments)))
    (if (stringp function)
        (foreign-call-form `(c-symbol-address ,function) result-type arguments)
        (with-gensyms (address)
          `(let ((,address (pointer-word ,function)))
             ,(foreign-call-form address result-type arguments))))))

(defmacro define-foreign-function ((name c-name) result-type (&rest parameters) &optional documentation)
  "Define NAME as an inline function that calls the C function C-NAME. Each parameter is (variable type)."
  (declare (type string c-name))
  `(define-inline ,name ,(mapcar #'first parameters)
     ,@(and documentation (list documentation))
     (foreign-call ,c-name ,result-type ,@(mapcar #'reverse parameters))))

(define-inline errno ()
  "Return C's errno for this thread."
  (foreign-load :int (foreign-call "__errno_location" :long)))

(defun (setf errno) (number)
  (foreign-store :int (foreign-call "__errno_location" :long) 0 number)
  number)

(defun errno-message (&optional (number (errno)))
  "Return the system's description of an error number."
  (declare (type (signed-byte 32) number))
  (%os-error-message number))
