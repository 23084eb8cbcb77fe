;;;; Hash tables (chapter 18): finding, adding and removing an entry.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t) (values hash-entry hash-code &optional))
                %find-eql-entry %find-equal-entry %find-equalp-entry)
         (ftype (function * (values t boolean &optional)) %gethash gethash)
         (ftype (function (t t t) (values t &optional)) %puthash)
         (ftype (function (t t) (values boolean &optional)) remhash))

(defmacro %search-chain ((other table hash &key compare-hashes) test)
  "Return the entry in the chain for HASH whose key, as OTHER, passes TEST, or else 0."
  (with-gensyms (pairs links buckets entry)
    `(let ((,pairs (%table-pairs ,table))
           (,links (%table-links ,table))
           (,buckets (%table-buckets ,table)))
       (do ((,entry (%hash-bucket ,buckets ,hash) (%vector-ref ,links ,entry)))
           ((or (= ,entry 0)
                (and ,@(when compare-hashes
                         `((= (%vector-ref ,links (+ ,entry 1)) (logand ,hash #xFFFFFFFF))))
                     (let ((,other (%vector-ref ,pairs ,entry)))
                       ,test)
                     ;; A test that makes a call lets the collector drop the entry from a weak table.
                     ,@(unless (eq (first test) 'eq)
                         `((not (eq (%vector-ref ,pairs ,entry) (%unbound)))))))
            ,entry)
         (declare (type hash-entry ,entry))))))

(defmacro %settled-search ((hash table hash-form) search-form)
  "Return the entry that SEARCH-FORM finds, or 0, and HASH. A hit is always right, but a miss is right only
if no key has moved."
  (with-gensyms (entry)
    `(do () (nil)
       (let* ((,hash ,hash-form)
              (,entry ,search-form))
         (when (or (/= ,entry 0) (< ,hash +movable-hash+) (%hash-codes-current-p ,table))
           (return (values ,entry ,hash)))
         (%follow-moved-keys ,table)))))

(defun %find-eql-entry (key table)
  (declare (type hash-table table) (optimize (safety 0)))
  (%settled-search (hash table (%eql-hash key))
    (if (and (typep key 'number) (not (eq (%table-test table) 'eq)))
        (%search-chain (other table hash) (eql key other))
        (%search-chain (other table hash) (eq key other)))))

(defun %find-equal-entry (key table)
  (declare (type hash-table table) (optimize (safety 0)))
  (if (typep key 'string)
      (let ((hash (%string-hash key)))
        (values (%search-chain (other table hash :compare-hashes t)
                  (or (eq key other) (and (typep other 'string) (%strings-equal key other))))
                hash))
      (%settled-search (hash table (%equal-hash key +hash-budget+ t))
        (%search-chain (other table hash :compare-hashes t) (equal key other)))))

(defun %find-equalp-entry (key table)
  (declare (type hash-table table) (optimize (safety 0)))
  (%settled-search (hash table (if (%equalp-only-to-itself-p key)
                                   (%address-hash key)
                                   (%equalp-hash key +hash-budget+)))
    (%search-chain (other table hash :compare-hashes t) (equalp key other))))

(defmacro %with-hash-entry ((entry hash) (key table) &body body)
  "Run BODY with ENTRY bound to the entry for KEY, or 0, and HASH to its hash code. BODY is written out for
fixnums and for symbols, which then need no call."
  (with-gensyms (test other)
    (flet ((in-line (hash-form)
             `(let* ((,hash ,hash-form)
                     (,entry (%search-chain (,other ,table ,hash) (eq ,key ,other))))
                ,@body)))
      `(let ((,test (%table-test ,table)))
         (declare (optimize (safety 0)))
         (cond ((and (typep ,key 'fixnum) (not (eq ,test 'equalp))) ,(in-line `(%fixnum-hash ,key)))
               ((symbolp ,key) ,(in-line `(%symbol-identity-hash ,key)))
               (t (multiple-value-bind (,entry ,hash)
                      (case ,test
                        (equal (%find-equal-entry ,key ,table))
                        (equalp (%find-equalp-entry ,key ,table))
                        (t (%find-eql-entry ,key ,table)))
                    (declare (type hash-entry ,entry) (type hash-code ,hash) (ignorable ,hash))
                    ,@body)))))))

(defun %gethash (key table default)
  (declare (type hash-table table))
  (%with-hash-entry (entry hash) (key table)
    (if (= entry 0)
        (values default nil)
        (values (%vector-ref (%table-pairs table) (+ entry 1)) t))))

(defun gethash (key table &optional default)
  "Return the value for KEY in TABLE, or else DEFAULT, and whether there is one."
  (%gethash key table default))

(define-source-transform gethash (key table &optional default)
  `(%gethash ,key ,table ,default))

(defun %puthash (key table value)
  (declare (type hash-table table))
  (%with-hash-entry (entry hash) (key table)
    (let ((pairs (%table-pairs table))
          (end (%table-end table)))
      (cond ((/= entry 0)
             (setf (%vector-ref pairs (+ entry 1)) value))
            ((= end (%vector-length pairs))
             (%make-room-in-hash-table table)
             (%puthash key table value))
            (t
             (setf (%vector-ref pairs end) key
                   (%vector-ref pairs (+ end 1)) value
                   (%table-end table) (+ end 2))
             (incf (%table-count table))
             (%link-hash-entry table end hash)))))
  value)

(define-inline (setf gethash) (value key table &optional default)
  (declare (ignore default))
  (%puthash key table value))

(define-inline %remove-hash-entry (table entry)
  (declare (type hash-table table) (type hash-entry entry) (optimize (safety 0)))
  (let* ((pairs (%table-pairs table))
         (links (%table-links table))
         (buckets (%table-buckets table))
         (hash (%vector-ref links (+ entry 1)))
         (next (%vector-ref links entry)))
    (if (= (%hash-bucket buckets hash) entry)
        (setf (%hash-bucket buckets hash) next)
        (do ((previous (%hash-bucket buckets hash) (%vector-ref links previous)))
            ((= (%vector-ref links previous) entry)
             (setf (%vector-ref links previous) next))
          (declare (type hash-entry previous))))
    (setf (%vector-ref pairs entry) (%unbound)
          (%vector-ref pairs (+ entry 1)) 0)
    (decf (%table-count table))
    (when (= (+ entry 2) (%table-end table))
      (setf (%table-end table) entry))))

(defun remhash (key table)
  "Remove the entry for KEY from TABLE. Return true if there was one."
  (declare (type hash-table table))
  (%with-hash-entry (entry hash) (key table)
    (unless (= entry 0)
      (%remove-hash-entry table entry)
      t)))
