;;;; Conses (chapter 14): trees. Each walk recurses on cars and loops on cdrs, so long lists need no stack.

(in-package "FUNCL-INTERNALS")

(defun copy-tree (tree)
  "Return a copy of all the conses of TREE."
  (do ((head '())
       (last nil)
       (tail tree (%cdr tail)))
      ((atom tail)
       (cond (last (setf (%cdr last) tail)
                   head)
             (t tail)))
    (let ((element (%car tail)))
      (%enqueue (if (consp element) (copy-tree element) element) head last))))

(defun %trees-match-p (x y test)
  "Do the work of TREE-EQUAL. TEST is a function, or NIL for EQL."
  (flet ((leaves-match-p (x y)
           (and (atom y) (if test (funcall (%truly-the function test) x y) (eql x y)) t)))
    (declare (inline leaves-match-p))
    (do ((x x (%cdr x))
         (y y (%cdr y)))
        ((atom x) (leaves-match-p x y))
      (unless (and (consp y)
                   (let ((left (%car x)) (right (%car y)))
                     (cond ((and (eq left right) (not test)))
                           ((atom left) (leaves-match-p left right))
                           (t (%trees-match-p left right test)))))
        (return nil)))))

(defun tree-equal (tree-1 tree-2 &key test test-not)
  "Return true if the trees have the same shape and their leaves match."
  (%trees-match-p tree-1 tree-2 (and (or test test-not) (%equivalence test test-not))))

;;; Substitution. A finder says which subtrees to replace. It is an association list whose keys are compared by EQ,
;;; or a function that returns such a pair or NIL.

(define-inline %find-replacement (finder subtree)
  (if (listp finder)
      (%search-list car (candidate finder) (eq candidate subtree))
      (funcall (%truly-the function finder) subtree)))

(defmacro %rewrite-element (rewriter finder element)
  "Return what the function REWRITER would for ELEMENT, which for an atom takes no call of it."
  `(let ((element ,element))
     (if (consp element)
         (,rewriter ,finder element)
         (let ((found (%find-replacement ,finder element)))
           (if found (cdr found) element)))))

(defun %replace-subtrees (finder tree)
  "Return TREE with subtrees replaced, sharing what does not change."
  (let ((head '()) (last nil) (unchanged tree))
    (flet ((copy-up-to (end)
             (do () ((eq unchanged end))
               (%enqueue (car (the cons unchanged)) head last)
               (pop unchanged))))
      (do ((tail tree (%cdr tail)))
          (nil)
        (let ((found (%find-replacement finder tail)))
          (when found
            (copy-up-to tail)
            (setq unchanged (cdr found)))
          (when (or found (atom tail))
            (return)))
        (let ((element (%rewrite-element %replace-subtrees finder (%car tail))))
          (unless (eq element (%car tail))
            (copy-up-to tail)
            (%enqueue element head last)
            (pop unchanged)))))
    (cond (last (setf (%cdr last) unchanged)
                head)
          (t unchanged))))

(defun %overwrite-subtrees (finder tree)
  "Like %REPLACE-SUBTREES, but change the conses of TREE."
  (do ((previous nil tail)
       (tail tree (%cdr tail)))
      (nil)
    (let ((found (%find-replacement finder tail)))
      (cond ((and found previous) (setf (cdr previous) (cdr found))
                                  (return tree))
            (found (return (cdr found)))
            ((atom tail) (return tree))
            (t (let ((element (%rewrite-element %overwrite-subtrees finder (%car tail))))
                 (unless (eq element (%car tail))
                   (setf (%car tail) element))))))))

(defun %item-substitution (new old key test test-not)
  "Return the finder that replaces by NEW whatever matches OLD."
  (let ((test (%equivalence test test-not))
        (found (cons old new)))
    (declare (function test))
    (if (and (null key) (typep old 'identity-compared) (%acts-as-eql-p test old))
        (list found)
        (lambda (subtree) (and (funcall test old (%apply-key key subtree)) found)))))

(defun %predicate-substitution (new predicate key wanted)
  "Return the finder that replaces by NEW the subtrees for whose KEY the truth of PREDICATE is the boolean WANTED."
  (let ((predicate (%coerce-to-function predicate))
        (found (cons nil new)))
    (lambda (subtree) (and (eq (not (funcall predicate (%apply-key key subtree))) (not wanted)) found))))

(defun %alist-substitution (alist key test test-not)
  "Return the finder that looks subtrees up in ALIST."
  (let ((test (%equivalence test test-not)))
    (declare (function test))
    (if (and (null key)
             (not (%search-list car (old alist) (not (and (typep old 'identity-compared) (%acts-as-eql-p test old))))))
        alist
        (lambda (subtree)
          (let ((item (%apply-key key subtree)))
            (if (%acts-as-eql-p test item)
                (assoc item alist)
                (%search-list car (old alist) (funcall test item old))))))))

(defun subst (new old tree &key key test test-not)
  "Return TREE with NEW in place of each subtree that matches OLD."
  (%replace-subtrees (%item-substitution new old key test test-not) tree))

(defun subst-if (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that satisfies PREDICATE."
  (%replace-subtrees (%predicate-substitution new predicate key t) tree))

(defun subst-if-not (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that does not satisfy PREDICATE."
  (%replace-subtrees (%predicate-substitution new predicate key nil) tree))

(defun sublis (alist tree &key key test test-not)
  "Return TREE with each subtree that is a key of ALIST replaced by its datum."
  (%replace-subtrees (%alist-substitution alist key test test-not) tree))

(defun nsubst (new old tree &key key test test-not)
  "Like SUBST, but change TREE."
  (%overwrite-subtrees (%item-substitution new old key test test-not) tree))

(defun nsubst-if (new predicate tree &key key)
  "Like SUBST-IF, but change TREE."
  (%overwrite-subtrees (%predicate-substitution new predicate key t) tree))

(defun nsubst-if-not (new predicate tree &key key)
  "Like SUBST-IF-NOT, but change TREE."
  (%overwrite-subtrees (%predicate-substitution new predicate key nil) tree))

(defun nsublis (alist tree &key key test test-not)
  "Like SUBLIS, but change TREE."
  (%overwrite-subtrees (%alist-substitution alist key test test-not) tree))
