;;;; Structures (chapter 8): turning the options and slots of a DEFSTRUCT into a description.

(in-package "FUNCL-INTERNALS")

;;; Options

(defun %normalize-structure-options (name options)
  "Return OPTIONS with each one as a list, after checking their syntax."
  (let ((result '()))
    (dolist (option options (%reverse-list result))
      (let ((parts (if (consp option) option (list option))))
        (unless (and (%proper-list-p parts) (%structure-option-fits-p (first parts) (rest parts)))
          (%simple-program-error "The structure ~S has the malformed or unknown option ~S." name option))
        (when (and (assoc (first parts) result) (not (eq (first parts) :constructor)))
          (%simple-program-error "The structure ~S has more than one ~S option." name (first parts)))
        (push parts result)))))

(defun %structure-option-fits-p (key arguments)
  (case key
    (:conc-name (typep arguments '(or null (cons (or symbol string character) null))))
    ((:copier :predicate) (typep arguments '(or null (cons symbol null))))
    (:constructor (typep arguments '(or null (cons symbol (or null (cons list null))))))
    (:include (typep arguments '(cons symbol)))
    (:initial-offset (typep arguments '(cons index null)))
    (:named (null arguments))
    ;; SBCL's promise that instances are never modified.
    (:pure (typep arguments '(cons t null)))
    ((:print-function :print-object) (null (rest arguments)))
    (:type (typep arguments '(cons (or (member list vector) (cons (eql vector) (cons t null))) null)))))

(defun %check-option-combination (name options)
  (flet ((refuse (problem)
           (%simple-program-error "The structure ~S has ~A." name problem)))
    (let ((typed-p (assoc :type options)))
      (when (and (assoc :print-function options) (assoc :print-object options))
        (refuse "both :PRINT-FUNCTION and :PRINT-OBJECT"))
      (when (and typed-p (or (assoc :print-function options) (assoc :print-object options)))
        (refuse "both :TYPE and a printing option"))
      (when (and typed-p (second (assoc :predicate options)) (not (assoc :named options)))
        (refuse "a :PREDICATE and a :TYPE, but is not :NAMED"))
      (when (and (not typed-p) (assoc :initial-offset options))
        (refuse "an :INITIAL-OFFSET but no :TYPE")))))

(defun %option-function-name (key options &rest default-parts)
  (let ((option (assoc key options)))
    (if (rest option) (second option) (apply #'%symbolicate default-parts))))

(defun %structure-constructors (name options)
  (mapcan (lambda (option)
            (let ((constructor (%option-function-name :constructor (list option) "MAKE-" name)))
              (when constructor
                (list (cons constructor (if (cddr option) (third option) :keywords))))))
          (or (%filter-list (lambda (option) (eq (first option) :constructor)) options)
              '((:constructor)))))

;;; Slots

(defun %parse-slot (specification pinner)
  "Return a description of a slot, without its place or accessor. A read-only flag not given is :DEFAULT.
PINNER is the function that pins its type."
  (destructuring-bind (name &optional initform &key (type t) (read-only :default))
      (if (consp specification) specification (list specification))
    (%check-symbol name 'defstruct)
    (when (eq type '*)
      (setq type t))
    (make-slot-description name nil nil type (funcall pinner type) nil read-only t initform)))

(defun %find-slot-named (name slots)
  "Slots are the same if their names are STRING=, and equal names of symbols are one string."
  (first (member (symbol-name name) slots
                 :key (lambda (slot) (symbol-name (slot-description-name slot)))
                 :test #'eq)))

(defun %override-slot (slot override)
  "Apply to the copy SLOT of an included slot what the :INCLUDE option says about it."
  (let ((type (slot-description-type slot))
        (new-type (slot-description-type override)))
    (setf (slot-description-initform slot) (slot-description-initform override))
    (unless (or (eq new-type t) (equal new-type type))
      ;; The writer of the included structure knows only the wider type.
      (setf (slot-description-type slot) (if (eq type t) new-type `(and ,type ,new-type))
            (slot-description-pinned-type slot)
            `(and ,(slot-description-pinned-type slot) ,(slot-description-pinned-type override))
            (slot-description-trusted-p slot) nil))
    (case (slot-description-read-only override)
      (:default)
      ((nil) (when (slot-description-read-only slot)
               (%simple-program-error "The included slot ~S is read-only, and must stay so."
                                      (slot-description-name slot))))
      (t (setf (slot-description-read-only slot) t)))))

(defun %included-slots (parent overrides pinner)
  (let ((slots (and parent (mapcar #'%copy-instance (structure-description-slots parent))))
        (earlier '()))
    (dolist (specification overrides slots)
      (let ((override (%parse-slot specification pinner)))
        (when (%find-slot-named (slot-description-name override) earlier)
          (%simple-program-error "The included slot ~S is described twice." (slot-description-name override)))
        (push override earlier)
        (%override-slot (or (%find-slot-named (slot-description-name override) slots)
                            (%simple-program-error "The included structure ~S has no slot called ~S."
                                                   (structure-description-name parent)
                                                   (slot-description-name override)))
                        override)))))

(defun %own-slots (name specifications included pinner)
  (let ((slots '()))
    (dolist (specification specifications (%reverse-list slots))
      (let* ((slot (%parse-slot specification pinner))
             (slot-name (slot-description-name slot)))
        (when (or (%find-slot-named slot-name slots) (%find-slot-named slot-name included))
          (%simple-program-error "The structure ~S has two slots called ~A." name slot-name))
        (setf (slot-description-read-only slot)
              (not (member (slot-description-read-only slot) '(nil :default))))
        (push slot slots)))))

(defun %inherited-accessor-p (accessor parent)
  (and parent
       (or (member accessor (structure-description-slots parent) :key #'slot-description-accessor)
           (%inherited-accessor-p accessor (structure-description-parent parent)))))

(defun %name-accessors (description options)
  (let* ((option (assoc :conc-name options))
         (prefix (if option (second option) (%join-names (structure-description-name description) "-"))))
    (dolist (slot (structure-description-slots description))
      (let* ((name (slot-description-name slot))
             (accessor (if prefix (%symbolicate prefix name) name)))
        (setf (slot-description-accessor slot)
              (unless (%inherited-accessor-p accessor (structure-description-parent description))
                accessor))))))

(defun %uninitialized-parameters (lambda-list)
  "Return the &AUX variables of a constructor's LAMBDA-LIST that have no initial form."
  (when (listp lambda-list)
    (mapcan (lambda (parameter)
              (cond ((atom parameter) (list parameter))
                    ((null (rest parameter)) (list (first parameter)))))
            (%parameters-after '&aux lambda-list))))

;;; Placing the slots

(defun %raw-form (slot)
  "Return :DOUBLE or :WORD if SLOT can hold its value unboxed."
  (let ((type (slot-description-pinned-type slot)))
    (cond ((member (if (consp type) (first type) type) '(double-float long-float)) :double)
          ((and (consp type) (eq (first type) 'unsigned-byte) (member (second type) '(63 64))) :word))))

(defun %place-slot (slot description)
  (setf (slot-description-index slot) (structure-description-length description))
  (incf (structure-description-length description)))

(defun %place-instance-slots (slots description)
  "Give SLOTS their indices. Double floats and words join the one raw run, as far as its limits allow.
A new run comes last, so that a structure that includes this one can extend it."
  (symbol-macrolet ((start (structure-description-raw-start description))
                    (count (structure-description-raw-count description))
                    (length (structure-description-length description)))
    (flet ((place-raw (raw-slots)
             (dolist (slot raw-slots)
               (when (and (= count 0) (< length 64))
                 (setf start length))
               (when (and (= (+ start count) length) (< count 63))
                 (setf (slot-description-raw-p slot) (%raw-form slot))
                 (incf count))
               (%place-slot slot description))))
      (let ((raw-slots (%filter-list #'%raw-form slots))
            (extend-p (> count 0)))
        (when extend-p
          (place-raw raw-slots))
        (dolist (slot slots)
          (unless (member slot raw-slots)
            (%place-slot slot description)))
        (unless extend-p
          (place-raw raw-slots))))
    (when (> length 4000)
      (%simple-program-error "The structure ~S has ~D slots; expected at most 4000."
                             (structure-description-name description) length))))

(defun %written-element-type (representation)
  (if (and (consp representation) (not (eq (second representation) '*))) (second representation) t))

(defun %representation-element-type (description)
  (%written-element-type (structure-description-representation description)))

(defun %place-sequence-slots (slots description options)
  (incf (structure-description-length description) (or (second (assoc :initial-offset options)) 0))
  (when (assoc :named options)
    (let ((element-type (%representation-element-type description)))
      (unless (or (eq element-type t) (eq (upgraded-array-element-type element-type) t))
        (%simple-program-error "The structure ~S is :NAMED, but a vector of ~S cannot hold its name."
                               (structure-description-name description) element-type)))
    (push (cons (structure-description-length description) (structure-description-name description))
          (structure-description-tags description))
    (incf (structure-description-length description)))
  (dolist (slot slots)
    (%place-slot slot description)))

(defun %description-fingerprint (description)
  (%fingerprint (list* (%structure-path (structure-description-parent description))
                       (structure-description-representation description)
                       (structure-description-length description)
                       (structure-description-tags description)
                       (mapcar (lambda (slot)
                                 (list (logand (%symbol-hash (slot-description-name slot)) #xffffffff)
                                       (slot-description-index slot) (slot-description-pinned-type slot)
                                       (slot-description-raw-p slot) (slot-description-trusted-p slot)))
                               (structure-description-slots description)))))

;;; The whole description

(defun %representation-kind (representation)
  (if (consp representation) (first representation) representation))

(defun %same-representation-p (one other)
  (or (equal one other)
      (and (eq (%representation-kind one) (%representation-kind other))
           (equal (upgraded-array-element-type (%written-element-type one))
                  (upgraded-array-element-type (%written-element-type other))))))

(defun %structure-fingerprint-key (description)
  (if (structure-description-representation description) :structure-fingerprint :type-fingerprint))

(defun %slot-type-pinner (description self)
  "The library's types do not change, and nothing trusts the elements of a list or a vector."
  (if (or (%library-code-p) (structure-description-representation description))
      (lambda (type) type)
      (lambda (type) (or (eq type t) (%pin-type type description self)))))

(defun %empty-description (name options)
  "Return a description of the structure NAME that has room for the included slots, but no slots yet."
  (let* ((representation (second (assoc :type options)))
         (include (assoc :include options))
         (parent (and include
                      (not (equal include '(:include structure-object)))
                      (%included-description (second include) name))))
    (when parent
      (when (and (%standard-symbol-p (second include)) (not (%library-code-p)))
        (%simple-program-error "The structure ~S includes ~S, which is a built-in class." name (second include)))
      (unless (%same-representation-p representation (structure-description-representation parent))
        (%simple-program-error "The structure ~S does not have the :TYPE of ~S." name (second include)))
      (when (assoc name (%structure-path parent))
        (%simple-program-error "The structure ~S includes itself." name))
      (%note-assumption (%structure-fingerprint-key parent) (second include)))
    (make-structure-description
     name parent '() representation
     (if parent (structure-description-length parent) 0)
     (and parent (structure-description-tags parent))
     (if parent (structure-description-raw-start parent) 0)
     (if parent (structure-description-raw-count parent) 0)
     nil
     (%structure-constructors name options)
     (and (or (not representation) (assoc :named options))
          (%option-function-name :predicate options name "-P"))
     (%option-function-name :copier options "COPY-" name)
     '() nil nil)))

(defun %parse-structure (name options slot-specifications)
  "Return the description of a new structure. OPTIONS are normalized."
  (%check-option-combination name options)
  (let* ((description (%empty-description name options))
         ;; It is filled in last, since the fingerprint cannot cover itself.
         (self (list '%definition))
         (pinner (%slot-type-pinner description self))
         (included (%included-slots (structure-description-parent description) (cddr (assoc :include options)) pinner))
         (slots (%own-slots name slot-specifications included pinner)))
    (if (structure-description-representation description)
        (%place-sequence-slots slots description options)
        (%place-instance-slots slots description))
    (dolist (constructor (structure-description-constructors description))
      (dolist (parameter (%uninitialized-parameters (cdr constructor)))
        (dolist (slot slots)
          (when (eq (slot-description-name slot) parameter)
            (setf (slot-description-trusted-p slot) nil)))))
    (setf (structure-description-slots description) (append included slots)
          (structure-description-fingerprint description) (%description-fingerprint description)
          (rest self) (%structure-path description))
    (%name-accessors description options)
    description))
