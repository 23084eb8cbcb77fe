;;;; Sequences (chapter 17): calls that show which functions they pass become loops, into which those
;;;; functions are inlined. One loop serves lists and vectors, so that each function appears once.

(in-package "FUNCL-INTERNALS")

(defun %sequence-loop-form (sequence step result &optional (start 0) end)
  "Return a loop over the variable SEQUENCE, which ends by evaluating RESULT. STEP makes the loop's body
from the variables that hold an element and its index. START and END are variables, if there are bounds."
  (with-gensyms (tail source limit index element next done)
    (let ((bounds-p (or end (not (eql start 0)))))
      `(let* ((,tail ,(if bounds-p `(if (listp ,sequence) (%list-start ,sequence ,start ,end) nil) sequence))
              (,limit (if (listp ,sequence)
                          nil
                          ,(if bounds-p `(%vector-end ,sequence ,start ,end) `(length ,sequence))))
              (,source (%loop-source ,sequence))
              (,index (%truly-the index ,start)))
         (tagbody
            ,next
            (let ((,element (cond (,limit (if (< ,index ,limit) (%loop-element ,source ,index) (go ,done)))
                                  ,@(and end `(((eq ,index ,end) (go ,done))
                                               ((and ,end (null ,tail)) (%bounds-error ,sequence ,start ,end))))
                                  ((endp ,tail) (go ,done))
                                  (t (pop ,tail)))))
              ,(funcall step element index))
            (setq ,index (%truly-the index (+ ,index 1)))
            (go ,next)
            ,done)
         ,result))))

(defun %option-function (options key)
  (%known-function-form (second (%plist-tail options key))))

(defun %keyed-form (options element)
  (let ((key (%option-function options :key)))
    (if key `(funcall ,key ,element) element)))

(defun %like-sequence (sequence list)
  "Return LIST, or a vector of its elements with the element type of SEQUENCE if that is a vector."
  (if (listp sequence)
      list
      (%concatenate-to-vector (%array-element-kind sequence) (list list))))

(defun %matching-loop-form (operation sequence test &optional (start 0) end)
  "Return a loop that does OPERATION on the variable SEQUENCE. TEST makes the test of an element."
  (with-gensyms (found count head last)
    (flet ((over-matches (action result)
             (%sequence-loop-form sequence
                                  (lambda (element index)
                                    `(when ,(funcall test element) ,(funcall action element index)))
                                  result start end)))
      (ecase operation
        ((find position)
         `(block ,found
            ,(over-matches (lambda (element index)
                             `(return-from ,found ,(if (eq operation 'find) element index)))
                           nil)))
        (count `(let ((,count 0))
                  ,(over-matches (constantly `(setq ,count (%truly-the index (+ ,count 1)))) count)))
        (:keep `(let ((,head nil) (,last nil))
                  ,(over-matches (lambda (element index)
                                   (declare (ignore index))
                                   `(%enqueue ,element ,head ,last))
                                 `(if (listp ,sequence) ,head (%like-sequence ,sequence ,head)))))))))

(defun %define-call-rewriter (name rewriter)
  "Have a call of NAME with two or more arguments replaced by what REWRITER makes of the first, the second
and the rest, unless that is NIL."
  (%define-source-transform name
                            (lambda (form environment)
                              (declare (ignore environment))
                              (let ((arguments (%call-arguments form)))
                                (or (and (rest arguments)
                                         (funcall rewriter (first arguments) (second arguments) (cddr arguments)))
                                    form)))))

(defun %loop-with-options (sequence options function-keys maker)
  "Return code that evaluates the form SEQUENCE and OPTIONS, or NIL unless those of FUNCTION-KEYS show their functions.
MAKER makes its body from the variables for the sequence and for :START, :END and :INITIAL-VALUE, or 0, NIL and NIL."
  (let ((bindings '()) (variables '()))
    (do ((tail options (cddr tail)))
        ((null tail))
      (cond ((not (%memq (first tail) function-keys))
             (push (list (setf (getf variables (first tail)) (gensym)) (second tail)) bindings))
            ((not (%known-function-form (second tail))) (return-from %loop-with-options nil))))
    (once-only (sequence)
      `(let ,(reverse bindings)
         ,(funcall maker sequence (getf variables :start 0) (getf variables :end) (getf variables :initial-value))))))

(defun %bounded-loop-form (operation sequence options function-keys test)
  "Return a loop that does OPERATION on the form SEQUENCE, or NIL unless OPTIONS are bounds and FUNCTION-KEYS that show
their functions. TEST makes the test of an element."
  (and (%key-forms-fit-p options (if (eq operation :keep) function-keys (list* :start :end function-keys)) nil)
       (%loop-with-options sequence options function-keys
                           (lambda (sequence start end initial-value)
                             (declare (ignore initial-value))
                             (%matching-loop-form operation sequence test start end)))))

(defun %define-predicate-loop (name operation wanted-p)
  "Open-code NAME, which does OPERATION on the elements whose predicate's truth is WANTED-P."
  (%define-call-rewriter
   name
   (lambda (predicate sequence options)
     (let ((predicate (%known-function-form predicate)))
       (and predicate
            (%bounded-loop-form operation sequence options '(:key)
                                (lambda (element)
                                  `(,(if wanted-p 'progn 'not)
                                    (funcall ,predicate ,(%keyed-form options element))))))))))

(define-inline %find-plainly (item sequence &key (start 0) end from-end)
  (if (%known-typep sequence 'storage-vector)
      (let ((end (%vector-end sequence start end)))
        (if (< (- end (%truly-the index start)) +short-loop+)
            (%do-directed (index (%truly-the index start) end from-end nil)
              (when (eql item (%vector-ref sequence index))
                (return index)))
            (%storage-position item sequence start end from-end)))
      (%position-eql item sequence start end from-end)))

(defun %constant-elements (form)
  "Return the elements of the sequence that FORM yields, if it is a short constant whose elements EQ can find."
  (let ((sequence (if (typep form '(cons (eql quote) (cons t null))) (second form) (and (vectorp form) form))))
    (and (or (vectorp sequence) (and (listp sequence) (%proper-list-p sequence)))
         (<= (length sequence) 32)
         (not (typep sequence '(array nil)))
         (every (lambda (element) (typep element 'identity-compared)) sequence)
         (coerce sequence 'list))))

(defun %plain-search-form (name item sequence options)
  "Return the code for FIND or POSITION with no OPTIONS but bounds and a direction."
  (let ((elements (and (null options) (%constant-elements sequence))))
    (once-only (item)
      (cond ((and elements (eq name 'find)) `(case ,item (,(remove-duplicates elements) ,item)))
            (elements `(case ,item
                         ,@(mapcar (lambda (element) `((,element) ,(position element elements)))
                                   (remove-duplicates elements))))
            (t (let ((search `(%find-plainly ,item ,sequence ,@options)))
                 (if (eq name 'find) `(and ,search ,item) search)))))))

(defun %define-item-loop (name operation wanted-p)
  "The same for NAME that takes an item. Without a test or a key, the library's own loops are as fast."
  (%define-call-rewriter
   name
   (lambda (item sequence options)
     (cond ((and (%memq name '(find position)) (%key-forms-fit-p options '(:start :end :from-end) nil))
            (%plain-search-form name item sequence options))
           ((%key-forms-fit-p options '(:start :end) nil)
            (and (eq name 'remove) (null options) `(%remove-eql ,item ,sequence)))
           (t (with-gensyms (target)
                (let ((loop (%bounded-loop-form operation sequence options '(:key :test)
                                                (lambda (element)
                                                  `(,(if wanted-p 'progn 'not)
                                                    (funcall ,(or (%option-function options :test) '#'eql)
                                                             ,target ,(%keyed-form options element)))))))
                  (and loop `(let ((,target ,item)) ,loop)))))))))

(dolist (family '((find t find find-if find-if-not)
                  (position t position position-if position-if-not)
                  (count t count count-if count-if-not)
                  (:keep nil remove remove-if remove-if-not)))
  (destructuring-bind (operation wanted-p name name-if name-if-not) family
    (%define-item-loop name operation wanted-p)
    (%define-predicate-loop name-if operation wanted-p)
    (%define-predicate-loop name-if-not operation (not wanted-p))))

(define-source-transform delete (item sequence)
  `(%delete-eql ,item ,sequence))

(defun %reduce-nothing (function)
  (values (funcall function)))

(defun %reduction-form (function options sequence start end initial-value)
  "INITIAL-VALUE is a variable, or NIL if there is none."
  (with-gensyms (result value)
    (flet ((unless-empty (empty-form form)
             (if initial-value form `(if (eq ,result (%unbound)) ,empty-form ,form))))
      `(let ((,result ,(or initial-value '(%unbound))))
         ,(%sequence-loop-form sequence
                               (lambda (element index)
                                 (declare (ignore index))
                                 `(let ((,value ,(%keyed-form options element)))
                                    (setq ,result ,(unless-empty value `(funcall ,function ,result ,value)))))
                               (unless-empty `(%reduce-nothing ,function) result)
                               start end)))))

(define-source-transform reduce (&whole form function sequence &rest options
                                        &key key (initial-value nil started-p) start end)
  (declare (ignore key initial-value start end))
  (let ((function (%known-function-form function)))
    (or (and function (or started-p (symbolp (second function)))
             (%loop-with-options sequence options '(:key)
                                 (lambda (sequence start end initial-value)
                                   (%reduction-form function options sequence start end initial-value))))
        form)))
