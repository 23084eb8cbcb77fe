;;;; The FUNCL package: the stack as a list of objects.

(in-package "FUNCL-INTERNALS")

(defstruct (frame (:constructor make-frame (caller name &optional file line)) (:copier nil) (:predicate nil))
  "A call that was under way when STACK-FRAMES looked."
  ;; The name of its function, which is LAMBDA for an anonymous one and NIL for a top-level form.
  (name nil :type (or symbol cons) :read-only t)
  (file nil :type (or null string) :read-only t)
  (line nil :type (or null index) :read-only t)
  ;; The next frame outwards.
  (caller nil :type (or null frame) :read-only t))

(defmethod print-object ((frame frame) stream)
  (print-unreadable-object (frame stream :type t)
    (format stream "~S~@[ at ~A:~D~]" (frame-name frame) (frame-file frame) (frame-line frame))))

(defun stack-frames (&key (start 0) count)
  "Return the frames that a backtrace shows, innermost first: COUNT of them or all, after the first START."
  (declare (type index start) (type (or null index) count))
  (let ((frames '()))
    (dolist (parts (reverse (nthcdr start (backtrace-frames most-positive-fixnum))))
      (push (apply #'make-frame (first frames) parts) frames))
    (subseq frames 0 (and count (min count (length frames))))))
