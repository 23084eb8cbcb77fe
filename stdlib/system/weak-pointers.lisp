;;;; The FUNCL package: weak pointers. Each rests on a weak vector of one pair.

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
