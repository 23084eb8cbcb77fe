;;;; Objects (chapter 7): making the predefined classes, which are instances of one another.
;;;;
;;;; Wrappers come first, straight from the table, since they are all that slot access needs. The classes
;;;; are then allocated and linked, and finalization puts real slot definitions into the same wrappers.

(in-package "FUNCL-INTERNALS")

(defun predefined-precedence-names (name)
  (linearize-superclasses name (lambda (name) (second (assoc name *predefined-classes*)))))

(defun predefined-slot-initargs (slot)
  (destructuring-bind (name &key initarg default reader) slot
    (list :name name :initargs (and initarg (list initarg)) :readers (and reader (list reader))
          :initform `',default :initfunction (constantly default))))

(defun make-predefined-wrapper (name)
  (let ((index -1))
    (make-wrapper nil name
                  (loop for superclass in (reverse (predefined-precedence-names name))
                        append (loop for slot in (cdddr (assoc superclass *predefined-classes*))
                                     for initargs = (predefined-slot-initargs slot)
                                     collect (make-slot-entry :name (getf initargs :name)
                                                              :location (incf index)
                                                              :initargs (getf initargs :initargs)
                                                              :initfunction (getf initargs :initfunction)))))))

(defun make-predefined-classes ()
  (let ((wrappers (loop for (name) in *predefined-classes*
                        collect (cons name (make-predefined-wrapper name)))))
    (loop for (name nil metaclass) in *predefined-classes*
          for wrapper = (cdr (assoc name wrappers))
          for class = (%shared-initialize (make-blank-instance (cdr (assoc metaclass wrappers))) t
                                          (list :name name))
          do (setf (%info name :class) class
                   (%class-wrapper class) wrapper
                   (wrapper-class wrapper) class))
    (loop for (name . wrapper) in wrappers
          do (setf (wrapper-precedence wrapper) (mapcar #'find-class (predefined-precedence-names name))))
    (setf *built-in-layouts*
          (map 'simple-vector (lambda (name) (wrapper-layout (cdr (assoc name wrappers))))
               (append *built-in-layout-names* *vector-class-names*))))
  (loop for (name superclasses nil . slots) in *predefined-classes*
        for class = (find-class name)
        do (link-superclasses class (mapcar #'find-class superclasses))
           (setf (%class-direct-slots class)
                 (loop for slot in slots collect (make-direct-slot class (predefined-slot-initargs slot))))
           (%finalize-inheritance class)))

(defun add-predefined-readers ()
  (loop for (name) in *predefined-classes*
        for class = (find-class name)
        do (dolist (slot (%class-direct-slots class))
             (dolist (reader (%slot-definition-readers slot))
               (add-accessor-method reader class slot :reader)))))

(make-predefined-classes)
