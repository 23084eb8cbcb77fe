;;;; Threads change and read one object at once, with no lock. They may lose updates and get errors, but the process
;;;; must live and the heap verifier must find nothing. What they get is kept for a while, so that it is verified too.

(load (merge-pathnames "common.lisp" *load-truename*))
(in-package "SEEDED")

(defvar *results* (make-array 256))

(defun fresh ()
  "Return a young object, so that a missing write barrier shows."
  (case (below 4) (0 (list (below 9))) (1 (vector 1 2)) (2 (copy-seq "text")) (t (ash 1 (+ 70 (below 9))))))

(defun size () (one-of 0 1 (below 8) (below 40) (below 40) (below 600)))

(defun attempt (operation)
  (handler-case (setf (svref *results* (below (length *results*))) (funcall operation))
    ((or serious-condition warning) () nil)))

(defun race (changes readings)
  "Run CHANGES in two threads and READINGS in two more. A race can make a list circular, so they are then stopped."
  (let* ((done nil)
         (threads (loop for operations in (list changes readings changes (append changes readings))
                        ;; Few operations at a time meet each other more often.
                        for chosen = (loop repeat (one-of 1 2 4 40) collect (nth (below (length operations)) operations))
                        collect (let ((chosen (coerce chosen 'vector)))
                                  (start (lambda ()
                                           (loop until done
                                                 do (stoppably (attempt (svref chosen (below (length chosen))))))))))))
    (sleep 0.03)
    (setf done t)
    (dolist (thread threads)
      (loop while (eq (nth-value 1 (join-thread thread :timeout 0.005 :default nil)) :timeout)
            do (stop thread)))
    (dolist (reading readings)
      (stoppably (attempt (lambda () (with-timeout (0.1) (funcall reading))))))))

(defmacro operations (&rest forms)
  `(list ,@(loop for form in forms collect `(lambda () ,form))))

(defmacro define-race (name bindings &key changes readings finally)
  "CHANGES and READINGS are forms that give lists of functions."
  `(add-subject ,name (lambda () (let* ,bindings (race ,changes ,readings) ,finally))))

;;; Sequences

(defun sequence-changes (sequence item)
  (operations (fill sequence (funcall item))
              (fill sequence (funcall item) :start (below 9))
              (setf (elt sequence (below 40)) (funcall item))
              (replace sequence sequence :start1 (below 9))
              (replace sequence (map 'vector (lambda (old) (declare (ignore old)) (funcall item)) sequence))
              (map-into sequence item)
              (map-into sequence #'identity sequence)
              (nreverse sequence)
              (sort sequence (lambda (a b) (< (sxhash a) (sxhash b))))
              (stable-sort sequence #'< :key #'sxhash)
              (delete (elt sequence 1) sequence :start (below 4))
              (delete-if (lambda (element) (declare (ignore element)) (chance 9)) sequence :from-end t :count 3)
              (delete-duplicates sequence)
              (nsubstitute-if (funcall item) #'identity sequence :from-end (chance 2))))

(defun sequence-readings (sequence)
  (operations (length sequence) (copy-seq sequence) (reverse sequence) (subseq sequence (below 9))
              (concatenate 'vector sequence sequence) (concatenate 'list sequence) (concatenate 'string sequence "a")
              (coerce sequence 'list) (coerce sequence 'simple-vector)
              (map 'vector #'list sequence sequence) (map 'list #'list sequence) (map 'list #'list sequence '(1) sequence)
              (reduce #'list sequence :from-end t) (reduce #'list sequence)
              (find 1 sequence :from-end t) (position #\a sequence) (count 1 sequence :from-end (chance 2))
              (remove (elt sequence 0) sequence :start 1) (remove-if #'null sequence :from-end t :count 2)
              (remove-duplicates sequence :test #'equal) (substitute (elt sequence 0) 1 sequence)
              (search sequence sequence :start1 1) (mismatch sequence sequence :from-end (chance 2))
              (merge 'vector (copy-seq sequence) (copy-seq sequence) #'< :key #'sxhash)
              (replace (make-array 50) sequence) (replace (make-list 50) sequence)
              (make-array (length sequence) :initial-contents sequence)
              (make-array (list 2 (length sequence)) :initial-contents (list sequence sequence))
              (every #'eq sequence sequence) (sxhash sequence) (equal sequence (copy-seq sequence))
              (equalp (copy-seq sequence) sequence) (gethash sequence (make-hash-table :test 'equalp))
              (prin1-to-string sequence) (write-to-string sequence :pretty t :circle t) (format nil "~20A" sequence)
              (write-sequence sequence (make-string-output-stream))
              (read-sequence sequence (make-string-input-stream "some text to read into the sequence"))))

(defun item-maker (type)
  (cond ((eq type t) #'fresh)
        ((subtypep type 'character) (lambda () (code-char (+ 48 (below 70)))))
        (t (lambda () (coerce (below 2) type)))))

(defun vector-changes (vector item)
  (let ((type (array-element-type vector)))
    (operations (vector-push-extend (funcall item) vector)
                (dotimes (step 50) (vector-push-extend (funcall item) vector))
                (vector-push (funcall item) vector)
                (vector-pop vector)
                (setf (fill-pointer vector) (below (1+ (array-total-size vector))))
                (adjust-array vector (size) :fill-pointer t)
                (adjust-array vector (size) :fill-pointer t :initial-element (funcall item))
                (adjust-array vector (size) :fill-pointer 0 :displaced-to (make-array 700 :element-type type)
                                            :displaced-index-offset (below 100))
                (adjust-array vector 9 :fill-pointer t :displaced-index-offset (below 20)
                                       :displaced-to (make-array 30 :element-type type :adjustable t))
                (setf (aref vector (below 600)) (funcall item))
                (setf (row-major-aref vector (below 40)) (funcall item)))))

(defun text-readings (string)
  (operations (char string (below 600)) (string-upcase string) (nstring-capitalize string) (string-trim "0" string)
              (string= string (copy-seq string)) (string-lessp string string :start1 1) (make-symbol string)
              (find-symbol string) (find-package string) (gensym string) (parse-integer string :junk-allowed t :radix 36)
              (let ((*package* (find-package "KEYWORD")) (*read-suppress* t)) (read-from-string string))
              (read-line (make-string-input-stream string)) (format nil string) (parse-namestring string)
              (name-char string) (with-output-to-string (out string) (write-string "more" out))
              (format string "~A" (below 1000)) (funcl:getenv string)))

(defun bit-readings (bits)
  (operations (bit-not bits) (bit-and bits bits t) (bit-xor bits (copy-seq bits)) (bit bits (below 600))
              (bit-ior (copy-seq bits) bits bits)))

(dolist (type '(t character base-char bit (unsigned-byte 8) (signed-byte 64) double-float (complex double-float)))
  (let ((type type))
    (define-race (format nil "adjustable vector of ~(~A~)" type)
        ((vector (make-array (size) :element-type type :adjustable t :fill-pointer t))
         (item (item-maker type)))
      :changes (if (chance 4) (sequence-changes vector item) (vector-changes vector item))
      :readings (cond ((and (stringp vector) (chance 2)) (text-readings vector))
                      ((and (bit-vector-p vector) (chance 2)) (bit-readings vector))
                      (t (append (sequence-readings vector) (sequence-changes vector item)))))))

(define-race "simple vector" ((vector (make-array (one-of 30 600 40000))) (other (make-array (length vector))))
  :changes (operations (setf (svref vector (one-of 0 (below (length vector)))) (fresh)) (fill vector 0)
                       (fill vector (fresh)) (fill other nil))
  :readings (operations (replace other vector) (replace vector other :start1 1) (replace vector vector :start2 1)
                        (copy-seq vector) (fill vector 1) (position 1 vector) (mismatch vector other)))

(define-race "simple string" ((string (make-string (size) :initial-element #\1)))
  :changes (sequence-changes string (lambda () (one-of #\1 #\z #\Space #\λ #\~ #\( (code-char #x1F600))))
  :readings (text-readings string))

(define-race "displaced vectors" ((base (make-array 600 :adjustable t :fill-pointer t))
                                  (middle (make-array 300 :displaced-to base :fill-pointer t))
                                  (view (make-array 200 :displaced-to middle :displaced-index-offset 50 :fill-pointer t)))
  :changes (append (vector-changes base #'fresh) (vector-changes middle #'fresh)
                   (operations (adjust-array base 9 :displaced-to middle :fill-pointer t)
                               (adjust-array middle 9 :displaced-to base :fill-pointer t)
                               (adjust-array view (size) :displaced-to middle :fill-pointer t)))
  :readings (append (sequence-readings view) (sequence-changes view #'fresh)))

(define-race "matrix" ((type (one-of t 'bit 'double-float))
                       (matrix (make-array '(5 5) :adjustable t :element-type type))
                       (item (item-maker type)))
  :changes (operations (adjust-array matrix (list (below 30) (below 30)))
                       (adjust-array matrix (one-of '(1 500) '(500 1) '(0 0)))
                       (adjust-array matrix '(3 3) :displaced-to (make-array 9 :element-type type)))
  :readings (operations (aref matrix (below 30) (below 30)) (setf (aref matrix (below 500) 0) (funcall item))
                        (apply #'aref matrix (list 0 (below 500))) (row-major-aref matrix (below 900))
                        (equalp matrix (make-array (array-dimensions matrix))) (prin1-to-string matrix)
                        (gethash matrix (make-hash-table :test 'equalp)) (bit-not matrix) (bit-eqv matrix matrix t)
                        (fill (make-array 9 :displaced-to matrix :element-type type) (funcall item))))

;;; Conses

(defun list-changes (list item)
  (operations (setf (cdr list) (loop repeat (size) collect (funcall item)))
              (setf (cdr (nthcdr (below 6) list)) (one-of nil nil 7 (code-char 1) (list (funcall item))))
              (setf (car (nthcdr (below 6) list)) (funcall item))
              (push (funcall item) (cdr list))
              (pop (cdr list))))

(defun takes-keys (&key a b &allow-other-keys) (list a b))

(define-race "list as a sequence" ((list (make-list 20)))
  :changes (if (chance 4) (sequence-changes list #'fresh) (list-changes list #'fresh))
  :readings (append (sequence-readings list) (sequence-changes list #'fresh)))

(define-race "list" ((list (make-list 4 :initial-element 2)))
  :changes (list-changes list (lambda () (one-of 1 2 :a (cons :a 1))))
  :readings (operations (copy-list list) (copy-tree list) (copy-alist list) (list-length list) (butlast list)
                        (nbutlast list) (last list 2) (append list list) (revappend list '()) (ldiff list (cddr list))
                        (mapcar #'list list list) (maplist #'car list) (mapcan #'list list list list)
                        (apply #'list list) (apply #'vector list) (apply #'takes-keys list) (values-list list)
                        (getf list :a) (get-properties list '(:a)) (assoc :a list) (member 3 list) (pairlis list list)
                        (union list list) (set-difference list list) (subst 5 2 list) (sublis list list)
                        (tree-equal list list) (make-array list) (make-array list :adjustable t)
                        (destructuring-bind (a b c d) list (list a b c d))
                        (destructuring-bind (a b &optional c &rest d) list (list a b c d))
                        (destructuring-bind (&key a &allow-other-keys) list a)
                        (loop for (a b) on list by #'cddr collect (list a b))
                        (progv '(*a* *b*) list (symbol-value '*a*))
                        (format nil "~{~A~^~*~:*~}" list) (typep list '(cons t (cons t (cons fixnum))))))

;;; Hash tables

(dolist (test '(eq eql equal equalp))
  (let ((test test))
    (define-race (format nil "~(~A~) hash table" test)
        ((table (make-hash-table :test test :weakness (one-of nil nil :key :value) :synchronized (chance 4)))
         (keys (coerce (loop repeat 300 collect (one-of (fresh) (below 1000) (gensym))) 'vector)))
      :changes (operations (setf (gethash (svref keys (below 300)) table) (fresh)) (setf (gethash (fresh) table) (fresh))
                           (remhash (svref keys (below 300)) table) (when (chance 50) (clrhash table))
                           (setf (svref keys (below 300)) (fresh)))
      :readings (operations (gethash (svref keys (below 300)) table) (hash-table-count table) (equalp table table)
                            (loop for key being the hash-keys of table using (hash-value value) collect (cons key value))
                            (maphash (lambda (key value) (when (equal key value) (remhash key table))) table)))))

;;; Symbols and packages

(define-race "symbol" ((symbol (gensym)))
  :changes (operations (setf (get symbol (one-of :a :b :c)) (fresh)) (remprop symbol (one-of :a :b :c))
                       (setf (symbol-plist symbol) (list :a (fresh) :b)) (set symbol (fresh)) (makunbound symbol)
                       (setf (symbol-function symbol) (let ((kept (fresh))) (lambda () kept)))
                       (setf (symbol-function symbol) #'fresh) (fmakunbound symbol)
                       (setf (macro-function symbol) #'list))
  :readings (operations (get symbol :b) (symbol-value symbol) (funcall symbol) (copy-symbol symbol t)
                        (progv (list symbol) (list (fresh)) (symbol-value symbol)) (macroexpand-1 (list symbol))))

(defun some-name () (format nil "S~D" (below 30)))

(define-race "package" ((used (make-package (gensym) :use '())) (user (make-package (gensym) :use (list used))))
  :changes (operations (intern (some-name) (one-of used user)) (export (intern (some-name) used) used)
                       (unexport (intern (some-name) used) used) (unintern (intern (some-name) user) user)
                       (unintern (intern (some-name) used) used) (shadow (some-name) user)
                       (shadowing-import (make-symbol (some-name)) user) (import (make-symbol (some-name)) used)
                       (use-package used user) (unuse-package used user) (rename-package user (gensym) (list (gensym)))
                       (when (chance 2000) (delete-package user)))
  :readings (operations (find-symbol (some-name) user) (loop for symbol being the symbols of user collect symbol)
                        (let ((*package* user)) (read-from-string (prin1-to-string (intern (some-name) used))))
                        (find-all-symbols (some-name)) (prin1-to-string user))
  :finally (progn (delete-package user) (delete-package used)))

;;; The reader, the printer and random states

(define-race "readtable" ((table (copy-readtable nil)))
  :changes (operations (set-macro-character (one-of #\! #\λ (code-char (+ 200 (below 900)))) #'list (chance 2) table)
                       (make-dispatch-macro-character (one-of #\! #\λ) nil table)
                       (set-dispatch-macro-character (one-of #\# #\!) (code-char (+ 97 (below 900))) #'list table)
                       (set-syntax-from-char (one-of #\! #\λ) (one-of #\a #\# #\Space #\") table)
                       (setf (readtable-case table) (one-of :upcase :invert)) (copy-readtable nil table))
  :readings (operations (let ((*readtable* table)) (read-from-string "(:a !b λc #(1) \"d\" #z)"))
                        (let ((*readtable* table)) (prin1-to-string '(:a :|b!|)))
                        (copy-readtable table) (get-dispatch-macro-character #\! #\b table)))

(define-race "pprint dispatch table" ((table (copy-pprint-dispatch nil)))
  :changes (operations (set-pprint-dispatch (one-of 'integer 'string '(cons (eql :a)))
                                            (one-of nil (lambda (out object) (princ (sxhash object) out) nil))
                                            (below 3) table))
  :readings (operations (write-to-string '(:b (:a) "c") :pretty t :pprint-dispatch table) (copy-pprint-dispatch table)))

(define-race "random state" ((state (make-random-state t)))
  :changes (operations (random 10 state) (random (ash 1 200) state) (random 1d0 state))
  :readings (operations (make-random-state state) (prin1-to-string state) (equalp state (make-random-state))))

;;; Streams

(defun output-operations (stream)
  (operations (write-char (one-of #\a #\λ #\Newline) stream) (write-line (make-string (size) :initial-element #\é) stream)
              (write-string (make-string 9000 :initial-element #\b) stream) (fresh-line stream) (force-output stream)
              (format stream "~A~10T~S" (fresh) (fresh)) (write-byte 1 stream) (file-position stream (below 100))
              (write-sequence (make-array (size) :element-type '(unsigned-byte 8)) stream) (clear-output stream)
              (get-output-stream-string stream) (when (chance 300) (close stream :abort (chance 2)))))

(defun input-operations (stream)
  (operations (read-char stream nil) (unread-char (read-char stream) stream) (peek-char t stream) (read-line stream nil)
              (read-sequence (make-string (size)) stream) (read-byte stream) (listen stream) (clear-input stream)
              (read-sequence (make-array 5000 :element-type '(unsigned-byte 8)) stream)
              (let ((*read-suppress* t)) (read stream)) (file-position stream) (file-position stream (below 9000))
              (when (chance 300) (close stream))))

(defun some-text () (format nil "~{~A λ~%~}" (loop repeat 3000 collect (below 1000))))

(define-race "string output stream" ((stream (make-string-output-stream)))
  :changes (output-operations stream) :readings (output-operations stream))

(define-race "string input stream" ((stream (make-string-input-stream (some-text))))
  :changes (input-operations stream) :readings (input-operations stream))

(define-race "composite stream" ((in (make-string-input-stream (some-text)))
                                 (out (make-broadcast-stream (make-string-output-stream)))
                                 (stream (funcall (one-of #'make-two-way-stream #'make-echo-stream)
                                                  (make-concatenated-stream in (make-string-input-stream "end")) out)))
  :changes (append (input-operations stream) (input-operations in)) :readings (output-operations stream))

(define-race "file stream" ((format (one-of :utf-8 :utf-8 :utf-16le '(:euc-jp :newline :crlf :replacement #\?)))
                            (stream (open "raced" :direction :io :if-exists :supersede :external-format format
                                                  :element-type (one-of 'character 'character '(unsigned-byte 8)))))
  :changes (output-operations stream) :readings (input-operations stream)
  :finally (close stream :abort t))

;;; Structures, instances and generic functions

(defstruct node (next nil :type (or null node)) (weight 0d0 :type double-float) item)

(define-race "structure" ((node (make-node)))
  :changes (operations (setf (node-next node) (one-of nil (make-node :item (fresh)))) (setf (node-item node) (fresh))
                       (incf (node-weight node) 1d300) (setf (slot-value node 'item) (fresh)))
  :readings (operations (copy-node node) (copy-structure node) (equalp node (make-node)) (prin1-to-string node)
                        (and (node-next node) (node-item (node-next node)))))

(defclass narrow () ((a :initform (fresh) :accessor a :initarg :a)))
(defclass wide () ((b :initform (fresh)) (c) (d) (e) (f) (g :initform (fresh) :accessor g) (a :accessor a)))
(defclass bare () ())

(defun instance-readings (object)
  (operations (a object) (g object) (setf (a object) (fresh)) (setf (g object) (fresh)) (slot-value object 'g)
              (setf (slot-value object 'g) (fresh)) (slot-boundp object 'f) (slot-makunbound object 'a)
              (atomic-push 1 (slot-value object 'g)) (reinitialize-instance object) (shared-initialize object t)
              (make-instance (class-of object)) (make-load-form-saving-slots object) (prin1-to-string object)
              (with-output-to-string (out) (describe object out)) (typep object 'wide)))

(define-race "instance that changes class" ((object (make-instance 'narrow)))
  :changes (operations (change-class object (one-of 'narrow 'wide 'bare)))
  :readings (instance-readings object))

(defclass changing () ())
(defclass heir (changing) ((h :initform (fresh))))

(define-race "class that is redefined" ((object (make-instance (one-of 'changing 'heir))))
  :changes (operations (defclass changing () ()) (defclass changing (wide) ((x))) (defclass changing (narrow) ())
                       (defclass changing () ((g :allocation :class :initform 1) (a))) (make-instances-obsolete 'changing))
  :readings (instance-readings object))

(defgeneric raced (first second))

(define-race "generic function" ()
  :changes (operations (defmethod raced ((first integer) second) (list first second))
                       (defmethod raced :around (first (second (eql 1))) (cons first (call-next-method)))
                       (defmethod raced ((first narrow) (second list)) (a first))
                       (remove-method #'raced (first (funcl-mop:generic-function-methods #'raced)))
                       (defgeneric raced (first second)))
  :readings (operations (raced (fresh) (fresh)) (raced 1 1) (raced (make-instance 'narrow) '())
                        (compute-applicable-methods #'raced '(1 1))))

(define-condition raced-condition (error) ((a :initarg :a :accessor a)))

(define-race "condition" ((condition (make-condition 'raced-condition :a 1)))
  :changes (operations (setf (a condition) (fresh)) (define-condition raced-condition (error) ((b) (c) (a :accessor a)))
                       (define-condition raced-condition (error) ((a :initarg :a :accessor a))))
  :readings (operations (a condition) (princ-to-string condition) (signal condition)))

(define-race "logical host" ()
  :changes (operations (setf (logical-pathname-translations "RACED") (one-of '(("**;*.*.*" "/a/**/*.*")) '())))
  :readings (operations (translate-logical-pathname "RACED:B;C.D") (logical-pathname-translations "RACED")))

(run-rounds)
