;;;; cargo xtask run examples/hello.lisp -- [NAME]

(format t "Hello, ~A!~%" (or (first (funcl:arguments)) "world"))
