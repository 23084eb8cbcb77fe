;; expect: Named: T

(asdf:load-system "trivial-backtrace")

(defun inner-function ()
  (list (trivial-backtrace:print-backtrace (make-condition 'error) :output nil)))

(format t "~&Named: ~A~%" (and (search "INNER-FUNCTION" (first (inner-function))) t))
