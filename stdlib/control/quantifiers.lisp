;;;; Data and control flow (chapter 5): EVERY, SOME, NOTANY and NOTEVERY.

(in-package "FUNCL-INTERNALS")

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
    (let ((variables (%temporaries sequences))
          (tails (%temporaries sequences))
          (exhausted `(return-from ,done ,(and (%memq name '(every notany)) t))))
      `(let* (,@(%pair-up variables (%map-list (lambda (form) `(the sequence ,form)) sequences))
              ,@(%pair-up tails variables)
              (,index 0))
         (declare (fixnum ,index))
         (block ,done
           (tagbody
              ,next
              ,(%verdict-form name
                              `(funcall ,callee
                                        ,@(mapcar (lambda (sequence tail)
                                                    `(cond ((listp ,sequence)
                                                            (if (endp ,tail) ,exhausted (pop ,tail)))
                                                           ((< ,index (length ,sequence))
                                                            (aref ,sequence ,index))
                                                           (t ,exhausted)))
                                                  variables tails))
                              done)
              (setq ,index (%truly-the fixnum (+ ,index 1)))
              (go ,next)))))))

(defun %find-verdict (predicate sequences wanted)
  "Return the first value of PREDICATE on the SEQUENCES whose truth is WANTED, and whether there is one."
  (let ((tails (copy-list sequences)))
    (dolist (sequence sequences)
      (unless (typep sequence 'sequence) (%type-error sequence 'sequence)))
    (do ((index 0 (+ index 1)))
        (nil)
      (let ((value (apply predicate
                          (mapcar (lambda (sequence cell)
                                    (cond ((if (listp sequence) (endp (car cell)) (>= index (length sequence)))
                                           (return (values nil nil)))
                                          ((listp sequence) (pop (car cell)))
                                          (t (aref sequence index))))
                                  sequences
                                  (maplist #'identity tails)))))
        (when (eq (not value) (not wanted))
          (return (values value t)))))))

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
