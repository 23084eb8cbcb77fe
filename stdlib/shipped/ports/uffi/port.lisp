;;;; Octets from C.

(:instead-of (without-package-locks (defvar *system-copy-fn*)))

nil

(:namesakes)

(defun convert-from-foreign-usb8 (array length)
  (let ((octets (make-array length :element-type '(unsigned-byte 8))))
    (sb-kernel:copy-ub8-from-system-area (sb-alien:alien-sap array) 0 octets 0 length)
    octets))
