;;;; The back end for SLIME and SLY: compiling.

(:if-present)
(:instead-of-file "sbcl")

(defun pass-note-on (warning)
  (signal 'compiler-condition
          :original-condition warning
          :severity (typecase warning
                      (internals::compiler-error :error)
                      (style-warning :style-warning)
                      (t :warning))
          :message (format nil "~A~:{~%~A: ~A~}" warning
                           (and (typep warning 'internals::compiler-diagnostic)
                                (loop for (kind . text) in (internals::diagnostic-notes warning)
                                      collect (list kind text))))
          :location (editor-location (internals::diagnostic-location warning))))

(defimplementation call-with-compilation-hooks (function)
  (handler-bind ((warning #'pass-note-on))
    (funcall function)))

(defmacro with-editor-policy ((policy) &body body)
  "POLICY is an association list from qualities to levels."
  `(with-compilation-hooks ()
     (with-compilation-unit (:policy (and ,policy (cons 'optimize (loop for (quality . level) in ,policy
                                                                        collect (list quality level)))))
       ,@body)))

(define-if-known (swank-compile-file slynk-compile-file) (input output load-p external-format &key policy)
  (multiple-value-bind (object warnings-p failure-p)
      (with-editor-policy (policy)
        (compile-file input :output-file output :external-format external-format))
    (values object warnings-p (or failure-p (and load-p object (not (load object)))))))

(define-if-known (swank-compile-string slynk-compile-string) (string &key buffer position filename line column policy)
  (with-editor-policy (policy)
    (internals::compile-editor-text string :file (and filename (funcl:parse-native-namestring filename))
                                           :buffer buffer :start (or position 1) :line (or line 1)
                                           :column (or column 1))))
