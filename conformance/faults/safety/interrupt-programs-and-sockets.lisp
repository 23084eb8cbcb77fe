;; No descriptor or child is left by an interrupt that unwinds, or by a process or a socket that is dropped.
;; needs: cl-asdf
(require :asdf)
(use-package '(:funcl-threads :funcl-sockets))

(defun descriptor-count ()
  (length (directory "/proc/self/fd/*" :resolve-symlinks nil)))

(defun childless-p ()
  (minusp (funcl-foreign:foreign-call "waitpid" :int (:int -1) (:pointer (funcl-foreign:null-pointer)) (:int 1))))

(defvar *armed* nil)

(defun interrupt-often (count function)
  "Call FUNCTION until COUNT of its calls have been unwound."
  (let* ((victim (current-thread))
         (hurry (make-semaphore))
         (thread (make-thread (lambda ()
                                (loop until (wait-on-semaphore hurry :timeout (random 0.002))
                                      do (interrupt-thread victim (lambda () (when *armed* (throw 'unwound t)))))))))
    (loop while (plusp count)
          when (catch 'unwound (let ((*armed* t)) (funcall function) nil))
            do (decf count))
    (signal-semaphore hurry)
    (join-thread thread)))

(defmacro check (label count &body body)
  `(let ((before (descriptor-count)))
     (interrupt-often ,count (lambda () ,@body))
     (format t "~A: ~D ~A~%" ,label (- (descriptor-count) before) (childless-p))))

(check "run-program" 100
  (funcl:run-program "sleep" '("100") :input :stream :output (make-string-output-stream) :error "log"))
(check "fed" 50
  (funcl:run-program "sleep" '("100") :input (make-concatenated-stream (make-string-input-stream "text"))))
(check "uiop" 100
  (uiop:run-program '("sleep" "100") :output :string))
(check "listen" 1000
  (let ((listener (socket-listen "127.0.0.1" 0)))
    (without-interrupts (socket-close listener))))
(check "connect and accept" 1000
  (let ((listener (socket-listen "127.0.0.1" 0)))
    (unwind-protect (with-open-stream (client (multiple-value-call #'socket-connect (socket-local-address listener)))
                      (with-open-stream (server (socket-accept listener))
                        (write-line "hello" server)))
      (without-interrupts (socket-close listener)))))

(defun drop-some (port)
  (dotimes (count 20)
    (funcl:run-program "cat" '() :wait nil :input :stream :output :stream)
    (socket-listen "127.0.0.1" 0)
    (write-line "last words" (socket-connect "127.0.0.1" port))))

(let* ((listener (socket-listen "127.0.0.1" 0))
       (before (descriptor-count)))
  (drop-some (nth-value 1 (socket-local-address listener)))
  (funcl:gc :full t)
  (format t "dropped: ~D ~A~%" (- (descriptor-count) before) (read-line (socket-accept listener :timeout 60)))
  (format t "reaped: ~A~%" (loop repeat 1000
                                 do (funcl:gc :full t) (sleep 0.05)
                                 thereis (with-open-file (in "/proc/thread-self/children" :if-does-not-exist nil)
                                           (if in (not (listen in)) (childless-p))))))
