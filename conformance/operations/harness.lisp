;;;; The harness and the data of the small timed loops in the other files of this folder.
;;;;
;;;; Compile and load this file, then one of the others, and call (OPERATIONS:RUN) in a writable folder. Each DEFLOOP
;;;; prints `NAME MILLISECONDS CHECKSUM`. The checksum is the same in every conforming Lisp with 64-bit words.

(defpackage "OPERATIONS" (:use "COMMON-LISP") (:export "RUN"))
(in-package "OPERATIONS")

(defvar *loops* '())

(declaim (notinline opaque))
(defun opaque (value)
  "Return VALUE, hiding it from the compiler."
  value)

(defmacro defloop (name count bindings &body body)
  "Time COUNT runs of BODY, which sees the counter I and returns an integer for the checksum.
BINDINGS are made in order, before the clock starts, and the compiler learns nothing of their values."
  (let ((function (intern (concatenate 'string "LOOP/" (symbol-name name)))))
    `(progn
       (defun ,function (count)
         (declare (type (integer 0 1000000000) count))
         (let* (,@(loop for (variable form) in bindings collect `(,variable (opaque ,form)))
                (checksum 0)
                (start (get-internal-run-time)))
           (dotimes (i count)
             (setf checksum (logand (+ checksum (progn ,@body)) #xFFFFFFF)))
           (values (- (get-internal-run-time) start) checksum)))
       (push (list ,(string-downcase name) ',function ,count) *loops*))))

(defmacro truth (form) `(if ,form 1 0))
(defmacro size (form) `(length (opaque ,form)))
(defmacro low (form) `(logand (opaque ,form) 255))
(defmacro whole (form) `(values (truncate (opaque ,form))))
(defmacro pick (vector) `(svref ,vector (logand i (1- (length (the simple-vector ,vector))))))

;;; Data

(defun iota (n) (loop for k below n collect k))
(defun scrambled (n) (loop for k below n collect (mod (* (1+ k) 7919) 10007)))
(defun pairs (n) (loop for k below n collect (cons k (* k k))))
(defun words (n) (loop for k in (scrambled n) collect (coerce (format nil "word-~36R" (* k 977)) '(vector character))))
(defun symbols (n) (mapcar (lambda (word) (intern (string-upcase word) "OPERATIONS")) (words n)))
(defun vec (list &optional (type t)) (make-array (length list) :element-type type :initial-contents list))
(defun growable (items &optional (type t))
  (make-array (length items) :element-type type :initial-contents items :adjustable t :fill-pointer t))
(defun text (n)
  (let ((string (make-string n))
        (source "the quick brown fox, jumps over a lazy dog "))
    (dotimes (k n string)
      (setf (char string k) (char source (mod k (length source)))))))
(defun base-text (n) (coerce (text n) 'simple-base-string))
(defun greek (n) (map 'string (lambda (c) (if (alpha-char-p c) (code-char (+ 945 (mod (char-code c) 17))) c)) (text n)))
(defun numbers (n type) (map `(vector ,type) (lambda (k) (coerce k type)) (scrambled n)))
(defun octets (n) (vec (loop for k below n collect (mod (* k 7) 251)) '(unsigned-byte 8)))
(defun bits (n) (vec (loop for k in (scrambled n) collect (logand k 1)) 'bit))
(defun tree (depth) (if (zerop depth) (list 'a 1 "s") (list (tree (1- depth)) depth (tree (1- depth)))))
(defun big (words &optional (base 3))
  (logior 1 (ash 1 (- (* 64 words) 2)) (ldb (byte (- (* 64 words) 2) 0) (expt base (* 41 words)))))
(defun table (test keys)
  (let ((table (make-hash-table :test test)) (n 0))
    (map nil (lambda (key) (setf (gethash key table) (incf n))) keys)
    table))
(defparameter *scratch* "operations.tmp")
(defun scratch-file (string)
  (with-open-file (out *scratch* :direction :output :if-exists :supersede :external-format :utf-8)
    (write-string string out))
  *scratch*)
(defun lines (n) (coerce (format nil "~{~A and some more text on this line~%~}" (words n)) '(vector character)))

(defclass shape () ((x :initarg :x :initform 1 :accessor x) (y :initarg :y :initform 2 :accessor y)))
(defclass circle (shape) ((r :initarg :r :initform 3 :accessor r :type fixnum)))
(defclass ring (circle) ((hole :initarg :hole :initform 1)))
(defmethod print-object ((object ring) stream)
  (print-unreadable-object (object stream :type t) (princ (r object) stream)))
(defstruct point (x 0) (y 0))
(defstruct (point3 (:include point)) (z 0))
(defgeneric kind (object))
(defgeneric meet (a b) (:method (a b) 0))
(macrolet ((define-kinds ()
             (let ((names (loop for k below 64 collect (intern (format nil "KIND-~D" k)))))
               `(progn (defun kinds () (map 'vector #'make-instance ',names))
                       ,@(loop for name in names collect `(defclass ,name (shape) ()))
                       ,@(loop for name in names for k from 0
                               collect `(defmethod kind ((object ,name)) ,k)
                               when (< k 16)
                                 collect `(defmethod meet ((a ,name) (b ,(nth (mod (* k 5) 16) names))) ,k))))))
  (define-kinds))

;;; Running

(defun run (&rest prefixes)
  "Time the loops whose names start with one of PREFIXES, or all that are loaded."
  (let ((*package* (find-package "OPERATIONS"))
        (*print-pretty* nil))
    (loop for (name function count) in (reverse *loops*)
          when (or (null prefixes) (some (lambda (prefix) (eql 0 (search prefix name))) prefixes))
            do (multiple-value-bind (ticks checksum) (funcall function count)
                 (format t "~A ~,2F ~D~%" name (/ (* ticks 1000d0) internal-time-units-per-second) checksum)
                 (finish-output)))
    (when (probe-file *scratch*)
      (delete-file *scratch*))))
