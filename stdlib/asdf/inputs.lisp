;;;; What a step of a build has read, and the records by which a later build finds that it need not take the step.
;;;;
;;;; An input is a list (kind name value). The value is a digest for a :FILE, a :VARIABLE of the environment, or the
;;;; whole :ENVIRONMENT. For :TRUENAME it is where the name leads, for :LISTING what DIRECTORY finds, and for :FEATURE
;;;; whether it is one. No time is an input.

(in-package "FUNCL-INTERNALS")

(defconstant +digest-piece-size+ (ash 1 20))
(defconstant +permission-denied+ 13)
(defconstant +read-only-file-system+ 30)

;;; Digests

(defun data-octets (data)
  "Return the printed form of DATA, a tree of strings, numbers and symbols, with three octets for each character.
No encoding would do, since a file's name may have characters that stand for octets."
  (let* ((text (with-standard-io-syntax (write-to-string data :readably nil :pretty nil)))
         (octets (%make-vector +octet-kind+ (* 3 (length text)))))
    (declare (type octet-buffer octets))
    (dotimes (index (length text) octets)
      (dotimes (part 3)
        (setf (aref octets (+ (* 3 index) part)) (ldb (byte 8 (* 8 part)) (char-code (char text index))))))))

(defun octets-data (octets)
  (declare (type octet-buffer octets))
  (let ((text (make-string (floor (length octets) 3))))
    (dotimes (index (length text))
      (setf (char text index)
            (code-char (loop for part below 3 sum (ash (aref octets (+ (* 3 index) part)) (* 8 part))))))
    (with-standard-io-syntax
      (let ((*read-eval* nil))
        (values (read-from-string text))))))

(defun data-digest (data)
  (%digest (data-octets data)))

(defun stream-digest (stream)
  (loop with piece = (%make-vector +octet-kind+ (min +digest-piece-size+ (1+ (file-length stream))))
        for end = (read-octet-vector stream piece 0 (length piece))
        for digest = (%digest (subseq piece 0 end))
        for whole = digest then (data-digest (list whole digest))
        while (= end (length piece))
        finally (return whole)))

(defun file-digest (name)
  "Return a string that stands for the contents of the file NAME, its kind if it has none, or NIL if it is missing."
  (declare (type string name))
  (let ((kind (file-status-kind (%os-status name t))))
    (if (eq kind :regular)
        (handler-case (unobserved (with-open-file (stream (%parse-native-namestring name)
                                                          :element-type '(unsigned-byte 8))
                                    (stream-digest stream)))
          ((or file-error stream-error) () :unreadable))
        kind)))

;;; Inputs

(defun feature-name (feature)
  (if (keywordp feature) (symbol-name feature) (with-standard-io-syntax (write-to-string feature :readably nil))))

(defun input-value (kind name &optional (features *features*))
  (unobserved
    (ecase kind
      (:file (file-digest name))
      (:variable (let ((value (getenv name)))
                   (and value (data-digest value))))
      (:environment (data-digest (environment-variables)))
      (:feature (and (find name features :key #'feature-name :test #'string=) t))
      (:truename (let ((truename (native-truename name)))
                   (and (pathnamep truename) (%native-namestring truename))))
      (:listing (mapcar #'%native-namestring (directory (first name) :resolve-symlinks (second name)))))))

(defun inputs-hold-p (inputs &rest kinds)
  "Return true if INPUTS, or those of them that have one of KINDS, still have their values."
  (loop for (kind name value) in inputs
        always (or (and kinds (not (member kind kinds)))
                   (equal value (input-value kind name)))))

(defun file-input (name)
  (list :file name (file-digest name)))

(defstruct (input-log (:copier nil) (:predicate nil))
  ;; From each (kind name) to its value. That of a name or a listing is found last, when the step's files exist.
  (table (make-hash-table :test 'equal) :type hash-table)
  (features *features* :type list)
  (written '() :type list)
  ;; What may give another result each time: :WRITE, :PROGRAM and :FOREIGN.
  (effects '() :type list))

(defun kernel-file-p (name)
  (some (lambda (folder) (eql (mismatch folder name) (length folder))) '("/dev/" "/proc/" "/sys/")))

(defun log-input (log kind name)
  (declare (type input-log log))
  (flet ((note (name)
           (let ((key (list kind name)))
             (unless (nth-value 1 (gethash key (input-log-table log)))
               (setf (gethash key (input-log-table log))
                     (if (member kind '(:truename :listing))
                         :later
                         (input-value kind name (input-log-features log)))))))
         (absolute (name)
           (if (eql (position #\/ name) 0)
               (copy-seq name)
               (concatenate 'string (%native-namestring (current-directory)) name))))
    (ecase kind
      ((:variable :environment) (note (copy-seq name)))
      (:feature (note (feature-name name)))
      (:listing (note (list (namestring (first name)) (and (second name) t))))
      ((:file :truename) (unless (kernel-file-p name)
                           (note (absolute name))))
      (:write (unless (kernel-file-p name)
                (push (absolute name) (input-log-written log))
                (pushnew kind (input-log-effects log))))
      ((:program :foreign) (pushnew kind (input-log-effects log))))))

(defmacro with-input-log ((log) &body body)
  "Run BODY, and note in LOG what this thread reads meanwhile."
  `(let ((*input-observer* (lambda (kind name) (log-input ,log kind name))))
     ,@body))

(defun add-inputs (inputs log)
  "Note the INPUTS of an inner step in LOG. Its features follow from the other inputs."
  (declare (type input-log log))
  (loop for (kind name value) in inputs
        unless (or (eq kind :feature) (nth-value 1 (gethash (list kind name) (input-log-table log))))
          do (setf (gethash (list kind name) (input-log-table log)) value)))

(defun logged-inputs (log)
  "Return the inputs in LOG, less the files that the step has written or removed."
  (declare (type input-log log))
  (loop for (kind name) being the hash-keys of (input-log-table log) using (hash-value value)
        unless (and (member kind '(:file :truename))
                    (or (member name (input-log-written log) :test #'string=)
                        (and (stringp value) (not (file-status-kind (%os-status name t))))))
          collect (list kind name (if (eq value :later) (input-value kind name) value))))

;;; Records

(defstruct (record (:type list) (:copier nil))
  "How a step went. It need not be taken again while its key is the same and its inputs and outputs hold."
  (key "" :type string)
  (inputs '() :type list)
  (outputs '() :type list)
  ;; The keywords that it added to *FEATURES*, and those that it removed.
  (added '() :type list)
  (removed '() :type list))

(defun read-record (pathname)
  "Return the record in the file PATHNAME, unless that is missing or damaged. It starts with a digest of the rest."
  (let* ((octets (handler-case (unobserved (%read-file-octets pathname))
                   ((or file-error stream-error) () nil)))
         (end (position (char-code #\Newline) octets))
         (body (and end (subseq octets (1+ end)))))
    (when (and body (equalp (subseq octets 0 end) (string-to-octets (%digest body))))
      (octets-data body))))

(defun write-record (pathname record)
  "A record that cannot be written only has its step taken again."
  (let ((body (data-octets record)))
    (handler-case (write-private-file pathname (concatenate 'octet-buffer (string-to-octets (%digest body))
                                                            (list (char-code #\Newline)) body))
      (file-error () nil))))

(defun record-holds-p (record key)
  (and record
       (equal (record-key record) key)
       (inputs-hold-p (record-inputs record))
       (inputs-hold-p (record-outputs record))))

;;; Outputs

(defun replaceable-file-p (pathname)
  "Return false if the file PATHNAME exists, and this process may not write it."
  (let ((result (open-descriptor (%native-namestring pathname) +open-write+)))
    (when (>= result 0)
      (%os-close result))
    (not (member (- result) (list +permission-denied+ +read-only-file-system+)))))

(defvar *held-output-locks* '() "The digests of the names whose locks this thread holds.")

(defun call-with-output-lock (name function)
  "Call FUNCTION while no other process that shares the cache makes the file NAME. Without a cache, just call it."
  (declare (type string name) (type function function))
  (let ((digest (data-digest name))
        (file -1))
    (unwind-protect
         (progn (unless (member digest *held-output-locks* :test #'string=)
                  (let ((lock (cache-pathname (concatenate 'string "locks/" digest))))
                    (ignore-errors (unobserved (ensure-directories-exist lock :mode #o700)))
                    (without-interrupts
                      (setf file (open-descriptor (%native-namestring lock)
                                                  (logior +open-read-write+ +open-create+) #o600))))
                  (loop while (and (>= file 0) (eql (%os-lock file +in-use-lock+ +exclusive+) 1))
                        do (sleep 1/50)))
                (let ((*held-output-locks* (cons digest *held-output-locks*)))
                  (funcall function)))
      (when (>= file 0)
        (%os-close file)))))
