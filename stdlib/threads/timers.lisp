;;;; Threads: timers. One thread keeps watch for all of them, and lives only while some are scheduled.

(in-package "FUNCL-INTERNALS")

(defstruct (timer (:constructor make-timer (function &key name (thread (current-thread)))) (:copier nil)
                  (:predicate nil))
  "A function to be called later: as an interrupt of THREAD, or in a new thread if that is T or NIL."
  (function nil :type (or function symbol) :read-only t)
  (name nil :type t :read-only t)
  (thread nil :type (or thread boolean) :read-only t)
  ;; When it is next due, on the monotonic clock, and the microseconds between its calls if it repeats.
  (due 0 :type integer)
  (interval nil :type (or null (integer 1)))
  ;; Whether it makes up for the calls that were missed.
  (catch-up-p nil :type boolean)
  ;; It changes whenever the timer is scheduled or unscheduled, which cancels the calls that are on their way.
  (serial 0 :type integer))

(defmethod print-object ((timer timer) stream)
  (print-unreadable-object (timer stream :type t :identity t)
    (format stream "~@[~S~]" (timer-name timer))))

(declaim (type list *timers*) (type (or null thread) *timer-thread* *last-timer-thread*))

(defvar *timer-lock* (make-lock :name "timers"))
(defvar *timers-changed* (make-condition-variable))
(defvar *timers* '() "The scheduled timers, the earliest first.")
(defvar *timer-thread* nil "The thread that keeps watch. One that finds another here ends.")
(defvar *last-timer-thread* nil "The last of them, which may be ending.")

(defun enqueue-timer (timer)
  (setf *timers* (merge 'list *timers* (list timer) #'< :key #'timer-due)))

(defun take-due-timer ()
  "Wait until a timer is due, and return it and its serial number. Return NIL if this thread is to end."
  (with-lock (*timer-lock*)
    (loop while (eq *timer-thread* (current-thread))
          do (let ((timer (first *timers*))
                   (now (%os-clock 1)))
               (cond ((null timer) (setf *timer-thread* nil))
                     ((< now (timer-due timer))
                      (condition-wait *timers-changed* *timer-lock* :timeout (/ (- (timer-due timer) now) 1000000)))
                     (t (pop *timers*)
                        (let ((interval (timer-interval timer)))
                          (when interval
                            (incf (timer-due timer)
                                  (* interval (if (timer-catch-up-p timer)
                                                  1
                                                  (1+ (floor (- now (timer-due timer)) interval)))))
                            (enqueue-timer timer)))
                        (return (values timer (timer-serial timer)))))))))

(defun keep-timers ()
  (loop (multiple-value-bind (timer serial) (take-due-timer)
          (flet ((call ()
                   (when (eql serial (timer-serial timer))
                     (funcall (timer-function timer)))))
            (cond ((null timer) (return))
                  ((not (threadp (timer-thread timer))) (make-thread #'call :name "timer"))
                  ((thread-alive-p (timer-thread timer)) (send-interrupt (timer-thread timer) #'call))
                  (t (unschedule-timer timer)))))))

(defun schedule-timer (timer time &key repeat-interval absolute-p catch-up)
  "Have TIMER call its function after TIME seconds, or with ABSOLUTE-P at that universal time, and then every
REPEAT-INTERVAL seconds if that is given. With CATCH-UP, calls that come too late are not left out."
  (declare (type timer timer) (type real time) (type (or null (real (0))) repeat-interval))
  (let ((due (%deadline (if absolute-p (- time +unix-epoch+ (/ (%os-clock 0) 1000000)) time))))
    (without-interrupts
      (with-lock (*timer-lock*)
        (unless (and *timer-thread* (thread-alive-p *timer-thread*))
          (setf *timer-thread* (make-thread #'keep-timers :name "timers")
                *last-timer-thread* *timer-thread*))
        (incf (timer-serial timer))
        (setf *timers* (delete timer *timers* :test #'eq :count 1)
              (timer-due timer) due
              (timer-interval timer) (and repeat-interval (ceiling (* (rational repeat-interval) 1000000)))
              (timer-catch-up-p timer) (and catch-up t))
        (when (eq (first (enqueue-timer timer)) timer)
          (condition-broadcast *timers-changed*))))
    (values)))

(defun unschedule-timer (timer)
  "Cancel the calls of TIMER that have not begun."
  (declare (type timer timer))
  (without-interrupts
    (let ((ending (with-lock (*timer-lock*)
                    (incf (timer-serial timer))
                    (unless (setf *timers* (delete timer *timers* :test #'eq :count 1))
                      (setf *timer-thread* nil)
                      (condition-broadcast *timers-changed*)
                      (shiftf *last-timer-thread* nil)))))
      ;; An image could not be saved while it runs.
      (when (and ending (not (eq ending (current-thread))))
        (join-thread ending :default nil))))
  (values))

(defun list-all-timers ()
  "Return a fresh list of the timers that are scheduled."
  (without-interrupts (with-lock (*timer-lock*) (copy-list *timers*))))

(defun timer-scheduled-p (timer &key (delta 0))
  "Return true if TIMER will still be scheduled in DELTA seconds."
  (declare (type timer timer) (type real delta))
  (and (member timer (list-all-timers))
       (or (timer-interval timer) (>= (timer-due timer) (%deadline delta)))
       t))
