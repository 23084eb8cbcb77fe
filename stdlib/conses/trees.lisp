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

(defun tree-equal (tree-1 tree-2 &key test test-not)
  "Return true if the trees have the same shape and their leaves match."
  (let ((test (%equivalence test test-not)))
    (labels ((same-p (x y)
               (do ((x x (%cdr x))
                    (y y (%cdr y)))
                   ((or (atom x) (atom y))
                    (and (atom x) (atom y) (funcall test x y) t))
                 (unless (same-p (%car x) (%car y))
                   (return nil)))))
      (same-p tree-1 tree-2))))

(defun %replace-subtrees (finder tree)
  "Return TREE with subtrees replaced, sharing what does not change.
FINDER returns false for a subtree that stays, and otherwise a cons whose cdr replaces it."
  (declare (function finder))
  (let ((head '()) (last nil) (unchanged tree))
    (flet ((copy-up-to (end)
             (do () ((eq unchanged end))
               (%enqueue (car (the cons unchanged)) head last)
               (pop unchanged))))
      (do ((tail tree (%cdr tail)))
          (nil)
        (let ((found (funcall finder tail)))
          (when found
            (copy-up-to tail)
            (setq unchanged (cdr found)))
          (when (or found (atom tail))
            (return)))
        (let ((element (%replace-subtrees finder (%car tail))))
          (unless (eq element (%car tail))
            (copy-up-to tail)
            (%enqueue element head last)
            (pop unchanged)))))
    (cond (last (setf (%cdr last) unchanged)
                head)
          (t unchanged))))

(defun %overwrite-subtrees (finder tree)
  "Like %REPLACE-SUBTREES, but change the conses of TREE."
  (declare (function finder))
  (do ((previous nil tail)
       (tail tree (%cdr tail)))
      (nil)
    (let ((found (funcall finder tail)))
      (cond ((and found previous) (setf (cdr previous) (cdr found))
                                  (return tree))
            (found (return (cdr found)))
            ((atom tail) (return tree))
            (t (let ((element (%overwrite-subtrees finder (%car tail))))
                 (unless (eq element (%car tail))
                   (setf (%car tail) element))))))))

(defun %substitution (new matcher)
  "Return the finder that replaces by NEW whatever satisfies MATCHER."
  (let ((found (cons nil new)))
    (lambda (subtree) (and (funcall matcher subtree) found))))

(defun %alist-substitution (alist key test test-not)
  "Return the finder that looks subtrees up in ALIST."
  (let ((test (%equivalence test test-not)))
    (if (eq test #'eql)
        (lambda (subtree) (assoc (%apply-key key subtree) alist))
        (lambda (subtree) (assoc (%apply-key key subtree) alist :test test)))))

(defun subst (new old tree &key key test test-not)
  "Return TREE with NEW in place of each subtree that matches OLD."
  (%replace-subtrees (%substitution new (%item-matcher old test test-not key)) tree))

(defun subst-if (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that satisfies PREDICATE."
  (%replace-subtrees (%substitution new (%predicate-matcher predicate key t)) tree))

(defun subst-if-not (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that does not satisfy PREDICATE."
  (%replace-subtrees (%substitution new (%predicate-matcher predicate key nil)) tree))

(defun sublis (alist tree &key key test test-not)
  "Return TREE with each subtree that is a key of ALIST replaced by its datum."
  (%replace-subtrees (%alist-substitution alist key test test-not) tree))

(defun nsubst (new old tree &key key test test-not)
  "Like SUBST, but change TREE."
  (%overwrite-subtrees (%substitution new (%item-matcher old test test-not key)) tree))

(defun nsubst-if (new predicate tree &key key)
  "Like SUBST-IF, but change TREE."
  (%overwrite-subtrees (%substitution new (%predicate-matcher predicate key t)) tree))

(defun nsubst-if-not (new predicate tree &key key)
  "Like SUBST-IF-NOT, but change TREE."
  (%overwrite-subtrees (%substitution new (%predicate-matcher predicate key nil)) tree))

(defun nsublis (alist tree &key key test test-not)
  "Like SUBLIS, but change TREE."
  (%overwrite-subtrees (%alist-substitution alist key test test-not) tree))
