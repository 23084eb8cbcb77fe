;;;; CASE, TYPECASE and their exhaustive and correctable variants (chapter 5).

(in-package "FUNCL-INTERNALS")

(defun %clause-keys (clause)
  (if (listp (first clause)) (first clause) (list (first clause))))

(defun %selection-clause (operator variable clause last-p)
  "Return the COND clause for CLAUSE of a form of OPERATOR, which selects on VARIABLE."
  (unless (and clause (%proper-list-p clause))
    (%simple-program-error "The ~S clause ~S is not a list that starts with a key." operator clause))
  (let ((key (first clause)))
    `(,(cond ((and last-p (%memq operator '(case typecase)) (%memq key '(t otherwise))) t)
             ((and (eq operator 'case) (%memq key '(t otherwise)))
              (%simple-program-error "The ~S clause of CASE is not the last; write (~S) to use it as a key."
                                     key key))
             ((%memq operator '(typecase etypecase ctypecase)) `(typep ,variable ',key))
             (t (let ((test nil))
                  (dolist (key (%reverse-list (%clause-keys clause)) test)
                    (setq test (if test `(if (eql ,variable ',key) t ,test) `(eql ,variable ',key)))))))
      ,@(or (rest clause) '(nil)))))

(defun %many-symbol-keys-p (clauses)
  (let ((count 0))
    (dolist (clause clauses (>= count 14))
      (dolist (key (%clause-keys clause))
        (unless (typep key 'symbol)
          (return-from %many-symbol-keys-p nil))
        (setq count (+ count 1))))))

(defun %hashed-selection (variable clauses branches failure)
  "Return a form that picks one of the COND BRANCHES for CLAUSES by the hash of the symbol in VARIABLE."
  (let ((done (%make-symbol "DONE"))
        (jumps '())
        (bodies '()))
    (dolist (branch branches)
      (let ((keys (%clause-keys (first clauses)))
            (tag (%make-symbol "CLAUSE")))
        (setq clauses (rest clauses))
        (cond ((eq (first branch) t) (setq failure `(progn ,@(rest branch))))
              (t (setq bodies (list* tag `(return-from ,done (progn ,@(rest branch))) bodies))
                 (dolist (key keys)
                   (setq jumps (cons (cons key tag) jumps)))))))
    (let ((mask (- (ash 2 (%word-length (%count-conses jumps))) 1)))
      `(block ,done
         (tagbody
            (when (typep ,variable 'symbol)
              (case (logand (%symbol-hash ,variable) ,mask)
                ,@(%hash-buckets variable jumps mask)))
            (return-from ,done ,failure)
            ,@bodies)))))

(defun %hash-buckets (variable jumps mask)
  "Return a CASE clause for each hash that the keys of JUMPS have. Those pair keys with tags, the last first."
  (let ((buckets '()))
    (dolist (jump jumps buckets)
      (let* ((hash (logand (%symbol-hash (car jump)) mask))
             (bucket (or (dolist (bucket buckets)
                           (when (eq (car bucket) hash)
                             (return bucket)))
                         (car (setq buckets (cons (list hash) buckets))))))
        (rplacd bucket (cons `(when (eq ,variable ',(car jump)) (go ,(cdr jump))) (cdr bucket)))))))

(defun %selection-form (operator variable key-form clauses &optional failure)
  (let ((branches '()))
    (%do-tails (tail clauses)
      (setq branches (cons (%selection-clause operator variable (first tail) (null (rest tail))) branches)))
    `(let ((,variable ,key-form))
       (declare (ignorable ,variable))
       ,(if (and (%memq operator '(case ecase ccase)) (%many-symbol-keys-p clauses))
            (%hashed-selection variable clauses (%reverse-list branches) failure)
            `(cond ,@(%reverse-list branches) (t ,failure))))))

(defun %selection-type (operator clauses)
  "Return the type of the objects that some clause accepts."
  (let ((clauses (%filter-list #'consp clauses)))
    (if (%memq operator '(ecase ccase))
        `(member ,@(apply #'append (%map-list #'%clause-keys clauses)))
        `(or ,@(%map-list #'first clauses)))))

(defun %exhaustive-selection (operator key-form clauses)
  (with-gensyms (key)
    (%selection-form operator key key-form clauses
                     `(%type-error ,key ',(%selection-type operator clauses)))))

(defun %correctable-selection (operator place clauses environment)
  (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
    (with-gensyms (key block retry)
      `(let* ,(%pair-up temporaries forms)
         (block ,block
           (tagbody
              ,retry
              (return-from ,block
                ,(%selection-form operator key reader clauses
                                  `(multiple-value-bind ,stores
                                       (%replace-unmatched-key ,key ',(%selection-type operator clauses)
                                                               ',place)
                                     ,writer
                                     (go ,retry))))))))))

(defun %replace-unmatched-key (key type place)
  "Signal that KEY is not of TYPE, and return the value that the STORE-VALUE restart supplies."
  (restart-case (error 'type-error :datum key :expected-type type)
    (store-value (value)
      :report (lambda (stream) (format stream "Supply a new value for ~S." place))
      :interactive %read-evaluated-form
      value)))

(defmacro case (key-form &body clauses)
  "Evaluate the first clause that has a key EQL to the value of KEY-FORM."
  (%selection-form 'case (%make-symbol "KEY") key-form clauses))

(defmacro ecase (key-form &body clauses)
  "Like CASE, but signal a TYPE-ERROR if no clause matches."
  (%exhaustive-selection 'ecase key-form clauses))

(defmacro ccase (place &body clauses &environment environment)
  "Like ECASE, but a STORE-VALUE restart sets PLACE and tries again."
  (%correctable-selection 'ccase place clauses environment))

(defmacro typecase (key-form &body clauses)
  "Evaluate the first clause whose type the value of KEY-FORM has."
  (%selection-form 'typecase (%make-symbol "KEY") key-form clauses))

(defmacro etypecase (key-form &body clauses)
  "Like TYPECASE, but signal a TYPE-ERROR if no clause matches."
  (%exhaustive-selection 'etypecase key-form clauses))

(defmacro ctypecase (place &body clauses &environment environment)
  "Like ETYPECASE, but a STORE-VALUE restart sets PLACE and tries again."
  (%correctable-selection 'ctypecase place clauses environment))
