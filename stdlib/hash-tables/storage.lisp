;;;; Hash tables (chapter 18): how a table holds its entries, grows, and follows keys that move.
;;;;
;;;; Entries lie in the order of insertion. An entry is an even index, from 2, into two vectors: PAIRS has its
;;;; key and its value, and LINKS has the next entry of its chain, or 0, and its hash code. BUCKETS has the
;;;; first entry of each chain. A chain runs from later entries to earlier ones. A removed entry has the
;;;; unbound marker as its key and is in no chain. The three vectors have one length, a power of two.
;;;; In a weak table the collector also puts that marker in entries, which stay in their chains and in the count.
;;;;
;;;; Any number of threads may read a table. Writers that race can lose entries, but do no other harm: each
;;;; operation works within one storage, and no link ever leads to a later entry.

(in-package "FUNCL-INTERNALS")

(deftype hash-entry ()
  '(unsigned-byte 32))

(deftype hash-links ()
  '(simple-array (unsigned-byte 32) (*)))

(deftype weakness ()
  '(member nil :key :value :key-and-value :key-or-value))

(defconstant +no-hash-entry+ #xFFFFFFFF
  "An index past every entry.")

(defconstant +largest-hash-size-hint+ #x1000000
  "The most entries that a table makes room for before it has them.")

(defstruct (hash-storage (:constructor %make-hash-storage (pairs links buckets &optional (sampled-p t)))
                         (:conc-name %storage-) (:copier nil) (:predicate nil))
  "The entries of a table, until it next grows."
  (pairs nil :type simple-vector :read-only t)
  (links nil :type hash-links :read-only t)
  (buckets nil :type hash-links :read-only t)
  (end 2 :type hash-entry)
  (count 0 :type index)
  ;; No hash code before these entries has the flag.
  (first-movable +no-hash-entry+ :type hash-entry)
  (first-young +no-hash-entry+ :type hash-entry)
  ;; True while long strings are hashed by their ends alone, which lasts until that confuses some keys.
  (sampled-p t :type boolean :read-only t)
  ;; How many entries the collector had dropped after so many full collections.
  (dropped 0 :type index)
  (dropped-as-of -1 :type fixnum))

(defvar *no-hash-storage*
  (%make-hash-storage (%make-vector +general-kind+ 2) (%make-vector +unsigned-32-kind+ 2)
                      (%make-vector +unsigned-32-kind+ 2))
  "The storage of the tables that have no room yet.")

;;; A table's style says which keys need only be compared by EQ. Each style has those of the styles below it.
(defconstant +guarded-style+ 0 "None: the table has a lock, or a test of the program's.")
(defconstant +equalp-style+ 1 "Symbols.")
(defconstant +equal-style+ 2 "Fixnums and characters.")
(defconstant +identity-style+ 3 "All but the other numbers.")

(define-inline %table-style-for (test guarded-p)
  (cond (guarded-p +guarded-style+)
        ((eq test 'equal) +equal-style+)
        ((eq test 'equalp) +equalp-style+)
        (t +identity-style+)))

(defstruct (hash-table (:constructor %make-hash-table (test weakness lock rehash-size rehash-threshold custom
                                                       &aux (style (%table-style-for test (or lock custom)))))
                       (:conc-name %table-)
                       (:copier nil))
  "A mapping from keys to values."
  (test 'eql :type (or symbol function) :read-only t)
  (style 0 :type (integer 0 3) :read-only t)
  (weakness nil :type weakness :read-only t)
  (lock nil :type (or null lock) :read-only t)
  (storage *no-hash-storage* :type hash-storage)
  ;; The counts of collections for which the hash codes hold. The first is NIL while a thread renews the codes.
  (collection-count -1 :type (or null fixnum))
  (full-collection-count -1 :type fixnum)
  ;; The program's test and hash function, if it has given one.
  (custom nil :type (or null (cons function function)) :read-only t)
  (rehash-size 2.0 :read-only t)
  (rehash-threshold 1.0 :read-only t))

(defmacro with-locked-hash-table ((table) &body body)
  "Run BODY while no other thread can use TABLE, which is synchronized, other than to visit its entries."
  `(with-recursive-lock ((%required-table-lock ,table)) ,@body))

(defmacro %with-table-lock ((table) &body body)
  "Run BODY with the lock of TABLE, if it has one."
  `(let ((lock (%table-lock ,table)))
     (flet ((operate () ,@body))
       (if lock
           (with-recursive-lock (lock) (operate))
           (operate)))))

(defun %required-table-lock (table)
  (or (%table-lock table)
      (%type-error table '(and hash-table (satisfies hash-table-synchronized-p)))))

(defmacro %hash-bucket (buckets hash)
  `(%vector-ref ,buckets (logand ,hash (- (%vector-length ,buckets) 1))))

(defvar *address-keyed-tables* :none
  "While a program is preloaded, weak pointers to the tables that may hold addresses or counts of collections.
Otherwise :NONE.")

(defun %note-collection-dependence (table)
  (when (listp *address-keyed-tables*)
    (push (make-weak-pointer table) *address-keyed-tables*)))

(defmacro %do-live-entries ((entry pairs start end) &body body)
  (with-gensyms (limit)
    `(do ((,entry ,start (+ ,entry 2))
          (,limit ,end))
         ((>= ,entry ,limit))
       (declare (type index ,entry))
       (unless (eq (%vector-ref ,pairs ,entry) (%unbound))
         ,@body))))

(define-inline %note-movable-entry (storage entry young-p)
  (declare (type hash-storage storage) (type hash-entry entry) (optimize (safety 0)))
  (when (< entry (%storage-first-movable storage))
    (setf (%storage-first-movable storage) entry))
  (when (and young-p (< entry (%storage-first-young storage)))
    (setf (%storage-first-young storage) entry)))

(define-inline %link-hash-entry (storage entry hash)
  "Put ENTRY, which is later than all that are linked, in the chain for the code HASH."
  (declare (type hash-storage storage) (type hash-entry entry) (type hash-code hash) (optimize (safety 0)))
  (let* ((links (%storage-links storage))
         (buckets (%storage-buckets storage))
         (next (%hash-bucket buckets hash)))
    (when (< next entry)
      (setf (%vector-ref links entry) next))
    (setf (%vector-ref links (+ entry 1)) (logand hash #xFFFFFFFF)
          (%hash-bucket buckets hash) entry)
    (when (>= hash +movable-hash+)
      (%note-movable-entry storage entry (>= hash +young-hash+)))))

(declaim (ftype (function (t) (values index &optional)) %weak-table-count))
(defun %weak-table-count (table)
  "Only a full collection drops entries, so they are counted once after each."
  (declare (type hash-table table))
  (flet ((count-afresh (storage collections)
           (let ((live 0))
             (declare (type index live))
             (%do-live-entries (entry (%storage-pairs storage) 2 (%storage-end storage))
               (incf live))
             (unless (or *booting* (eq storage *no-hash-storage*))
               (%note-collection-dependence table)
               (setf (%storage-dropped storage) (max 0 (- (%storage-count storage) live))
                     (%storage-dropped-as-of storage) collections))
             live)))
    (let ((storage (%table-storage table)))
      (if (eq (%storage-dropped-as-of storage) (%full-collection-count))
          (max 0 (- (%storage-count storage) (%storage-dropped storage)))
          (%with-table-lock (table)
            (count-afresh (%table-storage table) (%full-collection-count)))))))

(define-inline hash-table-count (table)
  "Return the number of entries in TABLE."
  (if (%table-weakness table)
      (%weak-table-count table)
      (%storage-count (%table-storage table))))

;;; Growing

(defun %make-pairs (length weakness)
  "Return a vector of keys and values by turns, from which the collector drops a pair as WEAKNESS says."
  (let ((pairs (%make-vector +general-kind+ length)))
    (if weakness
        (%weaken-vector pairs (ecase weakness
                                (:key +key-weakness+)
                                (:value +value-weakness+)
                                (:key-and-value +key-and-value-weakness+)
                                (:key-or-value +key-or-value-weakness+)))
        pairs)))

(defun %resize-hash-table (table old length &optional (sampled-p (%storage-sampled-p old)))
  "Give TABLE a storage of LENGTH with the entries of the storage OLD, which is no longer, less the removed ones."
  (declare (type hash-table table) (type hash-storage old) (type index length) (optimize (safety 0)))
  (when (> length +no-hash-entry+)
    (%exhausted-error :heap))
  (let* ((old-pairs (%storage-pairs old))
         (old-links (%storage-links old))
         (first-young (%storage-first-young old))
         (pairs (%truly-the simple-vector (%make-pairs length (%table-weakness table))))
         (links (%make-vector +unsigned-32-kind+ length))
         (buckets (%make-vector +unsigned-32-kind+ length))
         (storage (%make-hash-storage pairs links buckets sampled-p))
         (rehash-strings-p (not (eq sampled-p (%storage-sampled-p old))))
         (end 2))
    (declare (type hash-links links buckets) (type index end))
    (%do-live-entries (entry old-pairs 2 (%storage-end old))
      (let ((key (%vector-ref old-pairs entry))
            (hash (%vector-ref old-links (+ entry 1))))
        (setf (%vector-ref pairs end) key
              (%vector-ref pairs (+ end 1)) (%vector-ref old-pairs (+ entry 1)))
        (when (and rehash-strings-p (stringp key))
          (setq hash (%string-hash key sampled-p)))
        (setf (%vector-ref links (+ end 1)) hash)
        (shiftf (%vector-ref links end) (%hash-bucket buckets hash) end)
        (when (>= hash +movable-hash+)
          (%note-movable-entry storage end (>= entry first-young)))
        (incf end 2)))
    (setf (%storage-end storage) end
          (%storage-count storage) (- (ash end -1) 1)
          (%table-storage table) storage)))

(defun %make-room-in-hash-table (table)
  (let* ((storage (%table-storage table))
         (length (%vector-length (%storage-pairs storage))))
    (%resize-hash-table table storage (cond ((< length 16) 16)
                                            ((< (* 4 (hash-table-count table)) length) length)
                                            ((< length 65536) (* 4 length))
                                            (t (* 2 length))))))

;;; Keys that move

(defun %rehash-entries (table storage start erase-p)
  "Compute again, or erase, the hash codes that depend on addresses, in the entries from START on."
  (declare (type hash-table table) (type hash-storage storage) (type hash-entry start) (optimize (safety 0)))
  (let ((pairs (%storage-pairs storage))
        (links (%storage-links storage))
        (buckets (%storage-buckets storage))
        (end (%storage-end storage))
        (equal-p (eq (%table-test table) 'equal)))
    ;; Taken from the last one down, each entry is the first of its chain.
    (do ((entry (- end 2) (- entry 2)))
        ((< entry start))
      (declare (type index entry))
      (unless (eq (%vector-ref pairs entry) (%unbound))
        (setf (%hash-bucket buckets (%vector-ref links (+ entry 1))) (%vector-ref links entry))))
    (setf (%storage-first-young storage) +no-hash-entry+)
    (%do-live-entries (entry pairs start end)
      (let ((hash (%vector-ref links (+ entry 1)))
            (key (%vector-ref pairs entry)))
        (%link-hash-entry storage entry (cond ((< hash +movable-hash+) hash)
                                              (erase-p +movable-hash+)
                                              (equal-p (%equal-hash key +hash-budget+ t))
                                              (t (%address-hash key))))))))

(defun %follow-moved-keys (table)
  "Bring the hash codes of TABLE up to date, or give way to the thread that is doing so. After a minor collection
only the latest entries need it."
  (let* ((seen (%table-collection-count table))
         (count (%collection-count))
         (full-count (%full-collection-count)))
    (cond ((null seen) (%yield))
          ((/= seen count)
           (when (= seen -1)
             (%note-collection-dependence table))
           (without-interrupts
             (when (eq (compare-and-swap (%table-collection-count table) seen nil) seen)
               (unwind-protect
                    (let ((storage (%table-storage table)))
                      (%rehash-entries table storage
                                       (if (eq full-count (%table-full-collection-count table))
                                           (%storage-first-young storage)
                                           (%storage-first-movable storage))
                                       nil))
                 (setf (%table-full-collection-count table) full-count
                       (%table-collection-count table) count))))))))

(defun %erase-hash-table-addresses (table)
  "Leave nothing in TABLE that depends on where its keys are, or on when collections ran."
  (let* ((old (%table-storage table))
         (storage (%resize-hash-table table old (%vector-length (%storage-pairs old)))))
    (%rehash-entries table storage (%storage-first-movable storage) t))
  (setf (%table-collection-count table) -1
        (%table-full-collection-count table) -1))

;;; Making and examining tables

(defvar *hash-table-tests* '() "The names that DEFINE-HASH-TABLE-TEST has made tests of.")

(defun %define-hash-table-test (name hash-function)
  (declare (type symbol name) (type (or symbol function) hash-function))
  (setf (%info name :hash-function) hash-function)
  (atomic-update *hash-table-tests* (lambda (names) (if (%memq name names) names (cons name names))))
  name)

(defmacro define-hash-table-test (name hash-function)
  "Let the function NAME be the test of hash tables. HASH-FUNCTION, a name or a lambda expression, returns the same
integer for keys that pass it."
  `(%define-hash-table-test ',name ,(if (symbolp hash-function) `',hash-function `#',hash-function)))

(defun %hash-table-test-name (test)
  "Return the name of TEST, or NIL if it is no test that is known."
  (flet ((find-in (names)
           (dolist (name names nil)
             (when (or (eq test name) (eq test (%symbol-function name)))
               (return name)))))
    (or (find-in '(eql equal eq equalp)) (find-in *hash-table-tests*))))

(declaim (ftype (function * (values hash-table &optional)) make-hash-table clrhash))

(defun make-hash-table (&key (test 'eql) (size 0) (rehash-size 2.0) (rehash-threshold 1.0) weakness
                          (synchronized weakness) hash-function)
  "Return an empty table whose keys are compared by TEST, with room for SIZE of them.
It records REHASH-SIZE and REHASH-THRESHOLD, but always grows by a factor when it is full.
With a WEAKNESS, an entry lasts only while something else keeps that part of it alive.
Threads can change a SYNCHRONIZED table at once. With a HASH-FUNCTION, TEST may be any function."
  (declare (type (integer 0) size)
           (type (or (integer 1) (float (1.0))) rehash-size)
           (type (real 0 1) rehash-threshold)
           (type weakness weakness))
  (let* ((name (%hash-table-test-name test))
         (hasher (or hash-function
                     (if name (%info name :hash-function) (%type-error test '(member eq eql equal equalp)))))
         (table (%make-hash-table (or name test) weakness (and synchronized (%make-lock "hash table"))
                                  rehash-size rehash-threshold
                                  (and hasher (cons (%coerce-to-function test) (%coerce-to-function hasher))))))
    (when (> size 0)
      (%resize-hash-table table *no-hash-storage* (ash 2 (integer-length (min size +largest-hash-size-hint+)))))
    table))

(defun hash-table-weakness (table)
  "Return the weakness that TABLE was made with."
  (%table-weakness table))

(defun hash-table-synchronized-p (table)
  "Return true if threads can change TABLE at once."
  (and (%table-lock table) t))

(defun hash-table-size (table)
  "Return the number of entries that TABLE has room for."
  (- (ash (%vector-length (%storage-pairs (%table-storage table))) -1) 1))

(defun hash-table-test (table)
  "Return the name of the function that compares the keys of TABLE."
  (%table-test table))

(defun hash-table-rehash-size (table)
  "Return the rehash size that TABLE was made with."
  (%table-rehash-size table))

(defun hash-table-rehash-threshold (table)
  "Return the rehash threshold that TABLE was made with."
  (%table-rehash-threshold table))

(defun %clear-hash-table (table)
  (declare (type hash-table table))
  (let* ((storage (%table-storage table))
         (pairs (%storage-pairs storage))
         (links (%storage-links storage))
         (buckets (%storage-buckets storage)))
    (declare (optimize (safety 0)))
    ;; Nothing here can unwind, so the binding alone does the work of WITHOUT-INTERRUPTS.
    (let ((*interrupts-enabled* nil))
      (%do-live-entries (entry pairs 2 (%storage-end storage))
        (setf (%hash-bucket buckets (%vector-ref links (+ entry 1))) 0
              (%vector-ref pairs entry) 0
              (%vector-ref pairs (+ entry 1)) 0))
      (when (%table-weakness table)
        (fill buckets 0))
      (setf (%storage-end storage) 2
            (%storage-count storage) 0
            (%storage-dropped storage) 0
            (%storage-dropped-as-of storage) -1
            (%storage-first-movable storage) +no-hash-entry+
            (%storage-first-young storage) +no-hash-entry+))
    (%run-any-interrupts)
    table))

(defun clrhash (table)
  "Remove every entry of TABLE, and return it. The time depends on the entries, and not on the room."
  (%with-table-lock (table)
    (%clear-hash-table table)))
