;; expect: 900150983CD24FB0D6963F7D28E17F72

(asdf:load-system "md5")

(format t "~&~{~2,'0X~}~%" (coerce (md5:md5sum-string "abc") 'list))
