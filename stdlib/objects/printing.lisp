;;;; Objects (chapter 7): how metaobjects print.

(in-package "FUNCL-INTERNALS")

(defun print-metaobject (metaobject stream slot describe)
  "Print METAOBJECT with the list that DESCRIBE makes of it, unless its SLOT shows it to be uninitialized."
  (let ((items (and (slot-boundp metaobject slot) (funcall describe metaobject))))
    (print-unreadable-object (metaobject stream :type t :identity (null (first items)))
      (format stream "~{~S~^ ~}" items))
    metaobject))

(defmethod print-object ((class class) stream)
  (print-metaobject class stream '%class-name (lambda (class) (list (%class-name class)))))

(defmethod print-object ((slot slot-definition) stream)
  (print-metaobject slot stream '%slot-definition-name (lambda (slot) (list (%slot-definition-name slot)))))

(defmethod print-object ((specializer eql-specializer) stream)
  (print-metaobject specializer stream '%eql-specializer-object
                    (lambda (specializer) (list (%eql-specializer-object specializer)))))

(defmethod print-object ((combination method-combination) stream)
  (print-metaobject combination stream '%method-combination-options
                    (lambda (combination)
                      (cons (%method-combination-name combination) (%method-combination-options combination)))))

(defmethod print-object ((generic-function generic-function) stream)
  (print-metaobject generic-function stream '%generic-function-name
                    (lambda (generic-function) (list (%generic-function-name generic-function)))))

(defmethod print-object ((method standard-method) stream)
  (print-metaobject method stream '%method-specializers
                    (lambda (method)
                      (let ((generic-function (%method-generic-function method)))
                        `(,(and generic-function (%generic-function-name generic-function))
                          ,@(%method-qualifiers method)
                          ,(mapcar #'specializer-name (%method-specializers method)))))))
