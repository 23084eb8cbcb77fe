;;;; Data and control flow (chapter 5): the four equality predicates.
;;;; Arrays and instances are compared in functions of their own, since they need later chapters.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t) (values boolean &optional)) equal %equal equalp))

(defun eq (x y)
  "Return true if X and Y are the same object."
  (eq x y))

(defun eql (x y)
  "Return true if X and Y are the same object, or numbers of one type with one value."
  (eql x y))

(defmacro %same-elements-p (length (index) test)
  `(dotimes (,index ,length t)
     (unless ,test
       (return nil))))

(defun %vectors-equal (x y)
  "Return true if X and Y, two strings or two bit vectors, have the same active elements."
  (and (= (length x) (length y))
       (%same-elements-p (length x) (index) (eq (aref x index) (aref y index)))))

(defmacro %simple-strings-equal (x y)
  `(let ((length (%vector-length ,x)))
     (and (= length (%vector-length ,y))
          (if (and (>= length 24) (= (%vector-kind ,x) (%vector-kind ,y)))
              (eq (%vector-common-prefix ,x 0 ,y 0 length) length)
              (%same-elements-p length (index) (eq (%vector-ref ,x index) (%vector-ref ,y index)))))))

(defun %strings-equal (x y)
  (typecase x
    ((simple-array character (*))
     (typecase y
       ((simple-array character (*)) (%simple-strings-equal x y))
       (simple-base-string (%simple-strings-equal x y))
       (t (%vectors-equal x y))))
    (simple-base-string
     (if (typep y 'simple-base-string)
         (%simple-strings-equal x y)
         (%strings-equal y x)))
    (t (%vectors-equal x y))))

(defun %instances-equal (x y)
  (and (%structure-instance-p x) (pathnamep x) (pathnamep y) (%pathname-equal x y) t))

(defun %equal (x y)
  (do () ((eq x y) t)
    (cond ((atom x)
           (return (typecase x
                     ((or fixnum symbol) nil)
                     (string (and (typep y 'string) (%strings-equal x y)))
                     (bit-vector (and (typep y 'bit-vector) (%vectors-equal x y)))
                     (%instance (and (typep y '%instance) (%instances-equal x y)))
                     (t (eql x y)))))
          ((and (consp y) (or (eq (%car x) (%car y)) (%equal (%car x) (%car y))))
           (setq x (%cdr x) y (%cdr y)))
          (t (return nil)))))

(defun equal (x y)
  "Return true if X and Y are EQL, or are conses, strings, bit vectors or pathnames with EQUAL parts."
  (%equal x y))

(define-source-transform equal (x y)
  (once-only (x y)
    `(cond ((eq ,x ,y) t)
           ((%known-typep ,x '(or symbol fixnum character)) nil)
           ((%known-typep ,y '(or symbol fixnum character)) nil)
           (t (%equal ,x ,y)))))

(defun %arrays-equalp (x y)
  (cond ((and (simple-vector-p x) (simple-vector-p y))
         (and (= (length x) (length y))
              (%same-elements-p (length x) (index) (equalp (svref x index) (svref y index)))))
        ((and (typep x '(simple-array character (*))) (typep y '(simple-array character (*))))
         (and (= (length x) (length y))
              (%same-elements-p (length x) (index)
                                (or (eq (aref x index) (aref y index)) (char-equal (aref x index) (aref y index))))))
        ((and (vectorp x) (vectorp y))
         (and (= (length x) (length y))
              (%same-elements-p (length x) (index) (equalp (aref x index) (aref y index)))))
        (t (and (equal (array-dimensions x) (array-dimensions y))
                (%same-elements-p (array-total-size x) (index)
                                  (equalp (row-major-aref x index) (row-major-aref y index)))))))

(defun %instances-equalp (x y)
  (cond ((not (and (eq (%instance-layout x) (%instance-layout y)) (%structure-instance-p x))) nil)
        ((hash-table-p x) (%hash-tables-equalp x y))
        ((pathnamep x) (%instances-equal x y))
        ((%equalp-only-to-itself-p x) nil)
        (t (%structure-slots-equalp x y))))

(defun equalp (x y)
  "Like EQUAL, but numbers are compared by =, characters regardless of case, and all arrays, structures
and hash tables by their contents."
  (do () ((eq x y) t)
    (cond ((atom x)
           (return (typecase x
                     (number (and (typep y 'number) (= x y)))
                     (character (and (typep y 'character) (char-equal x y) t))
                     (array (and (typep y 'array) (%arrays-equalp x y)))
                     (%instance (and (typep y '%instance) (%instances-equalp x y))))))
          ((and (consp y) (equalp (%car x) (%car y)))
           (setq x (%cdr x) y (%cdr y)))
          (t (return nil)))))
