;; Positions, lengths and every way of reading agree in each external format, also across the ends of buffers.
(defmacro check (format form)
  `(unless ,form (format t "~S: ~S~%" ,format ',form)))

(defun octets (&rest octets)
  (coerce octets '(vector (unsigned-byte 8))))

(defun save (octets)
  (with-open-file (out "text" :direction :output :if-exists :supersede :element-type '(unsigned-byte 8))
    (write-sequence octets out)))

(defun saved ()
  (with-open-file (in "text" :element-type '(unsigned-byte 8))
    (loop for octet = (read-byte in nil) while octet collect octet)))

(defun codes (format)
  (with-open-file (in "text" :external-format format)
    (loop for char = (read-char in nil) while char collect (char-code char))))

(defun exercise (format alphabet)
  (let* ((alphabet (format nil "~Aab~%" alphabet))
         (text (map-into (make-string 20000) (lambda () (char alphabet (random (length alphabet))))))
         (ends (make-array (length text))))
    (with-open-file (out "text" :direction :output :if-exists :supersede :external-format format)
      (loop for char across text for index from 0
            do (setf (aref ends index) (+ (file-position out) (file-string-length out char)))
               (write-char char out)
               (check format (= (file-position out) (aref ends index)))))
    (let ((octets (funcl:string-to-octets text :external-format format)))
      (check format (not (mismatch (saved) octets)))
      (check format (string= text (funcl:octets-to-string octets :external-format format)))
      (with-open-file (out "text" :direction :output :if-exists :supersede :external-format format)
        (write-string text out))
      (check format (not (mismatch (saved) octets))))
    (with-open-file (in "text" :external-format format)
      (loop for char across text for index from 0
            do (check format (and (eql (peek-char nil in) char) (eql (read-char-no-hang in) char)))
               (check format (eq (listen in) (< (1+ index) (length text))))
               (when (> (mod (aref ends index) 16384) 16000)
                 (unread-char char in)
                 (check format (= (file-position in) (aref ends (1- index))))
                 (read-char in)
                 (check format (= (file-position in) (aref ends index)))))
      (file-position in 0)
      (check format (string= text (with-output-to-string (out)
                                    (loop for (line last-p) = (multiple-value-list (read-line in nil ""))
                                          do (write-string line out)
                                          until last-p
                                          do (terpri out))))))
    (with-open-file (in "text" :external-format format)
      (file-position in (aref ends 99))
      (let ((rest (make-string (length text))))
        (check format (string= text rest :start1 100 :end2 (read-sequence rest in)))))))

(loop for (name alphabet) in '((:utf-8 "é語😀") (:utf-16 "é😀") (:utf-16be "é😀ਊ") (:utf-32le "é😀") (:ucs-2le "語")
                               (:latin-1 "é") (:koi8-r "жя") (:sjis "語ｱ表") (:euc-jp "語ｱ丂") (:gbk "语丂"))
      do (dolist (newline '(:lf :crlf :cr))
           (exercise (list name :newline newline) alphabet)))

(defmacro show (&rest forms)
  `(format t "~{~S~^ ~}~%" (list ,@forms)))

;; Newlines and replacements, as in SBCL
(save (octets 97 13 10 98 13 99 10 13 13 10 13))
(show (codes '(:utf-8 :newline :crlf)) (codes '(:latin-1 :newline :cr)))
(with-open-file (in "text" :external-format '(:utf-8 :newline :crlf))
  (show (loop while (listen in) do (read-char in) collect (file-position in))))
(save (octets 97 255 98 #xE2 #x82))
(show (codes '(:utf-8 :replacement #\?)) (codes '(:utf-8 :replacement "<>")) (codes '(:ascii :replacement 33)))
(show (funcl:string-to-octets "aλb" :external-format '(:latin-1 :replacement "xy") :null-terminate t)
      (funcl:string-to-octets "abc" :external-format :utf-16le :start 1 :end 2 :null-terminate t)
      (handler-case (funcl:string-to-octets "λ" :external-format :cp1252)
        (funcl:encoding-error (condition) (char-code (funcl:encoding-error-character condition)))))
(dolist (name '(:utf8 :iso-8859-1 :us-ascii :windows-1252 :|Shift_JIS| :iso8859-15 :latin-2 :utf16le :cp936 :eucjp))
  (with-open-file (in "text" :external-format name)
    (format t "~S " (stream-external-format in))))
(terpri)

;; A byte order mark is obeyed, and is written once
(save (octets #xFE #xFF 0 97))
(with-open-file (out "text" :direction :output :if-exists :append :external-format :utf-16)
  (write-char #\b out))
(show (saved) (codes :utf-16) (codes :utf-16be))

;; The default
(let ((funcl:*default-external-format* '(:cp1251 :newline :crlf)))
  (with-open-file (out "text" :direction :output :if-exists :supersede)
    (format out "(show (char-code #\\ж))~&~&"))
  (show (last (saved) 5) (funcl:string-to-octets "ж"))
  (load "text"))
(dolist (format '(:utf-32be :cp866 :euc-jp :utf-16))
  (save (funcl:string-to-octets (format nil "(show (char-code #\\ж))~C~%" #\Return) :external-format format))
  (load "text" :external-format format))

;; Where the bad octets are: in a file, in a pipe and in a vector
(defun places (function)
  (let ((places '()))
    (handler-bind ((funcl:decoding-error
                     (lambda (condition)
                       (push (list (funcl:decoding-error-line condition) (funcl:decoding-error-offset condition))
                             places)
                       (continue condition))))
      (funcall function))
    (reverse places)))

(loop for (format . bad) in '((:utf-8 255) (:cp1252 #x81) (:utf-16le 0 #xDC))
      for lines = (funcl:string-to-octets (format nil "~{~A~%~}" (make-list 9000 :initial-element "abcd"))
                                          :external-format format)
      for octets = (concatenate '(vector (unsigned-byte 8)) lines bad lines bad)
      do (save octets)
         (show (places (lambda () (codes format)))
               (places (lambda ()
                         (let ((cat (funcl:run-program "cat" '("text") :wait nil :output :stream
                                                                       :external-format format)))
                           (loop while (read-line (funcl:process-output cat) nil))
                           (funcl:process-close (funcl:process-wait cat)))))
               (places (lambda () (funcl:octets-to-string octets :external-format format)))))

;; C's strings
(funcl-foreign:with-foreign-string (pointer "aж" :external-format :utf-16le)
  (show (funcl-foreign:foreign-ref pointer :uint16 2)
        (map 'list #'char-code (funcl-foreign:foreign-string pointer nil :utf-16le))))
