;;; Threads always find the symbols and packages that stay, while another grows, empties and renames what holds them.
(defvar *package-in-use* (make-package "BUSY" :use '() :nicknames '("STEADY")))
(defvar *symbols* (loop for number below 50 collect (intern (format nil "STAYS-~D" number) "BUSY")))
(defvar *done* nil)
(defun count-misses ()
  (loop until *done*
        sum (count-if-not (lambda (symbol) (eq (find-symbol (symbol-name symbol) "STEADY") symbol)) *symbols*)))
(let ((readers (loop repeat 3 collect (funcl-threads:make-thread #'count-misses))))
  (dotimes (round 300)
    (rename-package *package-in-use* (format nil "BUSY-~D" round) '("STEADY"))
    (dolist (symbol (loop for number below (* 5 round) collect (intern (format nil "GOES-~D" number) "STEADY")))
      (unintern symbol "STEADY")))
  (setq *done* t)
  (format t "~A~%" (mapcar #'funcl-threads:join-thread readers)))
