;;;; A thread uses the library and is unwound at random points, as WITH-TIMEOUT and Ctrl-C would unwind it. After each
;;;; unwinding, what it was changing must be whole. After each round, no descriptor, child or thread may be left.

(load (merge-pathnames "common.lisp" *load-truename*))
(in-package "SEEDED")

(defparameter *unwindings* 40 "How many there are in a round.")

(defun descriptors () (length (directory "/proc/self/fd/*" :resolve-symlinks nil)))

(defun children ()
  (loop for file in (directory "/proc/self/task/*/children")
        nconc (ignore-errors (with-open-file (in file) (loop for child = (read in nil) while child collect child)))))

(defun eventually (description test)
  "What the program has dropped may take some collections to go, and a thread may take a while to end."
  (loop repeat 3000
        when (funcall test) return t
        do (funcl:gc :full t) (sleep 0.01)
        finally (error "It is not true that ~A." description)))

(defun storm (longest-pause drops-p action check finish)
  (let* ((victim (current-thread))
         (descriptors (descriptors))
         (done nil)
         (interrupter (start (lambda ()
                               (loop until done
                                     do (sleep (/ (1+ (below longest-pause)) 1000000))
                                        (stop victim))))))
    (unwind-protect (loop repeat *unwindings*
                          do (stoppably (loop (funcall action)))
                             (funcall check))
      (setf done t)
      (join-thread interrupter))
    (funcall finish)
    (unless drops-p
      (assert (<= (descriptors) descriptors) () "A descriptor has leaked."))
    (eventually "all descriptors are closed" (lambda () (<= (descriptors) descriptors)))
    (eventually "all children are reaped" (lambda () (null (children))))
    (eventually "all threads have ended" (lambda () (null (rest (all-threads)))))))

(defmacro define-storm (name bindings &key actions invariants (longest-pause 300) drops-p finally)
  "Run one of ACTIONS after another, and assert INVARIANTS after each unwinding. The interrupts come at most
LONGEST-PAUSE microseconds apart. DROPS-P says that an unwinding can lose an object that the library has returned."
  `(add-subject ,name
                (lambda ()
                  (let* ,bindings
                    (storm ,longest-pause ,drops-p
                           (lambda () (ecase (below ,(length actions))
                                        ,@(loop for action in actions for number from 0 collect (list number action))))
                           (lambda () ,@(loop for invariant in invariants collect `(assert ,invariant)))
                           (lambda () ,finally))))))

;;; Hash tables and arrays

(defun table-whole-p (table)
  "Each value is a list of its key."
  (let ((count 0))
    (maphash (lambda (key value)
               (incf count)
               (assert (eq (first value) key))
               (assert (eq (gethash key table) value)))
             table)
    (= count (hash-table-count table))))

(dolist (test '(eq eql equal equalp))
  (let ((test test))
    (define-storm (format nil "~(~A~) hash table" test)
        ((table (make-hash-table :test test :weakness (one-of nil nil :key) :synchronized (chance 2)))
         (keys (coerce (loop for number below 600
                             collect (one-of number (list number) (vector number) (format nil "~D" number) (gensym)))
                       'vector)))
      :actions ((loop repeat 100 for key = (svref keys (below 600)) do (setf (gethash key table) (list key)))
                (loop repeat 30 do (remhash (svref keys (below 600)) table))
                (when (chance 4) (clrhash table))
                (when (chance 8) (funcl:gc)))
      :invariants ((table-whole-p table)))))

(defun array-whole-p (array)
  (and (= (array-total-size array) (reduce #'* (array-dimensions array)))
       (or (not (array-has-fill-pointer-p array)) (<= (fill-pointer array) (array-total-size array)))
       (loop for index below (if (vectorp array) (length array) (array-total-size array))
             always (eql (row-major-aref array index) 7))))

(define-storm "adjustable arrays" ((vector (make-array 0 :adjustable t :fill-pointer 0))
                                   (cube (make-array '(1 1 1 1 1 1) :adjustable t :initial-element 7)))
  :actions ((vector-push-extend 7 vector)
            (adjust-array vector (below 9) :fill-pointer 0 :initial-element 7)
            (adjust-array cube (loop repeat 6 collect (1+ (below 2))) :initial-element 7)
            (adjust-array cube (loop repeat 6 collect (1+ (below 2))) :displaced-to (make-array 64 :initial-element 7)))
  :invariants ((array-whole-p vector) (array-whole-p cube)))

;;; Symbols and packages

(defun package-whole-p (package)
  (dolist (used (package-use-list package))
    (assert (member package (package-used-by-list used))))
  (dolist (user (package-used-by-list package))
    (assert (member package (package-use-list user))))
  (dolist (symbol (package-shadowing-symbols package))
    (assert (member (nth-value 1 (find-symbol (symbol-name symbol) package)) '(:internal :external))))
  (do-symbols (symbol package (eq (find-package (package-name package)) package))
    (assert (eq (symbol-package symbol) package) () "~S has lost its home." symbol)))

(define-storm "packages" ((names (list (string (gensym)) (string (gensym))))
                          (user (make-package (gensym) :use '()))
                          (empty (make-package (gensym) :use '())))
  :actions ((intern (format nil "S~D" (below 50)) user)
            (unintern (intern (format nil "S~D" (below 50)) user) user)
            (shadow (format nil "S~D" (below 50)) user)
            (shadowing-import (make-symbol (format nil "S~D" (below 50))) user)
            (export (intern (format nil "S~D" (below 50)) user) user)
            (use-package empty user) (unuse-package empty user)
            (rename-package user (gensym) (list (gensym)))
            (let ((package (or (find-package (first names))
                               (make-package (first names) :nicknames (rest names) :use (list empty)))))
              (intern "A" package)
              (delete-package package)))
  :invariants ((package-whole-p user) (package-whole-p empty)
               (eq (find-package (first names)) (find-package (second names)))
               (or (not (find-package (first names)))
                   (and (package-whole-p (find-package (first names))) (package-use-list (first names)))))
  :finally (mapc #'delete-package (remove nil (list (find-package (first names)) user empty))))

(defvar *bound* :global)

(define-storm "bindings and property lists" ((symbol (gensym)))
  :actions ((progv '(*bound*) '(1) (let ((*bound* 2)) (prin1-to-string *bound*)))
            (with-standard-io-syntax (let ((*print-base* 16)) (read-from-string "(a #(b))")))
            (setf (get symbol (below 9)) t) (remprop symbol (below 9)))
  :invariants ((eq *bound* :global) (= *print-base* 10) (evenp (length (symbol-plist symbol)))))

;;; Definitions

(defclass first-shape () ((kept :initform :kept :accessor kept)))
(defclass second-shape () ((other :initform 1) (kept :accessor kept)))
(defclass changing () ((kept :initform :kept :accessor kept)))
(defclass heir (changing) ((own :initform :own :accessor own)))

(defun class-whole-p (class)
  (and (every (lambda (parent) (member class (funcl-mop:class-direct-subclasses parent)))
              (funcl-mop:class-direct-superclasses class))
       (eq (kept (make-instance class)) :kept)))

(define-storm "classes" ((objects (loop repeat 5 collect (make-instance 'heir))))
  :actions ((defclass changing () ((kept :initform :kept :accessor kept)))
            (defclass changing (first-shape) ((added :initform 1) (more :allocation :class)))
            (make-instances-obsolete 'changing)
            (mapc #'kept objects) (mapc #'own objects) (make-instance 'heir))
  :invariants ((class-whole-p (find-class 'changing)) (class-whole-p (find-class 'heir))
               (every (lambda (object) (and (eq (kept object) :kept) (eq (own object) :own))) objects)
               (eq (and (slot-exists-p (first objects) 'added) t) (typep (first objects) 'first-shape))))

(define-storm "changing an instance's class" ((object (make-instance 'first-shape)))
  :actions ((change-class object 'second-shape) (change-class object 'first-shape))
  :invariants ((eq (kept object) :kept)))

(defgeneric answer (object) (:method (object) (declare (ignore object)) :general))

(defun integer-method () (find-method #'answer '() (list (find-class 'integer)) nil))

(define-storm "methods" ()
  :actions ((defmethod answer ((object integer)) :integer)
            (when (integer-method) (remove-method #'answer (integer-method)))
            (defmethod answer :around ((object (eql 2))) (call-next-method))
            (mapc #'answer '(1 2 a "b" 1.0)))
  :invariants ((eq (answer 2) (if (integer-method) :integer :general)) (eq (answer 'a) :general)))

(define-storm "the compiler" ((source (with-open-file (out "unit.lisp" :direction :output :if-exists :supersede)
                                        (print '(in-package "SEEDED") out)
                                        (print '(defun from-file (x) (loop for y in x collect (* y y))) out)
                                        (pathname out)))
                              (object (compile-file source :verbose nil))
                              (*error-output* (make-broadcast-stream)))
  :longest-pause 3000
  :actions ((eval '(defun square (x) (declare (fixnum x)) (* x x)))
            (funcall (compile nil '(lambda (x) (mapcar #'1+ x))) '(1))
            (eval '(defstruct point (x 0 :type fixnum) y))
            (eval '(defmacro twice (form) `(list ,form ,form)))
            (compile-file source :verbose nil) (load object) (load source))
  :invariants ((= (eval '(let ((x 3)) (* x x))) 9)
               (or (not (fboundp 'square)) (= (funcall 'square 4) 16))
               (or (not (fboundp 'make-point)) (= (funcall 'point-x (funcall 'make-point :x 2)) 2))
               (equal (progn (load object) (funcall 'from-file '(5))) '(25))))

(define-storm "the reader and the printer" ((*readtable* (copy-readtable nil))
                                            (*print-pprint-dispatch* (copy-pprint-dispatch nil)))
  :actions ((read-from-string "#1=(a `(b ,c) #2=\"d\" #2# . #1#)")
            (write-to-string '#1=(let ((a 1.5)) #(b) . #1#) :pretty t :circle t)
            (format nil "~{~<~%~1,9:;~R ~>~}~,2F" '(1 2 3) 1.5)
            (set-macro-character (code-char (+ 300 (below 99))) #'list)
            (make-dispatch-macro-character #\!) (copy-readtable nil *readtable*)
            (set-pprint-dispatch 'ratio (one-of nil #'list))
            (subtypep `(integer 0 ,(below 99)) '(or fixnum first-shape)))
  :invariants ((equal (read-from-string (write-to-string '(a "b" 1.5) :pretty t :circle t)) '(a "b" 1.5))
               (equalp (read-from-string "#(#\\a #x10)") #(#\a 16))))

;;; Threads

(define-storm "locks" ((lock (make-lock))
                       (variable (make-condition-variable))
                       (semaphore (make-semaphore))
                       (done nil)
                       (rival (start (lambda () (loop until done do (with-lock (lock) (sleep 0.0001)) (sleep 0.0001))))))
  :actions ((with-lock (lock) (with-recursive-lock (lock) (list 1)))
            (with-lock (lock) (condition-wait variable lock :timeout 0.0001))
            (progn (signal-semaphore semaphore) (wait-on-semaphore semaphore)))
  :invariants ((not (holding-lock-p lock)) (with-lock (lock :timeout 60) t))
  :finally (progn (setf done t) (join-thread rival)))

(define-storm "threads and timeouts" ()
  :longest-pause 1000
  :actions ((join-thread (make-thread (lambda () (list 1))))
            (with-timeout (100) (make-list 100))
            (handler-case (with-timeout (0.0001) (loop)) (timeout () nil))
            (funcl:cancel-finalization (funcl:finalize (list 1) #'list))
            (funcl:finalize (list 1) #'list))
  :invariants ((equal (join-thread (make-thread #'list :arguments '(1))) '(1))))

;;; Streams, files and other programs

(defun line-of (number) (format nil "~D λ ~A" number (make-string (mod (* number 37) 300) :initial-element #\x)))

(defun save (name format)
  (with-open-file (out name :direction :output :if-exists :supersede :external-format format)
    (dotimes (number 100) (write-line (line-of number) out))))

(defun saved-p (name format)
  (with-open-file (in name :external-format format)
    (and (loop for number below 100 always (equal (read-line in nil) (line-of number)))
         (null (read-line in nil)))))

(define-storm "files" ((format (one-of :utf-8 :utf-16be))
                       (name (progn (save "saved" format) "saved")))
  :longest-pause 1000
  :actions ((save name format) (saved-p name format) (directory "*.*") (probe-file name)
            (with-open-file (out "log" :direction :output :if-exists :append :if-does-not-exist :create) (terpri out))
            (with-open-file (in "missing" :if-does-not-exist nil) in))
  :invariants ((saved-p name format) (null (directory ".*.*"))))

(define-storm "dropped files" ()
  :drops-p t
  :actions ((close (open "/dev/null")) (close (open "dropped" :direction :output :if-exists :supersede))))

(defun ascending-p (name)
  "The numbers that were written whole come once each, and in order."
  (with-open-file (in name)
    (loop with latest = -1
          for line = (read-line in nil) while line
          for number = (and (find #\; line) (parse-integer line :junk-allowed t))
          always (or (null number) (< (shiftf latest number) number)))))

(define-storm "a stream that stays open" ((out (open "numbers" :direction :output :if-exists :supersede))
                                          (number 0))
  :actions ((format out "~%~D;λ" (incf number)) (when (chance 20) (force-output out)))
  :finally (progn (close out) (assert (ascending-p "numbers"))))

(define-storm "other programs" ()
  :longest-pause 4000 :drops-p t
  :actions ((funcl:run-program "true" '())
            (funcl:run-program "cat" '() :input (make-string-input-stream "text") :output (make-broadcast-stream))
            (funcl:process-close (funcl:run-program "echo" '() :output :stream :wait nil)))
  :invariants ((eql (funcl:process-exit-code (funcl:run-program "false" '())) 1)))

(define-storm "sockets" ()
  :longest-pause 1000 :drops-p t
  :actions ((let ((listener (funcl-sockets:socket-listen "127.0.0.1" 0)))
              (with-open-stream (client (funcl-sockets:socket-connect
                                         "127.0.0.1" (nth-value 1 (funcl-sockets:socket-local-address listener))))
                (with-open-stream (server (funcl-sockets:socket-accept listener))
                  (funcl-sockets:socket-close listener)
                  (write-line "hello" client)
                  (force-output client)
                  (assert (equal (read-line server) "hello")))))))

(run-rounds)
