;;;; Sequences (chapter 17): removing duplicates.

(in-package "FUNCL-INTERNALS")

(defun %hash-test-for (test mode keys)
  "Return the name of the hash table test that has the effect of TEST in MODE on the vector KEYS, if there is one."
  (declare (type simple-vector keys))
  (macrolet ((all-p (type)
               `(%do-range (index 0 (length keys) t)
                  (unless (typep (svref keys index) ',type)
                    (return nil)))))
    (case mode
      (:eq 'eq)
      (:eql 'eql)
      (:test (cond ((eq test #'equal) 'equal)
                   ((eq test #'equalp) 'equalp)
                   ((eq test #'string=) (and (all-p string) 'equal))
                   ((eq test #'string-equal) (and (all-p string) 'equalp))
                   ((eq test #'char=) (and (all-p character) 'eq))
                   ((eq test #'=) (and (all-p fixnum) 'eq)))))))

(defun %pack-distinct (elements keys hash-test from-end)
  "Pack the ELEMENTS whose KEYS differ under HASH-TEST at the end of their vector, or with FROM-END at its start, and
return their range. A key is sought among those that are kept, until there are enough for a hash table."
  (declare (type simple-vector elements keys))
  (let* ((size (length elements))
         (low (if from-end 0 size))
         (high low)
         (test (ecase hash-test (eq #'eq) (eql #'eql) (equal #'equal) (equalp #'equalp)))
         (seen nil))
    (declare (type index low high))
    (%do-directed (index 0 size (not from-end) (values low high))
      (let* ((item (svref keys index))
             (identity-p (and (typep item 'identity-compared) (not (eq hash-test 'equalp)))))
        (when (and (null seen) (> (- high low) (if identity-p 64 12)) (> (- size (- high low)) 8))
          (setq seen (make-hash-table :test hash-test :size (min size 256)))
          (%do-range (other low high)
            (setf (gethash (svref keys other) seen) t)))
        (unless (cond (seen (or (gethash item seen) (not (setf (gethash item seen) t))))
                      (identity-p (%do-range (other low high nil)
                                    (when (eq item (%vector-ref keys other))
                                      (return t))))
                      (t (%do-range (other low high nil)
                           (when (funcall test item (%vector-ref keys other))
                             (return t)))))
          (let ((place (if from-end (- (incf high) 1) (decf low))))
            (setf (svref elements place) (svref elements index)
                  (svref keys place) item)))))))

(defun %pack-unmatched (elements keys test mode from-end)
  "Like %PACK-DISTINCT, for any TEST. An element goes if it matches another, even one that goes too."
  (declare (type simple-vector elements keys))
  (let* ((size (length elements))
         (low (if from-end 0 size))
         (high low))
    (declare (type index low high))
    (%do-directed (index 0 size (not from-end) (values low high))
      (unless (%do-range (other (if from-end 0 (+ index 1)) (if from-end index size) nil)
                (let ((earlier (svref keys (min index other))))
                  (when (%satisfies-test-p mode test earlier (svref keys (max index other)))
                    (return t))))
        (setf (svref elements (if from-end (- (incf high) 1) (decf low))) (svref elements index))))))

(defun %remove-duplicates (sequence from-end test test-not start end key destructive-p)
  (multiple-value-bind (test mode) (%choose-test test test-not)
    (let* ((elements (%range-elements sequence start end))
           (size (length elements))
           (keys (if key (%element-keys elements (%key-function key)) elements))
           (hash-test (%hash-test-for test mode keys)))
      (multiple-value-bind (low high)
          (if hash-test
              (%pack-distinct elements keys hash-test from-end)
              (%pack-unmatched elements (if key keys (copy-seq keys)) test mode from-end))
        (%splice-range sequence start (+ start size) elements low high destructive-p)))))

(defun %element-keys (elements key)
  (declare (type simple-vector elements) (type function key))
  (let ((keys (%make-simple-vector (length elements))))
    (%do-range (index 0 (length elements) keys)
      (setf (%vector-ref keys index) (funcall key (%vector-ref elements index))))))

(defun remove-duplicates (sequence &key from-end test test-not (start 0) end key)
  "Return a sequence like SEQUENCE with only the last of any matching elements, or the first with FROM-END."
  (%remove-duplicates sequence from-end test test-not start end key nil))

(defun delete-duplicates (sequence &key from-end test test-not (start 0) end key)
  "Like REMOVE-DUPLICATES, but SEQUENCE may be modified."
  (%remove-duplicates sequence from-end test test-not start end key t))
