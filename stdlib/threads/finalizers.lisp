;;;; The FUNCL package: finalizers. They run in a thread of their own, which lives only while some are due, so a
;;;; finalizer can take a lock that the thread which collected was holding.

(in-package "FUNCL-INTERNALS")

(defstruct (finalization (:include weak-pointer) (:constructor make-finalization (pair)) (:copier nil)
                         (:predicate nil))
  "A weak pointer, and the functions to call once it is broken."
  (functions '() :type list))

(declaim (type list *finalizations* *due-finalizers* *finalizer-threads*)
         (type fixnum *finalized-collection-count*)
         (type boolean *finalizing-p*))

(defvar *finalizations-by-object* (make-hash-table :test 'eq :weakness :key)
  "Its lock also guards the other variables of this file.")
(defvar *finalizations* '() "The finalizations whose objects were alive when they were last looked at, latest first.")
(defvar *finalized-collection-count* 0 "The count of full collections when that was.")
(defvar *due-finalizers* '() "The functions that have yet to be called, earliest first.")
(defvar *finalizer-threads* '() "The threads that call them, latest first. All but the latest are ending.")
(defvar *finalizing-p* nil "True until the latest thread finds no function left.")

(defconstant +finalizer-patience+ 1/50
  "For how many seconds GC waits for a finalizer that is itself waiting for another thread.")

(defmacro with-finalizations (&body body)
  `(without-interrupts (with-locked-hash-table (*finalizations-by-object*) ,@body)))

(defun take-due-finalizer ()
  "Return the next function to call. If there is none, the thread that asks must end."
  (with-finalizations
    (or (pop *due-finalizers*)
        (setf *finalizing-p* nil))))

(defun run-due-finalizers ()
  (loop for function = (take-due-finalizer)
        while function
        do (handler-case (funcall function)
             (error (condition) (warn "A finalizer failed: ~A" condition)))))

(defun finalizers-of-dead-objects ()
  "Remove the finalizations that are broken or cancelled, and return their functions."
  (loop for finalization in *finalizations*
        if (not (nth-value 1 (weak-pointer-value finalization)))
          append (finalization-functions finalization) into due
        else if (finalization-functions finalization)
               collect finalization into waiting
        finally (setf *finalizations* waiting)
                (return (nreverse due))))

(defun start-due-finalizers ()
  "Have the finalizers of the objects that have been collected called soon. If the system refuses a thread, they
stay due until the next full collection."
  (with-finalizations
    (unless (eql (shiftf *finalized-collection-count* (%full-collection-count)) *finalized-collection-count*)
      (setf *due-finalizers* (nconc *due-finalizers* (finalizers-of-dead-objects))))
    (when (and *due-finalizers* (not (and *finalizing-p* (thread-alive-p (first *finalizer-threads*)))))
      (handler-case (setf *finalizer-threads* (cons (make-thread #'run-due-finalizers :name "finalizers")
                                                    (remove-if-not #'thread-alive-p *finalizer-threads*))
                          *finalizing-p* t)
        (thread-error () nil)))))

(defun program-wait-of (thread)
  "Return what THREAD sleeps on, unless that is a lock which the library holds only for a moment."
  (declare (type thread thread))
  (let ((awaited (thread-awaited thread)))
    (unless (or (eq awaited (%table-lock *finalizations-by-object*)) (eq awaited *thread-list-lock*))
      awaited)))

(defun await-finalizers ()
  "Wait until the finalizers that are due have run, or one is held up by a thread, which could be this one."
  (dolist (thread (remove (current-thread) *finalizer-threads*))
    (loop for awaited = (program-wait-of thread)
          do (join-thread thread :timeout +finalizer-patience+ :default nil)
          while (thread-alive-p thread)
          until (and awaited (eq awaited (program-wait-of thread))))))

(defun finalize (object function)
  "Have FUNCTION called, with no arguments and in another thread, after OBJECT has been collected. Return OBJECT."
  (declare (type (or function symbol) function))
  (unless (eq *finalizer-waiter* #'await-finalizers)
    ;; The thread starts from an interrupt, which may come in the middle of writing to a standard stream.
    (with-finalizations
      (with-lock (*thread-list-lock*) (share-standard-streams))
      (add-collection-hook #'start-due-finalizers)
      (setf *finalizer-waiter* #'await-finalizers)))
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
