;;;; The foreign interface: passing and returning structures by value, as section 3.2.3 of the System V ABI has it.
;;;;
;;;; An aggregate type is (:STRUCT type...), (:UNION type...), (:ARRAY type count), or (:BYTES size (type offset)...)
;;;; where C's usual layout does not hold. A call moves one in words of eight bytes.

(in-package "FUNCL-INTERNALS")

(defun aggregate-layout (type)
  "Return the size of TYPE, its alignment, and a (type offset) for each scalar in its first sixteen bytes."
  (let ((size 0)
        (alignment 1)
        (scalars '()))
    (flet ((add (part offset)
             "Put PART at OFFSET, or after the others if that is NIL."
             (multiple-value-bind (part-size part-alignment part-scalars) (aggregate-layout part)
               (let ((offset (or offset (* part-alignment (ceiling size part-alignment)))))
                 (loop for (scalar inner) in part-scalars
                       when (< (+ offset inner) 16)
                         do (push (list scalar (+ offset inner)) scalars))
                 (setf size (max size (+ offset part-size))
                       alignment (max alignment part-alignment))))))
      (case (if (consp type) (first type) :scalar)
        (:scalar (setf size (foreign-type-size type) alignment size scalars (list (list type 0))))
        (:struct (dolist (part (rest type)) (add part nil)))
        (:union (dolist (part (rest type)) (add part 0)))
        (:array (loop repeat (third type) do (add (second type) nil)))
        (:bytes (loop for (part offset) in (cddr type) do (add part offset))
         (return-from aggregate-layout (values (second type) alignment scalars)))
        (t (unknown-foreign-type-error type))))
    (values (* alignment (ceiling size alignment)) alignment scalars)))

(defun aggregate-classes (type)
  "Return :INTEGER or :FLOAT for each word of TYPE, or NIL if it goes in memory."
  (multiple-value-bind (size alignment scalars) (aggregate-layout type)
    (declare (ignore alignment))
    (and (<= size 16)
         (loop for (scalar offset) in scalars always (zerop (mod offset (foreign-type-size scalar))))
         (loop for word below (ceiling size 8)
               collect (if (loop for (scalar offset) in scalars
                                 thereis (and (= (floor offset 8) word) (not (foreign-float-type-p scalar))))
                           :integer
                           :float)))))

(defun aggregate-word-form (address offset size)
  "Return a form for the word at OFFSET in an aggregate of SIZE bytes, which reads nothing beyond those."
  (if (>= size (+ offset 8))
      `(foreign-load :int64 ,address ,offset)
      `(logior ,@(loop for place from offset below size
                       collect `(ash (foreign-load :uint8 ,address ,place) ,(* 8 (- place offset)))))))

(defun aggregate-pieces (types variables integers)
  "Return a (type form class) for each word that a call passes, when so many INTEGERS registers are taken."
  (let ((floats 0))
    (loop for type in types
          for variable in variables
          for size = (foreign-type-size type)
          for classes = (aggregate-classes type)
          for fits-p = (and classes
                            (<= (+ integers (count :integer classes)) +integer-registers+)
                            (<= (+ floats (count :float classes)) +float-registers+))
          when fits-p
            do (incf integers (count :integer classes))
               (incf floats (count :float classes))
          append (loop for offset below size by 8
                       for class = (if fits-p (pop classes) :stack)
                       collect (cond ((atom type) (list type variable class))
                                     ((eq class :float)
                                      `(:double (%bits-double ,(aggregate-word-form variable offset size)) :float))
                                     (t `(:long ,(aggregate-word-form variable offset size) ,class)))))))

(defun pieces-call-form (address result-type pieces)
  (scalar-call-form address result-type (mapcar #'first pieces) (mapcar #'second pieces) (mapcar #'third pieces)))

(defun aggregate-call-form (address result-type types variables)
  "Like SCALAR-CALL-FORM. The variable of an aggregate holds its address. RESULT-TYPE may be (:INTO pointer type)."
  (cond ((atom result-type) (pieces-call-form address result-type (aggregate-pieces types variables 0)))
        ((not (typep result-type '(cons (eql :into) (cons t (cons cons null)))))
         (%simple-program-error "~S is not the result of a foreign call; expected (:INTO pointer type)." result-type))
        (t (destructuring-bind (pointer type) (rest result-type)
             (with-gensyms (target)
               `(let ((,target (pointer-word ,pointer)))
                  ,(if (aggregate-classes type)
                       (register-result-form address target type (aggregate-pieces types variables 0))
                       (pieces-call-form address :long
                                         (cons `(:long ,target :integer) (aggregate-pieces types variables 1))))
                  (word-pointer ,target)))))))

(defun register-result-form (address target type pieces)
  "Return a form that makes a call through the runtime's shim, which saves the registers that may hold the result."
  (with-gensyms (registers)
    (let ((places (list :integer 0 :float 16)))
      `(with-foreign-memory (,registers 32)
         ,(pieces-call-form '(c-symbol-address "funcl_call_for_pair") :long
                            `((:long ,address :stack) (:long (pointer-word ,registers) :stack)
                              (:long ,(count :stack pieces :key #'third) :stack) ,@pieces))
         ,@(loop for class in (aggregate-classes type)
                 for offset from 0 by 8
                 for place = (- (incf (getf places class) 8) 8)
                 append (if (>= (foreign-type-size type) (+ offset 8))
                            `((foreign-store :int64 ,target ,offset (foreign-ref ,registers :int64 ,place)))
                            (loop for index below (- (foreign-type-size type) offset)
                                  collect `(foreign-store :uint8 ,target ,(+ offset index)
                                                          (foreign-ref ,registers :uint8 ,(+ place index))))))))))
