;;;; Streams (chapter 21): the streams of the process, and the standard variables that lead to them.

(in-package "FUNCL-INTERNALS")

(defvar *shared-output-p* t "Whether standard output and standard error lead to one place.")

(defun write-char-after-standard-output (stream char)
  "Write CHAR to standard error. Each line follows the output before it, where both go to one place."
  (when (and (char= char #\Newline) *shared-output-p*)
    (flush-descriptor-stream *stdout*))
  (descriptor-write-char stream char))

(defun initialize-process-stream (stream)
  "Make STREAM a fresh open stream on its descriptor, which is 0, 1 or 2."
  (let ((number (descriptor-number stream)))
    (release-descriptor-buffers stream)
    (enable-descriptor-transfers stream (= number 0) (/= number 0) :default)
    (setf (%stream-open-p stream) t
          (%stream-control-function stream) #'descriptor-control
          (descriptor-lock stream) nil
          (descriptor-patient-p stream) t
          (descriptor-abandoned-p stream) nil
          (descriptor-seekable stream) :unknown
          (descriptor-generation stream) *process-generation*
          (descriptor-line-buffered-p stream) (/= number 0)
          (column-tally-column (descriptor-tally stream)) 0)
    (when (= number 2)
      (setf (%stream-write-char-function stream) #'write-char-after-standard-output))
    stream))

(defvar *stdin* (initialize-process-stream (allocate-descriptor-stream 0 "standard input"))
  "The stream on file descriptor 0. It reads both characters and octets.")
(defvar *stdout* (initialize-process-stream (allocate-descriptor-stream 1 "standard output"))
  "The stream on file descriptor 1. It writes both characters and octets.")
(defvar *stderr* (initialize-process-stream (allocate-descriptor-stream 2 "standard error"))
  "The stream on file descriptor 2. It writes both characters and octets.")

(defvar *standard-input* *stdin* "The default source of input.")
(defvar *standard-output* *stdout* "The default destination of output.")
(defvar *error-output* *stderr* "The destination of warnings and error reports.")
(defvar *trace-output* *stdout* "The destination of the reports of TRACE and TIME.")
(defvar *terminal-io* (allocate-two-way-stream *stdin* *stdout*) "The user's console.")
(defvar *query-io* (make-synonym-stream '*terminal-io*) "The stream for questions to the user.")
(defvar *debug-io* (make-synonym-stream '*terminal-io*) "The stream for interactive debugging.")

(defun %reset-standard-streams ()
  "Connect the standard streams to this process. Any file that the image had open counts as closed."
  (%prepare-signals)
  (incf *process-generation*)
  (initialize-process-stream *stdin*)
  (initialize-process-stream *stdout*)
  (initialize-process-stream *stderr*)
  (setf (descriptor-line-buffered-p *stdout*) (%terminal-p 1)
        *shared-output-p* (%os-same-file-p 1 2))
  (reset-default-pathname))

(defun standard-stream-settings ()
  "Return a property list of the standard variables that hold streams, and fresh initial values for them."
  (list '*standard-input* *stdin*
        '*standard-output* *stdout*
        '*error-output* *stderr*
        '*trace-output* *stdout*
        '*terminal-io* (allocate-two-way-stream *stdin* *stdout*)
        '*query-io* (allocate-synonym-stream '*terminal-io*)
        '*debug-io* (allocate-synonym-stream '*terminal-io*)))

(defun %flush-standard-streams ()
  "Write out what standard output and standard error have buffered. A failure is a STREAM-ERROR."
  (unwind-protect (flush-descriptor-stream *stdout*)
    (flush-descriptor-stream *stderr*)))
