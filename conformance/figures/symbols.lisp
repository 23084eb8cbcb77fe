;;;; The workloads behind the figures for symbols, EVAL and start-up. They are portable, so that SBCL can run them.

(defvar *data* nil
  "Keeps what a workload makes from being collected or optimised away.")

(defun intern-and-find (count)
  "Intern COUNT new symbols, then look each one up. Return how many were found."
  (let ((package (make-package "FIGURES" :use '())))
    (flet ((name (number) (format nil "SYMBOL-~D" number)))
      (dotimes (number count)
        (intern (name number) package))
      (loop for number below count
            count (find-symbol (name number) package)))))

(defun make-garbage (rounds)
  (dotimes (round rounds)
    (setf *data* (make-list 100))))

(defun time-garbage (symbol-count)
  "Return the microseconds that making 3 GB of garbage takes, once SYMBOL-COUNT new symbols have aged."
  (intern-and-find symbol-count)
  (make-garbage 500000)
  (let ((start (get-internal-real-time)))
    (make-garbage 2000000)
    (round (* (- (get-internal-real-time) start) 1000000) internal-time-units-per-second)))

(defun discard-gensyms (count)
  "Make COUNT uninterned symbols. Return how many differed from the one before."
  (loop repeat count
        count (not (eq (shiftf *data* (gensym)) *data*))))

(defun evaluate-lambdas (count)
  "Evaluate and call COUNT different lambda expressions. Return how many gave the right answer."
  (loop for number below count
        count (= (funcall (eval `(lambda (x) (+ x ,number))) 1) (1+ number))))

(defun keep-data (megabytes)
  "Keep that many lists, each of which takes a megabyte."
  (setf *data* (loop repeat megabytes collect (make-list 62500 :initial-element 'datum))))

(defun copy-package (count)
  "Intern the names of COUNT symbols in another package, in the order of DO-SYMBOLS. Return how many were new there."
  (intern-and-find count)
  (let ((copy (make-package "COPY" :use '()))
        (new 0))
    (do-symbols (symbol "FIGURES" new)
      (unless (nth-value 1 (intern (symbol-name symbol) copy))
        (incf new)))))

(defun find-packages (count)
  "Make COUNT packages, and find each a thousand times. Return how many were always found."
  (let ((names (loop for number below count collect (format nil "LIBRARY/MODULE-~D" number))))
    (dolist (name names)
      (make-package name :use '()))
    (count-if (lambda (name) (loop repeat 1000 always (setf *data* (find-package name)))) names)))
