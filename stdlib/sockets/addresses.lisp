;;;; Sockets: addresses, and the names of hosts. An address is a vector of 4 or 16 octets, or the pathname of a
;;;; Unix-domain socket. One of those that has no file has a string, which is empty or starts with a zero character.

(in-package "FUNCL-INTERNALS")

(defconstant +unix-family+ 1)
(defconstant +ipv4-family+ 2)
(defconstant +ipv6-family+ 10)
(defconstant +socket-address-size+ 112 "The size of the largest kind of sockaddr, and a final zero.")
(defconstant +internet-address-size+ 28 "The size of a sockaddr_in6, which also holds a sockaddr_in.")
(defconstant +longest-socket-name+ 107)
(defconstant +scope-offset+ 24)

(deftype port-number () '(unsigned-byte 16))
(deftype unix-address () '(or pathname string))

(defun address-family (address)
  (cond ((typep address 'unix-address) +unix-family+)
        ((= (length address) 4) +ipv4-family+)
        (t +ipv6-family+)))

;;; Scopes

(defvar *address-scopes* (make-hash-table :test 'eq :weakness :key :synchronized t)
  "The number of the interface of each IPv6 address that means something only there, as fe80::1%eth0 does.")

(defun address-scope (address)
  (if (= (length address) 4) 0 (values (gethash address *address-scopes* 0))))

(defun scoped-address (address scope)
  "Give the new ADDRESS its SCOPE, and return it."
  (declare (type octet-buffer address) (type (unsigned-byte 32) scope))
  (unless (zerop scope)
    (setf (gethash address *address-scopes*) scope))
  address)

(defun same-address-p (one other)
  (and (equalp one other) (= (address-scope one) (address-scope other))))

(defun interface-number (name)
  "Return the number of the network interface that has that name, or that number in decimal digits, or NIL."
  (declare (type string name))
  (let ((longest-name 15)
        (get-number #x8933))
    (cond ((not (<= 1 (length name) longest-name)) nil)
          ((every #'digit-char-p name) (let ((number (parse-integer name))) (and (< number (ash 1 32)) number)))
          (t (with-foreign-memory (request 40)
               (dotimes (index (1+ longest-name))
                 (setf (foreign-ref request :uint8 index)
                       (if (< index (length name)) (min (char-code (char name index)) 255) 0)))
               (without-interrupts
                 (let* ((socket (retrying-open (system-call :socket +ipv6-family+ 2 0)))
                        (result (system-call :ioctl socket get-number request)))
                   (when (>= socket 0)
                     (%os-close socket))
                   (and (zerop result) (foreign-ref request :uint32 (1+ longest-name))))))))))

;;; Text

(defun address-octets-string (address)
  (let ((parts (if (= (length address) 4)
                   (map 'list (lambda (octet) (%integer-to-string octet 10)) address)
                   (loop for index below 16 by 2
                         collect (string-downcase
                                  (%integer-to-string (+ (* 256 (aref address index)) (aref address (1+ index)))
                                                      16))))))
    (reduce (lambda (text part) (concatenate 'string text (if (= (length address) 4) "." ":") part)) parts)))

(defun address-string (address)
  "Return the usual text for an address, with % and the number of its scope if it has one."
  (cond ((pathnamep address) (%native-namestring address))
        ((stringp address) (substitute #\@ (code-char 0) address))
        ((zerop (address-scope address)) (address-octets-string address))
        (t (concatenate 'string (address-octets-string address) "%" (%integer-to-string (address-scope address) 10)))))

(defun endpoint-string (address port)
  (let ((host (address-string address)))
    (cond ((typep address 'unix-address) host)
          ((= (length address) 4) (concatenate 'string host ":" (%integer-to-string (the port-number port) 10)))
          (t (concatenate 'string "[" host "]:" (%integer-to-string (the port-number port) 10))))))

;;; The system's form

(defun read-socket-address (pointer length)
  "Return the address and the port in a sockaddr of LENGTH bytes."
  (cond ((<= length 2) (values "" nil))
        ((/= (foreign-ref pointer :uint16) +unix-family+) (read-internet-address pointer))
        (t (let ((name (foreign-string (pointer+ pointer 2) (- length 2))))
             (values (if (char= (char name 0) (code-char 0))
                         name
                         (%parse-native-namestring (subseq name 0 (position (code-char 0) name))))
                     nil)))))

(defun read-internet-address (pointer)
  (multiple-value-bind (offset size)
      (if (= (foreign-ref pointer :uint16) +ipv4-family+) (values 4 4) (values 8 16))
    (values (scoped-address (copy-from-foreign (+ (pointer-word pointer) offset) (%make-vector +octet-kind+ size) 0
                                               size)
                            (if (= size 4) 0 (foreign-ref pointer :uint32 +scope-offset+)))
            (+ (* 256 (foreign-ref pointer :uint8 2)) (foreign-ref pointer :uint8 3)))))

(defun write-socket-address (pointer address port)
  "Fill in a sockaddr, and return its length."
  (dotimes (offset +socket-address-size+)
    (setf (foreign-ref pointer :uint8 offset) 0))
  (setf (foreign-ref pointer :uint16) (address-family address))
  (typecase address
    (pathname (write-unix-address pointer (system-file-name address)))
    (string (write-unix-address pointer address))
    (t (write-internet-address pointer address port))))

(defun write-unix-address (pointer name)
  (multiple-value-bind (octets count) (encode-string *lenient-utf-8* name 0 nil nil)
    (when (> count +longest-socket-name+)
      (let ((name-too-long 36))
        (signal-socket-error name-too-long "use the address" name)))
    (copy-to-foreign (+ (pointer-word pointer) 2) octets 0 count)
    (+ 2 count)))

(defun write-internet-address (pointer address port)
  (declare (type octet-buffer address) (type port-number port))
  (setf (foreign-ref pointer :uint32 +scope-offset+) (address-scope address)
        (values (foreign-ref pointer :uint8 2) (foreign-ref pointer :uint8 3)) (floor port 256))
  (copy-to-foreign (+ (pointer-word pointer) (if (= (length address) 4) 4 8)) address 0 (length address))
  +internet-address-size+)

(defmacro with-socket-address ((pointer length address port) &body body)
  "Run BODY with POINTER bound to a sockaddr for the system to read, and LENGTH to its length."
  `(with-foreign-memory (,pointer +socket-address-size+)
     (let ((,length (write-socket-address ,pointer ,address ,port)))
       ,@body)))

(defmacro with-room-for-socket-address ((pointer size-pointer) &body body)
  "Run BODY with pointers to a sockaddr and its size, for the system to fill in."
  `(with-foreign-memory (,pointer (+ +socket-address-size+ 4))
     (let ((,size-pointer (pointer+ ,pointer +socket-address-size+)))
       (setf (foreign-ref ,size-pointer :int) +socket-address-size+)
       ,@body)))

;;; Names

(defun parse-address (text)
  (with-foreign-memory (octets 16)
    (flet ((parse (text family size)
             (and (= 1 (foreign-call "inet_pton" :int (:int family) (:string text) (:pointer octets)))
                  (copy-from-foreign (pointer-word octets) (%make-vector +octet-kind+ size) 0 size))))
      (let* ((percent (position #\% text))
             (address (or (parse text +ipv4-family+ 4) (parse (subseq text 0 percent) +ipv6-family+ 16))))
        (if (and address percent)
            (scoped-address address (or (interface-number (subseq text (1+ percent)))
                                        (error 'host-not-found :name text :cause "there is no such interface")))
            address)))))

(defun resolver-failure (name status)
  (make-condition 'host-not-found :name name :status status :cause (foreign-call "gai_strerror" :string (:int status))))

(defun look-up-host (name)
  "Ask the system's resolver for the addresses of NAME."
  (unless (dynamic-linking-p)
    (error 'host-not-found :name name :cause "a static executable has no resolver, so it needs an address"))
  (with-foreign-memory (result 8)
    (let ((status (foreign-call "getaddrinfo" :int (:string name) (:string nil) (:string nil) (:pointer result)))
          (address-offset 24)
          (next-offset 40))
      (unless (zerop status)
        (error (resolver-failure name status)))
      (unwind-protect
           (loop for entry = (foreign-ref result :pointer) then (foreign-ref entry :pointer next-offset)
                 until (null-pointer-p entry)
                 collect (read-internet-address (foreign-ref entry :pointer address-offset)) into addresses
                 finally (return (remove-duplicates addresses :test #'same-address-p :from-end t)))
        (foreign-call "freeaddrinfo" :void (:pointer (foreign-ref result :pointer)))))))

(defun resolve-host (host)
  "Return the addresses of HOST, which is a name, the text of an address, or an address."
  (etypecase host
    (pathname (list host))
    (string (let ((address (parse-address (if (string-equal host "localhost") "127.0.0.1" host))))
              (if address (list address) (look-up-host host))))
    ((or (vector * 4) (vector * 16))
     (list (scoped-address (replace (%make-vector +octet-kind+ (length host)) host) (address-scope host))))))
