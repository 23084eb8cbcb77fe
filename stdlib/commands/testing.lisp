;;;; funcl --test. ASDF's TEST-OP returns nothing, so the functions that run the tests of each framework are watched.

(in-package "FUNCL-INTERNALS")

(defvar *running-tests-p* nil "True within a watched function. A test may well run others that are meant to fail.")

(defun framework-symbol (package name)
  (and (%find-package package) (values (find-symbol name (%find-package package)))))

(defun framework-call (package name &rest arguments)
  (apply (framework-symbol package name) arguments))

(defun regression-tests-passed-p (package)
  (subsetp (framework-call package "PENDING-TESTS")
           (let ((expected (framework-symbol package "*EXPECTED-FAILURES*")))
             (and expected (boundp expected) (symbol-value expected)))
           :test #'equal))

(defun test-frameworks ()
  "Return for each framework its package, a predicate of a result that has passed, and the functions that give one."
  (list* (list "IT.BESE.FIVEAM" (lambda (results) (framework-call "IT.BESE.FIVEAM" "RESULTS-STATUS" results)) "RUN")
         (list "ROVE" #'identity "RUN" "RUN*" "RUN-TEST" "RUN-TESTS" "RUN-SUITE")
         (list "PARACHUTE" (lambda (report) (not (eq (framework-call "PARACHUTE" "STATUS" report) :failed))) "TEST")
         (list "PROVE" #'identity "FINALIZE" "RUN" "RUN-TEST" "RUN-TEST-PACKAGE" "RUN-TEST-ALL")
         (list "PROVE.ASDF" #'identity "RUN-TEST-SYSTEM")
         (mapcar (lambda (package)
                   (list package (lambda (result) (or result (regression-tests-passed-p package))) "DO-TESTS"))
                 '("REGRESSION-TEST" "RTEST" "SB-RT"))))

(defun watch-function (name passed-p note-failure)
  (when (and name (functionp (%symbol-function name)) (not (find-wrapping name)))
    (wrap 'test name (%symbol-function name)
          (lambda (function)
            (lambda (&rest arguments)
              (let ((values (let ((*running-tests-p* t))
                              (multiple-value-list (apply function arguments)))))
                (unless (or *running-tests-p* (funcall passed-p (first values)))
                  (funcall note-failure))
                (values-list values)))))))

(defun test-named-system (name)
  "Do what the option --test asks for, and return true unless a test has failed."
  (require-asdf-for-project)
  (let ((passed-p t))
    (flet ((watch-frameworks ()
             (loop for (package predicate . names) in (test-frameworks)
                   do (dolist (name names)
                        (watch-function (framework-symbol package name) predicate (lambda () (setf passed-p nil)))))))
      (watch-frameworks)
      ;; Some tests run as their files are loaded, so each action may need a framework that the last has loaded.
      (let ((perform (framework-symbol "ASDF" "PERFORM")))
        (wrap 'test perform (%symbol-function perform)
              (lambda (function)
                (lambda (operation component)
                  (watch-frameworks)
                  (funcall function operation component)))))
      (framework-call "ASDF" "TEST-SYSTEM" name)
      passed-p)))
