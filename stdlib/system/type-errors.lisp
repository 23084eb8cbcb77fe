;;;; Warnings of forms that signal a type error whenever they run. Inference finds those in open-coded operations,
;;;; and this file those in calls whose arguments are constants or declared variables.

(in-package "FUNCL-INTERNALS")

(defparameter *standard-parameter-types*
  '(((sequence) length reverse nreverse copy-seq remove-duplicates delete-duplicates)
    ((sequence unsigned-byte) elt subseq)
    ((sequence (or function symbol)) sort stable-sort)
    ((t sequence) find position count remove delete)
    (((or function symbol) sequence) reduce some every notany notevery find-if position-if count-if remove-if
     remove-if-not delete-if delete-if-not)
    (((or function symbol) list) mapcar mapc mapcan maplist member-if assoc-if)
    (((or function symbol)) funcall apply complement)
    ((t sequence sequence) concatenate)
    ((list) last butlast copy-list list-length getf)
    ((list list) union intersection set-difference subsetp)
    ((t list) member assoc rassoc adjoin)
    ((t hash-table) gethash remhash)
    ((hash-table) hash-table-count clrhash)
    ((array unsigned-byte) aref row-major-aref array-dimension)
    ((t vector) vector-push vector-push-extend)
    ((string unsigned-byte) char)
    ((string) parse-integer read-from-string intern find-symbol make-symbol write-string write-line)
    (((or string symbol character)) string string-upcase string-downcase string-capitalize)
    (((or string symbol character) (or string symbol character)) string= string/= string< string> string<= string>=
     string-equal string-lessp string-greaterp)
    ((number) abs sqrt exp log sin cos tan signum)
    ((real real) floor ceiling truncate round)
    ((integer integer) gcd lcm)
    ((t symbol) slot-value slot-boundp)
    (((or stream boolean string) (or string function)) format))
  "The types of some first parameters, each followed by the standard functions that have them.")

(defun warn-of-conflict (span message certain-p)
  "A form gets one such warning, however it is found."
  (unless (and span (repeated-diagnostic-p *compilation* span :conflict))
    (signal-diagnostic (if certain-p :warning :style-warning) span message)))

(defun %note-conflict (start end message certain-p)
  "Report a form that is reached and cannot succeed. END is 0 if the form is in no file."
  (when *compilation*
    (warn-of-conflict (and *source-text* (plusp end) (make-span *source-text* start end)) message certain-p)))

(defun parameter-types (name)
  "Return the types of as many of the first parameters of the function NAME as are known."
  (let ((ftype (%info name :ftype)))
    (cond ((%standard-symbol-p name)
           (first (find name *standard-parameter-types* :key #'rest :test #'member)))
          ((and (typep ftype '(cons (eql function) (cons list))) (%proper-list-p (second ftype)))
           (loop for type in (second ftype)
                 until (member type '(&rest &key))
                 unless (eq type '&optional) collect type))
          (*compilation-unit* (values (gethash name (compilation-unit-parameter-types *compilation-unit*)))))))

(defun surely-disjoint-p (type other)
  ;; Expanding a type must leave no trace in the object that is being written.
  (let ((*gensym-counter* *gensym-counter*))
    (equal (ignore-errors (multiple-value-list (subtypep `(and ,type ,other) nil))) '(t t))))

(defun argument-conflict (name argument type environment)
  "Return why the form ARGUMENT of a call of NAME cannot be of TYPE, or NIL if it can."
  (cond ((eq type t) nil)
        ((%literal-form-p argument)
         (let ((object (if (typep argument '(cons (eql quote) cons)) (second argument) argument)))
           (and (surely-disjoint-p `(eql ,object) type)
                (diagnostic-text "the argument ~S of ~S is not of type ~S" (list object name type)))))
        ((symbolp argument)
         (let ((declared (cdr (assoc 'type (nth-value 2 (variable-information argument environment))))))
           (and declared
                (surely-disjoint-p declared type)
                (diagnostic-text "the argument ~S of ~S is always of type ~S; expected ~S"
                                 (list argument name declared type)))))))

(defun %call-conflict (form environment)
  "Return why the call FORM fails whenever it runs, or NIL if nothing shows that it does. The second value is false if
that rests on a definition that may be replaced."
  (let* ((name (first form))
         (message (cond ((null *compilation*) nil)
                        ((and (member name '(/ mod rem floor ceiling truncate round))
                              (every #'rationalp (rest form))
                              (member 0 (or (cddr form) (and (eq name '/) (rest form)))))
                         "this is a division by zero")
                        (t (loop for argument in (rest form)
                                 for type in (parameter-types name)
                                   thereis (argument-conflict name argument type environment))))))
    (and message
         (%form-position form)
         (values (%simple-string message) (or (%standard-symbol-p name) (%info name :ftype))))))

(defun %check-top-level-call (form)
  (multiple-value-bind (message certain-p) (%call-conflict form nil)
    (when message
      (warn-of-conflict (forms-span (list form)) message certain-p))))
