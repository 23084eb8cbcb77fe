;;;; The life of a process: starting, and saving the heap as an executable.

(in-package "FUNCL-INTERNALS")

(defvar *entry* 'run-command-line
  "What a program does once its objects have run: nothing for NIL, or a call to a function designator or
to the symbol that (package-name . symbol-name) names.")

(defvar *preloader* nil "In the program that the linker runs to make a preloaded one, the function that does so.")

(defvar *arguments* '() "The list that FUNCL:ARGUMENTS copies.")

(defvar *image-hidden-variables*
  '(*session-on-terminal-p* *arguments* *exit-tag* *ending-signal* *ending-time* *exiting-thread* *unclosed*
    *unclosed-closer* *replacements* *shared-output-p* *starting-time* *origins*
    + ++ +++ * ** *** / // /// -)
  "The variables whose global values belong to this process. They are NIL in a saved image.")

(defvar *process-variables* '()
  "More such variables, each with an :INITIALIZER that gives its value. The linker drops those that nothing uses.")

(defvar *init-hooks* '() "Functions that a saved image or a preloaded program calls when it starts.")

(defvar *save-hooks* '() "Functions that are called before an image is saved or a program is preloaded.")

(defmacro define-process-variable (name form documentation)
  "Define a variable that each process sets to the value of FORM, once it knows its arguments."
  `(progn (defvar ,name nil ,documentation)
          (setf (%info ',name :initializer) (lambda () ,form))
          (pushnew ',name *process-variables*)))

(defun set-arguments (arguments)
  (declare (type list arguments))
  (setf *arguments* arguments)
  (dolist (variable *process-variables*)
    (setf (%symbol-global-value variable) (funcall (%info variable :initializer)))))

(defun arguments ()
  "Return the command-line arguments after the name of the program or script, as strings."
  (copy-list *arguments*))

(defvar *finalizer-waiter* nil "Once there are finalizers, the function that waits for those that are due.")

(defun finish-finalizers ()
  (when *finalizer-waiter*
    (funcall *finalizer-waiter*)))

(defun gc (&key full)
  "Collect garbage now: all of it if FULL is true, and otherwise that among the young objects."
  (%collect (and full t))
  (when full
    (without-interrupts (mapc #'funcall *collection-hooks*)))
  (finish-finalizers)
  nil)

;;; Images

(defmacro with-places-set ((&rest bindings) &body body)
  "Run BODY with the place of each (place value) in BINDINGS set, and then restore it."
  (let ((saved (mapcar (lambda (binding) (declare (ignore binding)) (gensym)) bindings))
        (places (mapcar #'first bindings)))
    `(let ,(mapcar #'list saved places)
       (unwind-protect (progn (setf ,@(apply #'append bindings)) ,@body)
         (setf ,@(mapcan #'list places saved))))))

(defun call-with-global-values (symbols values function)
  (if symbols
      (with-places-set (((%symbol-global-value (first symbols)) (first values)))
        (call-with-global-values (rest symbols) (rest values) function))
      (funcall function)))

(defun image-variables (entry)
  "Return the variables whose global values an image does not take from this process, and the values of those that
are not NIL in it. A preloaded program keeps the streams that it has made standard, and a session does not."
  (let ((settings (list* '*entry* entry '*default-pathname-defaults* (%parse-native-namestring "")
                         (unless *preloader* (standard-stream-settings)))))
    (loop for (variable value) on settings by #'cddr
          collect variable into variables
          collect value into values
          finally (return (values (append variables '(*preloader*) *image-hidden-variables* *process-variables*)
                                  values)))))

(defun write-image (native-name entry)
  "Save the heap, less what belongs to this process. An image has the global values of variables."
  (finish-finalizers)
  (when *later-threads*
    (signal-thread-error (first *later-threads*)
                         "Cannot save an image while other threads are running: ~{~A~^, ~}. End them first."
                         (mapcar #'thread-label (remove (current-thread) (all-threads)))))
  (%flush-standard-streams)
  (let* ((unwinding-p (not *preloader*))
         (failure (multiple-value-call #'call-with-global-values
                    (image-variables entry)
                    (lambda ()
                      ;; No handler may run until the objects and the variables are back.
                      (nth-value 1 (ignore-errors
                                    (call-with-process-state-hidden unwinding-p (lambda () (%save-image native-name)))
                                    nil))))))
    (when failure
      (error 'simple-file-error :pathname (%parse-native-namestring native-name)
                                :format-control "~A" :format-arguments (list failure)))))

(defun save-image (path &key entry)
  "Write an executable that starts with the present heap, and return its truename. It calls ENTRY and
exits, or without ENTRY takes the command line of funcl."
  (declare (type (or function symbol) entry))
  (let ((pathname (merge-pathnames path)))
    (mapc #'funcall *save-hooks*)
    (without-interrupts (write-image (source-file-name pathname) (or entry 'run-command-line)))
    (truename pathname)))

;;; Starting

(defun initialize-process ()
  (%reset-standard-streams)
  (setf *starting-time* (%os-clock +monotonic-clock+))
  (set-arguments (%process-arguments))
  (mapc #'funcall *startup-hooks*))

(defun run-linked-objects ()
  (let ((objects (%take-linked-objects)))
    (when objects
      (setf *package* (global-package "COMMON-LISP-USER")))
    (dolist (object objects)
      (call-as-load nil nil (lambda () (%run-linked-object object))))))

(defun entry-function (entry)
  (if (consp entry)
      (let ((symbol (find-symbol (cdr entry) (global-package (car entry)))))
        (unless (and symbol (fboundp symbol))
          (error "The entry point ~A::~A is not a function of this program." (car entry) (cdr entry)))
        symbol)
      entry))

(defun preload-program ()
  (let ((output (first *arguments*))
        (*address-keyed-tables* '()))
    (set-arguments '())
    (when (call-catching-exit #'run-linked-objects)
      (format *stderr* "~&The program exited while it was being preloaded.~%")
      (exit 1))
    (entry-function *entry*)
    (mapc #'funcall *save-hooks*)
    ;; What only weak references hold would otherwise last as long as the program.
    (gc :full t)
    (mapc #'%erase-hash-table-addresses
          (remove nil (mapcar #'weak-pointer-value (shiftf *address-keyed-tables* :none))))
    (without-interrupts (write-image output *entry*))))

(defun run-program-entry ()
  (%catch-signals t)
  (mapc #'funcall *init-hooks*)
  (run-linked-objects)
  (when *entry*
    (funcall (entry-function *entry*))))

(defun %start ()
  (initialize-process)
  (end-process (or (call-catching-exit (or *preloader* #'run-program-entry)) 0)))
