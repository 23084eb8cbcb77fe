;;;; Sequences (chapter 17): the loops and the tests that the sequence functions share.

(in-package "FUNCL-INTERNALS")

;;; Lists

(defun %list-start (list start end)
  "Return the tail of LIST at START, after checking all that can be known of the bounds by then."
  (unless (and (typep start 'index) (or (null end) (and (typep end 'index) (<= start end))))
    (%bounds-error list start end))
  (let ((tail list))
    (%do-range (index 0 start tail)
      (if (consp tail)
          (setq tail (%cdr tail))
          (%list-end-error list tail start end)))))

(declaim (ftype (function (t t t t) nil) %list-end-error))
(defun %list-end-error (list terminator start end)
  "Complain that LIST ends, in the atom TERMINATOR, before it should or improperly."
  (if terminator
      (%type-error terminator 'list)
      (%bounds-error list start end)))

(defmacro %do-list-range ((cell list start end &optional (index (gensym)) result) &body body)
  "Run BODY for each CELL of LIST, and its INDEX, between the bounding indices, which are checked.
LIST, START and END are variables or constants. RESULT sees the tail and the index that follow the range."
  `(do ((,cell (if (or ,end (not (eq ,start 0))) (%list-start ,list ,start ,end) ,list) (%cdr ,cell))
        (,index (%truly-the index ,start) (%truly-the index (+ ,index 1))))
       ((eq ,index ,end) ,result)
     (unless (consp ,cell)
       (if (or ,cell ,end)
           (%list-end-error ,list ,cell ,start ,end)
           (return ,result)))
     ,@body))

(defmacro %with-list-builder ((add &optional (tail nil)) &body body)
  "Run BODY with the local macro ADD, which appends an element. Return the elements, followed by TAIL."
  (with-gensyms (head last)
    `(let* ((,head (list nil))
            (,last ,head))
       (macrolet ((,add (element)
                    (list 'setq ',last (list 'setf (list '%cdr ',last) (list 'list element)))))
         ,@body)
       ,@(and tail `((setf (%cdr ,last) ,tail)))
       (%cdr ,head))))

;;; Vectors

(defmacro %with-vector-data (((data sequence) (start-var start) (end-var end)) &body body)
  "Like %WITH-ARRAY-DATA, for a SEQUENCE that has turned out not to be a list."
  `(%with-array-data ((,data (the sequence ,sequence)) (,start-var ,start) (,end-var ,end))
     ,@body))

(defconstant +short-loop+ 12
  "On fewer elements of a declared vector, a loop in the caller is faster than a call.")

(define-inline %vector-end (vector start end)
  "Check the bounding indices of VECTOR, and return the index at which they end."
  (let* ((length (length vector))
         (limit (or end length)))
    (if (and (typep start 'fixnum) (typep limit 'fixnum) (<= 0 start limit length))
        limit
        (%bounds-error vector start end))))

(defmacro %do-directed ((index start end from-end &optional result) &body body)
  "Run BODY for each INDEX from START below END, in descending order if FROM-END is true."
  (with-gensyms (step stop)
    `(do* ((,step (if ,from-end -1 1))
           (,stop (if ,from-end (- ,start 1) ,end))
           (,index (if ,from-end (- ,end 1) ,start) (%truly-the fixnum (+ ,index ,step))))
          ((eq ,index ,stop) ,result)
       (let ((,index (%truly-the index ,index)))
         ,@body))))

(declaim (ftype (function (t t t) (values simple-vector &optional)) %range-elements))
(defun %range-elements (sequence start end)
  "Return a new simple vector of the elements of SEQUENCE between the bounding indices."
  (if (listp sequence)
      (let ((result (%make-simple-vector (if (and (eq start 0) (null end))
                                             (length sequence)
                                             (%do-list-range (cell sequence start end index (- index start))))))
            (tail (nthcdr start sequence)))
        (%do-range (index 0 (length result) result)
          (setf (%vector-ref result index) (pop tail))))
      (%with-vector-data ((data sequence) (from start) (to end))
        (%copy-storage (%make-simple-vector (- to from)) 0 data from (- to from)))))

(declaim (ftype (function (t t t) (values storage-vector index index &optional)) %sequence-range))
(defun %sequence-range (sequence start end)
  "Like %ARRAY-RANGE, for any sequence. The elements of a list are copied."
  (if (listp sequence)
      (let ((elements (%range-elements sequence start end)))
        (values elements 0 (%vector-length elements)))
      (%storage-range (the sequence sequence) start end)))

(defmacro %with-elements (((data sequence) (start-var start) (end-var end)) &body body)
  "Like %WITH-ARRAY-DATA, for any SEQUENCE that BODY only reads."
  `(multiple-value-bind (,data ,start-var ,end-var) (%sequence-range ,sequence ,start ,end)
     (let ((,data (%truly-the storage-vector ,data))
           (,start-var (%truly-the index ,start-var))
           (,end-var (%truly-the index ,end-var)))
       ,@body)))

;;; Keys and tests. A function's -IF and -IF-NOT variants share its code: a MODE says how to call TEST.

(define-inline %key-function (key)
  "Return the function for the :KEY argument KEY, or NIL if the elements serve as they are."
  (and key (%coerce-to-function key)))

(defmacro %keyed (key element)
  `(let ((element ,element))
     (if ,key (values (funcall (%truly-the function ,key) element)) element)))

(defun %choose-test (test test-not)
  "Return the function and the mode for these arguments. The mode is :EQL, :EQ, :TEST or :TEST-NOT."
  (cond (test-not
         (when test
           (%simple-program-error ":TEST and :TEST-NOT may not both be given."))
         (values (%coerce-to-function test-not) :test-not))
        ((null test) (values #'eql :eql))
        (t (let ((test (%coerce-to-function test)))
             (values test (cond ((eq test #'eql) :eql) ((eq test #'eq) :eq) (t :test)))))))

(define-inline %choose-item-test (item test test-not)
  "Like %CHOOSE-TEST, but choose the mode :EQ wherever that has the same effect for ITEM."
  (multiple-value-bind (test mode) (if (or test test-not) (%choose-test test test-not) (values #'eql :eql))
    (values test
            (if (and (typep item 'identity-compared)
                     (or (eq mode :eql) (and (eq mode :test) (eq test #'equal))))
                :eq
                mode))))

(defmacro %satisfies-test-p (mode test item value)
  "Return true if VALUE matches. Besides those of %CHOOSE-TEST, MODE may be :IF or :IF-NOT."
  `(let ((value ,value)
         (function (%truly-the function ,test)))
     (cond ((eq ,mode :eq) (eq ,item value))
           ((eq ,mode :if) (funcall function value))
           ((eq ,mode :test) (funcall function ,item value))
           ((eq ,mode :if-not) (not (funcall function value)))
           ((eq ,mode :eql) (eql ,item value))
           (t (not (funcall function ,item value))))))

(defmacro %matches-p (element)
  "Test ELEMENT with the variables ITEM, TEST, MODE and KEY of the enclosing function."
  `(%satisfies-test-p mode test item (%keyed key ,element)))

(defmacro %with-common-matches (&body body)
  "Run a copy of BODY in which %MATCHES-P is an EQ test, or one in which it calls a predicate, or a general one."
  `(cond ((and (eq mode :eq) (null key)) (let ((mode :eq) (key nil)) ,@body))
         ((and (eq mode :if) (null key)) (let ((mode :if) (key nil)) ,@body))
         (t ,@body)))

(define-inline %plain-match-p (item test mode key data)
  "Return true if the elements of DATA that match ITEM are those that are EQL to it."
  (and (null key)
       (case mode
         (:eql t)
         (:eq (not (typep item '(and number (not fixnum)))))
         (:test (and (eq test #'char=) (characterp item) (typep data 'simple-string))))))

(defmacro %define-matching-functions ((name name-if name-if-not) leading-parameters keywords description form)
  "Define NAME and its variants that take a predicate. FORM sees the parameters, and what %MATCHES-P needs."
  (flet ((variant (variant mode result)
           `(defun ,variant (,@leading-parameters predicate sequence &key from-end (start 0) end key ,@keywords)
              ,result
              (let ((item nil)
                    (test (%coerce-to-function predicate))
                    (mode ,mode)
                    (key (%key-function key)))
                ,form))))
    `(progn
       (defun ,name (,@leading-parameters item sequence &key from-end (start 0) end key test test-not ,@keywords)
         ,(first description)
         (multiple-value-bind (test mode) (%choose-item-test item test test-not)
           (let ((key (%key-function key)))
             ,form)))
       ,(variant name-if :if (second description))
       ,(variant name-if-not :if-not (third description)))))
