;;;; Conditions (chapter 9): ASSERT and CHECK-TYPE. A test that passes costs only the test.

(in-package "FUNCL-INTERNALS")

(defun assertion-failure (test-form places &optional datum &rest arguments)
  "Signal that TEST-FORM is false. Return if a handler or the user asks to try again."
  (let ((condition (if datum
                       (designated-condition datum arguments 'simple-error)
                       (designated-condition "The assertion ~S failed." (list test-form) 'simple-error))))
    (continuable-error condition "Test the assertion again~@[, with new values for ~{~S~^, ~}~]."
                       (list places))))

(defun ask-for-place-value (place value)
  "Return the value that the user wants in PLACE, which now holds VALUE."
  (if (and (interactive-stream-p *query-io*)
           (y-or-n-p "The value of ~S is ~S. Change it?" place value))
      (first (ask-for-form))
      value))

(defmacro assert (test-form &optional places (datum nil datum-p) &rest arguments)
  "Signal a correctable error while TEST-FORM is false. Continuing lets the user change PLACES."
  (with-gensyms (retry)
    `(tagbody
      ,retry
        (unless ,test-form
          (assertion-failure ',test-form ',places ,@(and datum-p (cons datum arguments)))
          ,@(mapcar (lambda (place) `(setf ,place (ask-for-place-value ',place ,place))) places)
          (go ,retry)))))

(defun %check-type-failure (place value type &optional description)
  "Signal that VALUE, found in PLACE, is not of TYPE. Return the value given to the STORE-VALUE restart."
  (restart-case (error 'simple-type-error
                       :datum value :expected-type type
                       :format-control "~S is ~S; expected ~:[~S~;~:*~A~]"
                       :format-arguments (list place value description type))
    (store-value (new-value)
      :report (lambda (stream) (format stream "Supply a new value for ~S." place))
      :interactive %read-evaluated-form
      new-value)))

(defmacro check-type (place type &optional description &environment environment)
  "Signal a correctable TYPE-ERROR while the value of PLACE is not of TYPE. DESCRIPTION names the type."
  (with-gensyms (retry)
    (flet ((check (value)
             `(unless (typep ,value ',type)
                (setf ,place (%check-type-failure ',place ,value ',type ,description))
                (go ,retry))))
      ;; Testing a variable itself, not a copy, lets inference know its type afterwards.
      `(tagbody
        ,retry
          ,(if (symbolp (macroexpand place environment))
               (check place)
               (with-gensyms (value)
                 `(let ((,value ,place)) ,(check value))))))))
