(defpackage "THREADED" (:use "COMMON-LISP" "FUNCL-THREADS"))
(in-package "THREADED")

(defun in-threads (count function)
  (mapcar #'join-thread (loop for number below count collect (make-thread function :arguments (list number)))))

;; Readers need no lock, even while collections move the keys and one of them renews the hash codes.
(dolist (test '(eq equal equalp))
  (let ((table (make-hash-table :test test))
        (keys (loop for number below 3000
                    collect (case (mod number 3) (0 (lambda () number)) (1 number) (2 (make-symbol "KEY"))))))
    (let ((garbage (mapcar (lambda (key) (setf (gethash key table) key) (make-list 3)) keys)))
      (format t "~A misses: ~S~%" test
              (in-threads 4 (lambda (number)
                              (loop repeat 20
                                    do (when (= number 0)
                                         (setf garbage (nthcdr 100 garbage))
                                         (funcl:gc :full t))
                                    sum (count-if-not (lambda (key) (eq (gethash key table) key)) keys))))))))

(let ((table (make-hash-table :test 'equal :synchronized t)))
  (in-threads 4 (lambda (number)
                  (dotimes (step 20000)
                    (setf (gethash (list number step) table) step)
                    (when (oddp step)
                      (remhash (list number (1- step)) table))
                    (with-locked-hash-table (table)
                      (incf (gethash :steps table 0))))))
  (format t "synchronized: ~S ~S ~S ~S~%" (hash-table-synchronized-p table) (hash-table-count table)
          (gethash :steps table)
          (loop for key being the hash-keys of table using (hash-value step) when (consp key) sum step)))

;; Writers that race may lose entries, but every operation ends and the table holds only what was put there.
(let ((table (make-hash-table)))
  (in-threads 4 (lambda (number)
                  (dotimes (step 100000)
                    (let ((key (if (zerop (mod step 5)) (list step) (mod (* step (1+ number)) 5000))))
                      (setf (gethash key table) (list step))
                      (gethash key table)
                      (remhash (mod step 7000) table)
                      (when (zerop (mod step 30011))
                        (maphash (lambda (key value) (list key value)) table)
                        (clrhash table))))))
  (funcl:gc :full t)
  (format t "raced: ~S~%"
          (loop for key being the hash-keys of table using (hash-value value)
                always (and (typep key '(or fixnum cons)) (typep value '(or fixnum cons))))))
