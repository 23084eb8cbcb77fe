;;;; Structures are passed by value without libffi.

(:instead-of (defvar *foreign-structures-by-value*))

(defun native-type (type)
  "Return the parsed TYPE as FUNCL-FOREIGN takes it."
  (let ((type (follow-typedefs type)))
    (typecase type
      (foreign-struct-type
       `(:bytes ,(foreign-type-size type)
                ,@(loop for slot in (slots-in-order type)
                        for part = (native-type (ensure-parsed-base-type (slot-type slot)))
                        collect (list (if (typep slot 'aggregate-struct-slot) `(:array ,part ,(slot-count slot)) part)
                                      (slot-offset slot)))))
      (foreign-array-type `(:array ,(native-type (ensure-parsed-base-type (element-type type)))
                                   ,(reduce #'* (dimensions type))))
      (t (let ((canonical (canonicalize type)))
           (if (consp canonical) (native-type (parse-type canonical)) canonical))))))

(defun by-value-call-form (function arguments variables types result-type canonical-types &optional pointer-p)
  "Return a call in which each of VARIABLES points to the foreign value of one of ARGUMENTS."
  (declare (ignore pointer-p))
  (let* ((result (canonicalize-foreign-type result-type))
         (memory (gensym "RESULT"))
         (call (translate-objects
                variables arguments types result-type
                `(funcl-foreign:foreign-call ,function
                                             ,(if (consp result)
                                                  `(:into ,memory ,(native-type (parse-type result)))
                                                  result)
                                             ,@(loop for type in canonical-types
                                                     for variable in variables
                                                     collect (if (consp type)
                                                                 (list (native-type (parse-type type)) variable)
                                                                 `(,type (%mem-ref ,variable ,type)))))
                t)))
    (if (consp result) `(with-foreign-object (,memory ',result) ,call) call)))

(defvar *foreign-structures-by-value* 'by-value-call-form
  "The function that makes the form of a call which passes or returns a structure.")
