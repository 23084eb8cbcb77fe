(defstruct point x y)
(defun add-text (count)
  (let ((text "two"))
    (+ count text)))
;   ^ warning: SIMPLE-STRING; expected NUMBER
(defun declared (name)
  (declare (string name))
  (car name))
; ^ warning: STRING; expected LIST
(defun tested (thing)
  (when (symbolp thing)
    (point-x thing)))
;   ^ warning: SYMBOL; expected POINT
(defun too-large ()
  (the (unsigned-byte 8) 256))
; ^ warning: expected (INTEGER 0 255)
(declaim (ftype (function (fixnum) fixnum) proclaimed))
(defun constants (list)
  (print (length 5))
;        ^ warning: the argument 5 of LENGTH is not of type SEQUENCE
  (print (gethash list :table))
;        ^ warning: :TABLE of GETHASH is not of type HASH-TABLE
  (print (proclaimed "one"))
;        ^ warning: "one" of PROCLAIMED is not of type FIXNUM
  (print (declared 'name)))
;        ^ warning: NAME of DECLARED is not of type STRING
(defun proclaimed (count) count)
(defun variables (count)
  (declare (fixnum count))
  (gethash :key count))
; ^ warning: the argument COUNT of GETHASH is always of type FIXNUM; expected HASH-TABLE
(defun divided ()
  (/ 1 0))
; ^ warning: division by zero
(defun never-reached (count)
  (declare (fixnum count))
  (when nil (print (length 5)))
  (when (listp count) (print (length count)))
  (typecase count (string (proclaimed "one")))
  (return-from never-reached count)
  (car 5))
(declaim (ftype (function (t) (values function &optional)) handled))
(defun handled (thunk)
  (handler-case (funcall thunk)
    (error (condition) (return-from handled condition))))
(defun sized (array)
  (make-array (subseq (array-dimensions array) 1)))
