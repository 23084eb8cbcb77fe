;;;; Hash tables (chapter 18): finding, adding and removing an entry.
;;;;
;;;; Each operation first tries the keys that are compared by EQ, with no call, and leaves the rest to a general one.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t t) (values hash-entry hash-code &optional))
                %find-eql-entry %find-equal-entry %find-equalp-entry %find-custom-entry)
         (ftype (function * (values t boolean &optional)) %gethash %general-gethash gethash)
         (ftype (function (t t t) (values t &optional)) %puthash %general-puthash)
         (ftype (function (t t) (values boolean &optional)) remhash %general-remhash))

(defvar *recent-hash-entry* 0
  "The entry that this thread last found the slow way, in whichever table. A key is often used twice in a row, as by
INCF, and is then found there with no hash. Each thread has a binding, so readers of a table write nothing in common.")

(defmacro %do-chain ((entry storage hash &optional result) &body body)
  "Run BODY for each ENTRY in the chain for HASH."
  (with-gensyms (links buckets)
    `(let ((,links (%storage-links ,storage))
           (,buckets (%storage-buckets ,storage)))
       (do ((,entry (%hash-bucket ,buckets ,hash) (%vector-ref ,links ,entry)))
           ((= ,entry 0) ,result)
         (declare (type hash-entry ,entry))
         ,@body))))

(defmacro %entry-has-hash-p (storage entry hash)
  `(= (%vector-ref (%storage-links ,storage) (+ ,entry 1)) (logand ,hash #xFFFFFFFF)))

(defmacro %search-chain ((other storage key hash) test)
  "Return the entry in the chain for HASH whose key is the variable KEY, if one is given, or as OTHER passes TEST.
Return 0 if there is none."
  (with-gensyms (pairs entry)
    `(let ((,pairs (%storage-pairs ,storage)))
       (%do-chain (,entry ,storage ,hash 0)
         (let ((,other (%vector-ref ,pairs ,entry)))
           (when (or ,@(and key `((eq ,key ,other)))
                     (and (%entry-has-hash-p ,storage ,entry ,hash)
                          ,test
                          ;; A test that makes a call lets the collector drop the entry from a weak table.
                          (not (eq (%vector-ref ,pairs ,entry) (%unbound)))))
             (return ,entry)))))))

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
    (%search-chain (other storage key hash) (and (not (eq (%table-test table) 'eq)) (eql key other)))))

(defun %find-equal-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (if (typep key 'string)
      (let ((hash (if (and (typep key 'storage-vector) (<= (length key) +sampled-string-length+))
                      (%text-hash key 0 (length key))
                      (%string-hash key (%storage-sampled-p storage)))))
        (values (%search-chain (other storage key hash) (and (typep other 'string) (%vectors-equal key other)))
                hash))
      (%settled-search (hash table (%equal-hash key +hash-budget+ t))
        (%search-chain (other storage key hash) (%equal key other)))))

(defun %find-equalp-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (%settled-search (hash table (if (%equalp-only-to-itself-p key)
                                   (%address-hash key)
                                   (%equalp-hash key +hash-budget+)))
    (%search-chain (other storage key hash) (equalp key other))))

(defun %find-custom-entry (key table storage)
  (declare (type hash-table table) (type hash-storage storage))
  (let ((test (the function (car (%table-custom table))))
        (hash (%fixnum-hash (logand (the integer (values (funcall (the function (cdr (%table-custom table))) key)))
                                    most-positive-fixnum))))
    (values (%search-chain (other storage nil hash)
              (and (not (eq other (%unbound))) (funcall test key other)))
            hash)))

(define-inline %find-entry (key table storage)
  "Return the entry for KEY in STORAGE, or else 0 and its hash code."
  (declare (type hash-table table) (type hash-storage storage) (optimize (safety 0)))
  (multiple-value-bind (entry hash)
      (cond ((%table-custom table) (%find-custom-entry key table storage))
            ((eq (%table-test table) 'equal) (%find-equal-entry key table storage))
            ((eq (%table-test table) 'equalp) (%find-equalp-entry key table storage))
            (t (%find-eql-entry key table storage)))
    (setq *recent-hash-entry* entry)
    (values entry hash)))

(defmacro %try-identity ((storage entry hash) (key table) found missing otherwise)
  "Look for KEY in the STORAGE of TABLE by EQ. Evaluate FOUND with ENTRY bound, or MISSING with HASH bound, if that
settles the matter, and else OTHERWISE. Each kind of key has a search of its own, which it reaches with few jumps."
  (flet ((probe (hash-form settled-p &optional (flags 0))
           `(let ((,hash ,hash-form)
                  (pairs (%storage-pairs ,storage)))
              (%do-chain (,entry ,storage ,hash)
                (when (eq ,key (%vector-ref pairs ,entry))
                  (return-from done ,found)))
              ;; The flags come first, so that a collection between the two unsettles the matter.
              (let ((code (logior ,flags ,hash)))
                (and ,settled-p code)))))
    `(let ((style (%table-style ,table))
           (seen (%table-collection-count ,table))
           (,storage (%table-storage ,table)))
       (declare (optimize (safety 0)))
       (block done
         (let ((,hash (and (/= style +guarded-style+)
                           (cond ((typep ,key 'fixnum) ,(probe `(%fixnum-hash ,key) '(> style +equalp-style+)))
                                 ((symbolp ,key) ,(probe `(%symbol-identity-hash ,key) t))
                                 ((if (= style +identity-style+)
                                      (or (consp ,key) (typep ,key '%instance) (typep ,key 'storage-vector)
                                          (functionp ,key))
                                      (and (= style +equal-style+) (typep ,key '%instance)))
                                  ,(probe `(%address-bits ,key)
                                          '(and (= style +identity-style+) (eq seen (%collection-count)))
                                          `(%address-flags ,key)))
                                 ((characterp ,key) ,(probe `(%char-code ,key) '(> style +equalp-style+)))
                                 (t (let ((,entry (%truly-the hash-entry *recent-hash-entry*)))
                                      (when (and (< 0 ,entry (%storage-end ,storage))
                                                 (eq ,key (%vector-ref (%storage-pairs ,storage) ,entry)))
                                        (return-from done ,found))))))))
           (if (and ,hash (%chains-unchanged-p ,table seen))
               ,missing
               ,otherwise))))))

(defmacro %define-general-operation (name parameters &body body)
  "Define a function that runs BODY, unchecked, while it holds the lock of its parameter TABLE if that has one."
  (let ((unlocked (%symbolicate name "-UNLOCKED"))
        (locked (%symbolicate name "-LOCKED")))
    `(progn (defun ,unlocked ,parameters
              (declare (type hash-table table) (optimize (safety 0)))
              ,@body)
            (defun ,locked ,parameters
              (with-recursive-lock ((%table-lock table))
                (,unlocked ,@parameters)))
            (define-inline ,name ,parameters
              (if (%table-lock table) (,locked ,@parameters) (,unlocked ,@parameters))))))

(defmacro %entry-value (storage entry)
  `(%vector-ref (%storage-pairs ,storage) (+ ,entry 1)))

;;; Reading

(%define-general-operation %general-gethash (key table default)
  (do () (nil)
    (let* ((seen (%table-collection-count table))
           (storage (%table-storage table))
           (entry (%find-entry key table storage)))
      (cond ((/= entry 0) (return (values (%entry-value storage entry) t)))
            ((%chains-unchanged-p table seen) (return (values default nil)))
            ((null (%table-collection-count table)) (%yield))))))

(defun %gethash (key table default)
  (declare (type hash-table table))
  (%try-identity (storage entry hash) (key table)
    (values (%entry-value storage entry) t)
    (values default nil)
    (%general-gethash key table default)))

(defun gethash (key table &optional default)
  "Return the value for KEY in TABLE, or else DEFAULT, and whether there is one."
  (%gethash key table default))

(define-source-transform gethash (key table &optional default)
  `(%gethash ,key ,table ,default))

;;; Adding

(defmacro %add-hash-entry (key table value storage hash)
  "Give KEY, which is not in STORAGE, an entry there or in a larger one. Return VALUE."
  `(let ((pairs (%storage-pairs ,storage))
         (end (%storage-end ,storage)))
     (cond ((= end (%vector-length pairs)) (%grow-and-puthash ,key ,table ,value))
           (t (setf (%vector-ref pairs end) ,key
                    (%vector-ref pairs (+ end 1)) ,value
                    (%storage-end ,storage) (+ end 2))
              (incf (%storage-count ,storage))
              (%link-hash-entry ,storage end ,hash)
              ,value))))

(defun %samples-collide-p (storage hash)
  "Return true if two keys of STORAGE already have HASH, the code of a long string."
  (declare (type hash-storage storage) (type hash-code hash))
  (let ((count 0))
    (declare (type index count))
    (%do-chain (entry storage hash nil)
      (when (and (%entry-has-hash-p storage entry hash) (= (incf count) 2))
        (return t)))))

(%define-general-operation %general-puthash (key table value)
  (let ((storage (%table-storage table)))
    (multiple-value-bind (entry hash) (%find-entry key table storage)
      (declare (type hash-entry entry) (type hash-code hash))
      (cond ((/= entry 0) (setf (%entry-value storage entry) value))
            ((and (< hash +movable-hash+) (stringp key) (%storage-sampled-p storage) (eq (%table-test table) 'equal)
                  (> (length key) +sampled-string-length+) (not (%table-custom table))
                  (%samples-collide-p storage hash))
             (%resize-hash-table table storage (%vector-length (%storage-pairs storage)) nil)
             (%puthash key table value))
            (t (%add-hash-entry key table value storage hash))))))

(defun %puthash (key table value)
  (declare (type hash-table table))
  (%try-identity (storage entry hash) (key table)
    (setf (%entry-value storage entry) value)
    (%add-hash-entry key table value storage hash)
    (%general-puthash key table value)))

(defun %grow-and-puthash (key table value)
  (%make-room-in-hash-table table)
  (%puthash key table value))

(define-inline (setf gethash) (value key table &optional default)
  (declare (ignore default))
  (%puthash key table value))

;;; Removing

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

(%define-general-operation %general-remhash (key table)
  (let* ((storage (%table-storage table))
         (entry (%find-entry key table storage)))
    (unless (= entry 0)
      (%remove-hash-entry storage entry)
      t)))

(defun remhash (key table)
  "Remove the entry for KEY from TABLE. Return true if there was one."
  (declare (type hash-table table))
  (%try-identity (storage entry hash) (key table)
    (progn (%remove-hash-entry storage entry) t)
    nil
    (%general-remhash key table)))
