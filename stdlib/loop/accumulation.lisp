;;;; LOOP: the clauses that build a value, from COLLECT to MINIMIZE, and ALWAYS, NEVER and THEREIS.

(in-package "FUNCL-INTERNALS")

(defstruct (loop-accumulator (:copier nil) (:predicate nil))
  "A value under construction. Clauses of one KIND may share it."
  (name nil :type symbol)               ; The INTO variable, or NIL for the value of the loop
  (kind nil :type (member :list :sum :extremum :truth))
  (variable nil :type symbol)           ; For :TRUTH, the value itself
  (state nil :type symbol))             ; The variable that holds the last cons, or is true until a first value

(defun loop-new-accumulator (name kind type)
  (let ((variable (and (not (eq kind :truth)) (or name (make-symbol "RESULT"))))
        (zero (or (loop-zero type) 0)))
    (case kind
      (:list (loop-bind variable nil (loop-type-with-default type nil)))
      ((:sum :extremum) (loop-bind variable zero (loop-type-with-default type zero))))
    (let ((state (case kind
                   (:list (loop-temporary "LAST" nil))
                   (:extremum (loop-temporary "EMPTY" t)))))
      (loop-close-bindings)
      (make-loop-accumulator :name name :kind kind :variable variable :state state))))

(defun loop-find-accumulator (name)
  (dolist (accumulator *loop-accumulators*)
    (when (eq (loop-accumulator-name accumulator) name)
      (return accumulator))))

(defun loop-ensure-accumulator (name kind type)
  (let ((accumulator (or (loop-find-accumulator name)
                         (first (push (loop-new-accumulator name kind type) *loop-accumulators*)))))
    (unless (eq (loop-accumulator-kind accumulator) kind)
      (loop-error "an earlier clause builds ~:[the value of the loop~;~:*~S~] in an incompatible way" name))
    accumulator))

(defun loop-optional-into ()
  (and (loop-accept :into) (loop-next "a variable")))

(defun loop-list-clause (operation)
  "Read the rest of a clause whose OPERATION is :COLLECT, :APPEND or :NCONC, and return its form."
  (let* ((form (loop-form-or-it))
         (name (loop-optional-into))
         (accumulator (loop-ensure-accumulator name :list (loop-optional-type)))
         (last (loop-accumulator-state accumulator))
         (new (make-symbol "NEW")))
    `(let ((,new ,(case operation
                    (:collect `(list ,form))
                    (:append `(let ((,new ,form)) (if (consp ,new) (copy-list ,new) ,new)))
                    (t form))))
       (if ,last
           (rplacd ,last ,new)
           (setq ,(loop-accumulator-variable accumulator) ,new))
       ,(if (eq operation :collect)
            `(setq ,last ,new)
            `(if (consp ,new) (setq ,last (last ,new)))))))

(defun loop-sum-clause (count-p)
  (let* ((form (loop-form-or-it))
         (name (loop-optional-into))
         (type (loop-optional-type))
         (total (loop-accumulator-variable (loop-ensure-accumulator name :sum type))))
    (if count-p
        `(if ,form (setq ,total (+ ,total 1)))
        `(setq ,total (+ ,total ,form)))))

(defun loop-extremum-clause (comparison)
  (let* ((form (loop-form-or-it))
         (name (loop-optional-into))
         (type (loop-optional-type))
         (accumulator (loop-ensure-accumulator name :extremum type))
         (best (loop-accumulator-variable accumulator))
         (empty (loop-accumulator-state accumulator))
         (value (make-symbol "VALUE")))
    `(let ((,value (the real ,form)))
       (if (if ,empty t (,comparison ,value ,best))
           (setq ,best ,value ,empty nil)))))

(defun loop-truth-clause (operation)
  "Read the rest of a clause whose OPERATION is :ALWAYS, :NEVER or :THEREIS, and return its form."
  (let ((form (loop-form))
        (accumulator (loop-ensure-accumulator nil :truth t)))
    (if (eq operation :thereis)
        (let ((value (make-symbol "VALUE")))
          `(let ((,value ,form))
             (if ,value (return-from ,*loop-name* ,value))))
        (progn (setf (loop-accumulator-variable accumulator) t)
               `(if ,(if (eq operation :always) `(not ,form) form)
                    (return-from ,*loop-name* nil))))))

(defun loop-result-form ()
  (let ((accumulator (loop-find-accumulator nil)))
    (and accumulator (loop-accumulator-variable accumulator))))
