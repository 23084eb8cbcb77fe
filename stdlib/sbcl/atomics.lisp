;;;; SB-EXT: atomic places. SBCL keeps words unboxed, so there they are compared by value and wrap around.

(in-package "FUNCL-INTERNALS")

(defvar *word-vector-lock* (make-lock :name "word vectors") "Held while an element of a vector of words is swapped.")

(defun swap-word (old new vector index)
  (declare (type (simple-array sb-ext:word (*)) vector))
  (without-interrupts
    (with-lock (*word-vector-lock*)
      (let ((found (aref vector index)))
        (cond ((eql found old) (setf (aref vector index) new) old)
              (t found))))))

(defun word-place-expansion (place environment)
  "Like %ATOMIC-EXPANSION, with the elements of vectors of words. The fourth value tells whether PLACE holds a word."
  (let ((place (macroexpand place environment)))
    (if (typep place '(cons (eql aref) (cons t (cons t null))))
        (let ((variables (%temporaries (rest place))))
          (values (%pair-up variables (rest place)) `(aref ,@variables)
                  (lambda (old new) `(swap-word ,old ,new ,@variables)) t))
        (let* ((declared (and (consp place) (%structure-slot-place place environment)))
               (type (if (typep declared '(cons (eql %written-as))) (third declared) declared)))
          (multiple-value-call #'values
            (%atomic-expansion place environment)
            (and type (subtypep type 'sb-ext:word) (subtypep 'sb-ext:word type)))))))

(defmacro sb-ext:compare-and-swap (place old new &environment environment)
  "In one step, store NEW in PLACE if that holds OLD. Return what it held."
  (multiple-value-bind (bindings reader swapper word-p) (word-place-expansion place environment)
    (with-gensyms (old-value new-value found)
      `(let* (,@bindings (,old-value ,old) (,new-value ,new))
         ,(if word-p
              `(loop (let ((,found ,reader))
                       (cond ((not (eql ,found ,old-value)) (return ,found))
                             ((eq ,(funcall swapper found new-value) ,found) (return ,old-value)))))
              (funcall swapper old-value new-value))))))

(defmacro sb-ext:cas (place old new)
  "The same as COMPARE-AND-SWAP."
  `(sb-ext:compare-and-swap ,place ,old ,new))

(defmacro sb-ext:atomic-incf (place &optional (delta 1) &environment environment)
  "In one step, add DELTA to the integer in PLACE. Return what it held."
  (multiple-value-bind (bindings reader swapper word-p) (word-place-expansion place environment)
    (with-gensyms (amount old new)
      `(let* (,@bindings (,amount (the integer ,delta)))
         (loop (let* ((,old ,reader)
                      (,new ,(if word-p `(logand (+ ,old ,amount) sb-ext:most-positive-word) `(+ ,old ,amount))))
                 (when (eq ,(funcall swapper old new) ,old)
                   (return ,old))))))))

(defmacro sb-ext:atomic-decf (place &optional (delta 1))
  "In one step, subtract DELTA from the integer in PLACE. Return what it held."
  `(sb-ext:atomic-incf ,place (- ,delta)))

(defmacro sb-ext:atomic-update (place function &rest arguments)
  "In one step, replace the value of PLACE by what FUNCTION makes of ARGUMENTS and then of it. Return that."
  (let ((variables (%temporaries (cons function arguments))))
    (with-gensyms (old)
      `(atomic-update ,place (lambda (,old ,@variables) (funcall ,@variables ,old)) ,function ,@arguments))))

(defmacro sb-thread:barrier ((kind) &body body)
  "Run BODY, and then order the accesses before this against those after it."
  (declare (type (member :compiler :memory :read :write :data-dependency) kind))
  ;; The processor orders all else, and the compiler moves no access across a call.
  `(multiple-value-prog1 (progn ,@body) ,(if (eq kind :memory) '(memory-barrier) '(sb-ext:spin-loop-hint))))

(defun sb-ext:spin-loop-hint ()
  "Do nothing, in a loop that waits for another thread."
  nil)

(defun poll-until (function timeout)
  (loop with deadline = (%deadline timeout)
        for pause = 1/100000 then (min (* 2 pause) 1/50)
        thereis (funcall function)
        until (eql (%wait-length deadline) 0)
        do (sleep pause)))

(defmacro sb-ext:wait-for (test &key timeout)
  "Evaluate TEST again and again until it is true, and return its value. Return NIL after TIMEOUT seconds."
  `(poll-until (lambda () ,test) ,timeout))
