;;;; Objects (sections 7.5 and 7.6): reading and writing a slot in line, where SLOT-VALUE or an accessor is called.
;;;;
;;;; Such a call looks its object's layout up in a table that all calls of the name share, and makes the plain call
;;;; unless it finds an index there. For an accessor the table is the root of the generic function's own dispatch, which
;;;; counts only while the name has that function and the function has that root. So the code assumes nothing.

(in-package "FUNCL-INTERNALS")

(defun in-line-access-p (environment)
  (and (not (%library-code-p))
       (let ((policy (%environment-policy environment)))
         (<= (or (cdr (assoc 'space policy)) 1) (or (cdr (assoc 'speed policy)) 1)))))

(defun slot-access-form (table guard object value otherwise)
  "Return a form that reads the slot of the variable OBJECT whose index is in the form TABLE, or stores the variable
VALUE there unless that is NIL. It does OTHERWISE if there is no index or no value, or if GUARD, which sees the table as
%TABLE, is false."
  (with-gensyms (access index contents)
    `(block ,access
       (let ((%table (%truly-the layout-table ,table)))
         (when ,guard
           (when-first-guess (,index %table ,object)
             (when (typep ,index 'fixnum)
               ,(if value
                    `(return-from ,access (setf (%instance-ref ,object ,index) ,value))
                    `(let ((,contents (%instance-ref ,object ,index)))
                       (unless (eq ,contents (%unbound))
                         (return-from ,access ,contents))))))))
       ,otherwise)))

;;; Slots with constant names

(defun literal-symbol-p (form)
  "Return true if FORM is a keyword or a quoted symbol."
  (typep form '(or keyword (cons (eql quote) (cons symbol null)))))

(defun cached-slot-form (function value object name environment)
  "Return a form for the call of FUNCTION on the list VALUE, if any, on OBJECT and on the cache for the slot NAME."
  (let ((cache `(load-time-value (%slot-cache ,name ,@(and value '(t))))))
    (if (in-line-access-p environment)
        (with-gensyms (new instance table)
          `(let (,@(and value `((,new ,@value))) (,instance ,object) (,table ,cache))
             ,(slot-access-form table t instance (and value new)
                                `(values (,function ,@(and value (list new)) ,instance ,table)))))
        `(,function ,@value ,object ,cache))))

(define-source-transform slot-value (&whole form object name &environment environment)
  (if (literal-symbol-p name) (cached-slot-form '%cached-slot-value '() object name environment) form))

(define-source-transform (setf slot-value) (&whole form value object name &environment environment)
  (if (literal-symbol-p name) (cached-slot-form '%set-cached-slot-value (list value) object name environment) form))

(define-source-transform slot-boundp (&whole form object name)
  (if (literal-symbol-p name)
      `(%cached-slot-boundp ,object (load-time-value (%slot-cache ,name)))
      form))

;;; Accessors

(defun-exclusive %accessor-cell (name writing-p)
  "Return the cons of the table for calls of the function NAME, and of the symbol that has its function cell."
  (let ((record (%function-record name))
        (key (if writing-p :writer-cell :reader-cell)))
    (or (%info record key)
        (setf (%info record key) (cons (make-guarded-table) record)))))

(defun offer-accessor-table (generic-function node)
  "Let calls of the name of GENERIC-FUNCTION use NODE, which is now the root of its dispatch."
  (let ((name (%generic-function-name generic-function))
        (arity (dispatch-tree-arity (dispatch-node-tree node))))
    (when (and (member arity '(1 2))
               (eql (dispatch-node-position node) (1- arity))
               (%function-name-p name)
               (some #'accessor-method-p (dispatch-node-methods node)))
      (setf (%generic-function-offered-table generic-function) node
            (guarded-table-function node) generic-function
            (car (%accessor-cell name (= arity 2))) node))))

(defun accessor-call-form (name arguments)
  (let ((writing-p (and (rest arguments) t))
        (variables (loop for nil in arguments collect (gensym "ARGUMENT"))))
    (with-gensyms (cell)
      `(let (,@(mapcar #'list variables arguments)
             (,cell (load-time-value (%accessor-cell ',name ,writing-p))))
         ,(slot-access-form `(%car ,cell)
                            `(eq (guarded-table-function (%truly-the guarded-table %table))
                                 (%symbol-function ,(if (symbolp name)
                                                        `',name
                                                        `(%truly-the (and symbol (not null)) (%cdr ,cell)))))
                            (first (last variables)) (and writing-p (first variables))
                            `(locally (declare (notinline ,name))
                               (funcall #',name ,@variables)))))))

(defun %note-accessor (name count)
  "Have calls of the function NAME with COUNT arguments try to reach a slot in line. That holds only for the rest of
the file, so that an object does not depend on what else has been compiled or loaded."
  (%note-definition :function name)
  (let ((record (%function-record name))
        (definitions *unit-definitions*))
    (unless (or (%library-code-p) (%library-symbol-p (%block-name name)))
      (setf (%info record :source-transform)
            (setf (%info record :accessor-transform)
                  (lambda (form environment)
                    (let ((arguments (%call-arguments form)))
                      (if (and (%proper-list-p arguments)
                               (= (length arguments) count)
                               (consp *unit-definitions*)
                               (tailp definitions *unit-definitions*)
                               (not (%info record :ftype))
                               (in-line-access-p environment))
                          (accessor-call-form name arguments)
                          form))))))))
