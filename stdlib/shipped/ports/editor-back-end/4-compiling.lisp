;;;; The back end for SLIME and SLY: compiling.

(:if-present)
(:instead-of-file "sbcl")

(defimplementation call-with-compilation-hooks (function)
  (funcall function))

(define-if-known (swank-compile-file slynk-compile-file) (input output load-p external-format &key policy)
  (multiple-value-bind (object warnings-p failure-p)
      (with-compilation-unit (:policy (and policy (cons 'optimize (loop for (quality . level) in policy
                                                                        collect (list quality level)))))
        (compile-file input :output-file output :external-format external-format))
    (values object warnings-p (or failure-p (and load-p object (not (load object)))))))
