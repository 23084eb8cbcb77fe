;;;; Sequences (chapter 17): calls that show which functions they pass become loops, into which those
;;;; functions are inlined. One loop serves lists and vectors, so that each function appears once.

(in-package "FUNCL-INTERNALS")

(defun %sequence-loop-form (sequence step result)
  "Return a loop over the variable SEQUENCE, which ends by evaluating RESULT. STEP makes the loop's body
from the variables that hold an element and its index."
  (with-gensyms (tail end index element next done)
    `(let ((,tail ,sequence)
           (,end (if (listp ,sequence) nil (length ,sequence)))
           (,index 0))
       (tagbody
          ,next
          (let ((,element (cond (,end (if (< ,index ,end) (aref ,sequence ,index) (go ,done)))
                                ((endp ,tail) (go ,done))
                                (t (pop ,tail)))))
            ,(funcall step element index))
          (setq ,index (%truly-the index (+ ,index 1)))
          (go ,next)
          ,done)
       ,result)))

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

(defun %matching-loop-form (operation sequence test)
  "Return a loop that does OPERATION on the variable SEQUENCE. TEST makes the test of an element."
  (with-gensyms (found count head last)
    (flet ((over-matches (action result)
             (%sequence-loop-form sequence
                                  (lambda (element index)
                                    `(when ,(funcall test element) ,(funcall action element index)))
                                  result)))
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

(defun %define-predicate-loop (name operation wanted-p)
  "Open-code NAME, which does OPERATION on the elements whose predicate's truth is WANTED-P."
  (%define-call-rewriter
   name
   (lambda (predicate sequence options)
     (let ((predicate (%known-function-form predicate)))
       (and predicate
            (%known-options-p options '(:key))
            (once-only (sequence)
              (%matching-loop-form operation sequence
                                   (lambda (element)
                                     `(,(if wanted-p 'progn 'not)
                                       (funcall ,predicate ,(%keyed-form options element)))))))))))

(defun %plain-search-form (name item sequence options)
  "Return the code for FIND or POSITION with no OPTIONS but bounds."
  (if (and (eq name 'find) (null options) (stringp sequence) (<= (length sequence) 16))
      (once-only (item)
        `(case ,item (,(coerce (remove-duplicates sequence) 'list) ,item)))
      (once-only (item sequence)
        (let ((search `((lambda (&key (start 0) end) (%position-eql ,item ,sequence start end)) ,@options)))
          (if (eq name 'find) `(and ,search ,item) search)))))

(defun %define-item-loop (name operation wanted-p)
  "The same for NAME that takes an item. Without a test or a key, the library's own loops are as fast."
  (%define-call-rewriter
   name
   (lambda (item sequence options)
     (cond ((and options (%known-options-p options '(:key :test)))
            (once-only (item sequence)
              (%matching-loop-form operation sequence
                                   (lambda (element)
                                     `(,(if wanted-p 'progn 'not)
                                       (funcall ,(or (%option-function options :test) '#'eql)
                                                ,item ,(%keyed-form options element)))))))
           ((and (%memq name '(find position)) (%key-forms-fit-p options '(:start :end) nil))
            (%plain-search-form name item sequence options))))))

(dolist (family '((find t find find-if find-if-not)
                  (position t position position-if position-if-not)
                  (count t count count-if count-if-not)
                  (:keep nil remove remove-if remove-if-not)))
  (destructuring-bind (operation wanted-p name name-if name-if-not) family
    (%define-item-loop name operation wanted-p)
    (%define-predicate-loop name-if operation wanted-p)
    (%define-predicate-loop name-if-not operation (not wanted-p))))

(defun %reduce-nothing (function)
  (values (funcall function)))

(define-source-transform reduce (&whole form function sequence &key (key nil key-p) (initial-value nil started-p))
  (let ((function (%known-function-form function))
        (options (and key-p (list :key key))))
    (if (and function (%known-options-p options '(:key)) (or started-p (symbolp (second function))))
        (once-only (sequence)
          (with-gensyms (result value)
            `(let ((,result ,(if started-p initial-value '(%unbound))))
               ,(flet ((unless-empty (empty-form form)
                         (if started-p form `(if (eq ,result (%unbound)) ,empty-form ,form))))
                  (%sequence-loop-form sequence
                                       (lambda (element index)
                                         (declare (ignore index))
                                         `(let ((,value ,(%keyed-form options element)))
                                            (setq ,result ,(unless-empty value `(funcall ,function ,result ,value)))))
                                       (unless-empty `(%reduce-nothing ,function) result))))))
        form)))
