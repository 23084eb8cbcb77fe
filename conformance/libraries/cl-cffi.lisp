;; needs: cl-rt cl-bordeaux-threads
;; expect: evaluated: 328 pass; FSBV.WFO FSBV.MAKEPAIR.1 FSBV.MAKEPAIR.2 fail
;; expect: compiled: 328 pass; FSBV.WFO FSBV.MAKEPAIR.1 FSBV.MAKEPAIR.2 fail

;; SBCL would use the compiler that it was built with, which may not be installed.
(asdf:load-system "cffi-toolchain")
(setf cffi-toolchain:*cc* "cc" cffi-toolchain:*ld* "cc")

(asdf:load-system "cffi-tests")

;; CFFI expects those three to fail in every Lisp. The fourth failure in SBCL is a test that only it and CLISP define.
(dolist (compiled-p '(nil t))
  (cffi-tests::run-cffi-tests :compiled compiled-p)
  (let ((failures (rtest:pending-tests)))
    (format t "~&~:[evaluated~;compiled~]: ~D pass;~{ ~A~} fail~%"
            compiled-p
            (- (length (rest rtest::*entries*)) (length failures))
            (remove "TEST-STATIC-PROGRAM" failures :test #'string=))))
