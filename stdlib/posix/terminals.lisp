;;;; POSIX: the settings of terminals.

(in-package "FUNCL-INTERNALS")

(define-posix-record termios "The settings of a terminal. Its speed is among the control flags."
  (iflag :uint32 0) (oflag :uint32 4) (cflag :uint32 8) (lflag :uint32 12) (cc))

(defconstant +control-characters-offset+ 17)
(defconstant +termios-size+ 64)
(defconstant +speed-bits+ #o10017)

(defun funcl-posix:tcgetattr (descriptor &optional termios)
  "Return the settings of a terminal, in TERMIOS if that is given."
  (with-foreign-memory (record +termios-size+)
    (dotimes (offset +termios-size+)
      (setf (foreign-ref record :uint8 offset) 0))
    (posix-call tcgetattr 16 (:descriptor descriptor) #x5401 record)
    (let ((termios (read-posix-termios termios record)))
      (setf (funcl-posix:termios-cc termios)
            (copy-from-foreign (+ (pointer-word record) +control-characters-offset+)
                               (%make-vector +octet-kind+ funcl-posix:nccs) 0 funcl-posix:nccs))
      termios)))

(defun funcl-posix:tcsetattr (descriptor when termios)
  "Give a terminal the settings TERMIOS. WHEN is TCSANOW, TCSADRAIN or TCSAFLUSH."
  (declare (type (integer 0 2) when))
  (with-foreign-memory (record +termios-size+)
    (write-posix-termios termios record)
    (setf (foreign-ref record :uint8 (1- +control-characters-offset+)) 0)
    (copy-to-foreign (+ (pointer-word record) +control-characters-offset+)
                     (replace (%make-vector +octet-kind+ funcl-posix:nccs) (funcl-posix:termios-cc termios)) 0
                     funcl-posix:nccs)
    (posix-call tcsetattr 16 (:descriptor descriptor) (+ #x5402 when) record)))

(defun funcl-posix:cfgetospeed (termios)
  "Return the speed in TERMIOS, as a constant such as B9600."
  (logand (funcl-posix:termios-cflag termios) +speed-bits+))

(defun funcl-posix:cfgetispeed (termios)
  "Like CFGETOSPEED, since a terminal has one speed for both directions."
  (funcl-posix:cfgetospeed termios))

(defun funcl-posix:cfsetospeed (speed &optional (termios (make-instance 'funcl-posix:termios :cflag 0)))
  "Put SPEED in TERMIOS, and return that."
  (setf (funcl-posix:termios-cflag termios) (logior (logandc2 (funcl-posix:termios-cflag termios) +speed-bits+) speed))
  termios)

(defun funcl-posix:cfsetispeed (speed &rest termios)
  "Like CFSETOSPEED."
  (apply #'funcl-posix:cfsetospeed speed termios))

(define-c-calls
  (tcdrain (:descriptor descriptor))
  (tcflow (:descriptor descriptor) action)
  (tcflush (:descriptor descriptor) queue)
  (tcgetsid (:descriptor descriptor))
  (tcsendbreak (:descriptor descriptor) duration))
