;;;; Warnings of forms that signal a type error whenever they run. Inference finds those in open-coded operations,
;;;; and this file those in calls that have constant arguments.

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

(defun warn-of-type-error (span control &rest arguments)
  "A form gets one such warning, however it is found."
  (unless (and span (repeated-diagnostic-p *compilation* span :type-error))
    (signal-diagnostic :style-warning span (diagnostic-text control arguments))))

(defun %note-type-mismatch (start end found expected)
  "Report what inference has found. END is 0 if the form is in no file."
  (when *compilation*
    (warn-of-type-error (and *source-text* (plusp end) (make-span *source-text* start end))
                       "a value here is always of type ~A; expected ~A" found expected)))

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

(defun surely-outside-type-p (object type)
  ;; Expanding a type must leave no trace in the object that is being written.
  (let ((*gensym-counter* *gensym-counter*))
    (equal (ignore-errors (multiple-value-list (subtypep `(eql ,object) type))) '(nil t))))

(defun %check-constant-arguments (form)
  (when (and *compilation* (some #'%literal-form-p (rest form)) (%form-position form))
    (loop for argument in (rest form)
          for type in (parameter-types (first form))
          for object = (if (typep argument '(cons (eql quote) cons)) (second argument) argument)
          when (and (not (eq type t)) (%literal-form-p argument) (surely-outside-type-p object type))
            return (warn-of-type-error (forms-span (list form)) "the argument ~S of ~S is not of type ~S"
                                      object (first form) type))))
