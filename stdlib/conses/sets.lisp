;;;; Conses (chapter 14): lists as sets. Long lists go through a hash table where the test allows it.

(in-package "FUNCL-INTERNALS")

(defconstant +shortest-hashed-set+ 32
  "Searching is faster than hashing unless both lists have at least this many elements.")

(defun %hashable-test-p (test)
  (or (eq test #'eql) (eq test #'eq) (eq test #'equal) (eq test #'equalp)))

(defmacro %with-membership-test ((member-p candidates set key test) &body body)
  "Run BODY with the local function MEMBER-P, which tells whether an element of the list CANDIDATES matches one of
the list SET. The function TEST gets the key of the candidate first."
  `(let ((keys (%set-keys ,candidates ,set ,key ,test))
         (identity-p (%acts-as-eql-p ,test nil)))
     (flet ((,member-p (candidate)
              (let ((item (%apply-key ,key candidate)))
                (cond ((not (listp keys)) (values (gethash item keys)))
                      ((and identity-p (typep item 'identity-compared))
                       (%search-list :element (other keys) (eq item other)))
                      (t (%search-list :element (other keys) (funcall (the function ,test) item other)))))))
       ,@body)))

(defun %set-keys (candidates set key test)
  "Return the keys of the elements of SET, in a list or in a hash table, for looking up the list CANDIDATES."
  (declare (list candidates set))
  (let ((keys (if (and key candidates) (mapcar key set) set)))
    (if (and (nthcdr +shortest-hashed-set+ candidates)
             (nthcdr +shortest-hashed-set+ keys)
             (not *booting*)
             (%hashable-test-p test))
        (let ((table (make-hash-table :test test :size (%count-conses keys))))
          (dolist (element keys table)
            (setf (gethash element table) t)))
        keys)))

(defun %select-members (candidates set wanted key test result)
  "Push on RESULT the CANDIDATES whose membership of SET is the boolean WANTED."
  (%with-membership-test (member-p candidates set key test)
    (dolist (candidate candidates result)
      (when (eq (not (member-p candidate)) (not wanted))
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
  (let ((test (%equivalence test test-not)))
    (%with-membership-test (member-p list-1 list-2 key test)
      (dolist (candidate list-1 t)
        (unless (member-p candidate)
          (return nil))))))
