;;;; Sequences (chapter 17): calls that show which functions they pass become loops, into which those
;;;; functions are inlined. One loop serves lists and vectors, so that each function appears once.

(in-package "FUNCL-INTERNALS")

(defun %sequence-loop-form (sequence step result &optional (start 0) end)
  "Return a loop over the variable SEQUENCE, which ends by evaluating RESULT. STEP makes the loop's body
from the variables that hold an element and its index. START and END are variables, if there are bounds."
  (with-gensyms (tail limit index element next done)
    (let ((bounds-p (or end (not (eql start 0)))))
      `(let* ((,tail ,(if bounds-p `(if (listp ,sequence) (%list-start ,sequence ,start ,end) nil) sequence))
              (,limit (if (listp ,sequence)
                          nil
                          ,(if bounds-p `(%vector-end ,sequence ,start ,end) `(length ,sequence))))
              (,index (%truly-the index ,start)))
         (tagbody
            ,next
            (let ((,element (cond (,limit (if (< ,index ,limit) (%loop-element ,sequence ,index) (go ,done)))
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

(defun %bounded-loop-form (operation sequence options function-keys test)
  "Return a loop that does OPERATION on the form SEQUENCE, or NIL unless OPTIONS are bounds and FUNCTION-KEYS that show
their functions. TEST makes the test of an element."
  (when (%key-forms-fit-p options (if (eq operation :keep) function-keys (list* :start :end function-keys)) nil)
    (let ((bindings '()) (start 0) (end nil))
      (do ((tail options (cddr tail)))
          ((null tail))
        (case (first tail)
          (:start (push (list (setq start (gensym "START")) (second tail)) bindings))
          (:end (push (list (setq end (gensym "END")) (second tail)) bindings))
          (t (unless (%known-function-form (second tail))
               (return-from %bounded-loop-form nil)))))
      (once-only (sequence)
        `(let ,(reverse bindings)
           ,(%matching-loop-form operation sequence test start end))))))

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

(defun %plain-search-form (name item sequence options)
  "Return the code for FIND or POSITION with no OPTIONS but bounds and a direction."
  (if (and (eq name 'find) (null options) (stringp sequence) (<= (length sequence) 16))
      (once-only (item)
        `(case ,item (,(coerce (remove-duplicates sequence) 'list) ,item)))
      (once-only (item sequence)
        (let ((search `((lambda (&key (start 0) end from-end)
                          (if (%known-typep ,sequence 'storage-vector)
                              (%storage-position ,item ,sequence start (%vector-end ,sequence start end) from-end)
                              (%position-eql ,item ,sequence start end from-end)))
                        ,@options)))
          (if (eq name 'find) `(and ,search ,item) search)))))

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

;;; Mapping

(defun %mapping-steps-form (callee sequences limit step)
  "Return a loop that calls CALLEE on the elements of the variables SEQUENCES, at most LIMIT times if that is a
variable. STEP makes the loop's body from the call and from the variable that counts."
  (with-gensyms (index next done)
    (let ((tails (%temporaries sequences)))
      `(let (,@(%pair-up tails sequences) (,index 0))
         (tagbody
            ,next
            ,@(and limit `((when (>= ,index ,limit) (go ,done))))
            ,(funcall step
                      `(funcall ,callee ,@(mapcar (lambda (sequence tail)
                                                    (%next-element-form sequence tail index `(go ,done)))
                                                  sequences tails))
                      index)
            (setq ,index (%truly-the index (+ ,index 1)))
            (go ,next)
            ,done)))))

(defun %vector-mapping-form (callee sequences vector count)
  (%mapping-steps-form callee sequences count (lambda (call index) `(setf (aref ,vector ,index) ,call))))

(defun %sequence-bindings (variables forms)
  (%pair-up variables (mapcar (lambda (form) `(the sequence ,form)) forms)))

(define-source-transform map (&whole form result-type function sequence &rest more &environment environment)
  (let ((callee (%known-function-form function))
        (kind (or (null result-type) (%constant-sequence-kind result-type environment)))
        (sequences (%temporaries (cons sequence more))))
    (if (and callee kind (not (eql kind +empty-kind+)))
        (with-gensyms (result last count)
          `(let ,(%sequence-bindings sequences (cons sequence more))
             ,(case kind
                ((t) (%mapping-steps-form callee sequences nil (lambda (call index) (declare (ignore index)) call)))
                (:list `(let ((,result '()) (,last nil))
                          ,(%mapping-steps-form callee sequences nil
                                                (lambda (call index)
                                                  (declare (ignore index))
                                                  `(%enqueue ,call ,result ,last)))
                          ,result))
                (t `(let* ((,count ,(if more
                                        `(%shortest-length (list ,@sequences) ,(- array-dimension-limit 1))
                                        `(length ,(first sequences))))
                           (,result (%make-vector ,kind ,count)))
                      ,(%vector-mapping-form callee sequences result count)
                      ,result)))))
        form)))

;; Only a declared vector gains from a loop of its own, which need not box its elements.
(define-source-transform map-into (&whole form result-sequence function &rest forms)
  (let ((callee (%known-function-form function))
        (sequences (%temporaries forms)))
    (if callee
        (with-gensyms (result count mapped)
          `(let ((,result ,result-sequence) ,@(%sequence-bindings sequences forms))
             (flet ((,mapped ,sequences (funcall ,callee ,@sequences)))
               (declare (inline ,mapped))
               (if (%known-typep ,result 'storage-vector)
                   (let ((,count (length ,result)))
                     ,(%vector-mapping-form `#',mapped sequences result count))
                   (%map-into ,result #',mapped (list ,@sequences)))
               ,result)))
        form)))
