;;;; What the random programs of `cargo xtask fuzz` use. It is portable, so that SBCL can run them too.

(declaim (type fixnum *fixnum*) (type double-float *double*))
(defvar *fixnum* 0)
(defvar *double* 0d0)
(defvar *integer* 0)
(defvar *object* nil)

(defvar *notes* '() "What the running program has noted, latest first.")

(defstruct (record (:constructor make-record (count word ratio weight content)))
  (count 0 :type fixnum)
  (word 0 :type (unsigned-byte 64))
  (ratio 0f0 :type single-float)
  (weight 0d0 :type double-float)
  (content nil))

(defstruct (point (:constructor make-point (x y)))
  (x 0d0 :type double-float)
  (y nil))

(defclass square () ((side :initarg :side :initform 2 :accessor side)))
(defclass cube (square) ((colour :initform nil)))

(defgeneric area (shape)
  (:method ((shape square)) (* (side shape) (side shape)))
  (:method ((shape cube)) (* 6 (call-next-method))))

(defgeneric weigh (first second)
  (:method (first second) (declare (ignore first second)) 0)
  (:method ((first integer) (second real)) (+ 1 (call-next-method)))
  (:method ((first number) (second float)) (+ 2 (call-next-method)))
  (:method ((first list) (second (eql 0))) 4))

(define-condition alarm (error) ())

(declaim (notinline note opaque collect))

(defun note (object)
  "Make OBJECT, and the order in which it was reached, part of the program's result."
  (push object *notes*)
  object)

(defun opaque (object)
  "Return OBJECT in a way that hides its type from the compiler."
  object)

(defun collect ()
  "Move the young objects."
  #+funcl (funcl:gc)
  nil)

(defmacro checked (type form)
  "Declare a type that may be false. SBCL's interpreter would not check it."
  #+funcl `(the ,type ,form)
  #-funcl `(let ((value ,form))
             (if (typep value ',type) value (error 'type-error :datum value :expected-type ',type))))

(defun note-calls (name)
  "Give the global function NAME a definition that notes each call."
  (let ((original (fdefinition name)))
    (setf (fdefinition name) (lambda (&rest arguments) (note :called) (apply original arguments)))))

(defmacro with-restored-definition (name &body forms)
  `(let ((original (fdefinition ',name)))
     (unwind-protect (progn ,@forms) (setf (fdefinition ',name) original))))

(defmacro with-noted-calls (name form)
  `(with-restored-definition ,name (note-calls ',name) ,form))

(defun sample (type dimensions seed)
  "Return an array whose elements depend on SEED. A few may be extreme."
  (let ((array (make-array dimensions :element-type type))
        (is-tame (evenp seed)))
    (dotimes (index (array-total-size array) array)
      (setf seed (mod (+ (* seed 48271) 11) 2147483647)
            (row-major-aref array index)
            (let ((kind (if is-tame 9 (mod (ash seed -5) 40)))
                  (small (1+ (mod (ash seed -13) 11))))
              (cond ((symbolp type)
                     (coerce (case kind (0 0) (1 (if (eq type 'double-float) 1d200 1e30)) (t (/ (- small 5.5d0) 3)))
                             type))
                    ((< kind 34) small)
                    (t (ash (if (eq (first type) 'unsigned-byte) seed (- seed (expt 2 30))) (- (second type) 31)))))))))

(defun note-array-loop (function first second &rest numbers)
  "Note the outcome of a loop over two arrays, and what it has left in them."
  (note (handler-case (apply function first second (row-major-aref second 2) numbers)
          (error () :stopped)))
  (note (list first second)))

(defun show-float (float)
  "Write FLOAT exactly, as an odd integer and a power of two."
  (multiple-value-bind (significand exponent sign) (integer-decode-float float)
    (let ((zeros (1- (integer-length (logand significand (- significand))))))
      (write-string (if (minusp sign) "-" "+"))
      (princ (ash significand (- zeros)))
      (write-string (if (typep float 'double-float) "D" "F"))
      (princ (if (zerop float) 0 (+ exponent zeros))))))

(defun show (object)
  (typecase object
    (float (show-float object))
    (character (show (list :character (char-code object))))
    (function (show :function))
    (array (show (loop for index below (array-total-size object) collect (row-major-aref object index))))
    (record (show (list (record-count object) (record-word object) (record-ratio object) (record-weight object)
                        (record-content object))))
    (point (show (list (point-x object) (point-y object))))
    (cons (write-string "(")
          (loop for (item . more) on object
                do (show item)
                   (write-string (if more " " ")"))))
    (t (princ object))))

(defun try (program &rest arguments)
  "Call PROGRAM, and print a line with its outcome, its notes and the special variables."
  (let* ((*fixnum* 3) (*double* 1.5d0) (*integer* -7) (*object* nil) (*notes* '()) (*print-pretty* nil)
         (has-trapped nil)
         (outcome (handler-case
                      (handler-bind ((arithmetic-error (lambda (condition) (setf has-trapped condition))))
                        (catch 'top (multiple-value-list (apply program arguments))))
                    (alarm () :alarm)
                    (error () :error))))
    ;; A cleanup may give the call another outcome while a trap unwinds it.
    (show (if has-trapped :arithmetic-error outcome))
    (show (list (reverse *notes*) *fixnum* *double* *integer* *object*))
    (terpri)))
