;;;; Routines: the common cases of the functions that open-coded operations fall back on.
;;;;
;;;; A routine keeps its caller's registers, so a loop that may need one holds its variables as if it did not. In return
;;;; it may not call, signal, poll or collect. Wherever its code would, it declines instead, and the function itself is
;;;; called on the same arguments. So it changes nothing that exists until it can no longer decline, and its loops are
;;;; short. `funcl-abi/src/routines.rs` lists the functions that can have one.

(in-package "FUNCL-INTERNALS")

(defmacro define-routine (name lambda-list &body body)
  "Define the routine of the function NAME."
  `(%set-routine ',name (function (%named-lambda (%routine ,name) ,lambda-list ,@body))))

(declaim (ftype (function () nil) %decline))
(defun %decline ()
  "In a routine, leave the case to its function."
  (%program-error "Only a routine can decline."))
