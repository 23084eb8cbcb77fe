;; Each encoding reads and writes what the C library's iconv does, but for the listed differences, where it is as SBCL.
(use-package :funcl-foreign)

(defun iconv (converter octets)
  (with-foreign-memory (memory 96)
    (loop for octet across octets for offset from 32 do (setf (foreign-ref memory :uint8 offset) octet))
    (setf (foreign-ref memory :pointer 0) (pointer+ memory 32) (foreign-ref memory :size 8) (length octets)
          (foreign-ref memory :pointer 16) (pointer+ memory 64) (foreign-ref memory :size 24) 32)
    (flet ((convert (input)
             (foreign-call "iconv" :long (:pointer converter) (:pointer input) (:pointer (pointer+ memory 8))
                           (:pointer (pointer+ memory 16)) (:pointer (pointer+ memory 24)))))
      (and (>= (prog1 (convert memory) (convert (null-pointer))) 0)
           (coerce (loop for offset from 64 repeat (- 32 (foreign-ref memory :size 24))
                         collect (foreign-ref memory :uint8 offset))
                   'vector)))))

(defun converter (from to)
  (foreign-call "iconv_open" :pointer (:string to) (:string from)))

(defun sequences (format)
  (append (loop for lead below 256 collect (vector lead))
          (when (member format '(:shift_jis :euc-jp :gbk))
            (loop for lead from #x81 to #xFE
                  nconc (loop for trail from #x40 to #xFE
                              collect (vector lead trail)
                              when (eq format :euc-jp) collect (vector #x8F lead trail))))))

(defun one-character (utf-32)
  (and (= (length utf-32) 4) utf-32))

(defun compare (format name)
  (let ((decoder (converter name "UTF-32BE"))
        (encoder (converter "UTF-32BE" name))
        (lenient (list format :replacement (string #\U+FFFD)))
        (differences '()))
    (unless (search "UTF" name)
      (dolist (octets (sequences format))
        (let ((text (funcl:octets-to-string octets :external-format lenient)))
          (unless (equalp (one-character (iconv decoder octets))
                          (and (not (find #\U+FFFD text))
                               (one-character (funcl:string-to-octets text :external-format :utf-32be))))
            (push (format nil "~{~2,'0X~}" (coerce octets 'list)) differences)))))
    ;; In CP1258, iconv writes some letters as two characters, and SBCL does not.
    (loop for code below (cond ((eq format :cp1258) #x80) ((search "UTF" name) #x11000)
                               ((member format '(:shift_jis :euc-jp :gbk)) #x10000) (t #x2700))
          for text = (string (code-char code))
          for octets = (funcl:string-to-octets text :external-format (list format :replacement ""))
          unless (equalp (or (iconv encoder (funcl:string-to-octets text :external-format :ucs-4be)) #()) octets)
            do (push (format nil "U+~4,'0X" code) differences))
    (when differences
      (format t "~A: ~D, from ~A to ~A~%" format (length differences) (first (last differences)) (first differences)))))

(dolist (format (funcl:external-formats))
  (unless (or (member format '(:utf-16 :utf-32)) (search "UCS" (string format)))
    (compare format (case format
                      (:latin-1 "ISO-8859-1") (:latin-9 "ISO-8859-15") (:shift_jis "CP932")
                      (:mac-roman "MACINTOSH") (:x-mac-cyrillic "MAC-CYRILLIC")
                      (t (string format))))))
