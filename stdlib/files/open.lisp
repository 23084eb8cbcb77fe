;;;; Files (chapters 20 and 21): opening and closing file streams.

(in-package "FUNCL-INTERNALS")

(defstruct (file-stream (:include descriptor-stream (control-function #'file-stream-control))
                        (:conc-name %file-stream-) (:copier nil) (:predicate nil)
                        (:constructor allocate-file-stream (name pathname)))
  (pathname nil :type pathname)
  ;; What an abort undoes, until the stream is closed.
  (undoing nil :type (or null replacement))
  ;; True if its output may have to wait for a reader.
  (waits-p nil :type boolean)
  ;; True inside WITH-OPEN-STREAM.
  (scoped-p nil :type boolean))

(defun stream-pathname (object)
  "Return the pathname that OBJECT was opened with, or NIL if it is not a stream associated with a file."
  (typecase object
    (file-stream (%file-stream-pathname object))
    (synonym-stream (stream-pathname (synonym-target object)))))

(defun live-replacement (stream)
  (and (descriptor-live-p stream) (%file-stream-undoing stream)))

(defun designated-replacement (pathspec)
  (and (typep pathspec 'file-stream) (live-replacement pathspec)))

(defun publish-file-stream (stream reason)
  "Write out STREAM, and have its name lead to what it has written. See PUBLISH-REPLACEMENT for REASON."
  (declare (type file-stream stream))
  (flush-descriptor-stream stream)
  (let* ((replacement (live-replacement stream))
         (result (if (and replacement (or (staged-p replacement) (eq reason :share)))
                     (publish-replacement replacement reason)
                     0)))
    (when (minusp result)
      (descriptor-error stream "write to" result))))

(defun share-descriptor-stream (stream)
  "Write out STREAM, whose descriptor another program is about to get."
  (if (typep stream 'file-stream)
      (publish-file-stream stream :share)
      (flush-descriptor-stream stream)))

;;; Closing

(defun close-file-stream (stream abort)
  "Interrupts come before it or after, unless it has to wait. A failure aborts the stream."
  (declare (type file-stream stream))
  (without-interrupts
    (let ((complete-p nil))
      (unwind-protect (when (and (not abort) (descriptor-live-p stream))
                        (if (%file-stream-waits-p stream)
                            (with-local-interrupts (flush-descriptor-stream stream))
                            (publish-file-stream stream :close))
                        (setf complete-p t))
        (let* ((replacement (and (descriptor-live-p stream) (atomic-exchange (%file-stream-undoing stream) nil)))
               (sound-p (or (null replacement) (end-replacement replacement complete-p))))
          (close-descriptor-stream stream (not complete-p))
          (unless sound-p
            (signal-file-error (%file-stream-pathname stream) "Cannot put back the old contents of ~A."
                               (descriptor-name stream)))))))
  t)

(defun close-unclosed-file (stream)
  "Close a stream that the program has dropped, or has left open at exit. That does not undo a later save."
  (let ((replacement (live-replacement stream)))
    (cond ((%file-stream-scoped-p stream))
          ((%file-stream-waits-p stream) (close-unclosed-stream stream))
          (t (close-file-stream stream (and replacement (staged-p replacement)
                                            (replacement-overtaken-p replacement)))))))

(defun file-stream-control (stream operation argument)
  (case operation
    (:close (close-file-stream stream argument))
    ((:force-output :finish-output) (live-descriptor stream) (publish-file-stream stream :flush))
    (:file-length (flush-descriptor-stream stream)
                  (values (floor (file-status-size (check-file-result (%file-stream-pathname stream) "measure"
                                                                      (%os-status (live-descriptor stream) t)))
                                 (or (descriptor-byte-size stream) 1))))
    (t (descriptor-control stream operation argument))))

;;; Opening

(defmacro %with-sure-cleanup (form test cleanup)
  "Like UNWIND-PROTECT with the cleanup (WHEN TEST CLEANUP), but no interrupt comes between FORM and the end of that.
If TEST is false and makes no call, none runs before the values of FORM are returned."
  (with-gensyms (outside)
    `(let* ((,outside *interrupts-enabled*)
            (*interrupts-enabled* nil))
       (unwind-protect (%with-interrupt-state ,outside ,form)
         (when ,test
           (unwind-protect ,cleanup
             (%with-interrupt-state ,outside)))))))

(defun upgrade-stream-element-type (type)
  "Return CHARACTER, :DEFAULT, or the narrowest byte type of whole octets that holds TYPE."
  (flet ((byte-type (kind)
           (when (subtypep type (list kind 4096))
             (loop for bits from 8 by 8
                   when (subtypep type (list kind bits))
                     return (list kind bits)))))
    (cond ((or (member type '(character :default)) (equal type '(unsigned-byte 8))) type)
          ((member type '(unsigned-byte signed-byte)) (list type 8))
          ((subtypep type 'character) 'character)
          ((byte-type 'unsigned-byte))
          ((byte-type 'signed-byte))
          (t (error "OPEN: ELEMENT-TYPE is ~S; expected characters, or integers of at most 4096 bits." type)))))

(defun open-directly (stream flags)
  "Give STREAM a descriptor for its file. A FIFO makes this wait, so it takes interrupts, but none before the stream
has the descriptor."
  (declare (type file-stream stream))
  (setf (descriptor-number stream) (open-descriptor (descriptor-name stream) flags)))

(defun open-through-kernel (stream flags status)
  "Open a name such as /dev/stdout. Opening a standard stream's file anew would have the two write over each other,
and its socket cannot be opened anew."
  (let* ((name (descriptor-name stream))
         (standard (and (not (logtest flags +open-read-write+))
                        (member (logand (file-status-mode status) #o170000) '(#o100000 #o140000))
                        (find-if (lambda (descriptor) (%os-same-file-p name descriptor)) '(1 2)))))
    (if standard
        (setf (descriptor-number stream) (retrying-open (%os-duplicate standard nil)))
        (open-directly stream flags))))

(defun open-with-replacement (stream replacement begin)
  "Have STREAM write the file that BEGIN makes for REPLACEMENT."
  (declare (type file-stream stream) (type replacement replacement) (type function begin))
  (without-interrupts
    (let ((result (funcall begin)))
      (when (zerop result)
        (setf (descriptor-number stream) (replacement-file replacement)
              (%file-stream-undoing stream) replacement
              (descriptor-failure-function stream) (lambda (action number)
                                                     (declare (ignore action))
                                                     (setf (replacement-damage replacement) (- number)))))
      result)))

(defun open-superseding (stream flags if-exists target create-p)
  "A file that may not be written is not replaced either."
  (let ((replacement (make-replacement (descriptor-name stream) target if-exists)))
    (open-with-replacement stream replacement
                           (lambda ()
                             (let ((old (open-descriptor (descriptor-name stream) flags)))
                               (cond ((>= old 0) (%os-close old) (stage-replacement replacement nil))
                                     ((and create-p (= old (- +no-such-file+))) (stage-replacement replacement t))
                                     (t old)))))))

(defun open-exclusively (stream flags if-exists target)
  (let* ((name (descriptor-name stream))
         (replacement (make-replacement name target if-exists))
         (result (open-with-replacement
                  stream replacement
                  (lambda () (create-published replacement (if (eq if-exists :overwrite) target name) flags)))))
    (if (and (eq if-exists :overwrite) (= result (- +file-exists+)))
        (open-directly stream flags)
        result)))

(defun open-for-output (stream flags if-exists create-p)
  (let* ((name (descriptor-name stream))
         (status (%os-status name t))
         (kind (file-status-kind status))
         (superseding-p (typep if-exists '(member :supersede :rename :rename-and-delete :new-version)))
         (target (link-target name)))
    (setf (%file-stream-waits-p stream) (eq kind :special))
    (cond ((and kind (member if-exists '(nil :error))) (- +file-exists+))
          ((not (or kind (and create-p target (= status (- +no-such-file+))))) status)
          ((null target) (open-through-kernel stream (if superseding-p (logior flags +open-truncate+) flags) status))
          ((member kind '(:special :directory)) (open-directly stream flags))
          (superseding-p (open-superseding stream flags if-exists target create-p))
          ((eq if-exists :append) (open-directly stream (if kind flags (logior flags +open-create+))))
          (kind (open-directly stream flags))
          (t (open-exclusively stream flags if-exists target)))))

(defun open-file-stream (stream direction if-exists create-p)
  "Give STREAM its descriptor, or return a negated error number."
  (ecase direction
    ((:input :probe)
     (let ((result (open-directly stream (if (eq direction :probe) +open-path-only+ +open-read+))))
       (if (and create-p (= result (- +no-such-file+)))
           (open-directly stream (logior +open-read+ +open-create+))
           result)))
    (:output (open-for-output stream (if (eq if-exists :append) (logior +open-write+ +open-append+) +open-write+)
                              if-exists create-p))
    (:io (open-for-output stream +open-read-write+ if-exists create-p))))

(defun open (filespec &key (direction :input) (element-type 'character)
                        (if-exists (if (eq (pathname-version filespec) :newest) :new-version :error))
                        (if-does-not-exist (cond ((eq direction :probe) nil)
                                                 ((eq direction :input) :error)
                                                 ((member if-exists '(:overwrite :append)) :error)
                                                 (t :create)))
                        (external-format :default))
  "Return a stream to the file FILESPEC, or NIL if IF-EXISTS or IF-DOES-NOT-EXIST says so.
:NEW-VERSION keeps an existing file under a numbered name."
  (declare (type (member :input :output :io :probe) direction)
           (type (member :error :new-version :rename :rename-and-delete :overwrite :append :supersede nil)
                 if-exists)
           (type (member :error :create nil) if-does-not-exist))
  (parse-external-format external-format)
  (let* ((pathname (merge-pathnames filespec))
         (element-type (upgrade-stream-element-type element-type))
         (output-p (and (member direction '(:output :io)) t))
         (stream (allocate-file-stream (system-file-name pathname) pathname))
         (opened nil))
    (note-input (case direction (:input :file) (:probe :truename) (t :write)) (descriptor-name stream))
    ;; No interrupt can run between the end of this form and the caller's next call.
    (%with-sure-cleanup
         (let ((result (open-file-stream stream direction if-exists (eq if-does-not-exist :create))))
           (unless (or (and (missing-file-result-p result) (null if-does-not-exist))
                       (and (= result (- +file-exists+)) (null if-exists)))
             (check-file-result pathname "open" result)
             (configure-descriptor-stream stream (and (member direction '(:input :io)) t) output-p
                                          element-type external-format)
             (when (and output-p (eq if-exists :append))
               (%os-seek (descriptor-number stream) 0 2))
             (if (eq direction :probe)
                 (close-file-stream stream nil)
                 (close-when-dropped stream :closer #'close-unclosed-file :vital-p t))
             (setf opened stream)))
      (and (not opened) (>= (descriptor-number stream) 0))
      (close-file-stream stream t))))

;;; Forms that close a stream

(defun %enter-stream-scope (stream)
  (when (typep stream 'file-stream)
    (setf (%file-stream-scoped-p stream) t)
    (let ((replacement (live-replacement stream)))
      (when replacement
        (scope-replacement replacement)))))

(defun %leave-stream-scope (stream abort interruptible-p)
  "Close STREAM. This starts with interrupts put off, and takes them, if INTERRUPTIBLE-P, only where it may wait."
  (cond ((not (typep stream 'built-in-stream)) (%with-interrupt-state interruptible-p (close stream :abort abort)))
        ((or abort (and (typep stream 'file-stream) (not (%file-stream-waits-p stream))))
         (%stream-control stream :close abort))
        (t (unwind-protect (%with-interrupt-state interruptible-p (%stream-control stream :close nil))
             (when (%stream-open-p stream)
               (%stream-control stream :close t))))))

(defmacro with-open-stream ((variable stream) &body body)
  "Run BODY with VARIABLE bound to STREAM, then close it, aborting if BODY did not finish."
  (multiple-value-bind (forms declarations) (%parse-body body)
    (with-gensyms (opened abort interruptible-p)
      `(let ((,opened nil)
             (,abort t)
             (,interruptible-p *interrupts-enabled*))
         (%with-sure-cleanup (multiple-value-prog1 (let ((,variable (setq ,opened ,stream)))
                                                     (declare (ignorable ,variable))
                                                     ,@declarations
                                                     (%enter-stream-scope ,opened)
                                                     (progn ,@forms))
                               (setq ,abort nil))
           ,opened
           (%leave-stream-scope ,opened ,abort ,interruptible-p))))))

(defmacro with-open-file ((stream filespec &rest options) &body body)
  "Run BODY with STREAM bound to what OPEN returns, then close it, aborting if BODY did not finish."
  `(with-open-stream (,stream (open ,filespec ,@options))
     ,@body))

;;; Whole files

(defun %read-file-octets (pathname)
  "Return the contents of the file PATHNAME, as a simple vector of octets."
  (with-open-file (stream pathname :element-type '(unsigned-byte 8))
    ;; A pipe has no length, so the vector grows while there is more.
    (loop with octets = (%make-vector +octet-kind+ (file-length stream))
          for start = 0 then (1+ end)
          for end = (read-octet-vector stream octets start (length octets))
          for next = (and (= end (length octets)) (read-byte stream nil))
          while next
          do (setf octets (replace (%make-vector +octet-kind+ (* 2 (1+ end))) octets)
                   (aref octets end) next)
          finally (return (if (= end (length octets)) octets (subseq octets 0 end))))))

(defun %write-file-atomically (pathname octets)
  "Make OCTETS the contents of the file PATHNAME, or else leave the old ones and signal a FILE-ERROR."
  (declare (type octet-buffer octets))
  (handler-case (with-open-file (stream pathname :direction :output :element-type '(unsigned-byte 8)
                                                 :if-exists :supersede)
                  (write-octet-vector stream octets 0 (length octets))
                  pathname)
    (stream-error (condition) (signal-file-error pathname "~A" condition))))
