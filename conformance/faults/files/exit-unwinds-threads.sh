# Exit unwinds the other threads, and aborts the WITH-OPEN-FILE of one that will not unwind, also after a flush.
cat > a.lisp <<'L'
(use-package :funcl-threads)
(defvar *ready* (make-semaphore))
(defvar *left-open* (open "left-open" :direction :output))
(defun save (name wait)
  (make-thread (lambda ()
                 (unwind-protect (with-open-file (s name :direction :output :if-exists :supersede)
                                   (write-line "HALF" s)
                                   (finish-output s)
                                   (funcall wait))
                   (format *left-open* "~A cleaned up~%" name)))))
(defun wait () (signal-semaphore *ready*) (sleep 100))
(dolist (name '("stuck" "stuck-linked" "stuck-new"))
  (save name (lambda () (without-interrupts (wait)))))
(let ((worker (save "plain" #'wait)))
  (make-thread (lambda () (join-thread worker))))
(loop repeat 4 do (wait-on-semaphore *ready*))
(funcl:exit 7)
L
for name in plain stuck stuck-linked; do echo OLD > $name; done; ln stuck-linked other
timeout 60 funcl --script a.lisp 2>&1; echo "status $?"
cat plain stuck other left-open; ls -A
