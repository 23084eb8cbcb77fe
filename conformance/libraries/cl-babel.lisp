;; expect: #(208 175 226 130 172) #(4 47 32 172) T

(asdf:load-system "babel")

(let ((text (map 'string #'code-char '(#x42F #x20AC))))
  (format t "~&~S ~S ~S~%" (babel:string-to-octets text :encoding :utf-8)
          (babel:string-to-octets text :encoding :utf-16be)
          (string= text (babel:octets-to-string (babel:string-to-octets text :encoding :cp1251) :encoding :cp1251))))
