;;;; Hash tables (chapter 18): how a table holds its entries, grows, and follows keys that move.
;;;;
;;;; Entries lie in the order of insertion. An entry is an even index, from 2, into two vectors: PAIRS has its
;;;; key and its value, and LINKS has the next entry of its chain, or 0, and its hash code. BUCKETS has the
;;;; first entry of each chain. A chain runs from later entries to earlier ones. A removed entry has the
;;;; unbound marker as its key and is in no chain. The three vectors have one length, a power of two.
;;;; In a weak table the collector also puts that marker in entries, which stay in their chains and in the count.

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

(defvar *no-hash-pairs* (%make-vector 0 2) "The pairs of the tables that have no room yet.")
(defvar *no-hash-links* (%make-vector 12 2) "The links and the buckets of the tables that have no room yet.")

(defstruct (hash-table (:constructor %make-hash-table (test weakness rehash-size rehash-threshold))
                       (:conc-name %table-)
                       (:copier nil))
  "A mapping from keys to values."
  (test 'eql :type symbol :read-only t)
  (weakness nil :type weakness :read-only t)
  (pairs *no-hash-pairs* :type simple-vector)
  (links *no-hash-links* :type hash-links)
  (buckets *no-hash-links* :type hash-links)
  (end 2 :type hash-entry)
  (count 0 :type index)
  ;; No hash code before these entries has the flag.
  (first-movable +no-hash-entry+ :type hash-entry)
  (first-young +no-hash-entry+ :type hash-entry)
  ;; The counts of collections for which the hash codes hold.
  (collection-count -1 :type fixnum)
  (full-collection-count -1 :type fixnum)
  (rehash-size 2.0 :read-only t)
  (rehash-threshold 1.0 :read-only t))

(defmacro %hash-bucket (buckets hash)
  `(%vector-ref ,buckets (logand ,hash (- (%vector-length ,buckets) 1))))

(defmacro %do-live-entries ((entry pairs start end) &body body)
  (with-gensyms (limit)
    `(do ((,entry ,start (+ ,entry 2))
          (,limit ,end))
         ((>= ,entry ,limit))
       (declare (type index ,entry))
       (unless (eq (%vector-ref ,pairs ,entry) (%unbound))
         ,@body))))

(define-inline %link-hash-entry (table entry hash)
  "Put ENTRY, which is later than all that are linked, in the chain for the code HASH."
  (declare (type hash-table table) (type hash-entry entry) (type hash-code hash) (optimize (safety 0)))
  (let ((links (%table-links table))
        (buckets (%table-buckets table)))
    (setf (%vector-ref links entry) (%hash-bucket buckets hash)
          (%vector-ref links (+ entry 1)) (logand hash #xFFFFFFFF)
          (%hash-bucket buckets hash) entry)
    (when (>= hash +movable-hash+)
      (when (< entry (%table-first-movable table))
        (setf (%table-first-movable table) entry))
      (when (and (>= hash +young-hash+) (< entry (%table-first-young table)))
        (setf (%table-first-young table) entry)))))

(defun %count-live-entries (table)
  (let ((count 0))
    (%do-live-entries (entry (%table-pairs table) 2 (%table-end table))
      (incf count))
    count))

(define-inline hash-table-count (table)
  "Return the number of entries in TABLE."
  (if (%table-weakness table)
      (%truly-the index (%count-live-entries table))
      (%table-count table)))

;;; Growing

(defun %make-pairs (length weakness)
  "Return a vector of keys and values by turns, from which the collector drops a pair as WEAKNESS says."
  (let ((pairs (%make-vector 0 length)))
    (if weakness
        (%weaken-vector pairs (ecase weakness (:key 1) (:value 2) (:key-and-value 3) (:key-or-value 4)))
        pairs)))

(defun %resize-hash-table (table length)
  "Move the entries of TABLE, without the removed ones, to new vectors of LENGTH."
  (declare (type hash-table table) (type index length) (optimize (safety 0)))
  (when (> length +no-hash-entry+)
    (%exhausted-error :heap))
  (let ((old-pairs (%table-pairs table))
        (old-links (%table-links table))
        (first-young (%table-first-young table))
        (pairs (%truly-the simple-vector (%make-pairs length (%table-weakness table))))
        (links (%make-vector 12 length))
        (buckets (%make-vector 12 length))
        (end 2))
    (declare (type hash-entry end))
    (setf (%table-pairs table) pairs
          (%table-links table) links
          (%table-buckets table) buckets
          (%table-first-movable table) +no-hash-entry+
          (%table-first-young table) +no-hash-entry+)
    (%do-live-entries (entry old-pairs 2 (%table-end table))
      (let ((hash (%vector-ref old-links (+ entry 1))))
        (setf (%vector-ref pairs end) (%vector-ref old-pairs entry)
              (%vector-ref pairs (+ end 1)) (%vector-ref old-pairs (+ entry 1)))
        (%link-hash-entry table end (if (and (>= hash +movable-hash+) (>= entry first-young))
                                        (logior hash +young-hash+)
                                        hash))
        (incf end 2)))
    (setf (%table-end table) end
          (%table-count table) (- (ash end -1) 1))))

(defun %make-room-in-hash-table (table)
  (let ((length (%vector-length (%table-pairs table))))
    (%resize-hash-table table (cond ((< length 16) 16)
                                    ((< (* 4 (hash-table-count table)) length) length)
                                    ((< length 4096) (* 4 length))
                                    (t (* 2 length))))))

;;; Keys that move

(defvar *address-keyed-tables* :none
  "While a program is preloaded, the tables that may hold addresses. Otherwise :NONE.")

(define-inline %hash-codes-current-p (table)
  "Return true if no object has moved since the hash codes of TABLE were checked."
  (or (eq (%table-collection-count table) (%collection-count)) *booting*))

(defun %rehash-entries (table start erase-p)
  "Compute again, or erase, the hash codes that depend on addresses, in the entries from START on."
  (declare (type hash-table table) (type hash-entry start) (optimize (safety 0)))
  (let ((pairs (%table-pairs table))
        (links (%table-links table))
        (buckets (%table-buckets table))
        (end (%table-end table))
        (equal-p (eq (%table-test table) 'equal)))
    ;; Taken from the last one down, each entry is the first of its chain.
    (do ((entry (- end 2) (- entry 2)))
        ((< entry start))
      (declare (type index entry))
      (unless (eq (%vector-ref pairs entry) (%unbound))
        (setf (%hash-bucket buckets (%vector-ref links (+ entry 1))) (%vector-ref links entry))))
    (setf (%table-first-young table) +no-hash-entry+)
    (%do-live-entries (entry pairs start end)
      (let ((hash (%vector-ref links (+ entry 1)))
            (key (%vector-ref pairs entry)))
        (%link-hash-entry table entry (cond ((< hash +movable-hash+) hash)
                                            (erase-p +movable-hash+)
                                            (equal-p (%equal-hash key +hash-budget+ t))
                                            (t (%address-hash key))))))))

(defun %follow-moved-keys (table)
  "Bring the hash codes of TABLE up to date. After a minor collection only the latest entries need it."
  (let* ((count (%collection-count))
         (full-count (%full-collection-count))
         (start (if (eq full-count (%table-full-collection-count table))
                    (%table-first-young table)
                    (%table-first-movable table))))
    (when (and (listp *address-keyed-tables*) (= (%table-collection-count table) -1))
      (push table *address-keyed-tables*))
    (setf (%table-collection-count table) count
          (%table-full-collection-count table) full-count)
    (%rehash-entries table start nil)))

(defun %erase-hash-table-addresses (table)
  "Leave nothing in TABLE that depends on where its keys are, or on when collections ran."
  (%resize-hash-table table (%vector-length (%table-pairs table)))
  (%rehash-entries table (%table-first-movable table) t)
  (setf (%table-collection-count table) -1
        (%table-full-collection-count table) -1))

;;; Making and examining tables

(defun %hash-table-test-name (test)
  (cond ((or (eq test 'eql) (eq test #'eql)) 'eql)
        ((or (eq test 'equal) (eq test #'equal)) 'equal)
        ((or (eq test 'eq) (eq test #'eq)) 'eq)
        ((or (eq test 'equalp) (eq test #'equalp)) 'equalp)
        (t (%type-error test `(member eq eql equal equalp ,#'eq ,#'eql ,#'equal ,#'equalp)))))

(declaim (ftype (function * (values hash-table &optional)) make-hash-table clrhash))

(defun make-hash-table (&key (test 'eql) (size 0) (rehash-size 2.0) (rehash-threshold 1.0) weakness)
  "Return an empty table whose keys are compared by TEST, with room for SIZE of them.
It records REHASH-SIZE and REHASH-THRESHOLD, but always grows by a factor when it is full.
With a WEAKNESS, an entry lasts only while something else keeps that part of it alive."
  (declare (type (integer 0) size)
           (type (or (integer 1) (float (1.0))) rehash-size)
           (type (real 0 1) rehash-threshold)
           (type weakness weakness))
  (let ((table (%make-hash-table (%hash-table-test-name test) weakness rehash-size rehash-threshold)))
    (when (> size 0)
      (%resize-hash-table table (ash 2 (integer-length (min size +largest-hash-size-hint+)))))
    table))

(defun hash-table-weakness (table)
  "Return the weakness that TABLE was made with."
  (%table-weakness table))

(defun hash-table-size (table)
  "Return the number of entries that TABLE has room for."
  (- (ash (%vector-length (%table-pairs table)) -1) 1))

(defun hash-table-test (table)
  "Return the name of the function that compares the keys of TABLE."
  (%table-test table))

(defun hash-table-rehash-size (table)
  "Return the rehash size that TABLE was made with."
  (%table-rehash-size table))

(defun hash-table-rehash-threshold (table)
  "Return the rehash threshold that TABLE was made with."
  (%table-rehash-threshold table))

(defun clrhash (table)
  "Remove every entry of TABLE, and return it. The time depends on the entries, and not on the room."
  (let ((pairs (%table-pairs table))
        (links (%table-links table))
        (buckets (%table-buckets table)))
    (declare (optimize (safety 0)))
    (%do-live-entries (entry pairs 2 (%table-end table))
      (setf (%hash-bucket buckets (%vector-ref links (+ entry 1))) 0
            (%vector-ref pairs entry) 0
            (%vector-ref pairs (+ entry 1)) 0))
    (when (%table-weakness table)
      (fill buckets 0))
    (setf (%table-end table) 2
          (%table-count table) 0
          (%table-first-movable table) +no-hash-entry+
          (%table-first-young table) +no-hash-entry+)
    table))
