;;;; Without the compiler: the directives that the program's strings hold, and no others.

(defun main ()
  (format t "~,2F ~R ~:C ~10<a~;b~>~4T~$ ~:W~%" 1/3 21 #\Space 2 ''quoted))
