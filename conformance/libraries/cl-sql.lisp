;; needs: cl-sql-sqlite3 libsqlite3-dev
;; expect: Rows: ((1 "one") (2 "two")) ("one" "two")

;; UFFI, and LOOP over the records of a query.
(asdf:load-system "clsql-sqlite3")

(clsql:with-database (database '(":memory:") :database-type :sqlite3)
  (clsql:with-default-database (database)
    (clsql:execute-command "create table numbers (value integer, name text)")
    (clsql:execute-command "insert into numbers values (1, 'one'), (2, 'two')")
    (format t "~&Rows: ~S ~S~%" (clsql:query "select * from numbers" :field-names nil)
            (loop for (name) being the records of "select name from numbers" from database collect name))))
