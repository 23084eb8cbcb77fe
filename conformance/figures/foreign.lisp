;;;; The workloads behind the figures for C. Each Lisp runs them through its own foreign interface.

(defmacro c-call (name result &rest arguments)
  "Call NAME on ARGUMENTS, each a (type form). The types are :VOID, :INT, :LONG, :DOUBLE and :POINTER."
  #+funcl `(funcl-foreign:foreign-call ,name ,result ,@arguments)
  #+sbcl (flet ((alien (type)
                  (ecase type
                    (:void 'sb-alien:void) (:int 'sb-alien:int) (:long 'sb-alien:long) (:double 'sb-alien:double)
                    (:pointer 'sb-sys:system-area-pointer))))
           `(sb-alien:alien-funcall
             (sb-alien:extern-alien ,name (function ,(alien result) ,@(mapcar #'alien (mapcar #'first arguments))))
             ,@(mapcar #'second arguments))))

(defmacro int-at (pointer offset)
  #+funcl `(funcl-foreign:foreign-ref ,pointer :int ,offset)
  #+sbcl `(sb-sys:signed-sap-ref-32 ,pointer ,offset))

(defmacro with-cell ((pointer) &body body)
  #+funcl `(funcl-foreign:with-foreign-memory (,pointer 8) ,@body)
  #+sbcl `(sb-alien:with-alien ((cell sb-alien:long))
            (let ((,pointer (sb-alien:alien-sap (sb-alien:addr cell)))) ,@body)))

#+funcl
(funcl-foreign:define-callback compare :int ((left :pointer) (right :pointer))
  (- (int-at left 0) (int-at right 0)))

#+sbcl
(sb-alien:define-alien-callable compare sb-alien:int
    ((left sb-sys:system-area-pointer) (right sb-sys:system-area-pointer))
  (- (int-at left 0) (int-at right 0)))

(defun comparison ()
  #+funcl (funcl-foreign:callback-pointer 'compare)
  #+sbcl (sb-alien:alien-sap (sb-alien:alien-callable-function 'compare)))

;;; Each workload returns COUNT if every result is right.

(defun integer-calls (count)
  (declare (type fixnum count))
  (loop for index of-type fixnum below count
        count (= (c-call "abs" :int (:int (- (logand index 255)))) (logand index 255))))

(defun float-calls (count)
  (declare (type fixnum count))
  (loop for index of-type fixnum below count
        count (with-cell (exponent)
                (and (< (c-call "frexp" :double (:double (float (+ index 2) 0d0)) (:pointer exponent)) 1d0)
                     (> (int-at exponent 0) 1)))))

(defun memory-accesses (count)
  (declare (type fixnum count))
  (let ((memory (c-call "malloc" :pointer (:long 4000)))
        (sum 0))
    (declare (type fixnum sum))
    (loop repeat (floor count 1000)
          do (dotimes (index 1000)
               (setf (int-at memory (* 4 index)) index))
             (dotimes (index 1000)
               (incf sum (- (int-at memory (* 4 index)) index -1))))
    sum))

(defun callbacks (count)
  "Sort COUNT numbers with qsort."
  (declare (type (integer 0 100000000) count))
  (let ((memory (c-call "malloc" :pointer (:long (* 4 count)))))
    (dotimes (index count)
      (setf (int-at memory (* 4 index)) (mod (* index 7919) count)))
    (c-call "qsort" :void (:pointer memory) (:long count) (:long 4) (:pointer (comparison)))
    (loop for index below count count (= index (int-at memory (* 4 index))))))
