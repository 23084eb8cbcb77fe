;; expect: Sorted: (1 2 3)

(asdf:load-system "cl-containers")

(let ((tree (containers:make-container 'containers:red-black-tree)))
  (dolist (number '(3 1 2))
    (containers:insert-item tree number))
  (format t "~&Sorted: ~S~%" (containers:collect-elements tree)))
