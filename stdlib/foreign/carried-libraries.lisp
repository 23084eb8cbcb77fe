;;;; The foreign interface: the shared libraries of a project, such as a wrapper that its build has compiled.
;;;; An image carries their contents, and opens them from files in memory.

(in-package "FUNCL-INTERNALS")

(defvar *library-copies* '() "An (octets . native name) for each file in memory that this process has made of them.")
(defvar *project-file-test* nil "A function that tells from its true native name whether a file is the project's.")

(defun library-copy (octets)
  "Return the name of a file in memory that has OCTETS, or a negated error number. The file stays open, since the
system would take another that got its number for the same library."
  (declare (type octet-buffer octets))
  (or (cdr (assoc-if-not (lambda (other) (mismatch other octets)) *library-copies*))
      (let ((file (%os-memory-file)))
        (loop with start = 0
              while (and (>= file 0) (< start (length octets)))
              do (let ((count (%os-write file octets start (length octets))))
                   (when (minusp count)
                     (%os-close (shiftf file count)))
                   (incf start count)))
        (hide-from-images '*library-copies*)
        (if (minusp file) file (cdar (push (cons octets (descriptor-link file)) *library-copies*))))))

(defun library-files (handle)
  "Return the true native names of the library HANDLE and of those that were opened after it, latest first."
  (with-foreign-memory (result 8)
    (let ((link-map-request 2) (name-offset 8) (next-offset 24) (names '()))
      (when (zerop (unobserved
                     (foreign-call "dlinfo" :int (:pointer handle) (:int link-map-request) (:pointer result))))
        (loop for map = (foreign-ref result :pointer) then (foreign-ref map :pointer next-offset)
              until (null-pointer-p map)
              do (push (%os-real-path (foreign-string (foreign-ref map :pointer name-offset))) names)))
      (remove-if-not #'stringp names))))

(defun carry-library (source files)
  "Have images carry FILES for the library that was opened as SOURCE. Return its name there, which has no folder."
  (let ((name (loop for name = (native-file-part source) then (concatenate 'string "+" name)
                    unless (assoc name *library-handles* :test #'string=)
                      return name)))
    (setf *carried-libraries*
          (acons name (mapcar (lambda (file) (%read-file-octets (%parse-native-namestring file))) files)
                 (remove name *carried-libraries* :key #'car :test #'string=)))
    (hide-from-images '*library-sources*)
    (push (cons source name) *library-sources*)
    name))

(defun adopt-library (name handle)
  "Return the name by which images know the library that has just been opened from the file NAME."
  (let ((test (and (eql (position #\/ name) 0) *project-file-test*)))
    (when (or test *input-observer*)
      (let ((files (library-files handle)))
        (dolist (file files)
          (note-input :file file))
        (when (and test files (funcall test (first (last files))))
          (return-from adopt-library (carry-library name (remove-if-not test files))))))
    name))

(defun rebuilt-library-source (name)
  "Return the native name of the file from which the carried library NAME is open, if that has other contents now."
  (let* ((source (car (rassoc name *library-sources* :test #'string=)))
         (file (and source (probe-file (%parse-native-namestring source)))))
    (and file
         (mismatch (%read-file-octets file) (first (last (assoc name *carried-libraries* :test #'string=))))
         source)))
