;;;; Data and control flow (chapter 5): EVERY, SOME, NOTANY and NOTEVERY.

(in-package "FUNCL-INTERNALS")

(defmacro %loop-element (vector index)
  "Do what AREF does, in line also for a string that is not declared. VECTOR and INDEX are variables."
  `(if (and (not (%known-typep ,vector '(simple-array * (*)))) (typep ,vector '(simple-array character (*))))
       (aref ,vector ,index)
       (aref ,vector ,index)))

(define-inline %loop-source (sequence)
  "Return SEQUENCE, or a simple vector that has its elements at the same indices."
  (if (typep sequence '%array-header)
      (or (and (eq (%array-offset sequence) 0) (%truly-the (or null (simple-array * (*))) (%array-data sequence)))
          sequence)
      sequence))

(defun %make-cursor (form)
  "A cursor steps through the sequence that FORM yields. It is FORM, and variables for the sequence, for its length if
it is a vector, and for that vector's source or the rest of the list."
  (with-gensyms (sequence length source)
    (list form sequence length source)))

(defun %cursor-bindings (cursors)
  "Return the LET* bindings of CURSORS."
  (append (mapcar (lambda (cursor) `(,(second cursor) (the sequence ,(first cursor)))) cursors)
          (mapcan (lambda (cursor)
                    (destructuring-bind (sequence length source) (rest cursor)
                      (list `(,length (if (listp ,sequence) nil (length ,sequence)))
                            `(,source (%loop-source ,sequence)))))
                  cursors)))

(defun %next-element-form (cursor index exhausted)
  "Return the form that takes the next element of CURSOR, which is at the variable INDEX, or evaluates EXHAUSTED."
  (destructuring-bind (length source) (cddr cursor)
    `(cond (,length (if (< ,index ,length) (%loop-element ,source ,index) ,exhausted))
           ((endp ,source) ,exhausted)
           (t (pop ,source)))))

(defun %verdict-form (name value done)
  "Return the form that leaves the block DONE if the predicate's VALUE decides the quantifier NAME."
  (ecase name
    (some `(let ((value ,value)) (when value (return-from ,done value))))
    (notany `(when ,value (return-from ,done nil)))
    (every `(unless ,value (return-from ,done nil)))
    (notevery `(unless ,value (return-from ,done t)))))

(defun %quantifier-form (name callee sequences)
  "Return the loop of the quantifier NAME, which calls the form CALLEE on the forms SEQUENCES.
One loop serves lists and vectors, so that CALLEE appears once and can be inlined."
  (with-gensyms (done next index)
    (let ((cursors (mapcar #'%make-cursor sequences))
          (exhausted `(return-from ,done ,(and (%memq name '(every notany)) t))))
      `(let* (,@(%cursor-bindings cursors) (,index 0))
         (block ,done
           (tagbody
              ,next
              ,(%verdict-form name
                              `(funcall ,callee
                                        ,@(mapcar (lambda (cursor) (%next-element-form cursor index exhausted))
                                                  cursors))
                              done)
              (setq ,index (%truly-the index (+ ,index 1)))
              (go ,next)))))))

(defun %find-verdict (predicate sequences wanted)
  "Return the first value of PREDICATE on the SEQUENCES whose truth is WANTED, and whether there is one."
  (declare (function predicate))
  (dolist (sequence sequences)
    (unless (typep sequence 'sequence) (%type-error sequence 'sequence)))
  (macrolet ((try (call)
               `(do ((index 0 (%truly-the index (+ index 1))))
                    (nil)
                  (let ((value ,call))
                    (when (eq (not value) (not wanted))
                      (return (values value t))))))
             (next (place)
               `(let ((rest ,place))
                  (cond ((consp rest) (setf ,place (the list (%cdr rest))) (%car rest))
                        ((and rest (< index (length rest))) (aref rest index))
                        (t (return-from %find-verdict (values nil nil)))))))
    (if (cddr sequences)
        (let ((rests (copy-list sequences)))
          (try (apply predicate (maplist (lambda (cell) (next (car cell))) rests))))
        (let ((first (first sequences)) (second (second sequences)))
          (try (funcall predicate (next first) (next second)))))))

(defun %define-quantifier-transform (name)
  (%define-source-transform
   name
   (lambda (form environment)
     (declare (ignore environment))
     (let* ((arguments (%call-arguments form))
            (callee (%known-function-form (first arguments))))
       (if (and callee (rest arguments))
           (%quantifier-form name callee (rest arguments))
           form)))))

(defmacro %define-quantifier (name documentation general-form)
  `(progn (defun ,name (predicate sequence &rest more-sequences)
            ,documentation
            (let ((predicate (%coerce-to-function predicate)))
              (if more-sequences
                  (let ((sequences (cons sequence more-sequences)))
                    ,general-form)
                  ,(%quantifier-form name 'predicate '(sequence)))))
          (%define-quantifier-transform ',name)))

(%define-quantifier some
  "Return the first true value of PREDICATE on successive elements of the sequences, or NIL."
  (values (%find-verdict predicate sequences t)))

(%define-quantifier notany
  "Return true if PREDICATE is false of all successive elements of the sequences."
  (not (%find-verdict predicate sequences t)))

(%define-quantifier every
  "Return true if PREDICATE is true of all successive elements of the sequences."
  (not (nth-value 1 (%find-verdict predicate sequences nil))))

(%define-quantifier notevery
  "Return true if PREDICATE is false of some successive elements of the sequences."
  (nth-value 1 (%find-verdict predicate sequences nil)))
