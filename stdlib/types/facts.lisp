;;;; Types (chapter 4): the cache of what has been worked out about types.
;;;;
;;;; A fact never changes, and goes into the table with one store. A definition drops the whole table. Whoever works a
;;;; fact out takes the table first, so one that rests on an old definition only ever reaches a table that is gone.

(in-package "FUNCL-INTERNALS")

(defstruct (type-fact (:constructor make-type-fact (question first second answer)) (:copier nil) (:predicate nil))
  "The ANSWER to a QUESTION about the specifiers FIRST and SECOND. The question is a function of the two, or a
layout, which asks if its objects are of the type FIRST. NIL asks that of the objects that have no layout."
  (question nil :read-only t)
  (first nil :read-only t)
  (second nil :read-only t)
  (answer nil :read-only t))

(defconstant +type-fact-count+ 1024)

(deftype specifier-hash ()
  '(unsigned-byte 40))

(defun type-facts-to-extend ()
  "Return the table that is to take a fact, before that is worked out. There is none while the library loads."
  (or (%symbol-global-value '*type-facts*)
      (and (not *booting*)
           (setf (%symbol-global-value '*type-facts*)
                 (make-array +type-fact-count+ :initial-element (make-type-fact :vacant nil nil nil))))))

(defun store-type-fact (facts hash fact)
  "Put FACT in the first of the two places for HASH, and what was there in the second. Return its answer."
  (declare (type (or null simple-vector) facts) (type fixnum hash))
  (when facts
    (let ((index (logand hash (1- +type-fact-count+))))
      (shiftf (svref facts (logxor index 1)) (svref facts index) fact)))
  (type-fact-answer fact))

(defmacro recalled-answer ((fact hash) test otherwise)
  "Return the answer of the FACT for HASH that passes TEST, or else the value of OTHERWISE."
  (flet ((attempt (place)
           `(let ((,fact (%truly-the type-fact (%vector-ref (%truly-the simple-vector facts) ,place))))
              (when ,test
                (return-from recalled (type-fact-answer ,fact))))))
    `(block recalled
       (let ((facts (%symbol-global-value '*type-facts*)))
         (when facts
           (let ((index (logand ,hash (1- +type-fact-count+))))
             ,(attempt 'index)
             ,(attempt '(logxor index 1)))))
       ,otherwise)))

;;; Questions about specifiers

(declaim (ftype (function (t t) (values (or null specifier-hash) &optional)) compound-specifier-hash)
         (ftype (function (t) (values specifier-hash &optional)) class-hash))

(defun class-hash (object)
  "Return a hash of the name of OBJECT if it is a class, and otherwise zero."
  (let ((name (and (typep object '%instance) (%classp object) (%class-name object))))
    (if (symbolp name) (logand (%symbol-hash name) #xFFFFFFFFFF) 0)))

(define-inline specifier-hash (type depth)
  "Return a hash of TYPE, or NIL if it is too long or nested more than DEPTH deep."
  (typecase type
    (symbol (logand (%symbol-hash type) #xFFFFFFFFFF))
    (cons (compound-specifier-hash type depth))
    (fixnum (logand type #xFFFFFFFFFF))
    (t (class-hash type))))

(defun compound-specifier-hash (type depth)
  (declare (type (integer 0 4) depth))
  (let ((hash 0))
    (declare (type specifier-hash hash))
    (when (plusp depth)
      (dotimes (count 32 nil)
        (when (atom type)
          (return hash))
        (setq hash (logand (+ (* hash 31) (or (specifier-hash (pop type) (1- depth)) (return nil))) #xFFFFFFFFFF))))))

(defun same-specifier-p (known type)
  (loop (cond ((atom known) (return (eql known type)))
              ((and (consp type) (or (eq (car known) (car type)) (same-specifier-p (car known) (car type))))
               (setq known (cdr known) type (cdr type)))
              (t (return nil)))))

(defvar *answer-lasts-p* nil "True while the fact that is being worked out rests on nothing but definitions.")

(defun note-passing-answer ()
  "Keep what is being worked out from the cache: it rests on more than the text of the specifiers and on definitions."
  (setq *answer-lasts-p* nil))

(defun learn-type-answer (function first second hash)
  (declare (type function function))
  (let ((facts (type-facts-to-extend)))
    (multiple-value-bind (answer lasts-p) (let ((*answer-lasts-p* t))
                                            (values (funcall function first second) *answer-lasts-p*))
      (if lasts-p
          (store-type-fact facts hash (make-type-fact function (copy-tree first) (copy-tree second) answer))
          (note-passing-answer))
      answer)))

(defun %type-answer (function first &optional second)
  "Return the value of FUNCTION, a global function, for the specifiers FIRST and SECOND. It is called only if need be."
  (declare (type function function))
  (let ((first-hash (specifier-hash first 4))
        (second-hash (specifier-hash second 4)))
    (if (and first-hash second-hash)
        (let ((hash (* 2 (+ (* 5 first-hash) second-hash))))
          (recalled-answer (fact hash)
            (and (eq (type-fact-question fact) function)
                 (or (eq (type-fact-first fact) first) (same-specifier-p (type-fact-first fact) first))
                 (or (eq (type-fact-second fact) second) (same-specifier-p (type-fact-second fact) second)))
            (learn-type-answer function first second hash)))
        (values (funcall function first second)))))

;;; Questions about objects

(define-inline object-layout (object)
  "Return the layout of OBJECT, or NIL if it is neither an instance nor a funcallable one."
  (typecase object
    (%instance (%instance-layout object))
    (%funcallable (let ((layout (%funcallable-layout object)))
                    (and (typep layout '%layout) layout)))))

(defmacro membership-hash (layout name)
  `(logxor (%symbol-hash (%truly-the symbol ,name)) (if ,layout (%truly-the fixnum (%layout-hash ,layout)) 0)))

(defmacro recalled-membership ((object name) otherwise)
  "Return whether the variable OBJECT is of the class or the structure that the variable NAME names, if that is known of
its layout. If not, evaluate OTHERWISE."
  `(let ((layout (object-layout ,object)))
     (recalled-answer (fact (membership-hash layout ,name))
       (and (eq (type-fact-first fact) ,name) (eq (type-fact-question fact) layout))
       ,otherwise)))

(defun remember-membership (facts layout name answer)
  (declare (type (or null %layout) layout) (type symbol name))
  (store-type-fact facts (membership-hash layout name) (make-type-fact layout name nil answer)))
