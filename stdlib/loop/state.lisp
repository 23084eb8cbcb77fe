;;;; LOOP (section 6.1): the state of one expansion, and the reading of its tokens.
;;;;
;;;; Nothing in this folder may use LOOP, or call a function that does, so it keeps to the list functions.

(in-package "FUNCL-INTERNALS")

;;; The lists that grow as clauses are read hold the latest item first.

(defvar *loop-tokens*)
(defvar *loop-clause-start*)
(defvar *loop-environment*)
(defvar *loop-name*)
(defvar *loop-variables* '() "The variables that the loop binds.")
(defvar *loop-wrappers* '() "Binding forms that lack only their bodies.")
(defvar *loop-bindings* '() "The parallel bindings that the next wrapper will make.")
(defvar *loop-declarations* '() "The declaration specifiers for *LOOP-BINDINGS*.")
(defvar *loop-prologue* '() "The INITIALLY forms.")
(defvar *loop-epilogue* '() "The FINALLY forms.")
(defvar *loop-head* '()
  "What precedes the body, as pairs: the forms for the first iteration, and those for later ones.")
(defvar *loop-steps-by-forms* nil "Whether the head has forms of the program, which may read or set any variable.")
(defvar *loop-body* '() "The forms of the main clauses.")
(defvar *loop-first-flag* nil "NIL, or the variable that is true during the first iteration.")
(defvar *loop-accumulators* '() "The LOOP-ACCUMULATORs, of which at most one has no name.")
(defvar *loop-it* nil "NIL, or the variable that IT stands for in the clause being read.")

(defun loop-error (control &rest arguments)
  "Signal a PROGRAM-ERROR that shows the clause being read."
  (%simple-program-error "LOOP: ~?~@[, in the clause that starts~{ ~S~}~]"
                         control arguments (ldiff *loop-clause-start* *loop-tokens*)))

(defun loop-keyword (token)
  "Return the keyword with the name of TOKEN, if TOKEN is a symbol and there is one."
  (when (symbolp token)
    (let ((name (%symbol-name token)))
      (values (%find-symbol name (%vector-length name) (%symbol-package :for))))))

(defun loop-peek ()
  "Return the next token as a keyword, or NIL."
  (and *loop-tokens* (loop-keyword (first *loop-tokens*))))

(defun loop-accept (&rest keywords)
  "If the next token is one of KEYWORDS, consume it and return that keyword."
  (let ((keyword (loop-peek)))
    (when (member keyword keywords)
      (pop *loop-tokens*)
      keyword)))

(defun loop-next (expected)
  "Consume the next token. EXPECTED describes it, in case there is none."
  (if *loop-tokens*
      (pop *loop-tokens*)
      (loop-error "expected ~A but the form ends" expected)))

(defun loop-expect (&rest keywords)
  "Consume the next token, which must be one of KEYWORDS, and return that keyword."
  (or (apply #'loop-accept keywords)
      (loop-error "found ~S; expected ~{~A~^ or ~}" (loop-next "a preposition") keywords)))

(defun loop-form ()
  (loop-next "a form"))

(defun loop-form-or-it ()
  (if (and *loop-it* (loop-accept :it))
      *loop-it*
      (loop-form)))

(defun loop-compound-forms ()
  "Consume one or more compound forms."
  (unless (consp (first *loop-tokens*))
    (loop-error "found ~S; expected a compound form" (loop-next "a compound form")))
  (do ((forms '() (cons (pop *loop-tokens*) forms)))
      ((atom (first *loop-tokens*)) (nreconc forms '()))))

(defun loop-word-p (symbol)
  "Return true if SYMBOL means something to LOOP where a type is optional."
  (member (loop-keyword symbol)
          '(:= :and :else :end :in :on :across :being :from :upfrom :downfrom :to :upto :downto :below :above :by
            :for :as :with :repeat :initially :finally :while :until :always :never :thereis :do :doing :return
            :if :when :unless :collect :collecting :append :appending :nconc :nconcing :sum :summing
            :count :counting :maximize :maximizing :minimize :minimizing)))

(defun loop-bare-type-p (token pattern)
  "Return true if TOKEN, which follows the variable or the tree of variables PATTERN, is a type without OF-TYPE."
  (cond ((member token '(fixnum float t nil)))
        ((consp token) (or (consp pattern) (loop-bare-type-p (first token) nil)))
        (t (and (symbolp token) (not (loop-word-p token)) (%type-name-p token)))))

(defun loop-optional-type (&optional pattern)
  "Consume the type that may follow PATTERN. Return it, or T."
  (cond ((loop-accept :of-type) (or (loop-next "a type") t))
        ((and *loop-tokens* (loop-bare-type-p (first *loop-tokens*) pattern))
         (or (pop *loop-tokens*) t))
        (t t)))

(defun loop-in-order (latest-first)
  (revappend latest-first '()))

(defun loop-exit-when (test)
  `(if ,test (go %loop-end)))
