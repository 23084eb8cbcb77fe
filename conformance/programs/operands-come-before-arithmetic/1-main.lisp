;;;; Every argument is evaluated before a function is called (section 3.1.2.1.2.3), so nothing here overflows.

(defun product (x)
  (* x x (throw 'done :thrown)))

(format t "~S~%" (catch 'done (product 1e30)))
