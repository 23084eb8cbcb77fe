;;;; Pinned types: what a structure's slot holds, in terms that no later definition can change.
;;;;
;;;; A reader trusts the slot's type, and may be compiled long after the writer that checked it. So DEFSTRUCT expands
;;;; the names in the type once, and the result is part of the structure's fingerprint. It has specifiers of its own:
;;;;
;;;;   (%DEFINITION (name . fingerprint)...)  That very definition of a structure, after those that it includes.
;;;;   (%UNPINNED type)                       TYPE, whatever it means when its test is compiled. Nothing trusts it.
;;;;   (%DEFERRED type)                       The same, but the compiler leaves the test to %TYPEP.
;;;;   (%WRITTEN-AS written pinned)           PINNED, but a failed check reports WRITTEN.
;;;;
;;;; A name that has no definition yet stays unpinned. It stays so when the DEFSTRUCT is evaluated again, by which time
;;;; it has one, since otherwise loading a file twice would make every instance obsolete.

(in-package "FUNCL-INTERNALS")

(defconstant +most-type-expansions+ 1000
  "A type that takes more expansions than this is left for the compiler to report.")

(defun pinned-structure-names (description)
  "Return the names of the structures whose definitions the slots of DESCRIPTION are pinned to."
  (labels ((names (type)
             (case (and (consp type) (first type))
               (%definition (mapcar #'car (rest type)))
               ((and or not array simple-array vector) (mapcan #'names (rest type))))))
    (mapcan (lambda (slot) (names (slot-description-pinned-type slot))) (structure-description-slots description))))

(defun structure-depends-on-p (name other)
  "Return true if the fingerprint of the structure NAME covers a definition of OTHER."
  (let ((seen (make-hash-table :test 'eq)))
    (labels ((depends-p (name)
               (or (eq name other)
                   (let ((description (%find-structure-description name)))
                     (and description
                          (not (shiftf (gethash name seen) t))
                          (or (some #'depends-p (mapcar #'car (%structure-path description)))
                              (some #'depends-p (pinned-structure-names description))))))))
      (depends-p name))))

(defun defined-earlier-in-file-p (name)
  (and (listp *unit-definitions*)
       (loop for (kind . entry) in *unit-definitions*
             thereis (and (eq kind :fingerprint) (eq (first entry) :type-fingerprint) (eq (second entry) name)))))

(defun forward-reference-p (name owner)
  "Return true if the type NAME is, or was, defined only after the structure OWNER that names it."
  (let ((previous (%find-structure-description owner)))
    (cond ((not (%type-name-p name)))
          ((null previous) nil)
          ((member name (structure-description-forward-names previous)) (not (defined-earlier-in-file-p name)))
          ;; No slot of that structure can have been pinned to OWNER since, but it may have come to include it.
          ((member name (pinned-structure-names previous)) (assoc owner (%info name :structure)))
          (t (structure-depends-on-p name owner)))))

(defun %pin-type (type description self)
  "Return TYPE pinned, for a slot of the new DESCRIPTION. SELF is the specifier that stands for that structure."
  (let ((owner (structure-description-name description))
        (expansions 0)
        (unpinned-count 0))
    (labels ((unpinned (type)
               (incf unpinned-count)
               `(%unpinned ,type))
             (pin (type)
               (let ((head (if (consp type) (first type) type)))
                 (cond ((not (and (symbolp head) (or (atom type) (%proper-list-p type)))) (unpinned type))
                       ((eq type owner) self)
                       ((and (%library-symbol-p head) (not (%info head :deftype))) (pin-standard head type))
                       ((forward-reference-p head owner)
                        (pushnew head (structure-description-forward-names description))
                        (unpinned type))
                       (t (%note-assumption :type-fingerprint head)
                          (pin-defined head type)))))
             (pin-defined (head type)
               (cond ((%info head :deftype)
                      (multiple-value-bind (expansion failure)
                          (ignore-errors
                           (values (funcall (%info head :deftype) (if (consp type) type (list type)) nil)))
                        (if (or failure (> (incf expansions) +most-type-expansions+)) (unpinned type) (pin expansion))))
                     ((and (symbolp type) (%info type :structure)) `(%definition ,@(%info type :structure)))
                     (t (unpinned type))))
             (pin-standard (head type)
               (cond ((atom type) (if (ignore-errors (primitive-type-formula type nil)) type (unpinned type)))
                     ((member head '(and or not)) (cons head (mapcar #'pin (rest type))))
                     ((member head '(array simple-array vector complex)) (pin-elements head type))
                     ;; The parts of a cons can change.
                     ((eq head 'cons) `(and cons ,(unpinned type)))
                     ((eq head 'function) head)
                     ((and (not (eq head 'satisfies)) (ignore-errors (primitive-type-formula type nil))) type)
                     (t (unpinned type))))
             (pin-elements (head type)
               (if (or (null (rest type)) (eq (second type) '*))
                   type
                   (let* ((count unpinned-count)
                          (element (pin (second type))))
                     (if (= count unpinned-count)
                         `(,head ,element ,@(cddr type))
                         `(and (,head * ,@(cddr type)) ,(unpinned type)))))))
      (let ((pinned (pin type)))
        (if (equal pinned type) type pinned)))))

(defun %defer-names (type names)
  "Return the pinned TYPE with its unpinned uses of NAMES deferred."
  (labels ((names-p (type)
             (let ((head (if (consp type) (first type) type)))
               (or (member head names)
                   (and (consp type)
                        (member head '(and or not array simple-array vector))
                        (some #'names-p (rest type)))))))
    (case (and (consp type) (first type))
      (%unpinned (if (names-p (second type)) `(%deferred ,(second type)) type))
      ((and or not) (cons (first type) (mapcar (lambda (operand) (%defer-names operand names)) (rest type))))
      (t type))))
