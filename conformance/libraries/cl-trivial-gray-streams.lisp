;; expect: Failures: (stream-advance-to-column)

(asdf:load-system "trivial-gray-streams-test")

(let ((results (trivial-gray-streams-test:run-tests)))
  (assert results)
  (format t "~&Failures: ~A~%" (trivial-gray-streams-test:failed-test-names results)))
