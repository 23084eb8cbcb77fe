;;;; Conses (chapter 14): building, copying, joining and cutting lists.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function * (values list &optional)) make-list copy-list copy-alist butlast nbutlast ldiff)
         (ftype (function (t) (values (or index null) &optional)) list-length))

(defun list (&rest objects)
  "Return a new list of OBJECTS."
  objects)

(defun list* (object &rest more)
  "Return a list of the arguments but the last, which becomes its tail."
  (let ((head '()) (last nil))
    (dolist (next more)
      (%enqueue object head last)
      (setq object next))
    (cond (last (setf (%cdr last) object)
                head)
          (t object))))

(defun make-list (size &key initial-element)
  "Return a new list of SIZE elements, each INITIAL-ELEMENT."
  (declare (type index size))
  (let ((list '()))
    (dotimes (index size list)
      (push initial-element list))))

(defun list-length (list)
  "Return the length of LIST, or NIL if it is circular."
  (let ((tail list) (mark (%unbound)) (length 0) (next-mark 64))
    (declare (type index length next-mark))
    ;; The mark moves at doubling intervals, so it is met again once an interval covers the circle.
    (do () ((atom tail) (if tail (%type-error tail 'list) length))
      (setq tail (%cdr tail)
            length (%truly-the index (+ length 1)))
      (when (eq tail mark)
        (return nil))
      (when (= length next-mark)
        (setq mark tail next-mark (* 2 length))))))

(defun copy-list (list)
  "Return a copy of the conses that make up LIST, which may be dotted."
  (declare (list list))
  (do ((head '())
       (last nil)
       (tail list (%cdr tail)))
      ((atom tail)
       (when last (setf (%cdr last) tail))
       head)
    (%enqueue (%car tail) head last)))

(defun copy-alist (alist)
  "Return a copy of ALIST and of its pairs."
  (let ((head '()) (last nil))
    (dolist (pair alist head)
      (%enqueue (if (consp pair) (cons (car pair) (cdr pair)) pair) head last))))

(define-inline acons (key datum alist)
  "Return ALIST with the pair of KEY and DATUM in front."
  (cons (cons key datum) alist))

(defun pairlis (keys data &optional alist)
  "Return ALIST with pairs of the elements of KEYS and DATA in front."
  (dolist (key keys)
    (setq alist (acons key (car (the cons data)) alist))
    (pop data))
  (when data
    (%type-error data 'null))
  alist)

(define-inline %last-cons (list)
  "Return the last cons of LIST, which is not empty."
  (do* ((tail (the cons list) next)
        (next (%cdr tail) (%cdr tail)))
       ((atom next) tail)))

(defun %last (list)
  (declare (list list))
  (and list (%last-cons list)))

(defun last (list &optional (n 1))
  "Return the last N conses of LIST."
  (declare (list list) (type unsigned-byte n))
  (let ((leader list))
    (dotimes (index n)
      (if (consp leader)
          (setq leader (%cdr leader))
          (return-from last list)))
    (do ((tail list (cdr tail)))
        ((atom leader) tail)
      (setq leader (%cdr leader)))))

(define-source-transform last (list)
  `(%truly-the list (%last ,list)))

(defun butlast (list &optional (n 1))
  "Return a copy of LIST without its last N conses."
  (declare (list list) (type unsigned-byte n))
  (let ((leader list) (head '()) (last nil))
    (dotimes (index n)
      (if (consp leader)
          (setq leader (%cdr leader))
          (return)))
    (do () ((atom leader) head)
      (setq leader (%cdr leader))
      (%enqueue (pop list) head last))))

(defun nbutlast (list &optional (n 1))
  "Cut the last N conses off LIST."
  (declare (list list) (type unsigned-byte n))
  (let ((count (- (%count-conses list) n)))
    (when (> count 0)
      (setf (cdr (nthcdr (- count 1) list)) nil)
      list)))

(defun ldiff (list object)
  "Return a copy of the part of LIST that precedes its tail OBJECT, or of all of it."
  (declare (list list))
  (do ((head '())
       (last nil)
       (tail list (%cdr tail)))
      ((eql tail object) head)
    (when (atom tail)
      (when last (setf (%cdr last) tail))
      (return head))
    (%enqueue (%car tail) head last)))

(defun tailp (object list)
  "Return true if OBJECT is a tail of LIST."
  (declare (list list))
  (do ((tail list (%cdr tail)))
      ((eql tail object) t)
    (when (atom tail)
      (return nil))))

(defun %nconc-2 (list tail)
  (cond ((endp list) tail)
        (t (setf (%cdr (%last-cons list)) tail)
           list)))

(defun nconc (&rest lists)
  "Join LISTS by changing the last cdr of each. The last one may be any object."
  (let ((result '()) (previous nil))
    (%do-tails (remaining lists result)
      (let ((list (first remaining)))
        (when (rest remaining)
          (unless (listp list) (%type-error list 'list)))
        (if previous
            (setf (cdr previous) list)
            (setq result list))
        (when (and (consp list) (rest remaining))
          (setq previous (%last-cons list)))))))

(defun nreconc (list tail)
  "Reverse LIST in place, and make it end in TAIL."
  (do () ((endp list) tail)
    (let ((next (%cdr list)))
      (setf (%cdr list) tail
            tail list
            list next))))

(define-source-transform append (&rest lists)
  (cond ((rest lists) `(%append-2 ,(first lists) (append ,@(rest lists))))
        (t `(values ,(first lists)))))

(define-source-transform nconc (list tail)
  `(%nconc-2 ,list ,tail))
