;;;; Streams (chapter 21): closing what the program leaves open.
;;;;
;;;; Whatever owns a descriptor is listed here when it is opened. If the program drops it, a full collection hands it
;;;; back, and the thread that collected writes it out and closes it. Exit does the same for the rest. Closing tells
;;;; the list nothing: it is swept as it grows, and a collection is made when half of the free descriptors are gone.

(in-package "FUNCL-INTERNALS")

(defconstant +sweeping-interval+ 16 "How many owners are listed between two sweeps, unless descriptors are scarce.")

(defstruct (unclosed (:constructor make-unclosed (guard open-test closer vital-p)) (:copier nil) (:predicate nil))
  ;; The owner, and 1 once nothing else leads to it.
  (guard #() :type simple-vector :read-only t)
  (open-test nil :type function :read-only t)
  (closer nil :type function :read-only t)
  (vital-p nil :type boolean :read-only t))

(defstruct (unclosed-list (:constructor make-unclosed-list ()) (:copier nil) (:predicate nil))
  ;; Latest first.
  (entries '() :type list)
  (additions-before-sweep 0 :type fixnum)
  ;; How many owners were open after the last full collection.
  (survivors 0 :type fixnum)
  ;; The first condition that cost a dropped vital owner its output. Exit reports it.
  (failure nil :type (or null condition)))

(declaim (type (or null unclosed-list) *unclosed*) (type (or null function) *unclosed-closer*))

(defvar *unclosed* nil "The list, once this process has opened something.")
(defvar *unclosed-closer* nil "From then on, the function that exit calls.")
(defvar *unclosed-lock* (make-lock :name "unclosed streams"))

(defmacro with-unclosed-lock (&body body)
  `(without-interrupts (with-recursive-lock (*unclosed-lock*) ,@body)))

(define-inline unclosed-owner (entry)
  (svref (unclosed-guard entry) 0))

(defun unclosed-open-p (entry)
  (funcall (unclosed-open-test entry) (unclosed-owner entry)))

(defun sweep-unclosed (list)
  "Forget the owners that have been closed, and return how many are left."
  (length (setf (unclosed-list-entries list)
                (loop for entry in (unclosed-list-entries list)
                      when (unclosed-open-p entry)
                        collect entry))))

(defun close-unclosed (entry patience)
  "Close the owner of ENTRY, and return the error that this meets if the owner is vital. If its output has to wait for
PATIENCE milliseconds, leave it open and return :STALLED."
  (catch 'output-stalled
    (handler-case (let ((*output-patience* patience))
                    (when (unclosed-open-p entry)
                      (funcall (unclosed-closer entry) (unclosed-owner entry)))
                    nil)
      (error (condition) (and (unclosed-vital-p entry) condition)))))

(defun close-dropped-owners ()
  "Close the owners that a collection has handed back. One whose reader is slow is tried again after the next."
  (with-unclosed-lock
    (let ((list *unclosed*))
      (when list
        (dolist (entry (reverse (unclosed-list-entries list)))
          (when (eql (shiftf (svref (unclosed-guard entry) 1) 0) 1)
            (let ((outcome (close-unclosed entry 0)))
              (unless (or (eq outcome :stalled) (unclosed-list-failure list))
                (setf (unclosed-list-failure list) outcome)))))
        (setf (unclosed-list-survivors list) (sweep-unclosed list))))))

(defun reclaim-descriptors ()
  "Close all that the program has dropped. Call it when the system has no descriptor left, and try once more."
  (when *unclosed*
    (%collect t)
    (close-dropped-owners)))

(defun close-owners-at-exit ()
  "Close every owner, oldest first, and return the errors of the vital ones. Their output waits for its reader for as
long as it takes, unless a signal is ending the process."
  (let* ((list *unclosed*)
         (patience +ending-patience+)
         (failures (and (unclosed-list-failure list) (list (shiftf (unclosed-list-failure list) nil))))
         (entries (with-unclosed-lock
                    (loop for entry in (reverse (unclosed-list-entries list))
                          ;; Holding the owner keeps a collection from closing it at the same time.
                          collect (cons entry (unclosed-owner entry))
                          do (setf (svref (unclosed-guard entry) 1) 0)))))
    (loop for (entry) in entries
          for outcome = (close-unclosed entry (and (or *ending-signal* (not (unclosed-vital-p entry))) patience))
          do (cond ((eq outcome :stalled) (setf patience 0))
                   (outcome (push outcome failures))))
    (nreverse failures)))

(defun keep-descriptors-free (list)
  "Sweep LIST, collect if half of the descriptors that were free after the last collection are gone, and say when to
look again."
  (flet ((room-above (count)
           (- (ash (+ (%os-descriptor-limit) (unclosed-list-survivors list)) -1) count)))
    (unless (plusp (room-above (with-unclosed-lock (sweep-unclosed list))))
      (reclaim-descriptors))
    (let ((count (length (unclosed-list-entries list))))
      (setf (unclosed-list-additions-before-sweep list) (min (room-above count) (+ count +sweeping-interval+))))))

(defun close-unclosed-stream (stream)
  "Write out STREAM before closing it, so that it is still open if that stalls."
  (when (%stream-control stream :output-p)
    (handler-case (%stream-control stream :force-output)
      (error (condition)
        (%stream-control stream :close t)
        (error condition))))
  (%stream-control stream :close nil))

(defun close-when-dropped (owner &key (open-test #'%stream-open-p) (closer #'close-unclosed-stream) vital-p)
  "Have CLOSER called on OWNER once the program drops it or exits, if OPEN-TEST is then true of it. The defaults suit a
built-in stream. CLOSER runs as an interrupt, so it must wait for nothing but the output of a descriptor stream. Its
errors are ignored unless VITAL-P is true. Return OWNER."
  (declare (type function open-test closer) (type boolean vital-p))
  (let ((entry (make-unclosed (%weaken-vector (%vector owner 0) +guard-weakness+) open-test closer vital-p)))
    (when (with-unclosed-lock
            (unless *unclosed*
              (setf *unclosed* (make-unclosed-list)
                    *unclosed-closer* #'close-owners-at-exit)
              (add-collection-hook #'close-dropped-owners))
            (push entry (unclosed-list-entries *unclosed*))
            (not (plusp (decf (unclosed-list-additions-before-sweep *unclosed*)))))
      (keep-descriptors-free *unclosed*))
    owner))
