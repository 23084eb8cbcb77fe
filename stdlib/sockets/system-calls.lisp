;;;; Sockets: the system calls, made directly so that a static executable has them too, and waiting.

(in-package "FUNCL-INTERNALS")

(defmacro system-call (name &rest arguments)
  "Make the system call NAME, or that of that number, on integers and pointers.
Return its result, or the negated error number."
  (let ((number (getf (system-call-numbers) name name)))
    `(let ((result (foreign-call "syscall" :long (:long ,number)
                                 ,@(mapcar (lambda (argument) `(:long (system-call-word ,argument))) arguments))))
       (if (= result -1) (- (errno)) (%truly-the fixnum result)))))

(define-inline system-call-word (argument)
  (if (pointerp argument) (pointer-word argument) argument))

(deftype socket-time-limit ()
  "A number of seconds, or NIL for no limit."
  '(or null (real 0)))

(defun socket-microseconds (seconds)
  (min (ceiling (* (rational seconds) 1000000)) (ash 1 50)))

(defun socket-deadline (timeout)
  "Return when TIMEOUT ends, in microseconds on the monotonic clock, or NIL if it never does."
  (declare (type socket-time-limit timeout))
  (and timeout (+ (%os-clock 1) (socket-microseconds timeout))))

(defconstant +poll-input+ 1)
(defconstant +poll-output+ 4)

(defun poll-requests (requests milliseconds)
  "Wait for any (descriptor . events) of REQUESTS. Return a list of the events of each, NIL if the time has passed,
or :INTERRUPTED. A failure or a hang-up is always an event."
  (let ((count (length requests)))
    (with-foreign-memory (memory (* 8 count))
      (loop for (descriptor . events) in requests
            for offset from 0 below (* 8 count) by 8
            do (setf (foreign-ref memory :int offset) descriptor
                     (foreign-ref memory :int (+ offset 4)) events))
      (let ((result (%os-poll (pointer-word memory) count milliseconds)))
        (cond ((plusp result) (loop repeat count for offset from 6 by 8 collect (foreign-ref memory :short offset)))
              ((= result (- +interrupted+)) :interrupted)
              ((minusp result) (signal-socket-error (- result) "wait for" "input or output")))))))

(defun poll-descriptors (descriptors event deadline)
  "Wait until some of DESCRIPTORS are ready for EVENT or have failed, and return those. Return NIL at DEADLINE."
  (loop with requests = (mapcar (lambda (descriptor) (cons descriptor event)) descriptors)
        for milliseconds = (wait-milliseconds deadline)
        for results = (poll-requests requests milliseconds)
        until (or (consp results) (and (zerop milliseconds) (null results)))
        finally (return (loop for descriptor in descriptors
                              for events in results
                              unless (zerop events)
                                collect descriptor))))
