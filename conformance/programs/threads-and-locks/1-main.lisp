(defpackage "THREADED" (:use "COMMON-LISP" "FUNCL-THREADS"))
(in-package "THREADED")

(defun in-threads (count function)
  "Call FUNCTION on each number below COUNT, in a thread of its own, and return the results."
  (mapcar #'join-thread (loop for number below count collect (make-thread function :arguments (list number)))))

(defun show (label &rest values)
  (format t "~A:~{ ~S~}~%" label values))

(defvar *shade* :global)

(let ((*shade* :bound))
  (show "bindings" (in-threads 2 (lambda (number) (list *shade* (let ((*shade* number)) (thread-yield) *shade*))))))

(show "values" (multiple-value-list (join-thread (make-thread (lambda () (values 1 2 3))))))

(let ((lock (make-lock))
      (numbers '()))
  (in-threads 4 (lambda (number) (dotimes (step 50000) (with-lock (lock) (push number numbers)))))
  (show "lock" (length numbers) (reduce #'+ numbers) (lock-owner lock)))

(let ((lock (make-lock)))
  (with-lock (lock)
    (show "held"
          (in-threads 2 (lambda (number) (with-lock (lock :timeout (/ number 100)) :entered)))
          (with-recursive-lock (lock) :again)
          (handler-case (with-lock (lock) :again) (lock-error () :refused))
          (holding-lock-p lock)))
  (catch 'out (with-lock (lock) (throw 'out nil)))
  (show "released" (lock-owner lock) (handler-case (release-lock lock) (lock-error () :refused))))

(defstruct tally (count 0 :type fixnum) (items '()))
(defclass box () ((contents :initform 0)))
(defvar *total* 0)

(let ((tally (make-tally))
      (box (make-instance 'box))
      (vector (vector 0 0))
      (cell (list (expt 2 70))))
  (funcl:gc)
  (in-threads 4 (lambda (number)
                  (dotimes (step 20000)
                    (atomic-incf (tally-count tally))
                    (atomic-push (list number) (tally-items tally))
                    (atomic-decf (svref vector 1) 2)
                    (atomic-incf (car cell))
                    (atomic-incf (slot-value box 'contents))
                    (atomic-incf *total*))))
  (show "atomic" (tally-count tally) (reduce #'+ (tally-items tally) :key #'first) vector
        (- (car cell) (expt 2 70)) (slot-value box 'contents) *total*)
  (show "popped" (reduce #'+ (in-threads 4 (lambda (number)
                                             (declare (ignore number))
                                             (loop while (atomic-pop (tally-items tally)) count t)))))
  (show "swap" (compare-and-swap (svref vector 0) 1 :new) (compare-and-swap (svref vector 0) 0 :new) (svref vector 0)
        (let ((*total* 5)) (list (compare-and-swap *total* 5 6) *total*)) *total*
        (handler-case (compare-and-swap (tally-count tally) 80000 (identity (first (list-all-packages))))
          (type-error () :refused))))

(let* ((lock (make-lock))
       (changed (make-condition-variable))
       (turn 0))
  (in-threads 3 (lambda (number)
                  (dotimes (round 300)
                    (with-lock (lock)
                      (loop until (= (mod turn 3) number) do (condition-wait changed lock))
                      (incf turn)
                      (condition-broadcast changed)))))
  (show "turns" turn (with-lock (lock) (list (condition-wait changed lock :timeout 0.01) (holding-lock-p lock)))))

(let* ((semaphore (make-semaphore :count 1))
       (takers (loop repeat 4 collect (make-thread (lambda () (loop repeat 500 count (wait-on-semaphore semaphore)))))))
  (loop repeat 999 do (signal-semaphore semaphore))
  (signal-semaphore semaphore 1000)
  (show "semaphore" (mapcar #'join-thread takers) (wait-on-semaphore semaphore :timeout 0.01)))

(let ((held (make-lock)))
  (acquire-lock held)
  (dolist (wait (list (lambda () (loop)) (lambda () (sleep 1000)) (lambda () (acquire-lock held))
                      (lambda () (wait-on-semaphore (make-semaphore)))))
    (let* ((started (make-semaphore))
           (cleaned nil)
           (thread (make-thread (lambda ()
                                  (unwind-protect (progn (signal-semaphore started) (funcall wait))
                                    (setf cleaned t))))))
      (wait-on-semaphore started)
      (funcl:gc :full t)
      (terminate-thread thread)
      (show "terminated" (multiple-value-list (join-thread thread :default :none)) cleaned
            (handler-case (with-timeout (0.01) (loop (sleep 1000))) (timeout () :late))))))

(let ((log '()))
  (without-interrupts
    (interrupt-thread (current-thread) (lambda () (push :first log)))
    (interrupt-thread (current-thread) (lambda () (push :second log)))
    (push :body log))
  (show "deferred" (reverse log) (with-timeout (100) :in-time)))

(let ((thread (make-thread (lambda () (sleep 1000)) :name "sleeper")))
  (show "running" (mapcar #'thread-name (all-threads))
        (handler-case (join-thread thread :timeout 0.01) (join-thread-error (error) (join-thread-error-cause error)))))
