;;;; What the library knows of x86-64: its float modes, the registers of a call of C, and the numbers of system calls.

(in-package "FUNCL-INTERNALS")

;;; A float mode is a value of MXCSR. Its low bits say which exceptions have occurred, and the next ones which do not
;;; trap.

(defconstant +float-mask-position+ 7)
(defconstant +rounding-position+ 13)

(defun float-exception-bits (names)
  (let ((bits 0))
    (dolist (name names bits)
      (setq bits (logior bits (ecase name
                                (:invalid 1) (:divide-by-zero 4) (:overflow 8) (:underflow 16) (:inexact 32)))))))

(defmacro rounding-modes ()
  ''(:nearest :negative-infinity :positive-infinity :zero))

;;; Calls of C

(defconstant +integer-registers+ 6 "How many integers and pointers a C call passes in registers.")
(defconstant +float-registers+ 8 "How many floats a C call passes in registers.")

(defmacro system-call-numbers ()
  ''(:ioctl 16 :access 21 :getpid 39 :socket 41 :connect 42 :sendto 44 :recvfrom 45 :shutdown 48 :bind 49 :listen 50
     :getsockname 51 :getpeername 52 :setsockopt 54 :getsockopt 55 :fcntl 72 :getrusage 98 :accept4 288))
