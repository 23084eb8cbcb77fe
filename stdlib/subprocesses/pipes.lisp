;;;; Other programs: the pipes that lead to them.
;;;;
;;;; A program stops when a pipe that it writes to is full. So a thread that waits for a program, or for one of its
;;;; pipes, moves what the others hold into their BACKLOGS, from which reading takes it first. A pipe that another
;;;; thread or program is reading is left to that, which then sets the pace.

(in-package "FUNCL-INTERNALS")

(defconstant +pipe-capacity+ 65536)

(defconstant +pipe-review-interval+ 50
  "How many milliseconds pass before a waiting thread looks for what no descriptor reports: that a reader has gone, or
that a program has ended and left its pipes to its own children.")

(defstruct (pipe-stream (:include descriptor-stream (control-function #'pipe-control))
                        (:conc-name pipe-) (:copier nil) (:predicate nil)
                        (:constructor allocate-pipe-stream (number name process)))
  (process nil :type process :read-only t)
  ;; Held by whoever takes octets from the descriptor or the backlog, so that they keep their order.
  (reading-lock (make-lock) :type lock :read-only t)
  ;; A queue of vectors, its last cons, and how much of the first has been read.
  (backlog '() :type list)
  (backlog-end '() :type list)
  (backlog-start 0 :type index)
  ;; The thread that read it last.
  (reader nil :type (or null thread))
  ;; True once nothing has the other end.
  (hung-up-p nil :type boolean)
  ;; True if its input is to end as soon as reading would wait.
  (cut-off-p nil :type boolean))

(defun pipe-attended-p (pipe)
  (let ((reader (pipe-reader pipe)))
    (or (pipe-lent-p pipe) (and reader (not (eq reader (current-thread))) (thread-alive-p reader)))))

(defun add-to-backlog (pipe)
  (with-lock ((pipe-reading-lock pipe) :timeout 0)
    (with-process-lock ((pipe-process pipe))
      (when (and (descriptor-live-p pipe) (not (pipe-lent-p pipe)) (%os-input-ready-p (pipe-number pipe)))
        (let* ((octets (%make-vector +octet-kind+ (min (octets-in-pipe (pipe-number pipe)) +pipe-capacity+)))
               (count (%os-read (pipe-number pipe) octets 0 (length octets))))
          (when (plusp count)
            (let ((cell (list (if (= count (length octets)) octets (subseq octets 0 count)))))
              (if (pipe-backlog pipe)
                  (setf (rest (pipe-backlog-end pipe)) cell)
                  (setf (pipe-backlog pipe) cell))
              (setf (pipe-backlog-end pipe) cell))))))))

(defun take-from-backlog (pipe octets start end)
  (declare (type pipe-stream pipe) (type index start end))
  (let* ((piece (first (pipe-backlog pipe)))
         (from (pipe-backlog-start pipe))
         (count (min (- end start) (- (length (the octet-buffer piece)) from))))
    (copy-octets octets start piece from count)
    (when (= (incf (pipe-backlog-start pipe) count) (length piece))
      (pop (pipe-backlog pipe))
      (setf (pipe-backlog-start pipe) 0))
    count))

(defun octets-in-pipe (descriptor)
  (with-foreign-memory (count 4)
    (let ((ask-for-unread-count #x541B))
      (if (minusp (system-call :ioctl descriptor ask-for-unread-count count)) 0 (foreign-ref count :int)))))

(defun flowing-outlets (process &optional except)
  (remove-if (lambda (pipe) (or (eq pipe except) (pipe-hung-up-p pipe) (not (descriptor-live-p pipe))))
             (process-outlets process)))

(defun tend-outlets (outlets &optional request)
  "Wait a while for the pipes OUTLETS, or for REQUEST, a (descriptor . events). Return true if that is ready, and else
take in what the pipes hold."
  (let ((results (poll-requests (cons (or request '(-1 . 0))
                                      (loop for pipe in outlets
                                            collect (cons (pipe-number pipe)
                                                          (if (pipe-attended-p pipe) 0 +poll-input+))))
                                +pipe-review-interval+)))
    (and (consp results)
         (or (/= (first results) 0)
             (loop for pipe in outlets
                   for events in (rest results)
                   do (cond ((logtest events +poll-input+) (add-to-backlog pipe))
                            ((/= events 0) (setf (pipe-hung-up-p pipe) t))))))))

(defun await-pipe (pipe events)
  "Wait until PIPE is ready for EVENTS, and return true. Return false if no other pipe needs tending meanwhile."
  (loop for outlets = (flowing-outlets (pipe-process pipe) pipe)
        while outlets
        thereis (tend-outlets outlets (cons (live-descriptor pipe) events))))

(defun read-pipe (pipe octets start end)
  (declare (type pipe-stream pipe))
  (setf (pipe-reader pipe) (current-thread))
  (with-recursive-lock ((pipe-reading-lock pipe))
    (cond ((pipe-backlog pipe) (take-from-backlog pipe octets start end))
          ((and (pipe-cut-off-p pipe) (not (%os-input-ready-p (live-descriptor pipe)))) 0)
          (t (await-pipe pipe +poll-input+)
             (%os-read (live-descriptor pipe) octets start end)))))

(defun write-pipe (pipe octets start end)
  (declare (type pipe-stream pipe) (type index start end))
  (let ((end (if (await-pipe pipe +poll-output+) (min end (+ start +atomic-write-size+)) end)))
    (%os-write (live-descriptor pipe) octets start end)))

(defun pipe-control (pipe operation argument)
  (case (and (pipe-input-p pipe) operation)
    (:listen (descriptor-listen pipe (lambda (descriptor) (or (%os-input-ready-p descriptor) (pipe-backlog pipe)))))
    (:close (with-process-lock ((pipe-process pipe))
              (setf (pipe-backlog pipe) '()
                    (pipe-backlog-end pipe) '())
              (close-descriptor-stream pipe argument)))
    (t (descriptor-control pipe operation argument))))

(defun make-process-stream (process descriptor input-p output-p)
  "Return a stream on DESCRIPTOR that is among the temporaries of PROCESS. Interrupts are put off."
  (let ((stream (allocate-pipe-stream descriptor (format nil "a stream of the program ~A" (process-name process))
                                      process)))
    (push stream (process-temporaries process))
    (configure-descriptor-stream stream input-p output-p :default (process-external-format process))))

(defun make-pipe (process reading-p receiver)
  "Return the child's end of a new pipe, which we read if READING-P. RECEIVER must give ours to PROCESS."
  (let ((result (without-interrupts
                  (let ((ends (retrying-open (%os-pipe))))
                    (if (listp ends)
                        (let* ((reader (make-process-stream process (first ends) t nil))
                               (writer (make-process-stream process (second ends) nil t))
                               (ours (if reading-p reader writer)))
                          (setf (pipe-transfer-function ours) (if reading-p #'read-pipe #'write-pipe)
                                (process-temporaries process) (remove ours (process-temporaries process)))
                          (when reading-p
                            (push ours (process-outlets process)))
                          (funcall receiver (close-when-dropped ours))
                          (if reading-p writer reader))
                        ends)))))
    (check-process-result process "make a pipe for" result)))
