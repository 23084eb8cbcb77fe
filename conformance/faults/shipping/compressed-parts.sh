# The compressed parts of a program are there for threads that meet them together, for one that an interrupt unwinds, in
# a forked child, with the stack or the heap exhausted, after strip, and when the program's file is gone.
# needs: binutils
cat > app.lisp <<'END'
(defparameter *rows*
  (coerce (loop for row below 2000 collect (loop for column below 100 collect (+ row column))) 'vector))
(defun total () (loop for row across *rows* sum (reduce #'+ row)))
(defun by-name () (funcall (find-symbol "TOTAL" "CL-USER")))
(defun compiled () (funcall (compile nil (read-from-string "(lambda () (loop for i to 100 sum i))"))))
(defun both () (list (by-name) (compiled)))
(defun deeper (depth) (1+ (deeper (1+ depth))))
(defun when-exhausted (function)
  (block handled
    (handler-bind ((storage-condition (lambda (condition) (declare (ignore condition)) (return-from handled (both)))))
      (funcall function))))
(defun together ()
  (let* ((gate (funcl-threads:make-semaphore))
         (threads (loop repeat 8
                        collect (funcl-threads:make-thread (lambda () (funcl-threads:wait-on-semaphore gate) (both))))))
    (funcl-threads:signal-semaphore gate 8)
    (funcl:gc :full t)
    (remove-duplicates (mapcar #'funcl-threads:join-thread threads) :test #'equal)))
(defun interrupted ()
  (loop repeat 20 do (handler-case (funcl-threads:with-timeout (0.0003) (loop (by-name))) (funcl-threads:timeout ())))
  (both))
(defun forked ()
  (let ((child (funcl-posix:fork)))
    (when (zerop child)
      (funcl:exit (if (equal (both) '(209800000 5050)) 0 1)))
    (nth-value 1 (funcl-posix:waitpid child 0))))
(defun changed ()
  (loop for row across *rows* do (setf (first row) (list (first row))))
  (funcl:gc :full t)
  (loop for row across *rows* sum (first (first row))))
(defun stack () (when-exhausted (lambda () (deeper 0))))
(defvar *hoard* '())
(defun heap () (when-exhausted (lambda () (loop (push (make-array 1000) *hoard*)))))
(defun deleted () (delete-file "copy") (both))
(defun main () (format t "~A ~A~%" (first (funcl:arguments)) (funcall (read-from-string (first (funcl:arguments))))))
END
funclc app.lisp
for options in "" --compress --static; do
  echo "options: $options"
  funcl-ld app.fco --preload --entry main $options -o app; strip app
  for task in together interrupted changed stack; do ./app $task; done
  FUNCL_HEAP_LIMIT=64 ./app heap
  [ "$options" = --static ] || ./app forked
  cp app copy; ./copy deleted
done
