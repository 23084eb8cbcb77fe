# When the system refuses memory below the heap's limit, that is a storage-condition, and the program can go on.
cat > a.lisp <<'L'
(use-package :funcl-threads)
(defvar *kept* nil)
(defvar *gate* (make-semaphore))
(defun hoard (function)
  (handler-case (let ((kept '())) (loop (push (funcall function) kept) (when (eq (first kept) kept) (return))))
    (storage-condition () :caught)))
(defun small () (make-array 100))
(defun idle-threads ()
  "Start threads until there is no room for another."
  (let ((threads '()))
    (handler-case (loop (push (make-thread (lambda () (wait-on-semaphore *gate*))) threads))
      (storage-condition () threads))))
(defun finish (threads)
  (signal-semaphore *gate* (length threads))
  (mapc #'join-thread threads))
(format t "~A ~A~%"
        (ecase (read-from-string (first (funcl:arguments)))
          (again (loop repeat 3 collect (hoard #'small)))
          (large (hoard (lambda () (make-array 300000))))
          (chain (handler-case (loop (setf *kept* (cons *kept* (list 1))))
                   (storage-condition () (setf *kept* nil) :caught)))
          (stores (let ((vector (make-array 14000000)) (young (list 1)))
                    (dotimes (index (length vector)) (setf (svref vector index) young))
                    (funcl:gc)
                    (count young vector)))
          (symbols (hoard #'gensym))
          (integers (let ((large (ash 1 200000000))) (hoard (lambda () (+ large large)))))
          (threads-first (let ((threads (idle-threads))) (prog1 (hoard #'small) (finish threads))))
          (threads-later (setf *kept* (loop repeat 50000 collect (small)))
                         (let ((threads (idle-threads))) (prog1 (hoard #'small) (finish threads))))
          (together (mapcar #'join-thread (loop repeat 3 collect (make-thread #'hoard :arguments (list #'small)))))
          (malloc (let ((blocks (loop for block = (funcl-foreign:foreign-call "malloc" :long (:long 200000))
                                      until (zerop block) collect block)))
                    (prog1 (hoard #'small)
                      (dolist (block blocks) (funcl-foreign:foreign-call "free" :void (:long block)))))))
        (join-thread (make-thread (lambda () (length (make-list 500000))))))
L
export FUNCL_HEAP_LIMIT=4000
for way in again large chain stores symbols integers threads-first threads-later together malloc; do
    echo -n "$way: "; (ulimit -v 330000; timeout 100 funcl --script a.lisp $way)
done
echo -n "data: "; (ulimit -d 250000; timeout 100 funcl --script a.lisp again)
