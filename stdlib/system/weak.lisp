;;;; The FUNCL package: weak pointers and finalizers. Each rests on a weak vector of one pair.

(in-package "FUNCL-INTERNALS")

(defstruct (weak-pointer (:constructor %make-weak-pointer (pair)) (:conc-name %weak-pointer-) (:copier nil))
  "A reference that does not keep its object alive."
  (pair #() :type simple-vector :read-only t))

(defun make-weak-pointer (object)
  "Return a weak pointer to OBJECT."
  (let ((pair (%make-pairs 2 :key)))
    (setf (svref pair 0) object)
    (%make-weak-pointer pair)))

(defun weak-pointer-value (pointer)
  "Return the object of the weak POINTER and true, or NIL and NIL once it has been collected."
  (let ((object (svref (%weak-pointer-pair pointer) 0)))
    (if (eq object (%unbound))
        (values nil nil)
        (values object t))))

(defmethod print-object ((pointer weak-pointer) stream)
  (print-unreadable-object (pointer stream :type t)
    (multiple-value-bind (object live-p) (weak-pointer-value pointer)
      (if live-p
          (prin1 object stream)
          (write-string "broken" stream)))))

;;; Finalizers

(defstruct (finalization (:include weak-pointer) (:constructor make-finalization (pair)) (:copier nil)
                         (:predicate nil))
  "A weak pointer, and the functions to call once it is broken."
  (functions '() :type list))

(defvar *finalizations* '() "The finalizations that have not run.")
(defvar *finalizations-by-object* (make-hash-table :test 'eq :weakness :key))
(defvar *finalized-collection-count* 0 "The count of full collections when *FINALIZATIONS* was last looked at.")

(defmacro with-finalizations (&body body)
  `(without-interrupts (with-locked-hash-table (*finalizations-by-object*) ,@body)))

(defun take-due-finalizations ()
  (with-finalizations
    (unless (eql (shiftf *finalized-collection-count* (%full-collection-count)) *finalized-collection-count*)
      (loop for finalization in *finalizations*
            if (not (nth-value 1 (weak-pointer-value finalization)))
              collect finalization into due
            else if (finalization-functions finalization)
                   collect finalization into waiting
            finally (setf *finalizations* waiting)
                    (return (nreverse due))))))

(defun run-finalizers ()
  "Call the finalizers of the objects that have been collected."
  (dolist (finalization (take-due-finalizations))
    (dolist (function (finalization-functions finalization))
      (handler-case (funcall function)
        (error (condition) (warn "A finalizer failed: ~A" condition))))))

(defun finalize (object function)
  "Have FUNCTION called, with no arguments, after OBJECT has been collected. Return OBJECT."
  (declare (type (or function symbol) function))
  (setf *finalizer-runner* #'run-finalizers)
  (with-finalizations
    (push function (finalization-functions
                    (or (gethash object *finalizations-by-object*)
                        (let ((finalization (make-finalization (%weak-pointer-pair (make-weak-pointer object)))))
                          (push finalization *finalizations*)
                          (setf (gethash object *finalizations-by-object*) finalization))))))
  object)

(defun cancel-finalization (object)
  "Forget the finalizers of OBJECT, and return it."
  (with-finalizations
    (let ((finalization (gethash object *finalizations-by-object*)))
      (when finalization
        (setf (finalization-functions finalization) '())
        (remhash object *finalizations-by-object*))))
  object)
