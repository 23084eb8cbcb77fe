;;;; SB-SYS: pointers, pinning, and streams on descriptors.

(in-package "FUNCL-INTERNALS")

;;; Pointers

(define-type-alias sb-sys:system-area-pointer foreign-pointer)
(define-type-alias sb-sys:memory-fault-error memory-fault)

(define-alias sb-sys:system-area-pointer-p (object) (pointerp object))
(define-alias sb-sys:int-sap (address) (make-pointer address))
(define-alias sb-sys:sap-int (sap) (pointer-address sap))
(define-alias sb-sys:sap+ (sap offset) (pointer+ sap offset))
(define-alias sb-sys:sap- (sap other) (- (pointer-address sap) (pointer-address other)))
(define-alias sb-sys:sap= (sap other) (pointer= sap other))
(define-alias sb-sys:sap< (sap other) (< (pointer-address sap) (pointer-address other)))
(define-alias sb-sys:sap<= (sap other) (<= (pointer-address sap) (pointer-address other)))
(define-alias sb-sys:sap> (sap other) (> (pointer-address sap) (pointer-address other)))
(define-alias sb-sys:sap>= (sap other) (>= (pointer-address sap) (pointer-address other)))

(defun sap-place (sap type offset)
  "Return the place that an accessor's call means. SBCL's collector leaves a vector alone while a register points into
it, so programs use the result of VECTOR-SAP without a pin."
  (if (typep sap '(cons (eql sb-sys:vector-sap) (cons t null)))
      `(raw-element (the (sb-kernel:simple-unboxed-array (*)) ,(second sap)) ,type ,offset)
      `(foreign-ref ,sap ,type ,offset)))

(macrolet ((define (&rest names-and-types)
             `(progn ,@(loop for (name type) on names-and-types by #'cddr
                             collect `(define-alias ,name (sap offset) (foreign-ref sap ,type offset) :settable t)
                             collect `(define-source-transform ,name (sap offset) (sap-place sap ,type offset))
                             collect `(define-setf-expander ,name (sap offset &environment environment)
                                        (get-setf-expansion (sap-place sap ,type offset) environment))))))
  (define sb-sys:sap-ref-8 :uint8 sb-sys:sap-ref-16 :uint16 sb-sys:sap-ref-32 :uint32 sb-sys:sap-ref-64 :uint64
          sb-sys:signed-sap-ref-8 :int8 sb-sys:signed-sap-ref-16 :int16 sb-sys:signed-sap-ref-32 :int32
          sb-sys:signed-sap-ref-64 :int64 sb-sys:sap-ref-word :uint64 sb-sys:signed-sap-ref-word :int64
          sb-sys:sap-ref-single :float sb-sys:sap-ref-double :double sb-sys:sap-ref-sap :pointer))

(defun sb-sys:find-foreign-symbol-address (name)
  "Return the address of the C symbol NAME, or NIL."
  (find-c-symbol name))

(defun object-pin (object)
  "Only a vector's address can be asked for, so nothing else needs a pin."
  (and (arrayp object) (pin-holder (values (array-storage object)))))

(defmacro sb-sys:with-pinned-objects ((&rest objects) &body body)
  "Run BODY while OBJECTS stay where they are."
  (if objects
      `(let ((*pin* (object-pin ,(first objects))))
         (sb-sys:with-pinned-objects ,(rest objects) ,@body))
      `(locally ,@body)))

(define-inline sb-sys:vector-sap (vector)
  "Return a pointer to the elements of VECTOR, which is pinned."
  (exposed-storage-pointer (the (sb-kernel:simple-unboxed-array (*)) vector)))

;;; Streams

(define-type-alias sb-int:character-decoding-error decoding-error)
(define-type-alias sb-int:character-encoding-error encoding-error)

(define-type-alias sb-sys:fd-stream system-stream)

(define-alias sb-sys:fd-stream-p (object) (typep object 'system-stream))
(define-alias sb-impl:fd-stream-timeout (stream) (stream-timeout stream) :settable t)

(defun sb-sys:fd-stream-fd (stream)
  "Return the descriptor of STREAM, or -1 if it is closed."
  (if (descriptor-live-p (input-half stream)) (stream-descriptor stream) -1))

(defvar sb-sys:*tty* *terminal-io* "The stream of the terminal, which is that of standard input and output.")

(defun flush-after (stream)
  "Make the descriptor STREAM send whatever is written to it at once."
  (let ((write-char (%stream-write-char-function stream))
        (write-string (%stream-write-string-function stream)))
    (setf (descriptor-unbuffered-p stream) t)
    (unless (eq write-char #'refuse-character-output)
      (flet ((send (stream)
               (flush-descriptor-stream stream)
               (setf (%stream-output-limit stream) 0)))
        (setf (%stream-write-char-function stream)
              (lambda (stream char) (funcall write-char stream char) (send stream))
              (%stream-write-string-function stream)
              (lambda (stream string start end) (funcall write-string stream string start end) (send stream)))))))

(defun apply-buffering (stream buffering)
  "Give the descriptor STREAM that way to buffer its output, and return it."
  (ecase buffering
    (:full)
    (:line (setf (descriptor-line-buffered-p stream) t))
    (:none (flush-after stream)))
  stream)

(defun sb-sys:make-fd-stream (descriptor &key (input nil input-p) (output nil output-p) (element-type 'character)
                                           (buffering :full) (external-format :default) timeout name auto-close
                              &allow-other-keys)
  "Return a stream on DESCRIPTOR. With AUTO-CLOSE it is closed once the program has dropped it."
  (let* ((input (or input (not (or input-p output-p))))
         (stream (apply #'make-descriptor-stream descriptor
                        :direction (cond ((not output) :input) (input :io) (t :output))
                        :element-type element-type :external-format external-format :timeout timeout
                        (and name (list :name (princ-to-string name))))))
    (apply-buffering (if auto-close (close-when-dropped stream) stream) buffering)))

(defun sb-sys:wait-until-fd-usable (descriptor direction &optional timeout serve-events)
  "Wait until DESCRIPTOR is ready for :INPUT or :OUTPUT. Return false if TIMEOUT seconds pass first."
  (declare (ignore serve-events))
  (await-descriptor descriptor (ecase direction (:input nil) (:output t)) timeout))
