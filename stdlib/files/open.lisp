;;;; Files (chapters 20 and 21): opening and closing file streams.
;;;;
;;;; A file that is superseded is set aside under another name until the new one is closed, and comes back
;;;; if the stream is aborted or its last output cannot be written.

(in-package "FUNCL-INTERNALS")

;;; Linux flags of the open system call
(defconstant +open-read+ 0)
(defconstant +open-write+ 1)
(defconstant +open-read-write+ 2)
(defconstant +open-create+ #o100)
(defconstant +open-exclusive+ #o200)
(defconstant +open-truncate+ #o1000)
(defconstant +open-append+ #o2000)
(defconstant +open-path-only+ #o10000000)

(defstruct (file-stream (:include descriptor-stream (control-function #'file-stream-control))
                        (:conc-name %file-stream-) (:copier nil) (:predicate nil)
                        (:constructor allocate-file-stream (number name pathname created-p old-name keep-old-p)))
  (pathname nil :type pathname)
  (created-p nil :type boolean)
  ;; Where the file that this one replaces now is.
  (old-name nil :type (or null string))
  (keep-old-p nil :type boolean))

(defvar *unclosed-output* '() "The file streams that are open for output. Exiting writes out what they hold.")

(defun stream-pathname (object)
  "Return the pathname that OBJECT was opened with, or NIL if it is not a stream associated with a file."
  (typecase object
    (file-stream (%file-stream-pathname object))
    (synonym-stream (stream-pathname (synonym-target object)))))

(defun close-file-stream (stream abort)
  (let ((live-p (descriptor-live-p stream))
        (name (descriptor-name stream))
        (old-name (%file-stream-old-name stream))
        (complete-p nil))
    (when (descriptor-output-p stream)
      (atomic-update *unclosed-output* (lambda (all) (loop for other in all unless (eq other stream) collect other))))
    (unwind-protect (setf complete-p (and (close-descriptor-stream stream abort) (not abort)))
      (cond ((not live-p))
            (complete-p (when (and old-name (not (%file-stream-keep-old-p stream)))
                          (%os-remove-file old-name)))
            (old-name (%os-rename old-name name))
            ((%file-stream-created-p stream) (%os-remove-file name))))
    t))

(defun finish-unclosed-output ()
  "Write out the files that the program has left open, and close them unless another thread may be using them."
  (dolist (stream *unclosed-output*)
    (if *later-threads* (flush-descriptor-stream stream) (close-file-stream stream nil))))

(defun file-stream-control (stream operation argument)
  (case operation
    (:close (close-file-stream stream argument))
    (:file-length (flush-descriptor-stream stream)
                  (values (floor (file-status-size (check-file-result (%file-stream-pathname stream) "measure"
                                                                      (%os-status (live-descriptor stream) t)))
                                 (or (descriptor-byte-size stream) 1))))
    (t (descriptor-control stream operation argument))))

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

(defun open-descriptor (name flags &optional (mode #o666))
  (loop (let ((result (%os-open name flags mode)))
          (unless (= result (- +interrupted+))
            (return result)))))

(defun earlier-version-name (name)
  "Return the first of NAME.~1~, NAME.~2~ and so on that no file has."
  (loop for number from 1
        for candidate = (concatenate 'string name ".~" (%integer-to-string number 10) "~")
        unless (file-status-kind (%os-status candidate nil))
          return candidate))

(defun open-replacement-file (name flags if-exists)
  "Open an empty file in place of the existing file NAME. Return the result of the system call, and the name
that the old file was given, if it was kept. A link or a device is written through, never moved."
  (let* ((status (%os-status name nil))
         (old-name (case if-exists
                     (:rename (concatenate 'string name ".bak"))
                     (:new-version (earlier-version-name name))
                     (t (sibling-file-name name ".old")))))
    (if (and (eq (file-status-kind status) :regular) (zerop (%os-rename name old-name)))
        (let ((result (open-descriptor name (logior flags +open-create+ +open-exclusive+)
                                       (logand (file-status-mode status) #o777))))
          (when (minusp result)
            (%os-rename old-name name))
          (values result old-name))
        (open-descriptor name (logior flags +open-truncate+)))))

(defun open-named-file (name direction if-exists create-p)
  "Return the result of opening the file NAME, the new name of a file that it replaces, and true if it is new."
  (let* ((output-p (member direction '(:output :io)))
         (flags (logior (ecase direction
                          (:input +open-read+)
                          (:output +open-write+)
                          (:io +open-read-write+)
                          (:probe +open-read+))
                        (if (and (eq direction :output) (eq if-exists :append)) +open-append+ 0)))
         (refuse-existing-p (and output-p (member if-exists '(nil :error))))
         (result (open-descriptor name (if (or refuse-existing-p (eq direction :probe)) +open-path-only+ flags))))
    (cond ((and create-p (= result (- +no-such-file+)))
           (values (open-descriptor name (logior flags +open-create+ (if refuse-existing-p +open-exclusive+ 0)))
                   nil
                   (and output-p t)))
          ((or (minusp result) (not output-p) (member if-exists '(:overwrite :append))) result)
          (refuse-existing-p (%os-close result) (- +file-exists+))
          ((eq (file-status-kind (%os-status result t)) :regular)
           (%os-close result)
           (open-replacement-file name flags if-exists))
          (t result))))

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
         (name (system-file-name pathname))
         (element-type (upgrade-stream-element-type element-type))
         (output-p (and (member direction '(:output :io)) t)))
    (multiple-value-bind (result old-name created-p)
        (open-named-file name direction if-exists (eq if-does-not-exist :create))
      (cond ((and (missing-file-result-p result) (null if-does-not-exist)) nil)
            ((and (= result (- +file-exists+)) (null if-exists)) nil)
            (t (let ((stream (allocate-file-stream (check-file-result pathname "open" result)
                                                   name pathname created-p old-name
                                                   (typep if-exists '(member :rename :new-version)))))
                 (configure-descriptor-stream stream (and (member direction '(:input :io)) t) output-p
                                              element-type external-format)
                 (when output-p
                   (atomic-push stream *unclosed-output*))
                 (cond ((eq direction :probe) (close-file-stream stream nil))
                       ((and output-p (eq if-exists :append)) (%os-seek result 0 2)))
                 stream))))))

(defmacro with-open-file ((stream filespec &rest options) &body body)
  "Run BODY with STREAM bound to what OPEN returns, then close it, aborting if BODY did not finish."
  `(with-open-stream (,stream (open ,filespec ,@options))
     ,@body))

;;; Whole files

(defun %read-file-octets (pathname)
  "Return the contents of the file PATHNAME, as a simple vector of octets."
  (with-open-file (stream pathname :element-type '(unsigned-byte 8))
    ;; A pipe has no length, so the vector grows until a read leaves part of it empty.
    (loop with octets = (%make-vector 6 (1+ (file-length stream)))
          for end = (read-octet-vector stream octets 0 (length octets))
            then (read-octet-vector stream octets end (length octets))
          while (= end (length octets))
          do (setf octets (replace (%make-vector 6 (* 2 end)) octets))
          finally (return (subseq octets 0 end)))))

(defun %write-file-atomically (pathname octets)
  "Make OCTETS the contents of the file PATHNAME. Readers see the old file or the whole new one, and a
failure leaves the old one. A device is written in place."
  (let* ((name (system-file-name pathname))
         (in-place-p (eq (file-status-kind (%os-status name t)) :special))
         (target (if in-place-p name (sibling-file-name name ".new")))
         (descriptor (check-file-result pathname "write"
                                        (open-descriptor target (if in-place-p
                                                                    +open-write+
                                                                    (logior +open-write+ +open-create+
                                                                            +open-exclusive+)))))
         (result (min (write-octets-to-descriptor descriptor octets 0 (length octets))
                      (%os-close descriptor))))
    (unless in-place-p
      (when (zerop result)
        (setf result (%os-rename target name)))
      (when (minusp result)
        (%os-remove-file target)))
    (check-file-result pathname "write" result)
    pathname))
