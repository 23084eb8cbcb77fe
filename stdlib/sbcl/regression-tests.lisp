;;;; SB-RT: regression tests, each a form and the values that it should have.

(in-package "FUNCL-INTERNALS")

(defstruct (regression-test (:conc-name regression-) (:copier nil) (:predicate nil))
  (name nil :type t)
  (form nil :type t)
  (values '() :type list)
  (pending-p t :type boolean))

(defvar *regression-tests* '() "All the tests, latest first.")
(defvar sb-rt:*test* nil "The name of the test that was last defined or run.")
(defvar sb-rt:*do-tests-when-defined* nil "Whether DEFTEST runs its test.")
(defvar sb-rt:*catch-errors* t "Whether an error only fails its test.")
(defvar sb-rt:*compile-tests* nil "Whether the forms go through COMPILE, and not through EVAL.")
(defvar sb-rt:*expected-failures* '() "The names of the tests whose failure DO-TESTS calls expected.")

(defun find-regression-test (name)
  (or (find name *regression-tests* :key #'regression-name :test #'equal)
      (error "There is no test named ~S." name)))

(defun add-regression-test (name form values)
  (let ((test (make-regression-test :name name :form form :values values))
        (old (member name *regression-tests* :key #'regression-name :test #'equal)))
    (if old (setf (first old) test) (push test *regression-tests*))
    (when sb-rt:*do-tests-when-defined*
      (sb-rt:do-test name))
    (setf sb-rt:*test* name)))

(defmacro sb-rt:deftest (name form &rest values)
  "Define the test NAME, which passes if FORM returns VALUES. They are not evaluated."
  `(add-regression-test ',name ',form ',values))

(defun sb-rt:get-test (&optional (name sb-rt:*test*))
  "Return a list of the name, the form and the values of a test."
  (let ((test (find-regression-test name)))
    (list* name (regression-form test) (regression-values test))))

(defun sb-rt:rem-test (&optional (name sb-rt:*test*))
  "Forget the test NAME. Return NAME if there was one."
  (let ((test (find name *regression-tests* :key #'regression-name :test #'equal)))
    (setf *regression-tests* (remove test *regression-tests*))
    (and test name)))

(defun sb-rt:rem-all-tests ()
  "Forget every test."
  (setf *regression-tests* '()))

(defun sb-rt:pending-tests ()
  "Return the names of the tests that have not passed."
  (mapcar #'regression-name (reverse (remove-if-not #'regression-pending-p *regression-tests*))))

(defun same-result-p (one other)
  "Like EQUAL, but arrays are compared by their elements."
  (loop while (and (consp one) (consp other) (not (eq one other)))
        do (unless (same-result-p (pop one) (pop other))
             (return-from same-result-p nil)))
  (cond ((equal one other))
        ((and (vectorp one) (vectorp other)) (and (= (length one) (length other)) (every #'same-result-p one other)))
        ((and (arrayp one) (arrayp other))
         (and (equal (array-dimensions one) (array-dimensions other))
              (loop for index below (array-total-size one)
                    always (same-result-p (row-major-aref one index) (row-major-aref other index)))))))

(defun run-regression-test (test stream)
  "Return the name of TEST if it passes. Otherwise say so on STREAM."
  (setf sb-rt:*test* (regression-name test)
        (regression-pending-p test) t)
  (let* ((form (regression-form test))
         (results (block run
                    (handler-bind ((style-warning #'muffle-warning)
                                   (error (lambda (condition)
                                            (when sb-rt:*catch-errors*
                                              (return-from run (list condition))))))
                      (multiple-value-list (if sb-rt:*compile-tests*
                                               (funcall (compile nil `(lambda () ,form)))
                                               (eval form)))))))
    (if (setf (regression-pending-p test) (not (same-result-p results (regression-values test))))
        (let ((*print-circle* t))
          (format stream "~&Test ~S failed~%Form: ~S~%Expected: ~{~S~^ ~}~%Actual: ~{~S~^ ~}~%"
                  (regression-name test) form (regression-values test) results))
        (regression-name test))))

(defun sb-rt:do-test (&optional (name sb-rt:*test*))
  "Run the test NAME, and return NAME if it passes."
  (run-regression-test (find-regression-test name) *standard-output*))

(defun run-pending-tests (stream)
  (let ((total (length *regression-tests*)))
    (format stream "~&Doing ~D pending test~:P of ~D test~:P total.~%" (length (sb-rt:pending-tests)) total)
    (dolist (test (reverse *regression-tests*))
      (when (regression-pending-p test)
        (format stream "~@[ ~S~]" (run-regression-test test stream))))
    (let* ((failures (sb-rt:pending-tests))
           (surprises (set-difference failures sb-rt:*expected-failures* :test #'equal)))
      (cond ((null failures) (format stream "~&No tests failed.~%"))
            (t (format stream "~&~D out of ~D total tests failed: ~{~S~^, ~}.~%" (length failures) total failures)
               (when sb-rt:*expected-failures*
                 (format stream "~:[No unexpected failures~;~:*Unexpected failures: ~{~S~^, ~}~].~%" surprises))))
      (finish-output stream)
      (null failures))))

(defun sb-rt:continue-testing ()
  "Run the tests that have not passed. Return true if all do."
  (run-pending-tests *standard-output*))

(defun sb-rt:do-tests (&optional (destination *standard-output*))
  "Run every test, and report to a stream or a file. Return true if all pass."
  (dolist (test *regression-tests*)
    (setf (regression-pending-p test) t))
  (if (streamp destination)
      (run-pending-tests destination)
      (with-open-file (stream destination :direction :output)
        (run-pending-tests stream))))
