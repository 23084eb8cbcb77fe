;;;; Objects of every standard type, and lists that look like each kind of designator or specifier.

(in-package "ROBUSTNESS")

(defstruct point x (y 0d0 :type double-float))
(defclass shape () ((side :initarg :side :accessor side)))
(defgeneric area (shape)
  (:method ((shape shape)) 1))

(defun scratch-package ()
  (or (find-package "SCRATCH") (make-package "SCRATCH" :use '())))

(defvar *scratch-stream* nil)

(defun forget-scratch-file ()
  (when *scratch-stream*
    (close (shiftf *scratch-stream* nil) :abort t)))

(defun scratch-file (&rest options)
  "Return a stream on a small file. The one before it is closed."
  (forget-scratch-file)
  (unless (probe-file "scratch.txt")
    (with-open-file (out "scratch.txt" :direction :output)
      (write-line "(+ 1 2)" out)))
  (setf *scratch-stream* (apply #'open "scratch.txt" options)))

(defun closed (stream)
  (close stream)
  stream)

(defun displaced-past-the-end (type)
  (let ((target (make-array 500 :element-type type :adjustable t)))
    (prog1 (make-array 400 :element-type type :displaced-to target :displaced-index-offset 5)
      (adjust-array target 1))))

(defvar *arguments* '() "The arguments of the call that is being tried.")

(defun spoil-arguments (&rest ignored)
  "A callback that shrinks whatever its caller is working on."
  (declare (ignore ignored))
  (dolist (object *arguments* (one-in 2))
    (typecase object
      (cons (setf (cdr (if (consp (cdr object)) (cdr object) object)) (pick '(nil 1))))
      (hash-table (clrhash object))
      (vector (when (adjustable-array-p object)
                (adjust-array object 0 :fill-pointer (and (array-has-fill-pointer-p object) 0)))))))

(defmacro specimens (&body forms)
  `(vector ,@(loop for form in forms
                   collect `(cons ',form (lambda () ,(if (typep form '(cons (eql quote))) `(copy-tree ,form) form))))))

(defparameter *specimens*
  (specimens
    0 1 2 3 -1 37 200 70000 most-positive-fixnum most-negative-fixnum (expt 2 62) (expt 2 64) (- (expt 10 30))
    1/3 -7/2 0.0 1.5 -2.5d0 1d300 least-positive-double-float most-positive-single-float #c(1 2) #c(0d0 -1d0)
    #\a #\7 #\Newline (code-char 955) (code-char #xD800)
    nil t :key (make-symbol "FRESH") (intern "NAME" (scratch-package))
    'list 'vector 'string 'character 'bit 'double-float 'integer 'point 'shape 'side 'x 'error 'function '*
    'hash-table 'pathname 'file-stream 'readtable 'random-state 'restart 'standard-class 'standard-generic-function
    '(1) '(1 2 3) '(5 4 3 2 1 0 9 8 7 6 5 4 3 2 1 0 9 8 7 6) '(2 2) '(1 . 2) '(1 2 . 3) '(nil) '(-1) '(#\a #\b) '((a . 1) (b . 2)) '((1 2) (3 4)) '(a 1 b)
    '(:key 1) '("a" "b") '(:relative "a") '(setf side) '(setf 1) '(lambda (x) x) '(lambda . 1) '(integer 0 5)
    '(integer a) '(vector t 2) '(array bit (2 . 2)) '(or list vector) '(not) '(satisfies 1) '(unsigned-byte 8)
    '(complex 1) '(special 1) '(optimize (speed . 1))
    (copy-seq "") (copy-seq "abc") (copy-seq "12") (copy-seq "~A~D") (copy-seq "*.*") (coerce "abc" 'base-string)
    (make-array 4 :element-type 'character :initial-element #\b :fill-pointer 2 :adjustable t)
    (make-array 2 :element-type 'character :displaced-to (copy-seq "abcd") :displaced-index-offset 1)
    (vector) (vector 1 2 3) (vector #\a nil) (copy-seq #*101) (make-array 70 :element-type 'bit)
    (make-array 3 :element-type '(unsigned-byte 8)) (make-array 3 :element-type 'double-float)
    (make-array 0 :element-type nil) (make-array 3 :fill-pointer 1) (make-array 2 :adjustable t)
    (make-array '()) (make-array '(2 2)) (make-array '(2 2) :element-type 'bit) (make-array '(2 0 3))
    (displaced-past-the-end t) (displaced-past-the-end 'character) (displaced-past-the-end 'bit)
    #'identity #'list #'< #'values (constantly t) #'spoil-arguments #'area
    (first (funcl-mop:generic-function-methods #'area))
    (make-hash-table) (let ((table (make-hash-table :test 'equalp))) (setf (gethash "a" table) 1) table)
    (scratch-package) (let ((package (make-package "DELETED" :use '()))) (delete-package package) package)
    (make-pathname :name "scratch" :type "txt") (make-pathname :name :wild) (logical-pathname "HERE:A.B")
    (make-string-input-stream "ab (c") (make-string-output-stream) (make-broadcast-stream)
    (make-concatenated-stream) (make-synonym-stream (make-symbol "UNBOUND")) (closed (make-string-output-stream))
    (make-echo-stream (make-string-input-stream "a") (make-string-output-stream))
    (scratch-file) (scratch-file :direction :io :if-exists :overwrite :element-type '(unsigned-byte 8))
    (closed (scratch-file))
    (copy-readtable nil) (copy-pprint-dispatch nil) (make-random-state) (byte 3 2)
    (make-point :x 1) (make-instance 'shape) (find-class 'shape) (find-class 'point) (find-class 'cons)
    (find-class 'hash-table) (find-class 'string-stream) (find-class 'standard-method)
    (first (funcl-mop:class-direct-slots (find-class 'shape))) (first (funcl-mop:class-slots (find-class 'point)))
    (make-condition 'simple-error :format-control "Oops.") (make-condition 'warning)
    (restart-case (find-restart 'expired) (expired ())))
  "Pairs of a form and a function that evaluates it, so that no call spoils an object for the next.")

(setf (logical-pathname-translations "HERE") '(("*.*.*" "*.*")))

(defun specimen-form (specimen) (car specimen))
(defun specimen-object (specimen) (funcall (cdr specimen)))

(defparameter *keywords*
  (map 'vector (lambda (keyword) (cons keyword (constantly keyword)))
       '(:abort :adjustable :allow-other-keys :array :base :case :circle :count :defaults :device :direction
         :directory :displaced-index-offset :displaced-to :element-type :end :end1 :end2 :environment :escape
         :external-format :fill-pointer :from-end :host :if-does-not-exist :if-exists :initial-contents
         :initial-element :initial-value :junk-allowed :key :lambda-list :length :level :lines :miser-width :name
         :nicknames :output-file :pprint-dispatch :preserve-whitespace :pretty :radix :readably :rehash-size
         :rehash-threshold :right-margin :side :size :slot-names :start :start1 :start2 :stream :test :test-not
         :type :use :version :output :io :supersede :common :wild :linear :block :line :upcase))
  "Specimens for the keywords that the standard's functions take.")
