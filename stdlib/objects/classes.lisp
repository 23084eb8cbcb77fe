;;;; Objects (section 4.3): the names of classes, and the class of every object.

(in-package "FUNCL-INTERNALS")

(defun find-class (symbol &optional (errorp t) environment)
  "Return the class called SYMBOL. If there is none, signal an error, or return NIL if ERRORP is false."
  (declare (type symbol symbol) (ignore environment))
  (let ((description (%find-structure-description symbol)))
    (cond (description (wrapper-class (structure-wrapper description)))
          ((%info symbol :class))
          (errorp (error "There is no class called ~S." symbol)))))

(defun (setf find-class) (class symbol &optional errorp environment)
  (declare (type symbol symbol) (ignore errorp environment))
  (when class
    (check-instance class 'class)
    (%check-type-name symbol))
  (unless (eq class (find-class symbol nil))
    (when (and (%standard-symbol-p symbol) (not *booting*))
      (cerror "Name the class anyway." "~S is a standard name, which a program may not give to a class." symbol))
    (with-atomic-definition
      (when (or (shiftf (%info symbol :class) class) (%info symbol :constructors))
        (reset-initialization-caches))
      (setf (%info symbol :structure) nil)
      (when class
        (setf (%info symbol :deftype) nil))
      (%forget-type-facts)))
  class)

(defun designated-class (designator)
  (if (symbolp designator)
      (find-class designator)
      (check-instance designator 'class)))

(defun %class-proper-name (class)
  "Return the name of CLASS if FIND-CLASS of that name returns it, and otherwise NIL."
  (let ((name (%class-name class)))
    (and (symbolp name) (eq (find-class name nil) class) name)))

(defun %class-kind (class)
  "Return :STANDARD, :FUNCALLABLE, :STRUCTURE, :FORWARD or :BUILT-IN, as the metaclass of CLASS decides."
  (cond ((instance-of-p class 'standard-class) :standard)
        ((instance-of-p class 'funcallable-standard-class) :funcallable)
        ((instance-of-p class 'structure-class) :structure)
        ((instance-of-p class 'forward-referenced-class) :forward)
        (t :built-in)))

(defun-exclusive %add-direct-subclass (superclass subclass)
  (pushnew subclass (%class-direct-subclasses superclass) :test #'eq)
  (%forget-type-facts)
  (values))

(defun-exclusive %remove-direct-subclass (superclass subclass)
  (setf (%class-direct-subclasses superclass)
        (remove subclass (the list (%class-direct-subclasses superclass)) :test #'eq))
  (%forget-type-facts)
  (values))

(defun link-superclasses (class superclasses)
  (setf (%class-direct-superclasses class) superclasses)
  (dolist (superclass superclasses)
    (push class (%class-direct-subclasses superclass))))

;;; The class of an object

(defmacro define-vector-classes ()
  "Give each kind of simple vector a class, which is named after its element type unless it is predefined."
  (flet ((name-and-superclass (type)
           (flet ((other (&rest parts)
                    (list (apply #'%symbolicate "SIMPLE-" (append parts '("-VECTOR"))) 'simple-rank-one-array)))
             (case (if (consp type) (first type) type)
               ((t) '(simple-vector))
               ((nil) '(simple-nil-string simple-string))
               (base-char '(simple-base-string))
               (character '(simple-character-string simple-string))
               (bit '(simple-bit-vector))
               (unsigned-byte (other "UNSIGNED-" (second type)))
               (signed-byte (other "SIGNED-" (second type)))
               (complex (other "COMPLEX-" (second type)))
               (t (other type))))))
    (let ((rows (loop for kind below +kind-count+ collect (name-and-superclass (%kind-element-type kind)))))
      `(progn
         (defparameter *vector-class-names* ',(mapcar #'first rows))
         ,@(loop for (name superclass) in rows
                 for kind from 0
                 when superclass
                   collect `(deftype ,name () '(simple-array ,(%kind-element-type kind) (*)))
                   and collect `(setf *predefined-classes*
                                      (append *predefined-classes* '((,name (,superclass) built-in-class)))))))))

(define-vector-classes)

(defmacro define-built-in-layouts (&rest class-names)
  "Define BUILT-IN-LAYOUT to return the layout of the first of CLASS-NAMES that its argument belongs to. For
SIMPLE-RANK-ONE-ARRAY it is that of the subclass for the vector's kind."
  `(progn
     (defparameter *built-in-layout-names* ',class-names)
     (defvar *built-in-layouts*)
     (defun built-in-layout (object)
       "Return the layout that stands for the class of OBJECT, which is not an instance."
       (declare (optimize (safety 0)))
       (let ((layouts (%symbol-global-value '*built-in-layouts*)))
         (typecase object
           ,@(loop for name in class-names
                   for index from 0
                   collect (list name
                                 (case name
                                   (function `(or (object-layout object) (svref layouts ,index)))
                                   (simple-rank-one-array `(svref layouts (+ ,(length class-names)
                                                                             (%vector-kind object))))
                                   (t `(svref layouts ,index))))))))))

(define-built-in-layouts
  fixnum cons null character single-float symbol simple-rank-one-array double-float function base-string string
  bit-vector vector simple-array array bignum ratio complex package t)

(define-inline dispatch-layout (object)
  (if (typep object '%instance)
      (%instance-layout object)
      (built-in-layout object)))

(define-inline layout-wrapper (layout)
  (let ((descriptor (%layout-descriptor layout)))
    (if (wrapper-p descriptor)
        descriptor
        (structure-wrapper descriptor))))

(define-inline object-wrapper (object)
  "Return the wrapper of any OBJECT. It may be obsolete."
  (layout-wrapper (dispatch-layout object)))

(defun current-wrapper (object)
  "Return the wrapper of OBJECT, after updating OBJECT if its class has changed."
  (loop (let ((wrapper (object-wrapper object)))
          (if (wrapper-obsolete-p wrapper)
              (update-obsolete-instance object wrapper)
              (return wrapper)))))

(defun current-layout (object)
  "Return the layout of OBJECT, after updating OBJECT if its class has changed. Another thread can change it again, so
what is cached under a layout is worked out from that layout alone."
  (loop (let ((wrapper (current-wrapper object))
              (layout (dispatch-layout object)))
          (when (eq (layout-wrapper layout) wrapper)
            (return layout)))))

(defun class-of (object)
  "Return the class of which OBJECT is a direct instance."
  (wrapper-class (object-wrapper object)))

(defun %subclassp (class superclass)
  "Return true if CLASS is SUPERCLASS or inherits from it. Neither needs to be finalized."
  (and (or (member superclass (or (%class-precedence-list class)
                                  (topological-order class #'%class-direct-superclasses))
                   :test #'eq)
           (eq superclass (%info t :class)))
       t))

(defun wrapper-belongs-p (wrapper class)
  (dolist (superclass (wrapper-precedence wrapper) nil)
    (when (eq superclass class)
      (return t))))

(defun %class-typep (object class)
  "Return true if OBJECT belongs to CLASS."
  (let ((wrapper (object-wrapper object)))
    (cond ((not (wrapper-obsolete-p wrapper)) (wrapper-belongs-p wrapper class))
          ((eq class (%info 'function :class)) (functionp object))
          (t (%subclassp (wrapper-class wrapper) class)))))

(defun learn-class-membership (object name class facts)
  "Return true if OBJECT belongs to CLASS, which NAME has named since FACTS was the table of facts about types."
  (let* ((layout (object-layout object))
         (wrapper (and layout (layout-wrapper layout))))
    (if (if wrapper
            (wrapper-obsolete-p wrapper)
            (and (eq (%class-kind class) :built-in) (not (eq class (%info 'stream :class)))))
        (%class-typep object class)
        (remember-membership facts layout name (and wrapper (wrapper-belongs-p wrapper class))))))

(defun learn-library-class-membership (object name)
  (let ((facts (type-facts-to-extend)))
    (learn-class-membership object name (%info name :class) facts)))

(defun %library-class-typep (object name)
  "Return true if OBJECT belongs to the library's class NAME, which no program may define as another type."
  (recalled-membership (object name) (learn-library-class-membership object name)))

(defun built-in-prototype (class)
  (dolist (object (append (list nil :symbol '(nil) 0 (1+ most-positive-fixnum) 1/2 0f0 0d0 (complex 0 1) #\a
                                #'identity (symbol-package 'nil) (make-hash-table) *random-state*
                                (symbol-value '*default-pathname-defaults*) (symbol-value '*readtable*)
                                (symbol-value '*standard-output*))
                          (loop for kind from (1- +kind-count+) downto 0 collect (%make-vector kind 0)))
                  (error "~S has no prototype." class))
    (when (%class-typep object class)
      (return object))))
