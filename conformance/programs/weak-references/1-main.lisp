(defvar *key* (list 'key))
(defvar *value* (list 'value))

(defun names (table)
  (sort (loop for key being the hash-keys of table using (hash-value value)
              collect (format nil "~(~A-~A~)" (first key) (first value)))
        #'string<))

(defun filled-table (weakness)
  (let ((table (make-hash-table :test 'eq :weakness weakness)))
    (setf (gethash *key* table) (list 'lost)
          (gethash (list 'lost) table) *value*
          (gethash *value* table) *key*
          (gethash (list 'lost) table) (list 'lost))
    table))

(dolist (weakness '(nil :key :value :key-and-value :key-or-value))
  (let ((table (filled-table weakness)))
    (funcl:gc :full t)
    (format t "~S ~D ~A~%" (funcl:hash-table-weakness table) (hash-table-count table) (names table))))

;; A value that leads to its own key does not keep it, but one that leads to another key does.
(defun chain (head length)
  (let ((table (make-hash-table :test 'eq :weakness :key)))
    (dotimes (step length table)
      (setf head (setf (gethash head table) (list head))))))

(let ((held (chain *key* 1000))
      (loose (chain (list 'head) 1000)))
  (funcl:gc :full t)
  (format t "chains ~D ~D~%" (hash-table-count held) (hash-table-count loose)))

;; A table goes on working among the entries that it has lost.
(let ((table (make-hash-table :test 'equal :weakness :value))
      (kept '()))
  (dotimes (round 3)
    (clrhash table)
    (setf kept '())
    (dotimes (number 3000)
      (let ((value (setf (gethash (list number *value*) table) (vector number))))
        (when (zerop (mod number 10))
          (push value kept)))
      (when (zerop (mod number 700))
        (funcl:gc :full t))))
  (funcl:gc :full t)
  (format t "table ~D ~S~%" (hash-table-count table)
          (every (lambda (value) (eq value (gethash (list (svref value 0) *value*) table))) kept)))

(let ((pointers (mapcar #'funcl:make-weak-pointer (list *key* (list 1) (make-symbol "GONE") 'car 7 nil))))
  (funcl:gc :full t)
  (format t "~S~%" (mapcar (lambda (pointer) (multiple-value-list (funcl:weak-pointer-value pointer))) pointers)))

(defvar *finalized* '())

(defun watch (object name)
  (funcl:finalize object (lambda () (push name *finalized*))))

(defun watch-some ()
  (watch (watch (list 1) :first) :second)
  (watch *key* :alive)
  (funcl:cancel-finalization (watch (list 2) :cancelled))
  nil)

(watch-some)
(funcl:gc :full t)
(funcl:gc :full t)
(format t "~S~%" (sort *finalized* #'string<))

;; Garbage that dies young is enough to bring a finalizer about.
(defun watch-one ()
  (watch (list 3) :unasked)
  nil)

(watch-one)
(loop until (member :unasked *finalized*)
      do (setf *value* (make-list 1000)))
(format t "~S~%" (first *finalized*))
