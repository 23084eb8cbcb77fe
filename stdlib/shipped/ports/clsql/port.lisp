;;;; LOOP over the records of a query.

(:import-from :funcl-internals #:*loop-paths* #:loop-accept #:loop-assignment #:loop-bind-defaults #:loop-expect
 #:loop-form #:loop-temporary #:make-loop-driver)

(:instead-of (defpackage #:ansi-loop) (defun loop-gentemp) (add-loop-path))

(:instead-of (defun loop-record-iteration-path))

(defun call-with-query-rows (query database function)
  "Call FUNCTION with one that returns the next row of QUERY, or NIL."
  (if (typep query 'sql-object-query)
      (let ((rows (query query :database database)))
        (funcall function (lambda () (pop rows))))
      (multiple-value-bind (rows width) (database-query-result-set query database :result-types :auto)
        (unwind-protect (funcall function (lambda ()
                                            (let ((row (and rows (make-list width))))
                                              (and rows (database-store-next-row rows database row) row))))
          (when rows
            (database-dump-result-set rows database))))))

(defmacro with-query-rows ((next query database) &body body)
  `(call-with-query-rows ,query ,database (lambda (,next) ,@body)))

(defun loop-for-records (pattern type)
  (loop-expect :of :in)
  (let ((query (loop-temporary "QUERY" (loop-form)))
        (database (loop-temporary "DATABASE" (if (loop-accept :from) (loop-form) '*default-database*)))
        (row (loop-temporary "ROW" nil))
        (next (make-symbol "NEXT-ROW")))
    (multiple-value-bind (pattern type) (if (listp pattern) (values pattern type) (values (list pattern) (list type)))
      (loop-bind-defaults pattern type)
      (make-loop-driver :wrapper `(with-query-rows (,next ,query ,database))
                        :end-test `(null (setq ,row (funcall ,next)))
                        :fetch (list (loop-assignment pattern type row))))))

(dolist (word '(:record :records :tuple :tuples))
  (setf (getf *loop-paths* word) 'loop-for-records))
