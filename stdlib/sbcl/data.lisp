;;;; SB-EXT, SB-INT, SB-KERNEL and SB-ROTATE-BYTE: numbers, arrays, hash tables and memory.

(in-package "FUNCL-INTERNALS")

;;; Floats

(macrolet ((define (&rest names-and-values)
             `(progn ,@(loop for (name value) on names-and-values by #'cddr
                             collect `(defconstant ,name ,value ,(format nil "The same as ~A." value))))))
  (define sb-ext:short-float-positive-infinity single-float-positive-infinity
          sb-ext:short-float-negative-infinity single-float-negative-infinity
          sb-ext:long-float-positive-infinity double-float-positive-infinity
          sb-ext:long-float-negative-infinity double-float-negative-infinity))

(defun sb-ext:float-denormalized-p (float)
  "Return true if FLOAT is not zero, and has less than the full precision."
  (and (%float-finite-p (the float float)) (< 0 (float-precision float) (float-digits float))))

(defun sb-ext:float-trapping-nan-p (float)
  "Return true if FLOAT is a NaN that is not quiet."
  (and (float-nan-p float) (not (logbitp (- (float-digits float) 2) (float-bits float)))))

(define-alias sb-kernel:single-float-bits (float) (%single-bits (the single-float float)))
(define-alias sb-kernel:double-float-bits (float) (%double-bits (the double-float float)))
(define-alias sb-kernel:double-float-high-bits (float) (ash (%double-bits (the double-float float)) -32))
(define-alias sb-kernel:double-float-low-bits (float) (logand (%double-bits (the double-float float)) #xFFFFFFFF))
(define-alias sb-kernel:make-single-float (bits) (%bits-single (the (signed-byte 32) bits)))
(define-alias sb-kernel:make-double-float (high low)
  (%bits-double (logior (ash (the (signed-byte 32) high) 32) (the (unsigned-byte 32) low))))

(defun sb-int:get-floating-point-modes ()
  "Return the modes of this thread, as the arguments of SET-FLOATING-POINT-MODES."
  (destructuring-bind (&key traps rounding-mode exceptions) (float-modes)
    (list :traps traps :rounding-mode rounding-mode :current-exceptions exceptions :accrued-exceptions exceptions
          :fast-mode nil)))

(defun sb-int:set-floating-point-modes (&rest modes &key traps rounding-mode (current-exceptions '() current-p)
                                                      (accrued-exceptions '() accrued-p) fast-mode)
  "Change those modes of this thread that are given. The processor has no FAST-MODE."
  (declare (ignore traps rounding-mode fast-mode))
  (apply #'set-float-modes :allow-other-keys t
         (if (or current-p accrued-p) (list* :exceptions (union current-exceptions accrued-exceptions) modes) modes)))

;;; Integers

(define-alias sb-kernel:%multiply-high (a b) (%multiply-high (the sb-ext:word a) (the sb-ext:word b)))

(define-inline sb-int:mix (hash other)
  "Return a hash code that depends on both, and on their order."
  (declare (type (and fixnum unsigned-byte) hash other))
  (let ((product (logand (* (logand (+ (* hash 33) other) sb-ext:most-positive-word) #x9E3779B97F4A7C15)
                         sb-ext:most-positive-word)))
    (logand (logxor product (ash product -32)) most-positive-fixnum)))

(defun sb-rotate-byte:rotate-byte (count byte integer)
  "Return INTEGER with the bits of BYTE rotated to the left by COUNT places."
  (let ((size (byte-size byte))
        (bits (ldb byte integer)))
    (if (zerop size)
        integer
        (let ((count (mod count size)))
          (dpb (logior (ash bits count) (ash bits (- count size))) byte integer)))))

(define-source-transform sb-rotate-byte:rotate-byte (&whole form count byte integer)
  (if (typep byte '(cons (eql byte) (cons (integer 1 64) (cons (eql 0) null))))
      (let* ((size (second byte))
             (mask (1- (ash 1 size))))
        (with-gensyms (places whole bits rotated)
          `(let* ((,places (mod (the integer ,count) ,size))
                  (,whole (the integer ,integer))
                  (,bits (logand ,whole ,mask))
                  (,rotated (logior (logand (ash ,bits ,places) ,mask) (ash ,bits (- ,places ,size)))))
             (if (typep ,whole '(unsigned-byte ,size)) ,rotated (logior (logandc2 ,whole ,mask) ,rotated)))))
      form))

(defun sb-ext:seed-random-state (&optional seed)
  "Like MAKE-RANDOM-STATE. A SEED that is an integer or a vector of integers gives the same state each time."
  (declare (type (or boolean random-state (integer 0) (vector integer)) seed))
  (if (typep seed '(or boolean random-state))
      (make-random-state seed)
      (let ((state (%make-random-state)))
        (flet ((mix (integer)
                 (loop for position from 0 to (integer-length integer) by 32
                       do (setf (%random-state-b state)
                                (logxor (%random-state-b state) (ldb (byte 32 position) integer)))
                          (loop repeat 16 do (%random-32 state)))))
          (map nil #'mix (if (integerp seed) (list seed) seed)))
        state)))

;;; Arrays

(defmacro raw-element (vector type offset)
  "The place at OFFSET in the memory of VECTOR. It needs no pin: nothing runs between taking and using the address."
  (once-only (vector offset)
    `(foreign-ref (storage-pointer ,vector) ,type ,offset)))

(define-setf-expander raw-element (vector type offset)
  (with-gensyms (holder place value)
    (values (list holder place) (list vector offset) (list value)
            `(setf (foreign-ref (storage-pointer ,holder) ,type ,place) ,value)
            `(foreign-ref (storage-pointer ,holder) ,type ,place))))

(defun array-storage (array)
  "Return the simple vector that holds the elements of ARRAY, and the index of the first."
  (let ((size (array-total-size array)))
    (%with-array-data ((data (if (array-has-fill-pointer-p array)
                                 (make-array size :displaced-to array :element-type (array-element-type array))
                                 array))
                       (start 0) (end size))
      (values data start))))

(defun sb-ext:array-storage-vector (array)
  "Return the simple vector that holds the elements of ARRAY, which is not displaced."
  (when (array-displacement array)
    (error "~S is displaced, so it has no storage of its own." array))
  (values (array-storage array)))

(defun storage-bounds (array start end fill-pointer-p)
  (multiple-value-bind (data offset) (array-storage array)
    (let ((size (if (and fill-pointer-p (vectorp array)) (length array) (array-total-size array))))
      (unless (and (typep start 'index) (typep end '(or null index)) (<= start (or end size) size))
        (%type-error (cons start end) `(cons (integer 0 ,size) (or null (integer ,start ,size)))))
      (values data (+ offset start) (+ offset (or end size)) offset))))

(defmacro sb-kernel:with-array-data (((data array &key (offset-var (gensym))) (start &optional (first 0))
                                      (end &optional last) &key force-inline check-fill-pointer)
                                     &body body)
  "Run BODY with DATA bound to the simple vector behind ARRAY, and START and END to the places there of FIRST and LAST."
  (declare (ignore force-inline))
  (once-only (array first last)
    `(multiple-value-bind (,data ,start ,end ,offset-var)
         (if (and (typep ,array '(simple-array * (*))) (typep ,first 'index) (typep ,last '(or null index))
                  (<= ,first (or ,last (length ,array)) (length ,array)))
             (values ,array ,first (or ,last (length ,array)) 0)
             (storage-bounds ,array ,first ,last ,check-fill-pointer))
       (declare (type (simple-array * (*)) ,data) (type index ,start ,end ,offset-var)
                (ignorable ,start ,end ,offset-var))
       ,@body)))

(defun sb-kernel:shrink-vector (vector length)
  "Return a vector of the first LENGTH elements of VECTOR, which the caller no longer needs."
  (cond ((array-has-fill-pointer-p vector) (setf (fill-pointer vector) length) vector)
        ((= length (length vector)) vector)
        (t (subseq vector 0 length))))

(defun copy-raw-octets (source source-start target target-start count)
  (declare (type (simple-array * (*)) source target) (type index source-start target-start count))
  (flet ((check (vector start)
           (let ((size (* (length vector) (storage-element-size vector))))
             (when (> (+ start count) size)
               (%type-error (+ start count) `(integer 0 ,size))))))
    (check source source-start)
    (check target target-start))
  (macrolet ((copy (type offset)
               `(setf (raw-element target ,type (+ target-start ,offset))
                      (raw-element source ,type (+ source-start ,offset)))))
    (if (and (eq source target) (< source-start target-start))
        (loop for offset from (1- count) downto 0 do (copy :uint8 offset))
        (let ((words-end (logandc2 count 7)))
          (loop for offset below words-end by 8 do (copy :int64 offset))
          (loop for offset from words-end below count do (copy :uint8 offset))))))

(define-inline sb-kernel:ub8-bash-copy (source source-start target target-start count)
  "Copy COUNT octets between the memory of two specialised vectors."
  (if (and (typep source 'octet-buffer) (typep target 'octet-buffer))
      (replace target source :start1 target-start :end1 (+ target-start count)
                             :start2 source-start :end2 (+ source-start count))
      (copy-raw-octets source source-start target target-start count))
  (values))

(define-inline sb-kernel:%byte-blt (source source-start target target-start target-end)
  "Like UB8-BASH-COPY, up to TARGET-END."
  (sb-kernel:ub8-bash-copy source source-start target target-start (- target-end target-start)))

(defun sb-kernel:copy-ub8-from-system-area (pointer offset target target-start count)
  "Copy COUNT octets from OFFSET after POINTER to the vector of octets TARGET."
  (declare (type octet-buffer target) (type index offset target-start count))
  (dotimes (index count)
    (setf (aref target (+ target-start index)) (foreign-ref pointer :uint8 (+ offset index)))))

(defun sb-kernel:copy-ub8-to-system-area (source source-start pointer offset count)
  "Copy COUNT octets from the vector of octets SOURCE to OFFSET after POINTER."
  (declare (type octet-buffer source) (type index source-start offset count))
  (dotimes (index count)
    (setf (foreign-ref pointer :uint8 (+ offset index)) (aref source (+ source-start index)))))

(define-alias sb-sequence:emptyp (sequence) (if (listp sequence) (null sequence) (zerop (length sequence))))

(defun sb-sequence:make-sequence-like (sequence length &rest options &key initial-element
                                                                       (initial-contents nil contents-p))
  "Return a list if SEQUENCE is one, or else a vector with its element type, of LENGTH elements."
  (etypecase sequence
    (list (when (and contents-p (/= (length initial-contents) length))
            (error "A list of length ~D cannot start with ~D elements." length (length initial-contents)))
     (replace (make-list length :initial-element initial-element) initial-contents))
    (vector (apply #'make-array length :element-type (array-element-type sequence) options))))

(defmacro sb-sequence:dosequence ((element sequence &optional result) &body body)
  "Like DOLIST, for the elements of any SEQUENCE."
  (multiple-value-bind (forms declarations) (%parse-body body)
    `(block nil
       (map nil (lambda (,element) (declare (ignorable ,element)) ,@declarations (tagbody ,@forms)) ,sequence)
       ,(and result `(let ((,element nil)) (declare (ignorable ,element)) ,result)))))

(defmacro sb-int:dovector ((element vector &optional result) &body body)
  "Like DOLIST, for the elements of VECTOR."
  (multiple-value-bind (forms declarations) (%parse-body body)
    (once-only (vector)
      (with-gensyms (index)
        `(dotimes (,index (length (the vector ,vector)) ,result)
           (let ((,element (aref ,vector ,index)))
             ,@declarations
             (tagbody ,@forms)))))))

;;; Hash tables

(defvar *borrowed-table-locks* (make-hash-table :test 'eq :weakness :key)
  "The locks of the tables that are not synchronized.")

(defun table-lock (table)
  (declare (type hash-table table))
  (or (%table-lock table)
      (with-locked-hash-table (*borrowed-table-locks*)
        (or (gethash table *borrowed-table-locks*)
            (setf (gethash table *borrowed-table-locks*) (make-lock :name "hash table"))))))

(defmacro sb-ext:with-locked-hash-table ((table) &body body)
  "Run BODY while no other thread is in such a form for TABLE, or uses it if it is synchronized."
  `(with-recursive-lock ((table-lock ,table)) ,@body))

;;; Memory

(defun sb-ext:gc (&key full (gen 0) &allow-other-keys)
  "Collect garbage now. Naming a generation is like FULL, since there are only two."
  (gc :full (or full (and gen (plusp gen)))))

(defun sb-ext:finalize (object function &key dont-save)
  "Have FUNCTION called once OBJECT has been collected. What an image starts with never is, whatever DONT-SAVE says."
  (declare (ignore dont-save))
  (finalize object function))

(defun sb-ext:get-bytes-consed ()
  "Return how many bytes the process has allocated."
  (values (nth-value 1 (%heap-usage))))

(defun sb-kernel:dynamic-usage ()
  "Return how many bytes of the heap are in use."
  (values (%heap-usage)))

(defun sb-ext:dynamic-space-size ()
  "Return how many bytes of the heap may be in use."
  (%heap-limit))

(define-hints *bytes-consed-between-gcs* (ash 50 20))
(define-alias sb-ext:bytes-consed-between-gcs () *bytes-consed-between-gcs* :settable t)

(defun resource-usage ()
  "Return the microseconds that the process has run for itself and in the system, and its major page faults."
  (with-foreign-memory (usage 144)
    (system-call :getrusage 0 usage)
    (flet ((field (index) (foreign-ref usage :int64 (* 8 index))))
      (list (+ (* 1000000 (field 0)) (field 1)) (+ (* 1000000 (field 2)) (field 3)) (field 9)))))

(defun sb-ext:call-with-timing (timer function &rest arguments)
  "Apply FUNCTION to ARGUMENTS, and then call TIMER with keyword arguments that say what that took."
  (let ((before (append (resource-usage) (resource-readings)))
        (aborted t))
    (unwind-protect (multiple-value-prog1 (apply function arguments) (setf aborted nil))
      (destructuring-bind (user system faults real run collecting bytes)
          (mapcar #'- (append (resource-usage) (resource-readings)) before)
        (declare (ignore run))
        (apply timer :real-time-ms (floor real 1000) :user-run-time-us user :system-run-time-us system
                     :gc-run-time-ms (floor collecting 1000) :gc-real-time-ms (floor collecting 1000)
                     :page-faults faults :bytes-consed bytes (and aborted '(:aborted t)))))))

(define-symbol-macro sb-ext:*gc-run-time* (nth-value 2 (%heap-usage)))
(define-symbol-macro sb-ext:*gc-real-time* (nth-value 2 (%heap-usage)))
