;;;; Sequences (chapter 17): making sequences of a given type.

(in-package "FUNCL-INTERNALS")

(defun %common-sequence-type (type)
  "Return what %PARSE-SEQUENCE-TYPE does if TYPE has one of the usual forms, and otherwise NIL."
  (flet ((sized (kind size)
           (cond ((eq size '*) (values kind nil))
                 ((typep size 'index) (values kind size))))
         (element-kind (type)
           (if (eq type '*) +general-kind+ (%element-type-kind type))))
    (let ((kind (case (if (consp type) (first type) type)
                  ((string simple-string) +character-kind+)
                  ((simple-vector) +general-kind+)
                  ((base-string simple-base-string) +base-char-kind+)
                  ((bit-vector simple-bit-vector) +bit-kind+))))
      (cond ((eq type 'list) (values :list nil))
            ((eq type 'vector) (values +general-kind+ nil))
            ((atom type) (values kind nil))
            ((and kind (typep type '(cons t (cons t null)))) (sized kind (second type)))
            ((typep type '(cons (eql vector) (cons t (or null (cons t null)))))
             (sized (element-kind (second type)) (if (cddr type) (third type) '*)))
            ((typep type '(cons (member array simple-array) (cons t (cons (cons t null) null))))
             (sized (element-kind (second type)) (first (third type))))))))

(defun %vector-type-kind (type environment)
  "Return the kind of vector to make for TYPE, a subtype of VECTOR."
  (flet ((allows-p (element-type)
           (not (subtypep `(and ,type (vector ,element-type)) nil environment))))
    (dotimes (kind (length *kind-element-types*))
      (when (subtypep type `(vector ,(%kind-element-type kind)))
        (return-from %vector-type-kind kind)))
    (cond ((and (subtypep type 'string) (allows-p 'character)) +character-kind+)
          ((and (allows-p t) (allows-p nil)) +general-kind+)
          (t (error "The sequence type ~S does not determine an element type." type)))))

(defun %parse-sequence-type (type)
  "Return :LIST or the kind of vector to make for TYPE. The second value says what else TYPE demands:
NIL for nothing, a length, or T if only TYPEP can tell."
  (multiple-value-bind (kind constraint) (%common-sequence-type type)
    (cond (kind (values kind constraint))
          ((%abbreviation-p type) (%parse-sequence-type (%expand-type type)))
          ((subtypep type 'list) (values :list t))
          ((subtypep type 'vector) (values (%type-answer #'%vector-type-kind type) t))
          (t (error 'simple-type-error
                    :datum type :expected-type '(satisfies %sequence-type-p)
                    :format-control "~S is not a recognisable subtype of LIST or of VECTOR."
                    :format-arguments (list type))))))

(defun %sequence-type-p (type)
  (or (subtypep type 'list) (values (subtypep type 'vector))))

(defmacro %with-result-type ((kind type) &body body)
  "Run BODY, which makes a sequence of KIND, and check that it has the TYPE that this variable names."
  (with-gensyms (constraint result)
    `(multiple-value-bind (,kind ,constraint) (%parse-sequence-type ,type)
       (let ((,result (progn ,@body)))
         (if (or (null ,constraint)
                 (if (eq ,constraint t) (typep ,result ,type) (eql ,constraint (length ,result))))
             ,result
             (%type-error ,result ,type))))))

(defun make-sequence (result-type size &key (initial-element nil element-p))
  "Return a new sequence of RESULT-TYPE with SIZE elements."
  (declare (type index size))
  (%with-result-type (kind result-type)
    (cond ((eq kind :list) (make-list size :initial-element initial-element))
          (element-p (%make-filled-vector kind size initial-element))
          (t (%make-storage kind size)))))

(defun %concatenate-to-list (sequences)
  (%with-list-builder (add)
    (dolist (sequence sequences)
      (if (listp sequence)
          (%do-list-range (cell sequence 0 nil)
            (add (%car cell)))
          (%with-vector-data ((data sequence) (start 0) (end nil))
            (%dispatch-vector (data simple-vector character-string)
              (%do-range (index start end)
                (add (%vector-ref data index)))))))))

(defun %concatenate-to-vector (kind sequences)
  (declare (type vector-kind kind))
  (let ((size 0)
        (position 0))
    (declare (type index size position))
    (dolist (sequence sequences)
      (incf size (length sequence)))
    (let ((result (%make-storage kind size)))
      (dolist (sequence sequences result)
        (cond ((not (typep sequence 'storage-vector)) (setq position (%store-sequence result position sequence)))
              (t (let ((count (%vector-length sequence)))
                   (%check-storage-range result position count)
                   (cond ((and (typep result 'character-string) (typep sequence 'character-string)
                               (< count +short-copy+))
                          (%copy-singly result position sequence 0 count))
                         ((= (%vector-kind sequence) kind) (%vector-copy result position sequence 0 count))
                         (t (%copy-storage result position sequence 0 count)))
                   (incf position count))))))))

(defun concatenate (result-type &rest sequences)
  "Return a new sequence of RESULT-TYPE with the elements of all SEQUENCES, in order."
  (%with-result-type (kind result-type)
    (if (eq kind :list)
        (%concatenate-to-list sequences)
        (%concatenate-to-vector kind sequences))))

(defun %constant-sequence-kind (form environment)
  "Return :LIST or a kind of vector if FORM is a quoted sequence type that demands nothing more, and otherwise NIL."
  (let ((type (and (typep form '(cons (eql quote) (cons t null))) (second form))))
    (and (or (symbolp type)
             (and (typep type '(cons (member vector array simple-array) cons))
                  (%constant-element-kind `',(second type) environment)))
         (multiple-value-bind (kind constraint) (%common-sequence-type type)
           (and (not constraint) kind)))))

(defun %vector-of-kind-form (kind form)
  `(%truly-the (simple-array ,(%kind-element-type kind) (*)) ,form))

(define-source-transform concatenate (&whole form result-type &rest sequences &environment environment)
  (let ((kind (%constant-sequence-kind result-type environment)))
    (case kind
      ((nil) form)
      (:list `(%truly-the list (%concatenate-to-list (list ,@sequences))))
      (t (%vector-of-kind-form kind `(%concatenate-to-vector ,kind (list ,@sequences)))))))

(define-source-transform make-sequence (&whole form result-type size &key (initial-element nil element-p)
                                               &environment environment)
  (let ((kind (%constant-sequence-kind result-type environment)))
    (case kind
      ((nil) form)
      (:list `(make-list ,size :initial-element ,initial-element))
      (t (%vector-of-kind-form kind (if element-p
                                        `(%make-filled-vector ,kind ,size ,initial-element)
                                        `(%make-vector ,kind (the index ,size))))))))

(defun %sequence-of-type (sequence type)
  "Return a new sequence of TYPE with the elements of SEQUENCE."
  (concatenate type sequence))

(define-source-transform %sequence-of-type (sequence type)
  `(concatenate ,type ,sequence))
