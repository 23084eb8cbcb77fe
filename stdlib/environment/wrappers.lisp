;;;; Wrapping global functions and methods, for TRACE, STEP and funcl --test.
;;;;
;;;; A generic function keeps its identity, so that it can still take methods: its discriminating function is wrapped.
;;;; A function calls itself directly, so those calls are patched to go through %CALL-TRACED.

(in-package "FUNCL-INTERNALS")

(defstruct (wrapping (:constructor make-wrapping (purpose name maker)) (:copier nil) (:predicate nil))
  (purpose nil :type symbol :read-only t)
  ;; A function name, or (METHOD name qualifier... specializers).
  (name nil :type (or symbol cons) :read-only t)
  ;; Returns the wrapper of the function that it is given.
  (maker nil :type function :read-only t)
  ;; The function or the method.
  (original nil :type (or null function method))
  ;; What is in the function's cell instead, unless it is generic.
  (wrapper nil :type (or null function)))

(defvar *wrappings* '())

(defvar *self-call-wrappers* '() "An association list from functions to their wrappers.")

(defun %call-traced (function &rest arguments)
  (apply (or (cdr (assoc function *self-call-wrappers*)) function) arguments))

(defun untraced-function (function)
  (let ((wrapping (and function (find function *wrappings* :key #'wrapping-wrapper))))
    (if wrapping (wrapping-original wrapping) function)))

(defun interpose (metaobject interposer)
  (setf *interposers* (remove metaobject *interposers* :key #'car))
  (when interposer
    (push (cons metaobject interposer) *interposers*))
  (let ((generic-function (if (functionp metaobject) metaobject (%method-generic-function metaobject))))
    (when generic-function
      (reset-dispatch generic-function))))

(defun set-self-call-wrapper (function wrapper)
  "Closures share their code, so those that are still wrapped are patched again."
  (setf *self-call-wrappers* (remove function *self-call-wrappers* :key #'car))
  (if wrapper
      (push (cons function wrapper) *self-call-wrappers*)
      (%divert-self-calls function nil))
  (loop for (other) in *self-call-wrappers*
        do (%divert-self-calls other t)))

(defun put-wrapping-on (wrapping original)
  (setf (wrapping-original wrapping) original
        (wrapping-wrapper wrapping) nil)
  (if (typep original '(or method generic-function))
      (interpose original (wrapping-maker wrapping))
      (let ((record (%function-record (wrapping-name wrapping)))
            (wrapper (setf (wrapping-wrapper wrapping) (funcall (wrapping-maker wrapping) original))))
        (set-self-call-wrapper original wrapper)
        (%set-function record wrapper)
        ;; DEFUN calls this, so that the new definition is wrapped too.
        (setf (%info record :tracer) (lambda ()
                                       (set-self-call-wrapper original nil)
                                       (put-wrapping-on wrapping (%symbol-function record)))))))

(defun unwrap (wrapping)
  (declare (type wrapping wrapping))
  (setf *wrappings* (remove wrapping *wrappings*))
  (let ((original (wrapping-original wrapping)))
    (if (wrapping-wrapper wrapping)
        (let ((record (%function-record (wrapping-name wrapping))))
          (setf (%info record :tracer) nil)
          (set-self-call-wrapper original nil)
          (when (eq (%symbol-function record) (wrapping-wrapper wrapping))
            (%set-function record original)))
        (interpose original nil))))

(defun wrapping-in-force-p (wrapping)
  (let ((original (wrapping-original wrapping)))
    (if (functionp original)
        (eq (%symbol-function (%function-record (wrapping-name wrapping))) (or (wrapping-wrapper wrapping) original))
        (%method-generic-function original))))

(defun current-wrappings ()
  "Return the wrappings, less those whose functions or methods have been replaced."
  (mapc #'unwrap (remove-if #'wrapping-in-force-p *wrappings*))
  *wrappings*)

(defun find-wrapping (name)
  (find name (current-wrappings) :key #'wrapping-name :test #'equal))

(defun wrap (purpose name original maker)
  "Have calls of ORIGINAL, which is called NAME, go to what MAKER makes of it. A name has one wrapping at a time."
  (let ((old (find-wrapping name))
        (wrapping (make-wrapping purpose name maker))
        (original (untraced-function original)))
    (when old
      (unwrap old))
    (put-wrapping-on wrapping original)
    (push wrapping *wrappings*)
    wrapping))
