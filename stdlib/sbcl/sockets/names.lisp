;;;; SB-BSD-SOCKETS: the names of hosts and of protocols.

(in-package "FUNCL-INTERNALS")

(defconstant sb-bsd-sockets-internal:inaddr-any 0 "The IPv4 address that stands for every interface.")

(defclass sb-bsd-sockets:host-ent ()
  ((name :initarg :name :type string :reader sb-bsd-sockets:host-ent-name)
   (aliases :initform '() :type list :reader sb-bsd-sockets:host-ent-aliases)
   (family :initarg :family :type integer :reader sb-bsd-sockets:host-ent-address-type)
   (addresses :initarg :addresses :type list :reader sb-bsd-sockets:host-ent-addresses))
  (:documentation "A host, and its addresses of one family."))

(defgeneric sb-bsd-sockets:host-ent-address (host)
  (:documentation "Return the first address of HOST.")
  (:method ((host sb-bsd-sockets:host-ent))
    (first (sb-bsd-sockets:host-ent-addresses host))))

(defun signal-name-service-error (condition)
  (error (case (host-not-found-status condition)
           (-3 'sb-bsd-sockets:try-again-error)
           (-4 'sb-bsd-sockets:no-recovery-error)
           (t 'sb-bsd-sockets:host-not-found-error))
         :format-control "~A" :format-arguments (list condition)))

(defun sb-bsd-sockets:get-host-by-name (name)
  "Return a HOST-ENT with the IPv4 addresses of NAME, and one with those of IPv6."
  (declare (type string name))
  (let ((addresses (handler-bind ((host-not-found #'signal-name-service-error)) (resolve-host name))))
    (flet ((host (family)
             (make-instance 'sb-bsd-sockets:host-ent
                            :name name :family family
                            :addresses (remove family addresses :key #'address-family :test #'/=))))
      (values (host +ipv4-family+) (host +ipv6-family+)))))

(defun sb-bsd-sockets:get-host-by-address (address)
  "Return a HOST-ENT with the name of the host at ADDRESS."
  (let ((address (first (resolve-host (the vector address))))
        (size 1025)
        (name-is-required 8))
    (with-socket-address (pointer length address 0)
      (with-foreign-memory (name size)
        (let ((status (foreign-call "getnameinfo" :int
                                    (:pointer pointer) (:uint32 length) (:pointer name) (:uint32 size)
                                    (:long 0) (:uint32 0) (:int name-is-required))))
          (unless (zerop status)
            (signal-name-service-error (resolver-failure (address-string address) status)))
          (make-instance 'sb-bsd-sockets:host-ent
                         :name (foreign-string name) :family (address-family address) :addresses (list address)))))))

(defun parse-address-of-size (text size)
  (let ((address (parse-address text)))
    (if (= (length address) size) address (error "~S is not an IPv~D address." text (if (= size 4) 4 6)))))

(defun sb-bsd-sockets:make-inet-address (text)
  "Return the four octets of an IPv4 address."
  (parse-address-of-size text 4))

(defun sb-bsd-sockets:make-inet6-address (text)
  "Return the sixteen octets of an IPv6 address."
  (parse-address-of-size text 16))

(defun sb-bsd-sockets:get-protocol-by-name (name)
  "Return the number of the protocol NAME, a string or a keyword, and its name."
  (let* ((name (string-downcase name))
         (number (or (cdr (assoc name '(("ip" . 0) ("icmp" . 1) ("tcp" . 6) ("udp" . 17)) :test #'string=))
                     (let ((entry (foreign-call "getprotobyname" :pointer (:string name))))
                       (and (not (null-pointer-p entry)) (foreign-ref entry :int 16))))))
    (unless number
      (error 'sb-bsd-sockets:unknown-protocol :format-control "There is no protocol ~S." :format-arguments (list name)))
    (values number name)))
