;;;; SB-ALIEN: calls, callbacks and libraries. With them is select(2) of SB-UNIX, whose sets are aliens.

(in-package "FUNCL-INTERNALS")

(define-type-alias sb-alien:undefined-alien-error undefined-foreign-symbol)

(define-alias sb-alien:get-errno () (errno))
(define-alias sb-alien:set-errno (number) (setf (errno) number))

(defun sb-alien:load-shared-object (pathname &key dont-save)
  "Open a shared library, and return its pathname. With DONT-SAVE, an image does not open it again."
  (let ((name (open-library pathname)))
    (when dont-save
      (with-definition-lock
        (setf *open-libraries* (remove name *open-libraries* :test #'string=))))
    (%parse-native-namestring name)))

(defun sb-alien:unload-shared-object (pathname)
  "Undo LOAD-SHARED-OBJECT."
  (close-library pathname))

(macrolet ((define (name)
             `(defun ,name (&rest arguments)
                "Signal an UNSUPPORTED-OPERATOR, as SBCL does. Old programs try this before LOAD-SHARED-OBJECT."
                (declare (ignore arguments))
                (error 'sb-int:unsupported-operator :format-control "~S is gone; use ~S."
                                                    :format-arguments '(,name sb-alien:load-shared-object)))))
  (define sb-alien:load-foreign)
  (define sb-alien:load-1-foreign))

;;; Calls

(defun alien-signature (type)
  "Return the result and the parameters of the function that TYPE is or points to."
  (let ((function (if (eq (first type) :pointer) (second type) type)))
    (unless (eq (first function) :function)
      (error "An alien ~(~A~) cannot be called." (first function)))
    (values (second function) (cddr function))))

(defun passed-c-type (type)
  (case (first type)
    ((:array :function) :pointer)
    (:record (labels ((describe-part (type)
                        (case (first type)
                          (:record `(:bytes ,(alien-bytes type)
                                            ,@(loop for (nil part offset) in (nthcdr 5 (complete-record type))
                                                    collect (list (describe-part part) offset))))
                          (:array `(:array ,(describe-part (second type)) ,(reduce #'* (cddr type))))
                          (t (alien-c-type type)))))
               (describe-part type)))
    (t (alien-c-type type))))

(defun check-alien-argument-count (parameters arguments)
  (unless (= (length parameters) (length arguments))
    (%simple-program-error "An alien function of ~D parameter~:P is called with ~D argument~:P."
                           (length parameters) (length arguments))))

(defun alien-call-form (pointer type arguments)
  (multiple-value-bind (result parameters) (alien-signature type)
    (check-alien-argument-count parameters arguments)
    (let* ((variables (%temporaries arguments))
           (function (gensym "FUNCTION"))
           (call (lisp-value-form
                  result
                  `(foreign-call ,function
                                 ,(if (eq (first result) :record)
                                      `(:into (foreign-allocate ,(alien-bytes result)) ,(passed-c-type result))
                                      (passed-c-type result))
                                 ,@(mapcar (lambda (type variable) (list (passed-c-type type) variable))
                                           parameters variables)))))
      (loop for type in (reverse parameters)
            for variable in (reverse variables)
            for form in (reverse arguments)
            do (setf call (case (first type)
                            (:c-string `(with-foreign-string (,variable (c-string-text ,form)
                                                              :external-format (c-string-format ',type))
                                          ,call))
                            (:record `(let ((,variable (sb-alien:alien-sap ,form))) ,call))
                            (t `(let ((,variable ,(c-value-form type form))) ,call)))))
      `(let ((,function ,pointer)) ,call))))

(defconstant +alien-stack-words+ 16 "How many arguments on the stack a call of a computed type can have.")

(defun call-on-words (pointer result words)
  "Call POINTER on WORDS: those of the integer registers, those of the float registers, and then those of the stack."
  (declare (type simple-vector words))
  (macrolet ((call (type)
               `(foreign-call pointer ,type
                              ,@(loop for index below (+ +integer-registers+ +float-registers+ +alien-stack-words+)
                                      collect (if (<= 0 (- index +integer-registers+) (1- +float-registers+))
                                                  `(:double (bits-double-float (svref words ,index)))
                                                  `(:uint64 (svref words ,index)))))))
    (if (eq (first result) :float)
        (let ((double (call :double)))
          (if (eq (second result) :double) double (bits-single-float (ldb (byte 32 0) (float-bits double)))))
        (with-foreign-memory (cell 8)
          (setf (foreign-ref cell :uint64) (call :uint64))
          (if (eq (first result) :void) (values) (read-alien cell result))))))

(defun sb-alien:alien-funcall (alien &rest arguments)
  "Call ALIEN, which is a function or points to one."
  (multiple-value-bind (result parameters) (alien-signature (alien-value-type alien))
    (check-alien-argument-count parameters arguments)
    (when (find :record (cons result parameters) :key #'first)
      (error "Cannot pass a record by value to or from ~S, whose type the compiler could not see." alien))
    (let ((words (make-array (+ +integer-registers+ +float-registers+ +alien-stack-words+) :initial-element 0))
          (places (list :integer 0 :float +integer-registers+ :stack (+ +integer-registers+ +float-registers+)))
          (strings '()))
      (unwind-protect
           (progn (loop for type in parameters
                        for argument in arguments
                        for class in (classify-foreign-arguments (mapcar #'passed-c-type parameters))
                        for bits = (c-value type argument)
                        do (when (typep argument '(or string pathname))
                             (push bits strings))
                           (unless (or (pointerp bits) (typep bits (foreign-bits-type (passed-c-type type))))
                             (%type-error bits (foreign-bits-type (passed-c-type type))))
                           (setf (svref words (1- (incf (getf places class))))
                                 (etypecase bits
                                   (integer (ldb (byte 64 0) bits))
                                   (float (float-bits bits))
                                   (foreign-pointer (pointer-address bits)))))
                  (call-on-words (alien-value-pointer alien) result words))
        (mapc #'foreign-free strings)))))

(define-source-transform sb-alien:alien-funcall (&whole form alien &rest arguments &environment environment)
  (multiple-value-bind (pointer type) (known-alien alien environment)
    (if type (alien-call-form pointer type arguments) form)))

(defmacro sb-alien:define-alien-routine (name result &rest parameters)
  "Define a function that calls one of C. Each parameter is (name type [style]). With the style :OUT, :COPY or :IN-OUT
C gets a pointer to it, and with the first or the last, what C leaves there is a further value."
  (multiple-value-bind (c-name lisp-name) (alien-names name)
    (loop for (variable specifier style) in (remove-if-not #'consp parameters)
          for by-value-p = (member style '(nil :in))
          unless (eq style :out)
            collect variable into lambda-list
          unless by-value-p
            collect `(,variable ,specifier ,@(and (not (eq style :out)) (list variable))) into cells
          when (member style '(:out :in-out))
            collect variable into outputs
          collect (if by-value-p specifier `(* ,specifier)) into types
          collect (if by-value-p variable `(sb-alien:addr ,variable)) into arguments
          finally (let ((call `(sb-alien:alien-funcall (sb-alien:extern-alien ,c-name (function ,result ,@types))
                                                       ,@arguments)))
                    (return `(defun ,lisp-name ,lambda-list
                               ,@(remove-if-not #'stringp parameters)
                               (sb-alien:with-alien ,cells
                                 ,(if outputs `(values ,call ,@outputs) call))))))))

;;; Callbacks

(defmacro sb-alien:define-alien-callable (name result (&rest parameters) &body body)
  "Define a function that C can call through (ALIEN-CALLABLE-FUNCTION 'NAME). Each parameter is (name type)."
  (let ((result (alien-type result))
        (types (mapcar (lambda (parameter) (alien-type (second parameter))) parameters))
        (variables (%temporaries parameters))
        (name (nth-value 1 (alien-names name))))
    `(progn (define-callback ,name ,(passed-c-type result) ,(mapcar #'list variables (mapcar #'passed-c-type types))
              ,(let ((call `((lambda ,(mapcar #'first parameters) ,@body)
                             ,@(mapcar #'lisp-value-form types variables))))
                 (if (eq (first result) :void) call (c-value-form result call))))
            (setf (get ',name 'alien-callable) '(:function ,result ,@types))
            ',name)))

(defun sb-alien:alien-callable-function (name)
  "Return the alien function that DEFINE-ALIEN-CALLABLE has defined as NAME, or NIL."
  (let ((type (get name 'alien-callable)))
    (and type (make-alien-value (callback-pointer name) type))))

;;; Sets of descriptors

(defconstant +descriptor-set-size+ 1024)

(sb-alien:define-alien-type nil (sb-alien:struct sb-unix:fd-set (bits (array sb-alien:unsigned-char 128))))

(defmacro descriptor-bit (descriptor set)
  `(ldb (byte 1 (mod ,descriptor 8))
        (foreign-ref (sb-alien:alien-sap ,set) :uint8 (floor (the (mod ,+descriptor-set-size+) ,descriptor) 8))))

(defun sb-unix:fd-set (descriptor set)
  "Add DESCRIPTOR to SET."
  (setf (descriptor-bit descriptor set) 1))

(defun sb-unix:fd-clr (descriptor set)
  "Remove DESCRIPTOR from SET."
  (setf (descriptor-bit descriptor set) 0))

(defun sb-unix:fd-isset (descriptor set)
  "Return true if DESCRIPTOR is in SET."
  (= (descriptor-bit descriptor set) 1))

(defun sb-unix:fd-zero (set)
  "Make SET empty."
  (loop for offset below (/ +descriptor-set-size+ 8) by 8
        do (setf (foreign-ref (sb-alien:alien-sap set) :uint64 offset) 0)))

(defun sb-unix:unix-fast-select (count readers writers others seconds microseconds)
  "Wait as select(2) does, for ever if SECONDS is NIL. Return the count of what is ready, or NIL and an error number."
  (let* ((urgent 2)
         (failed-or-ended #x18)
         (requests (loop for set in (list readers writers others)
                         for event in (list +poll-input+ +poll-output+ urgent)
                         when set
                           nconc (loop for descriptor below count
                                       when (sb-unix:fd-isset descriptor set)
                                         collect (list* set descriptor event))))
         (deadline (%deadline (and seconds (+ seconds (/ (or microseconds 0) 1000000)))))
         (results (loop for milliseconds = (wait-milliseconds deadline)
                        for results = (poll-requests (mapcar #'cdr requests) milliseconds)
                        until (or (consp results) (and (zerop milliseconds) (null results)))
                        finally (return results)))
         (invalid #x20))
    (if (some (lambda (events) (logtest events invalid)) results)
        (values nil funcl-posix:ebadf)
        (values (loop for (set descriptor . event) in requests
                      count (or (logtest (or (pop results) 0)
                                         (if (= event urgent) event (logior event failed-or-ended)))
                                (progn (sb-unix:fd-clr descriptor set) nil)))
                0))))
