;;;; Conses (chapter 14): MEMBER, ASSOC, RASSOC and ADJOIN, and the tests that the list functions share.

(in-package "FUNCL-INTERNALS")

;;; Tests and keys

(defun %equivalence (test test-not)
  "Return the function of two arguments that the :TEST and :TEST-NOT arguments describe."
  (cond ((and test test-not) (%simple-program-error ":TEST and :TEST-NOT may not both be given."))
        (test (%coerce-to-function test))
        (test-not (let ((test-not (%coerce-to-function test-not)))
                    (lambda (x y) (not (funcall test-not x y)))))
        (t #'eql)))

(deftype identity-compared ()
  "Objects that are EQL and EQUAL to none but those that they are EQ to."
  '(or fixnum symbol character))

(define-inline %apply-key (key element)
  (if key (values (funcall key element)) element))

(define-inline %acts-as-eql-p (test item)
  "Return true if the function TEST is known to match ITEM with the objects that EQL does."
  (or (eq test #'eql)
      (and (typep item 'identity-compared) (or (eq test #'eq) (eq test #'equal)))))

;;; The search loop. PART is :ELEMENT for MEMBER, CAR for ASSOC and CDR for RASSOC.

(defun %search-form (part list test)
  "Return a loop over the form LIST. TEST makes the test from the form of a candidate."
  (with-gensyms (done next tail pair)
    `(let ((,tail ,list))
       (block ,done
         (tagbody
            ,next
            (when (consp ,tail)
              ,(if (eq part :element)
                   `(when ,(funcall test `(%car ,tail))
                      (return-from ,done ,tail))
                   `(let ((,pair (%car ,tail)))
                      (when (and (not (endp ,pair)) ,(funcall test `(,part ,pair)))
                        (return-from ,done ,pair))))
              (setq ,tail (%cdr ,tail))
              (go ,next))
            (when ,tail
              (%type-error ,tail 'list)))))))

(defmacro %search-list (part (candidate list) test)
  (%search-form part list (lambda (form) `(let ((,candidate ,form)) ,test))))

(defmacro %define-list-searches (part name name-if name-if-not name-eql (&rest documentation))
  (flet ((variant (name wanted documentation)
           `(defun ,name (predicate list &key key)
              ,documentation
              (let ((predicate (%coerce-to-function predicate)))
                (%search-list ,part (candidate list)
                              (,wanted (funcall predicate (%apply-key key candidate))))))))
    `(progn
       (declaim (ftype (function * (values list &optional)) ,name ,name-if ,name-if-not ,name-eql))
       (defun ,name-eql (item list)
         (if (or (typep item 'identity-compared) (not (typep item 'number)))
             (%search-list ,part (candidate list) (eq item candidate))
             (%search-list ,part (candidate list) (eql item candidate))))
       (defun ,name (item list &key key test test-not)
         ,(first documentation)
         (let ((test (%equivalence test test-not)))
           (declare (function test))
           (cond (key (%search-list ,part (candidate list) (funcall test item (funcall key candidate))))
                 ((%acts-as-eql-p test item) (,name-eql item list))
                 (t (%search-list ,part (candidate list) (funcall test item candidate))))))
       ,(variant name-if 'progn (second documentation))
       ,(variant name-if-not 'not (third documentation))
       (%define-search-transforms ',part ',name ',name-if ',name-if-not ',name-eql))))

;;; Transforms

(defun %known-options-p (options keys)
  "Return true if the keyword arguments OPTIONS use only KEYS, and show which functions they give."
  (and (%key-forms-fit-p options keys nil)
       (do ((tail options (cddr tail)))
           ((null tail) t)
         (unless (%known-function-form (second tail))
           (return nil)))))

(defun %open-coded-search (part bindings list options test)
  "Return a search of LIST, evaluated after BINDINGS. TEST makes the test from the form of a candidate's key."
  (let ((key (%known-function-form (second (%plist-tail options :key)))))
    `(let ,bindings
       ,(%search-form part list (lambda (form) (funcall test (if key `(funcall ,key ,form) form)))))))

(defun %short-constant-list-p (form)
  (and (typep form '(cons (eql quote) (cons list null)))
       (%proper-list-p (second form))
       (<= (%count-conses (second form)) 8)))

(defun %constant-symbol-form-p (form)
  (typep form '(or keyword (cons (eql quote) (cons symbol null)))))

(defun %item-search-form (part name-eql item list options)
  (let ((test (or (%known-function-form (second (%plist-tail options :test))) '#'eql))
        (key-p (%plist-tail options :key)))
    (with-gensyms (target)
      (cond ((and (eq part :element) (not key-p) (symbolp (second test)) (%short-constant-list-p list))
             `(let ((,target ,item))
                (declare (ignorable ,target))
                (cond ,@(maplist (lambda (tail) `((funcall ,test ,target ',(first tail)) ',tail))
                                 (second list)))))
            ((and (eq (second test) 'eql) (not key-p) (not (%constant-symbol-form-p item)))
             `(,name-eql ,item ,list))
            (t (%open-coded-search part `((,target ,item)) list options
                                   (lambda (form) `(funcall ,test ,target ,form))))))))

(defun %define-search-transforms (part name name-if name-if-not name-eql)
  (flet ((define (name keys rewriter)
           (%define-source-transform
            name
            (lambda (form environment)
              (declare (ignore environment))
              (let ((arguments (%call-arguments form)))
                (or (and (rest arguments)
                         (%known-options-p (cddr arguments) keys)
                         (funcall rewriter (first arguments) (second arguments) (cddr arguments)))
                    form)))))
         (predicate-rewriter (operator)
           (lambda (predicate list options)
             (let ((predicate (%known-function-form predicate)))
               (and predicate
                    (%open-coded-search part '() list options
                                        (lambda (form) `(,operator (funcall ,predicate ,form)))))))))
    (define name '(:test :key) (lambda (item list options) (%item-search-form part name-eql item list options)))
    (define name-if '(:key) (predicate-rewriter 'progn))
    (define name-if-not '(:key) (predicate-rewriter 'not))))

;;; The functions

(%define-list-searches :element member member-if member-if-not %member-eql
  ("Return the tail of LIST that starts with the first match for ITEM, or NIL."
   "Return the tail of LIST that starts with the first element to satisfy PREDICATE, or NIL."
   "Return the tail of LIST that starts with the first element not to satisfy PREDICATE, or NIL."))

(%define-list-searches car assoc assoc-if assoc-if-not %assoc-eql
  ("Return the first pair in LIST whose car matches ITEM, or NIL."
   "Return the first pair in LIST whose car satisfies PREDICATE, or NIL."
   "Return the first pair in LIST whose car does not satisfy PREDICATE, or NIL."))

(%define-list-searches cdr rassoc rassoc-if rassoc-if-not %rassoc-eql
  ("Return the first pair in LIST whose cdr matches ITEM, or NIL."
   "Return the first pair in LIST whose cdr satisfies PREDICATE, or NIL."
   "Return the first pair in LIST whose cdr does not satisfy PREDICATE, or NIL."))

(defun adjoin (item list &key key test test-not)
  "Return LIST if ITEM matches one of its elements, and otherwise LIST with ITEM in front."
  (if (member (%apply-key key item) list :key key :test test :test-not test-not)
      list
      (cons item list)))

(define-source-transform adjoin (&whole form item list &rest options &key test (key nil key-p))
  (declare (ignore test))
  (let ((key (%known-function-form key)))
    (if (and (%known-options-p options '(:test :key)) (or (not key-p) (symbolp (second key))))
        (once-only (item list)
          `(if (member ,(if key `(funcall ,key ,item) item) ,list ,@options) ,list (cons ,item ,list)))
        form)))
