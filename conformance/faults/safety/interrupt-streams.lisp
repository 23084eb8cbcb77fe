;; An interrupt that unwinds leaves a stream whole: nothing is written or read twice, and no element is cut.
(use-package :funcl-threads)

(defvar *armed* nil)

(let ((victim (current-thread)))
  (make-thread (lambda ()
                 (loop (sleep (random 0.0001))
                       (interrupt-thread victim (lambda () (when *armed* (throw 'unwound nil))))))))

(defmacro interruptibly (&body body)
  `(catch 'unwound (let ((*armed* t)) ,@body)))

(defconstant +count+ 300000)

(defun element (index)
  (code-char (+ #x10000 index)))

(defun write-all (stream)
  (loop for index from 0 below +count+ by 3
        do (if (subtypep (stream-element-type stream) 'character)
               (let ((two (coerce (list (element (+ index 1)) (element (+ index 2))) 'string)))
                 (interruptibly (write-char (element index) stream)
                                (write-string two stream)
                                (when (zerop (mod index 999)) (force-output stream))))
               (interruptibly (dotimes (step 3) (write-byte (char-code (element (+ index step))) stream))))))

(defun check-all (label stream &optional seek-p)
  "Elements may be missing, but they are in order."
  (let ((last 0)
        (count 0)
        (text-p (subtypep (stream-element-type stream) 'character)))
    (loop for item = (interruptibly (when (and seek-p (zerop (random 500)))
                                      (file-position stream (file-position stream)))
                                    (if text-p (read-char stream nil :end) (read-byte stream nil :end)))
          until (eq item :end)
          when item
            do (let ((code (if text-p (char-code item) item)))
                 (assert (< last code (+ #x10000 +count+)))
                 (setf last code)
                 (incf count)))
    (format t "~A: ~A~%" label (> count (/ +count+ 2)))))

(loop for options in '((:external-format :utf-8) (:external-format (:utf-16 :newline :crlf))
                       (:element-type (unsigned-byte 24)))
      do (with-open-stream (out (apply #'open "data" :direction :output :if-exists :supersede options))
           (write-all out))
         (with-open-stream (in (apply #'open "data" options))
           (check-all (second options) in t)))

(let ((process (funcl:run-program "cat" '() :wait nil :input :stream :output :stream :error :stream)))
  (write-all (funcl:process-input process))
  (close (funcl:process-input process))
  (check-all "pipe" (funcl:process-output process)))

(let* ((listener (funcl-sockets:socket-listen "127.0.0.1" 0))
       (client (funcl-sockets:socket-connect "127.0.0.1" (nth-value 1 (funcl-sockets:socket-local-address listener))))
       (echo (funcl-sockets:socket-accept listener)))
  (make-thread (lambda ()
                 (write-string (read-line echo) echo)
                 (close echo)))
  (write-all client)
  (funcl-sockets:socket-shutdown client :output)
  (check-all "socket" client))

(let ((out (make-string-output-stream)))
  (write-all (make-broadcast-stream out))
  (check-all "strings" (make-concatenated-stream (make-string-input-stream (get-output-stream-string out)))))
