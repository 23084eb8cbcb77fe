;;;; The FUNCL package: signals that a program takes itself. Their handlers are interrupts of the main thread.

(in-package "FUNCL-INTERNALS")

(deftype catchable-signal ()
  "Any signal but SIGKILL, SIGSTOP and those that the runtime or the C library needs."
  '(and (integer 1 64) (not (member 7 8 9 11 19 23 32 33))))

(defun signal-handler (signal)
  "Return the function that takes the number SIGNAL when that signal comes, or NIL. SETF also accepts :IGNORE, :DEFAULT
for the system's action, and NIL for that of funcl."
  (cdr (assoc signal *signal-handlers*)))

(defun apply-signal-action (signal)
  (let ((system-default 0)
        (no-effect 1)
        (interrupt 2)
        (sigxfsz 25))
    (%set-signal-action signal (cond ((or (signal-handler signal) (member signal (list 1 +sigint+ 15))) interrupt)
                                     ((member signal (list +sigpipe+ sigxfsz)) no-effect)
                                     (t system-default)))))

(defun restore-signal-actions ()
  (loop for (signal) in *signal-handlers*
        do (apply-signal-action signal)))

(defun-atomic (setf signal-handler) (handler signal)
  (declare (type catchable-signal signal) (type (or function symbol) handler))
  (let ((others (remove signal *signal-handlers* :key #'car))
        (function (case handler
                    (:ignore #'identity)
                    (:default (and (member signal (list 1 +sigint+ +sigpipe+ 15)) #'%die-of-signal))
                    (t handler))))
    (setf *signal-handlers* (if function (acons signal function others) others))
    (apply-signal-action signal)
    (pushnew #'restore-signal-actions *startup-hooks*)
    handler))
