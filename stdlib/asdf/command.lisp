;;;; The work of funclc --system. It builds the system, and writes one object that loads the result. The linker
;;;; preloads that in a fresh heap, so nothing of the build reaches the program.

(in-package "FUNCL-INTERNALS")

(defstruct (build (:copier nil) (:predicate nil))
  "One run of funclc --system, as ASDF's actions see it."
  ;; The native name of the folder for all that the actions make. No other process uses it meanwhile.
  (folder "" :type string)
  ;; The native name of the folder whose systems are in the encoding of --encoding.
  (home nil :type (or null string))
  ;; All that has been read. It is NIL in the program, which only loads what has been made.
  (log nil :type (or null input-log))
  ;; A digest of all that the process has loaded, since any of it may affect the next file.
  (history "" :type string)
  ;; The names of the systems that compile all their files, whatever the records say.
  (renewed-systems '() :type list))

(defvar *build* nil "The build of funclc --system, or NIL in any other use of ASDF.")

(defun build-file (build name)
  (%parse-native-namestring (concatenate 'string (build-folder build) name)))

(defun object-of-forms (forms)
  "Return the octets of an object that evaluates FORMS in turn."
  (%compile-object (lambda () (if forms (pop forms) (%unbound)))
                   (lambda () (values 0 '() '() '() '()))))

(defun build-program-object (system dependencies)
  "Build SYSTEM after loading DEPENDENCIES, and return the octets of the object that loads it."
  (let ((library-packages (list-all-packages)))
    (note-input :variable "HOME")
    (require :asdf)
    (call-as-load nil nil
                  (lambda () (load-octets (shipped-file "program.lisp") nil "program.lisp" :external-format :utf-8)))
    (object-of-forms (funcall (find-symbol "PROGRAM-FORMS" "FUNCL-PROGRAM")
                              system (lambda () (mapc #'load-dependency dependencies)) library-packages))))

(defun make-program-record (key object system dependencies)
  "Build SYSTEM into the file OBJECT. Return the record of that, unless it may go otherwise with the same inputs."
  (let ((log (build-log *build*)))
    (%write-file-atomically object (with-input-log (log) (build-program-object system dependencies)))
    (unless (input-log-effects log)
      (make-record :key key
                   :inputs (remove :feature (logged-inputs log) :key #'first)
                   :outputs (list (file-input (%native-namestring object)))))))

(defun build-unless-recorded (system dependencies object-name digest-name)
  "Write the object of SYSTEM and, if they decide the program, a digest of its inputs. Return true on success."
  (let* ((key (data-digest (list (build-name) system dependencies *source-external-format* *denying-warnings*)))
         (object (build-file *build* "program.fco"))
         (record-file (build-file *build* "program.record"))
         (record (read-record record-file)))
    (unless (record-holds-p record key)
      (setf record (make-program-record key object system dependencies))
      (when (warnings-denied-p)
        (return-from build-unless-recorded nil))
      (write-record record-file record))
    (%write-file-atomically (%parse-native-namestring object-name) (%read-file-octets object))
    (when record
      (%write-file-atomically (%parse-native-namestring digest-name) (string-to-octets (data-digest record))))
    t))

(defun %build-system-command (dependencies systems outputs)
  (destructuring-bind (object-name digest-name folder) outputs
    (run-as-funclc (lambda ()
                     (let ((*build* (make-build :folder folder :log (make-input-log))))
                       (build-unless-recorded (first systems) dependencies object-name digest-name))))))
