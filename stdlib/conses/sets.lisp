;;;; Conses (chapter 14): lists as sets. Long lists go through a hash table where the test allows it.

(in-package "FUNCL-INTERNALS")

(defconstant +shortest-hashed-set+ 32
  "Searching is faster than hashing unless both lists have at least this many elements.")

(defun %hashable-test-p (test)
  (or (eq test #'eql) (eq test #'eq) (eq test #'equal) (eq test #'equalp)))

(defun %membership-predicate (candidates set key test)
  "Return a predicate that tells whether an element of the list CANDIDATES matches one of the list SET.
The function TEST gets the key of the candidate first."
  (declare (list candidates set) (function test))
  (cond ((and (nthcdr +shortest-hashed-set+ candidates)
              (nthcdr +shortest-hashed-set+ set)
              (not *booting*)
              (%hashable-test-p test))
         (let ((table (make-hash-table :test test :size (%count-conses set))))
           (dolist (element set)
             (setf (gethash (%apply-key key element) table) t))
           (lambda (candidate) (values (gethash (%apply-key key candidate) table)))))
        ((and (eq test #'eql) (null key))
         (lambda (candidate) (member candidate set)))
        (t (lambda (candidate)
             (let ((item (%apply-key key candidate)))
               (%search-list :element (element set) (funcall test item (%apply-key key element))))))))

(defun %select-members (candidates set wanted key test result)
  "Push on RESULT the CANDIDATES whose membership of SET is the boolean WANTED."
  (let ((member-p (%membership-predicate candidates set key test)))
    (declare (function member-p))
    (dolist (candidate candidates result)
      (when (eq (not (funcall member-p candidate)) (not wanted))
        (push candidate result)))))

(defun %exclusive-members (list-1 list-2 key test)
  (let ((converse (if (%hashable-test-p test) test (lambda (x y) (funcall test y x)))))
    (%select-members list-2 list-1 nil key converse (%select-members list-1 list-2 nil key test '()))))

(defmacro %define-set-operation ((name destructive-name) documentation form)
  "FORM computes the result from LIST-1, LIST-2, KEY and the function TEST."
  `(progn (declaim (ftype (function * (values list &optional)) ,name ,destructive-name))
          (defun ,name (list-1 list-2 &key key test test-not)
            ,documentation
            (let ((test (%equivalence test test-not)))
              ,form))
          (defun ,destructive-name (list-1 list-2 &key key test test-not)
            ,documentation
            (,name list-1 list-2 :key key :test test :test-not test-not))))

(%define-set-operation (union nunion)
  "Return a list of the elements that are in either list."
  (if (%proper-list-p list-2)
      (%select-members list-1 list-2 nil key test list-2)
      (%type-error list-2 '(and list (satisfies %proper-list-p)))))

(%define-set-operation (intersection nintersection)
  "Return a list of the elements of LIST-1 that match one of LIST-2."
  (%select-members list-1 list-2 t key test '()))

(%define-set-operation (set-difference nset-difference)
  "Return a list of the elements of LIST-1 that match none of LIST-2."
  (if list-2
      (%select-members list-1 list-2 nil key test '())
      (copy-list list-1)))

(%define-set-operation (set-exclusive-or nset-exclusive-or)
  "Return a list of the elements of each list that match none of the other."
  (%exclusive-members list-1 list-2 key test))

(defun subsetp (list-1 list-2 &key key test test-not)
  "Return true if each element of LIST-1 matches one of LIST-2."
  (let ((member-p (%membership-predicate list-1 list-2 key (%equivalence test test-not))))
    (dolist (candidate list-1 t)
      (unless (funcall member-p candidate)
        (return nil)))))
