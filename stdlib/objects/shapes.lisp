;;;; Objects (sections 4.3.6 and 7.2): giving an instance the slots of another wrapper, and taking that back.
;;;; Each change is one step for other threads and for interrupts. See storage.lisp for what readers rely on.

(in-package "FUNCL-INTERNALS")

(defvar *shape-lock* (%make-lock "shapes")
  "Held while an instance is copied or changes its shape. No code of the program's runs under it.")

(defmacro with-shape-lock (&body body)
  `(without-interrupts (with-recursive-lock (*shape-lock*) ,@body)))

(defun copy-sharing-storage (instance)
  (if (typep instance '%funcallable)
      (let ((copy (%make-funcallable)))
        (setf (%funcallable-function copy) (%funcallable-function instance))
        (publish-storage copy (instance-storage instance)))
      (%copy-instance instance)))

(defun snapshot-instance (instance)
  "Return a copy of INSTANCE, with the class and the slots that it has now."
  (with-shape-lock
    (let ((copy (copy-sharing-storage instance))
          (storage (instance-storage instance)))
      (if storage
          (publish-storage copy (copy-seq storage))
          copy))))

(defun restore-instance (instance snapshot)
  "Give INSTANCE the class and the slots of SNAPSHOT, which is an earlier copy of it."
  (with-shape-lock
    (let ((wrapper (standard-instance-wrapper snapshot)))
      (cond ((instance-storage instance)
             (let ((storage (make-storage wrapper)))
               (dotimes (location (wrapper-size wrapper))
                 (setf (storage-slot storage location) (standard-instance-access snapshot location)))
               (publish-storage instance storage)))
            (t
             (dotimes (location (wrapper-size wrapper))
               (setf (%instance-ref instance location) (%instance-ref snapshot location)))
             (setf (%instance-layout instance) (%instance-layout snapshot)))))))

(defun slots-stay-in-place-p (old new)
  "Return true if each local slot of the wrapper NEW is where the wrapper OLD has it."
  (and (<= (wrapper-size new) (wrapper-size old))
       (loop for entry in (wrapper-entries new)
             for source = (and (local-slot-p entry) (find-slot-entry old (slot-entry-name entry)))
             always (or (not (local-slot-p entry))
                        (and source (eql (slot-entry-location source) (slot-entry-location entry)))))))

(defun carried-storage (instance old new withheld)
  "Return a storage for the wrapper NEW, with what INSTANCE holds in the namesakes of its slots in the wrapper OLD.
The entries WITHHELD stay unbound."
  (let ((storage (make-storage new)))
    (dolist (entry (wrapper-entries new) storage)
      (when (and (local-slot-p entry) (not (member entry withheld :test #'eq)))
        (let ((source (find-slot-entry old (slot-entry-name entry))))
          (when (and source (slot-entry-location source))
            (setf (storage-slot storage (slot-entry-location entry))
                  (if (local-slot-p source)
                      (local-slot-contents instance source)
                      (cdr (slot-entry-location source))))))))))

(defun reshape-instance (instance old new withheld)
  "Give INSTANCE the wrapper NEW, and return a copy of it as it was. Its local slots keep their values, other than the
entries WITHHELD. Do nothing, and return NIL, if its wrapper is no longer OLD."
  (with-shape-lock
    (when (eq (standard-instance-wrapper instance) old)
      (let ((previous (copy-sharing-storage instance)))
        (cond ((and (null (instance-storage instance)) (null withheld) (slots-stay-in-place-p old new))
               (setf (%instance-layout instance) (wrapper-layout new))
               (empty-inline-slots instance (wrapper-size new)))
              (t
               (publish-storage instance (carried-storage previous old new withheld))))
        previous))))

(defun call-with-new-shape (instance old new withheld finish)
  "Reshape INSTANCE as RESHAPE-INSTANCE does, call FINISH on the copy, and return true. If FINISH does not return,
INSTANCE gets its old shape and values back. Return false if its wrapper is no longer OLD."
  (declare (type function finish))
  (without-interrupts
    (let ((previous (reshape-instance instance old new withheld))
          (complete nil))
      (when previous
        (unwind-protect (progn (with-local-interrupts (funcall finish previous))
                               (setf complete t))
          (unless complete
            (restore-instance instance previous)))))))
