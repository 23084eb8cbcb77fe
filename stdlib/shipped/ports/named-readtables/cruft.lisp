;;;; The port of named-readtables, which otherwise asks a readtable about each of a million characters.

(define-cruft function= (first second)
  "Return true if two reader macros are the same, as all those are that only dispatch."
  (let ((functions (list (ensure-function first) (ensure-function second))))
    (or (apply #'eq functions) (every #'funcl-internals::dispatching-function-p functions))))

(defun %make-readtable-iterator (readtable)
  (let ((characters (funcl-internals::macro-characters readtable)))
    (lambda ()
      (let* ((char (pop characters))
             (table (funcl-internals::char-dispatch-table char readtable)))
        (values (and char t) char (and char (get-macro-character char readtable)) (and table t)
                (and table (loop for sub-char being the hash-keys of table using (hash-value function)
                                 when function collect (cons sub-char function))))))))
