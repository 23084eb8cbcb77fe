;; expect: <ul class='n'><li>1 &lt; 2</li><li>2 &lt; 3</li></ul>

(asdf:load-system "cl-who")

(who:with-html-output (*standard-output*)
  (:ul :class "n" (dolist (number '(1 2))
                    (who:htm (:li (who:esc (format nil "~D < ~D" number (1+ number))))))))
