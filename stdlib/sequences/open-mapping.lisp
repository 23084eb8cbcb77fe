;;;; Sequences (chapter 17): calls of MAP and MAP-INTO that show their function become loops, into which it is inlined.

(in-package "FUNCL-INTERNALS")

(defun %mapping-steps-form (callee cursors limit step)
  "Return a loop that calls CALLEE on the elements of CURSORS, at most LIMIT times if that is a variable.
STEP makes the loop's body from the call and from the variable that counts."
  (with-gensyms (index next done)
    `(let ((,index 0))
       (tagbody
          ,next
          ,@(and limit `((when (>= ,index ,limit) (go ,done))))
          ,(funcall step
                    `(funcall ,callee
                              ,@(mapcar (lambda (cursor) (%next-element-form cursor index `(go ,done))) cursors))
                    index)
          (setq ,index (%truly-the index (+ ,index 1)))
          (go ,next)
          ,done))))

(defun %vector-mapping-form (callee cursors vector)
  (with-gensyms (count)
    `(let ((,count (length ,vector)))
       ,(%mapping-steps-form callee cursors count (lambda (call index) `(setf (%vector-ref ,vector ,index) ,call))))))

(define-source-transform map (&whole form result-type function sequence &rest more &environment environment)
  (let ((callee (%known-function-form function))
        (kind (or (null result-type) (%constant-sequence-kind result-type environment)))
        (cursors (mapcar #'%make-cursor (cons sequence more))))
    (if (and callee kind (not (eql kind +empty-kind+)))
        (with-gensyms (result last)
          `(let* ,(%cursor-bindings cursors)
             ,(case kind
                ((t) (%mapping-steps-form callee cursors nil (lambda (call index) (declare (ignore index)) call)))
                (:list `(let ((,result '()) (,last nil))
                          ,(%mapping-steps-form callee cursors nil
                                                (lambda (call index)
                                                  (declare (ignore index))
                                                  `(%enqueue ,call ,result ,last)))
                          ,result))
                (t `(let ((,result (%make-vector ,kind ,(if more
                                                            `(%shortest-length (list ,@(mapcar #'second cursors))
                                                                               ,(- array-dimension-limit 1))
                                                            `(length ,(second (first cursors)))))))
                      ,(%vector-mapping-form callee cursors result)
                      ,result)))))
        form)))

;; Only a declared vector gains from a loop of its own, which need not box its elements.
(define-source-transform map-into (&whole form result-sequence function &rest sequences)
  (let ((callee (%known-function-form function))
        (cursors (mapcar #'%make-cursor sequences))
        (elements (%temporaries sequences)))
    (if callee
        (with-gensyms (result mapped)
          `(let* ((,result ,result-sequence) ,@(subseq (%cursor-bindings cursors) 0 (length cursors)))
             (flet ((,mapped ,elements (funcall ,callee ,@elements)))
               (declare (inline ,mapped))
               (if (%known-typep ,result 'storage-vector)
                   (let* ,(nthcdr (length cursors) (%cursor-bindings cursors))
                     ,(%vector-mapping-form `#',mapped cursors result))
                   (%map-into ,result #',mapped (list ,@(mapcar #'second cursors))))
               ,result)))
        form)))
