;;;; Without the compiler: a test, an element type and a slot's name that the library meets only as data.

(defstruct point x)

(defvar *table* (make-hash-table :test 'equalp))
(defvar *type* '(vector (integer 0 200)))
(defvar *slot* 'x)

(defun main ()
  (setf (gethash #("A" 1) *table*) 'found)
  (print (gethash (vector "a" 1.0) *table*))
  (print (funcall (hash-table-test *table*) "a" "A"))
  (print (typep (make-array 1 :element-type '(unsigned-byte 8)) *type*))
  (let ((point (make-point)))
    (setf (slot-value point *slot*) 3)
    (print point)))
