;;;; Sockets: options and timeouts.

(in-package "FUNCL-INTERNALS")

(defun socket-option-codes (option)
  "Return the level and the number of OPTION, and whether it is a flag."
  (ecase option
    (:reuse-address (values 1 2 t))
    (:error (values 1 4 nil))
    (:broadcast (values 1 6 t))
    (:send-buffer-size (values 1 7 nil))
    (:receive-buffer-size (values 1 8 nil))
    (:keep-alive (values 1 9 t))
    (:receive-timeout (values 1 20 nil))
    (:send-timeout (values 1 21 nil))
    (:no-delay (values 6 1 t))))

(defun socket-option (socket option)
  "Return the value of an option of SOCKET. A timeout is in seconds, or NIL for none."
  (let ((socket (designated-socket socket)))
    (case option
      (:receive-timeout (%socket-receive-timeout socket))
      (:send-timeout (%socket-send-timeout socket))
      (t (multiple-value-bind (level number flag-p) (socket-option-codes option)
           (with-foreign-memory (cell 8)
             (setf (foreign-ref cell :int 4) 4)
             (check-socket-result
              (system-call :getsockopt (socket-descriptor socket) level number cell (pointer+ cell 4))
              "read an option of" socket)
             (if flag-p (/= (foreign-ref cell :int) 0) (foreign-ref cell :int))))))))

(defun (setf socket-option) (value socket option)
  (let ((socket (designated-socket socket)))
    (multiple-value-bind (level number flag-p) (socket-option-codes option)
      (with-foreign-memory (cell 16)
        (case option
          (:receive-timeout (setf (%socket-receive-timeout socket) value))
          (:send-timeout (setf (%socket-send-timeout socket) value)))
        (if (member option '(:receive-timeout :send-timeout))
            ;; For the system, zero means no limit.
            (setf (values (foreign-ref cell :long) (foreign-ref cell :long 8))
                  (floor (if value (max 1 (socket-microseconds value)) 0) 1000000))
            (setf (foreign-ref cell :int) (if flag-p (if value 1 0) value)))
        (check-socket-result (system-call :setsockopt (socket-descriptor socket) level number cell 16)
                             "set an option of" socket)))
    value))
