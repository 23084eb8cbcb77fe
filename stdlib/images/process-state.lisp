;;;; Images: the objects that hold something of one process. They are changed while the heap is written, and put back
;;;; afterwards. So an image has no descriptor, address or random seed of the process that saved it.

(in-package "FUNCL-INTERNALS")

(defun call-with-instances-restored (instances function)
  "Call FUNCTION, and then give INSTANCES, which have no raw slots, the values that they have now."
  (let ((copies (mapcar #'%copy-instance instances)))
    (unwind-protect (funcall function)
      (loop for instance in instances
            for copy in copies
            do (dotimes (index (%instance-length instance))
                 (setf (%instance-ref instance index) (%instance-ref copy index)))))))

(defun group-by (key objects)
  "Return lists of the OBJECTS whose keys are EQUAL, in the order of their first members."
  (let ((groups (make-hash-table :test 'equal)))
    (mapcar (lambda (name) (gethash name groups))
            (loop for object in objects
                  for name = (funcall key object)
                  unless (rest (push object (gethash name groups)))
                    collect name))))

;;; Streams, sockets, other programs and locks

(defun detach-descriptor-stream (stream)
  "With no buffer, the next transfer of STREAM asks for its descriptor."
  (declare (type descriptor-stream stream))
  (setf (descriptor-tally stream) (make-column-tally))
  (release-descriptor-buffers stream)
  (setf (descriptor-widths stream) nil
        (descriptor-held-octets stream) nil
        (descriptor-failure-function stream) nil
        (descriptor-seekable stream) :unknown
        (descriptor-line-buffered-p stream) nil
        (descriptor-counted-lines stream) 0
        (descriptor-counted-octets stream) 0)
  (unless (process-stream-p stream)
    (setf (descriptor-number stream) -1))
  (typecase stream
    (file-stream (setf (%file-stream-undoing stream) nil))
    (pipe-stream (setf (pipe-backlog stream) '()
                       (pipe-backlog-end stream) '()
                       (pipe-backlog-start stream) 0
                       (pipe-hung-up-p stream) t))))

(defun detach-from-process (instance unwinding-p)
  "UNWINDING-P is true if the image leaves calls behind, which would have released their locks."
  (typecase instance
    (descriptor-stream (detach-descriptor-stream instance))
    (socket (setf (%socket-number instance) nil))
    (process (setf (process-pid instance) nil))
    (lock (when (and unwinding-p (holding-lock-p instance))
            (setf (lock-holder instance) nil)))))

;;; Random states

(defvar *unseeded-random-states* '()
  "In an image that has not started, lists of the random states that are to share a seed.")

(defun seed-random-states ()
  (dolist (states (shiftf *unseeded-random-states* '()))
    (set-random-states states (make-random-state t))))

(defun set-random-states (states model)
  (dolist (state states)
    (setf (%random-state-a state) (%random-state-a model)
          (%random-state-b state) (%random-state-b model)
          (%random-state-c state) (%random-state-c model)
          (%random-state-d state) (%random-state-d model))))

(defun unseed-random-states (instances)
  "Take the seeds from the random states among INSTANCES that chance has seeded. Return them as lists of equal ones."
  (let* ((states (remove-if-not (lambda (instance) (and (random-state-p instance) (seeded-by-chance-p instance)))
                                instances))
         (groups (group-by #'random-state-initargs states)))
    (set-random-states states (%make-random-state))
    groups))

;;; Foreign pointers

(defun process-address-p (address)
  "Whether ADDRESS means something only in this process. Below 4 GiB are small numbers and the callbacks, which stay
where they are. Above, memory is or was mapped where the system chose."
  (let ((usual-mappings #x700000000000))
    (and (< (1- (ash 1 32)) address (ash 1 47))
         (or (>= address usual-mappings) (stale-address-p address)
             (%os-mapped-p address) (%os-mapped-p (1- address))))))

(defun make-pointers-stale (instances)
  "Give stale addresses to the pointers among INSTANCES that are this process's, so that those which were equal still
are. Return true if there was one."
  (let ((pointers (remove-if-not (lambda (instance)
                                   (and (pointerp instance) (process-address-p (pointer-word instance))))
                                 instances)))
    (loop for group in (group-by #'pointer-address pointers)
          for number from 0
          do (dolist (pointer group)
               (setf (%instance-ref pointer 0) (stale-address number))))
    (and pointers t)))

;;; All of them

(defun call-with-process-state-hidden (unwinding-p function)
  "Call FUNCTION while nothing that an image would hold belongs to this process. Interrupts are put off."
  (let ((instances (%image-instances '(descriptor-stream socket process lock random-state foreign-pointer))))
    (call-with-instances-restored
     instances
     (lambda ()
       (dolist (instance instances)
         (detach-from-process instance unwinding-p))
       (let ((states (unseed-random-states instances))
             (hooks *startup-hooks*))
         (flet ((run-first (hook)
                  (setf hooks (cons hook (remove hook hooks)))))
           (when states
             (run-first #'seed-random-states))
           (when (make-pointers-stale instances)
             (run-first #'report-memory-faults)))
         (call-with-global-values '(*unseeded-random-states* *startup-hooks*) (list states hooks) function))))))
