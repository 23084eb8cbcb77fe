;;;; Hash tables (chapter 18): finding, adding and removing an entry.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t t) (values hash-entry hash-code &optional))
                %find-eql-entry %find-equal-entry %find-equalp-entry)
         (ftype (function * (values t boolean &optional)) %gethash %gethash-locked %gethash-again gethash)
         (ftype (function (t t t) (values t &optional)) %puthash %puthash-locked %grow-and-puthash)
         (ftype (function (t t) (values boolean &optional)) remhash remhash-locked))

(defmacro %search-chain ((other storage hash &key compare-hashes) test)
  "Return the entry in the chain for HASH whose key, as OTHER, passes TEST, or else 0."
  (with-gensyms (pairs links buckets entry)
    `(let ((,pairs (%storage-pairs ,storage))
           (,links (%storage-links ,storage))
           (,buckets (%storage-buckets ,storage)))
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

(define-inline %chains-unchanged-p (table seen)
  "Return true if no thread has renewed the hash codes of TABLE since its count of collections was SEEN."
  (and seen (eq seen (%table-collection-count table))))

(defmacro %settled-search ((hash table hash-form) search-form)
  "Return the entry that SEARCH-FORM finds, or 0, and HASH. A hit is always right, but a miss is right only
if no key has moved."
  (with-gensyms (seen entry)
    `(do () (nil)
       (let* ((,seen (%table-collection-count ,table))
              (,hash ,hash-form)
              (,entry ,search-form))
         (when (or (/= ,entry 0) (< ,hash +movable-hash+) (eq ,seen (%collection-count)) *booting*)
           (return (values ,entry ,hash)))
         (%follow-moved-keys ,table)))))

(defun %find-eql-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (%settled-search (hash table (%eql-hash key))
    (if (and (typep key 'number) (not (eq (%table-test table) 'eq)))
        (%search-chain (other storage hash) (eql key other))
        (%search-chain (other storage hash) (eq key other)))))

(defun %find-equal-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (if (typep key 'string)
      (let ((hash (%string-hash key)))
        (values (%search-chain (other storage hash :compare-hashes t)
                  (or (eq key other) (and (typep other 'string) (%strings-equal key other))))
                hash))
      (%settled-search (hash table (%equal-hash key +hash-budget+ t))
        (%search-chain (other storage hash :compare-hashes t) (equal key other)))))

(defun %find-equalp-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (%settled-search (hash table (if (%equalp-only-to-itself-p key)
                                   (%address-hash key)
                                   (%equalp-hash key +hash-budget+)))
    (%search-chain (other storage hash :compare-hashes t) (equalp key other))))

(defmacro %with-hash-entry ((storage entry hash) (key table) &body body)
  "Run BODY with ENTRY bound to the entry for KEY in STORAGE, or 0, and HASH to its hash code. BODY is written out
for fixnums, characters and symbols, which then need no call."
  (with-gensyms (test other)
    (flet ((in-line (hash-form)
             `(let* ((,hash ,hash-form)
                     (,entry (%search-chain (,other ,storage ,hash) (eq ,key ,other))))
                ,@body)))
      `(let ((,test (%table-test ,table))
             (,storage (%table-storage ,table)))
         (declare (optimize (safety 0)))
         (cond ((and (typep ,key 'fixnum) (not (eq ,test 'equalp))) ,(in-line `(%fixnum-hash ,key)))
               ((and (characterp ,key) (not (eq ,test 'equalp))) ,(in-line `(%char-code ,key)))
               ((symbolp ,key) ,(in-line `(%symbol-identity-hash ,key)))
               (t (multiple-value-bind (,entry ,hash)
                      (case ,test
                        (equal (%find-equal-entry ,key ,table ,storage))
                        (equalp (%find-equalp-entry ,key ,table ,storage))
                        (t (%find-eql-entry ,key ,table ,storage)))
                    (declare (type hash-entry ,entry) (type hash-code ,hash) (ignorable ,hash))
                    ,@body)))))))

(define-table-operation %gethash (key table default)
  (let ((seen (%table-collection-count table)))
    (%with-hash-entry (storage entry hash) (key table)
      (cond ((/= entry 0) (values (%vector-ref (%storage-pairs storage) (+ entry 1)) t))
            ((%chains-unchanged-p table seen) (values default nil))
            (t (%gethash-again key table default))))))

(defun %gethash-again (key table default)
  (do () ((%table-collection-count table))
    (%yield))
  (%gethash key table default))

(defun gethash (key table &optional default)
  "Return the value for KEY in TABLE, or else DEFAULT, and whether there is one."
  (%gethash key table default))

(define-source-transform gethash (key table &optional default)
  `(%gethash ,key ,table ,default))

(define-table-operation %puthash (key table value)
  (%with-hash-entry (storage entry hash) (key table)
    (let ((pairs (%storage-pairs storage))
          (end (%storage-end storage)))
      (cond ((/= entry 0)
             (setf (%vector-ref pairs (+ entry 1)) value))
            ((= end (%vector-length pairs))
             (%grow-and-puthash key table value))
            (t
             (setf (%vector-ref pairs end) key
                   (%vector-ref pairs (+ end 1)) value
                   (%storage-end storage) (+ end 2))
             (incf (%storage-count storage))
             (%link-hash-entry storage end hash)
             value)))))

(defun %grow-and-puthash (key table value)
  (%make-room-in-hash-table table)
  (%puthash key table value))

(define-inline (setf gethash) (value key table &optional default)
  (declare (ignore default))
  (%puthash key table value))

(define-inline %remove-hash-entry (storage entry)
  (declare (type hash-storage storage) (type hash-entry entry) (optimize (safety 0)))
  (let* ((pairs (%storage-pairs storage))
         (links (%storage-links storage))
         (buckets (%storage-buckets storage))
         (hash (%vector-ref links (+ entry 1)))
         (next (%vector-ref links entry))
         (first (%hash-bucket buckets hash))
         (count (%storage-count storage)))
    (if (= first entry)
        (setf (%hash-bucket buckets hash) next)
        (do ((previous first (%vector-ref links previous)))
            ((<= previous entry))
          (declare (type hash-entry previous))
          (when (= (%vector-ref links previous) entry)
            (return (setf (%vector-ref links previous) next)))))
    (setf (%vector-ref pairs entry) (%unbound)
          (%vector-ref pairs (+ entry 1)) 0)
    (when (> count 0)
      (setf (%storage-count storage) (- count 1)))
    (when (= (+ entry 2) (%storage-end storage))
      (setf (%storage-end storage) entry))))

(define-table-operation remhash (key table)
  "Remove the entry for KEY from TABLE. Return true if there was one."
  (%with-hash-entry (storage entry hash) (key table)
    (unless (= entry 0)
      (%remove-hash-entry storage entry)
      t)))
