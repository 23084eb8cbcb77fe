;;;; Data and control flow (chapter 5): the four equality predicates.
;;;; Arrays and instances are compared in functions of their own, since they need later chapters.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t) (values boolean &optional)) equal %equal equalp %vectors-equal))

(defun eq (x y)
  "Return true if X and Y are the same object."
  (eq x y))

(defun eql (x y)
  "Return true if X and Y are the same object, or numbers of one type with one value."
  (eql x y))

(defun %active-elements-equal (x y)
  (%with-active-elements (data1 start1 end1 x)
    (%with-active-elements (data2 start2 end2 y)
      (let ((count (- end1 start1)))
        (and (= count (- end2 start2))
             (= count (%common-prefix data1 start1 data2 start2 count)))))))

(defun %vectors-equal (x y)
  "Return true if X and Y, two strings or two bit vectors, have the same elements."
  (declare (optimize (safety 0)))
  (macrolet ((differences (index) `(logxor (%word-ref x ,index) (%word-ref y ,index)))
             (compare (shift)
               `(let* ((length (%vector-length x))
                       (size (* length ,(ash 1 shift)))
                       (words (ash size -6)))
                  (cond ((/= length (%vector-length y)) nil)
                        ((> size 1536)
                         (eq (,(if (= shift 0) '%common-prefix '%vector-common-prefix) x 0 y 0 length) length))
                        (t (and (do ((index 1 (+ index 2)))
                                    ((>= index words) (or (> index words) (zerop (differences index))))
                                  (declare (type (integer 0 32) index))
                                  (unless (zerop (logior (differences index) (differences (+ index 1))))
                                    (return nil)))
                                (or (= (logand size 63) 0)
                                    (zerop (logand (ash (differences (+ words 1)) (logand (- size) 63))
                                                   #xFFFFFFFFFFFFFFFF)))))))))
    (cond ((and (typep x '(simple-array character (*))) (typep y '(simple-array character (*)))) (compare 5))
          ((and (typep x 'simple-base-string) (typep y 'simple-base-string)) (compare 3))
          ((and (typep x 'simple-bit-vector) (typep y 'simple-bit-vector)) (compare 0))
          ((and (typep x 'simple-string) (typep y 'simple-string) (/= (%vector-length x) (%vector-length y))) nil)
          (t (%active-elements-equal x y)))))

(defun %instances-equal (x y)
  (and (%structure-instance-p x) (pathnamep x) (pathnamep y) (%pathname-equal x y) t))

(defun %equal (x y)
  (do () ((or (atom x) (atom y) (eq x y)))
    (unless (or (eq (%car x) (%car y))
                (and (not (typep (%car x) 'fixnum)) (%equal (%car x) (%car y))))
      (return-from %equal nil))
    (setq x (%cdr x) y (%cdr y)))
  (or (eq x y)
      (typecase x
        ((or fixnum list symbol) nil)
        (string (and (typep y 'string) (%vectors-equal x y)))
        (bit-vector (and (typep y 'bit-vector) (%vectors-equal x y)))
        (%instance (and (typep y '%instance) (%instances-equal x y)))
        (t (eql x y)))))

(defun equal (x y)
  "Return true if X and Y are EQL, or are conses, strings, bit vectors or pathnames with EQUAL parts."
  (%equal x y))

(define-source-transform equal (x y)
  (once-only (x y)
    `(cond ((eq ,x ,y) t)
           ((%known-typep ,x '(or symbol fixnum character)) nil)
           ((%known-typep ,y '(or symbol fixnum character)) nil)
           (t (%equal ,x ,y)))))

(defun %storage-equalp (data1 start1 data2 start2 count)
  "Return true if COUNT elements of two simple vectors are EQUALP."
  (declare (type storage-vector data1 data2) (type index start1 start2 count))
  (macrolet ((compare (from test)
               `(%do-range (index ,from count t)
                  (let ((left (%vector-ref data1 (%truly-the index (+ start1 index))))
                        (right (%vector-ref data2 (%truly-the index (+ start2 index)))))
                    (unless ,test
                      (return nil)))))
             (both-p (element-type)
               `(and (typep data1 '(simple-array ,element-type (*))) (typep data2 '(simple-array ,element-type (*))))))
    (cond ((and (stringp data1) (stringp data2)) (= (%folded-prefix data1 start1 data2 start2 count) count))
          (t (let ((same (%common-prefix data1 start1 data2 start2 count)))
               (cond ((both-p t) (compare same (or (eq left right) (equalp left right))))
                     ((both-p double-float) (compare same (= left right)))
                     (t (compare same (equalp left right)))))))))

(defun %arrays-equalp (x y)
  (cond ((and (bit-vector-p x) (bit-vector-p y)) (%vectors-equal x y))
        ((or (and (vectorp x) (vectorp y)) (%same-dimensions-p x y))
         (%with-active-elements (data1 start1 end1 x)
           (%with-active-elements (data2 start2 end2 y)
             (and (= (- end1 start1) (- end2 start2))
                  (%storage-equalp data1 start1 data2 start2 (- end1 start1))))))))

(deftype opaque-structure ()
  "The library's structures that are EQUALP only to themselves."
  '(or built-in-stream readtable restart))

(defmacro %do-structure-slots (((&rest bindings) &optional result) &body body)
  "Run BODY for each slot of some structures that have one layout. Each of BINDINGS is (variable structure)."
  (flet ((with-values (reader place)
           `(let ,(mapcar (lambda (binding) `(,(first binding) (,reader ,(second binding) ,place))) bindings)
              ,@body)))
    `(let ((description (%truly-the structure-description
                                    (%layout-descriptor (%instance-layout ,(second (first bindings)))))))
       (if (eql (structure-description-raw-count description) 0)
           (dotimes (index (%truly-the index (structure-description-length description)) ,result)
             ,(with-values '%instance-ref 'index))
           (dolist (slot (structure-description-slots description) ,result)
             ,(with-values '%structure-slot-value 'slot))))))

(defun %instances-equalp (x y)
  (cond ((not (and (eq (%instance-layout x) (%instance-layout y)) (%structure-instance-p x))) nil)
        ((typep x 'hash-table) (%hash-tables-equalp x y))
        ((typep x 'pathname) (%instances-equal x y))
        ((typep x 'opaque-structure) nil)
        (t (%do-structure-slots (((left x) (right y)) t)
             (unless (or (eq left right) (equalp left right))
               (return nil))))))

(defun equalp (x y)
  "Like EQUAL, but numbers are compared by =, characters regardless of case, and all arrays, structures
and hash tables by their contents."
  (do () ((eq x y) t)
    (cond ((atom x)
           (return (typecase x
                     (%instance (and (typep y '%instance) (%instances-equalp x y)))
                     (array (and (typep y 'array) (%arrays-equalp x y)))
                     (number (and (typep y 'number) (= x y)))
                     (character (and (typep y 'character) (char-equal x y) t)))))
          ((and (consp y) (or (eq (%car x) (%car y)) (equalp (%car x) (%car y))))
           (setq x (%cdr x) y (%cdr y)))
          (t (return nil)))))
