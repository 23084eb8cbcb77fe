;; An inlined function is a frame of its own, and (debug 2) keeps a variable that is dead.
(declaim (inline head))
(defun head (list) (car list))
(defun outer
       (thing) (declare (optimize (debug 2))) (let ((label (string-upcase "a"))) (length label) (list (head thing))))
(block nil
  (handler-bind ((error (lambda (condition)
                          (declare (ignore condition))
                          (let ((frames (member 'head (funcl:stack-frames) :key #'funcl:frame-name)))
                            (format t "~S ~S~%" (funcl:frame-name (second frames))
                                    (funcl:eval-in-frame '(list thing label) (second frames))))
                          (return))))
    (outer (eval 5))))
