;;;; Arrays (chapter 15): how calls are compiled. On a declared simple array, an access is one bounds check
;;;; for each subscript and one instruction. On any other it is a short test and one call.

(in-package "FUNCL-INTERNALS")

(deftype specialized-or-simple-vector ()
  "What an array is known to be if its declaration tells a simple vector's kind, or that it is one."
  '(or storage-vector (not (array t))))

(defun %array-access-form (array subscripts required-type &optional (value nil value-p))
  "Return code that reads an element, or writes VALUE to it. REQUIRED-TYPE is the type of a valid array."
  (with-gensyms (object new data place)
    (let ((indices (mapcar (lambda (subscript) (list (gensym) subscript)) subscripts)))
      (flet ((access (place)
               (if value-p `(setf ,place ,new) place)))
        (let* ((names (mapcar #'first indices))
               (rank (list-length names))
               (direct (access `(%checked-ref ,object ,@names)))
               (general (access (case rank
                                  (1 `(%aref-1 ,object ,@names))
                                  (2 `(%aref-2 ,object ,@names))
                                  (t `(row-major-aref ,object (%row-major-index ,object (list ,@names))))))))
          `(let* (,@(and value-p `((,new ,value))) (,object ,array) ,@indices
                  ,@(and (not (eq required-type t)) `((,object (the ,required-type ,object)))))
             ,(if (eql rank 1)
                  `(if (if (%known-typep ,object 'specialized-or-simple-vector)
                           (typep ,object 'storage-vector)
                           (typep ,object 'simple-vector))
                       ,direct
                       ,general)
                  `(if (typep ,object '(simple-array * ,rank))
                       (let ((,data (%array-data ,object))
                             (,place (%header-index ,object ,@names)))
                         (%dispatch-vector (,data simple-vector)
                           ,(access `(%vector-ref ,data ,place))))
                       ,general))))))))

(define-source-transform aref (array &rest subscripts)
  (%array-access-form array subscripts t))

(define-source-transform (setf aref) (value array &rest subscripts)
  (%array-access-form array subscripts t value))

(define-source-transform bit (array &rest subscripts)
  `(%truly-the bit ,(%array-access-form array subscripts '(array bit))))

(define-source-transform (setf bit) (value array &rest subscripts)
  (%array-access-form array subscripts '(array bit) value))

(define-source-transform sbit (array &rest subscripts)
  `(%truly-the bit ,(%array-access-form array subscripts '(simple-array bit))))

(define-source-transform (setf sbit) (value array &rest subscripts)
  (%array-access-form array subscripts '(simple-array bit) value))

(defun %row-major-access-form (array index &optional (value nil value-p))
  (with-gensyms (new object place)
    (flet ((access (place)
             (if value-p `(setf ,place ,new) place)))
      `(let* (,@(and value-p `((,new ,value))) (,object ,array) (,place ,index))
         (cond ((not (%known-typep ,object 'simple-array)) ,(access `(%row-major-ref ,object ,place)))
               ((typep ,object 'storage-vector) ,(access `(%checked-ref ,object ,place)))
               (t ,(access `(%vector-ref (%array-data ,object)
                                         (%check-index ,object ,place (%array-total-size ,object))))))))))

(define-source-transform row-major-aref (array index)
  (%row-major-access-form array index))

(define-source-transform (setf row-major-aref) (value array index)
  (%row-major-access-form array index value))

(define-source-transform array-in-bounds-p (&whole form array &rest subscripts)
  (if (rest subscripts)
      (let ((names (%temporaries subscripts))
            (axis -1))
        (once-only (array)
          `(let ,(%pair-up names subscripts)
             (if (and (typep ,array '(array * ,(list-length names)))
                      ,@(mapcar (lambda (name) `(typep ,name 'fixnum)) names))
                 (and ,@(mapcar (lambda (name) `(< -1 ,name (%array-dimension ,array ,(incf axis)))) names))
                 (locally (declare (notinline array-in-bounds-p))
                   (array-in-bounds-p ,array ,@names))))))
      form))

(define-source-transform array-dimension (&whole form array axis)
  (if (typep axis '(integer 0 127))
      (once-only (array)
        `(cond ,@(and (eql axis 0) `(((typep ,array 'storage-vector) (%vector-length ,array))))
               ((and (typep ,array '%array-header) (< ,axis (%array-rank ,array)))
                (%truly-the index (%array-dimension ,array ,axis)))
               (t (%array-dimension-checked ,array ,axis))))
      form))

;;; Construction

(define-source-transform vector (&whole form &rest objects)
  (if (> (list-length objects) 64)
      form
      `(%vector ,@objects)))

(defun %only-keywords-p (arguments allowed)
  "Return true if the forms ARGUMENTS alternate distinct keywords from ALLOWED with values."
  (do ((rest arguments (cddr rest))
       (seen '() (cons (first rest) seen)))
      ((null rest) t)
    (unless (and (rest rest) (member (first rest) allowed) (not (member (first rest) seen)))
      (return nil))))

(defun %constant-element-kind (form environment)
  "Return the kind for the element type that FORM yields, or NIL if that is not known yet."
  (when (constantp form environment)
    (let ((type (%constant-form-value form environment)))
      (or (%standard-element-type-kind type)
          (and (%defined-type-p type environment) (%upgraded-kind type environment))))))

(defun %dimensions-pattern (form environment)
  "Return what FORM shows of the dimensions that it yields, as in an array type specifier."
  (cond ((constantp form environment)
         (let* ((value (%constant-form-value form environment))
                (dimensions (if (listp value) value (list value))))
           (if (and (%proper-list-p dimensions)
                    (< (list-length dimensions) array-rank-limit)
                    (not (member-if-not (lambda (dimension) (typep dimension 'index)) dimensions)))
               dimensions
               '*)))
        ((and (consp form) (eq (first form) 'list) (< (list-length form) array-rank-limit))
         (make-list (list-length (rest form)) :initial-element '*))
        (t '*)))

(defun %short-vector-form (kind elements)
  "Return a form that makes a vector of KIND from the forms ELEMENTS. The compiler can keep such a one in registers."
  (if (= kind +general-kind+)
      `(%vector ,@elements)
      (let ((vector (gensym "VECTOR"))
            (variables (mapcar (lambda (element) (declare (ignore element)) (gensym "ELEMENT")) elements)))
        `(let (,@(mapcar #'list variables elements)
               (,vector (%truly-the (simple-array ,(%kind-element-type kind) (*))
                                    (%make-vector ,kind ,(length elements)))))
           ,@(let ((index -1))
               (mapcar (lambda (variable) `(setf (aref ,vector ,(incf index)) ,variable)) variables))
           ,vector))))

(defun %written-contents (option dimensions)
  "Return the forms of the elements, if the list OPTION has a call of LIST or VECTOR for a short vector's contents."
  (and (eq (first option) :initial-contents)
       (typep dimensions '(integer 1 16))
       (typep (second option) '(cons (member list vector)))
       (%proper-list-p (second option))
       (= (length (rest (second option))) dimensions)
       (rest (second option))))

(define-source-transform make-array (&whole form dimensions &rest options &environment environment)
  (let ((kind (and (%only-keywords-p options '(:element-type :initial-element :initial-contents))
                   (not (and (member :initial-element options) (member :initial-contents options)))
                   (%constant-element-kind (getf options :element-type t) environment))))
    (if kind
        (with-gensyms (size initial)
          (let* ((type (%kind-element-type kind))
                 (pattern (%dimensions-pattern dimensions environment))
                 (option (nth-value 2 (get-properties options '(:initial-element :initial-contents))))
                 (contents (%written-contents option dimensions))
                 (item (and (eq (first option) :initial-element) (list initial)))
                 (repeated (and (typep dimensions '(integer 1 16))
                                (or (= kind +general-kind+) (and item (<= dimensions 4)))
                                (make-list dimensions :initial-element (if item initial 0))))
                 (of-list `(%truly-the (simple-array ,type ,pattern) (%make-simple-array ,kind ,size ,@item)))
                 (of-length `(%truly-the (simple-array ,type ,(if (consp pattern) pattern '(*)))
                                         ,(cond (contents (%short-vector-form kind contents))
                                                (repeated (%short-vector-form kind repeated))
                                                (item `(%make-filled-vector ,kind ,size ,initial))
                                                (t `(%make-vector ,kind (the index ,size))))))
                 (array (cond ((typep dimensions 'index) of-length)
                              ((listp pattern) of-list)
                              (t `(if (listp ,size) ,of-list ,of-length)))))
            `(let ((,size ,dimensions) ,@(and option (not contents) `((,initial ,(second option)))))
               (declare (ignorable ,size))
               ,(if (and (eq (first option) :initial-contents) (not contents))
                    (once-only (array)
                      `(progn (%store-initial-contents ,array ,initial) ,array))
                    array))))
        form)))
