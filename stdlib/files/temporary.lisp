;;;; Files (chapter 20): the temporary files with which a file is replaced.
;;;;
;;;; One has no name for as long as it can. The names that it may take follow from that of the file, so the next save
;;;; finds what a killed process has left without listing the folder. A lock tells that from a file which is in use.

(in-package "FUNCL-INTERNALS")

(defconstant +in-use-lock+ 0 "The lock of a file that has a temporary name, and a process that still needs it.")
(defconstant +unfinished-lock+ 1 "The lock of a file that a replacement is still writing, or might restore.")

(defconstant +shared+ 0)
(defconstant +exclusive+ 1)
(defconstant +unlocked+ 2)

(defconstant +temporary-name-gap+ 8 "After so many free names in a row, the search for stale files ends.")

(defvar *holding-process-p* nil)

(defun call-with-process-held (function)
  (declare (type function function))
  (if *holding-process-p*
      (funcall function)
      (without-interrupts
        (let ((*holding-process-p* t))
          (%hold-process t)
          (unwind-protect (funcall function)
            (%hold-process nil))))))

(defmacro with-process-held (&body body)
  "Run BODY, and put off interrupts, exit and every signal that can be caught. BODY must not signal or take a lock."
  `(call-with-process-held (lambda () ,@body)))

(defun open-while-held (name flags mode)
  "OPEN-DESCRIPTOR might take a lock."
  (loop for result = (%os-open name flags mode)
        while (= result (- +interrupted+))
        finally (return result)))

(defun temporary-name-prefix (target)
  "It holds a hash of the name, since the name itself may be as long as a name can be."
  (declare (type string target))
  (let ((folder (native-folder target))
        (hash 0))
    (declare (type (unsigned-byte 40) hash))
    (loop for index from (length folder) below (length target)
          do (setf hash (ldb (byte 40 0) (+ (* hash 1000003) (char-code (char target index))))))
    (concatenate 'string folder ".funcl-" (%integer-to-string hash 36) "-")))

(defun temporary-name (prefix number)
  (concatenate 'string prefix (%integer-to-string number 10)))

(defun remove-stale-file (name)
  (without-interrupts
    (let ((file (open-descriptor name (logior +open-write+ +open-no-link+))))
      (when (>= file 0)
        (when (and (zerop (%os-lock file +in-use-lock+ +exclusive+)) (%os-same-file-p name file))
          (%os-remove-file name))
        (%os-close file)))))

(defun remove-stale-files (target)
  "Remove the temporary files that were made to replace TARGET by processes which are gone."
  (loop with prefix = (temporary-name-prefix target)
        with end = +temporary-name-gap+
        for number from 0
        while (< number end)
        do (let ((name (temporary-name prefix number)))
             (when (eq (file-status-kind (%os-status name nil)) :regular)
               (remove-stale-file name)
               (setf end (+ number 1 +temporary-name-gap+))))))

(defun take-temporary-name (target function)
  "Call FUNCTION on each temporary name for TARGET until its result is not that the name is taken. Return that result
and the name."
  (declare (type function function))
  (loop with prefix = (temporary-name-prefix target)
        for number from 0
        do (let* ((name (temporary-name prefix number))
                  (result (funcall function name)))
             (unless (= result (- +file-exists+))
               (return (values result name))))))

(defun descriptor-link (descriptor)
  (concatenate 'string "/proc/self/fd/" (%integer-to-string descriptor 10)))

(defun create-temporary-file (name mode)
  "Until it is locked, another process may take the new file for a stale one."
  (let ((file (open-while-held name (logior +open-read-write+ +open-create+ +open-exclusive+) mode)))
    (cond ((or (minusp file) (and (/= (%os-lock file +in-use-lock+ +exclusive+) 1) (%os-same-file-p name file)))
           file)
          (t (%os-close file)
             (- +file-exists+)))))

(defun open-temporary-file (target mode)
  "Return the descriptor of a new file in the folder of TARGET, or a negated error number. If the file needs a name,
return that too. Its removal is then planned."
  (let ((file (open-descriptor (native-folder target) (logior +open-read-write+ +open-nameless+) mode)))
    (when (>= file 0)
      ;; Only /proc can give it a name.
      (when (stringp (%os-read-link (descriptor-link file)))
        (return-from open-temporary-file (values file nil)))
      (%os-close file))
    (with-process-held
      (multiple-value-bind (file name) (take-temporary-name target (lambda (name) (create-temporary-file name mode)))
        (when (>= file 0)
          (%plan-undo file name nil nil))
        (values file (and (>= file 0) name))))))

(defun open-scratch-file (target fill memory-p)
  "Return the descriptor of a private file without a name for which FILL returns 0, or a negated error number. It is
beside TARGET, in a folder for temporary files, or else in memory if MEMORY-P is true."
  (declare (type function fill))
  (let ((result 0))
    (flet ((try (file)
             (setf result (if (minusp file) file (funcall fill file)))
             (cond ((zerop result) (return-from open-scratch-file file))
                   ((>= file 0) (%os-close file)))))
      (dolist (folder (list (native-folder target) (%getenv "TMPDIR") "/var/tmp" "/tmp"))
        (when (plusp (length folder))
          (multiple-value-bind (file name) (open-temporary-file (concatenate 'string folder "/scratch") #o600)
            (when name
              (with-process-held (%settle-undo file t)))
            (try file))))
      (when memory-p
        (try (%os-memory-file)))
      result)))
