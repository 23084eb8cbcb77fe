;;; Sequence functions that work a word or a block at a time give, for every element type, length and alignment, what
;;; they give for a list of the same elements.

(defvar *seed* 1)
(defun next (limit) (mod (ash (setf *seed* (mod (* *seed* 48271) 2147483647)) -4) limit))

(defparameter *samples*
  `((t 0 a (s) 1.5d300 ,(expt 2 70)) (bit 0 1) (base-char #\a #\A #\b) (character #\a #\A ,(code-char #x3BB) #\b)
    ((unsigned-byte 8) 0 1 128 255) ((signed-byte 8) 0 -1 -128 127) ((unsigned-byte 16) 0 256 65535)
    ((signed-byte 16) 0 -1 255) ((unsigned-byte 32) 0 1 ,(expt 2 31)) ((signed-byte 32) 0 -1 65536)
    (fixnum 0 -1 ,(expt 2 40)) ((unsigned-byte 64) 0 1 ,(1- (expt 2 64))) ((signed-byte 64) 0 -1 ,(- (expt 2 63)))
    (single-float 0.0 -0.0 1.5) (double-float 0d0 -0d0 1d300)
    ((complex double-float) #c(0d0 0d0) #c(0d0 1d0) #c(1d0 0d0))))

(defparameter *strangers* `(256 -1 255 65536 #\Nul ,(code-char #x3BB) 0 0.0 0d0 ,(expt 2 64) nil)
  "Items that have the bits of an element of some vector that cannot hold them.")

(defun some-elements (values count)
  (loop repeat count collect (if (zerop (next 6)) (elt values (next (length values))) (first values))))

(defun vector-of (type elements)
  "Return a simple vector, or one that is displaced to any offset."
  (let ((offset (next 11)) (count (length elements)))
    (replace (if (zerop (next 2))
                 (make-array count :element-type type)
                 (make-array count :element-type type :displaced-index-offset offset
                                   :displaced-to (make-array (+ count 13) :element-type type)))
             elements)))

(defun agree (name type function &rest lists)
  (flet ((listed (result) (if (vectorp result) (coerce result 'list) result)))
    (let ((found (listed (apply function (mapcar (lambda (list) (vector-of type list)) lists))))
          (expected (apply function (mapcar #'copy-list lists))))
      (unless (equal found expected)
        (format t "~A on ~S ~S: ~S, not ~S~%" name type lists found expected)))))

(defun check-range (type values count)
  (let* ((list (some-elements values count))
         (other (copy-list list))
         (start (next (1+ count)))
         (end (+ start (next (1+ (- count start)))))
         (value (elt values (next (length values))))
         (item (if (zerop (next 3)) (elt *strangers* (next (length *strangers*))) value))
         (from-end (zerop (next 2))))
    (when (plusp count)
      (setf (elt other (next count)) value))
    (macrolet ((check (form &optional (second 'other))
                 `(agree ',(first form) type (lambda (a b) (declare (ignorable b)) ,form) list ,second)))
      (check (position item a :start start :end end :from-end from-end))
      (check (find item a :from-end from-end))
      (check (count item a :start start :end end))
      (check (fill a value :start start :end end))
      (check (reverse a))
      (check (nreverse a))
      (check (subseq a start end))
      (check (replace a a :start1 start :start2 (- count end)))
      (check (replace a b :start1 start :start2 (- count end)))
      (check (mismatch a b :from-end from-end))
      (check (mismatch a b :start1 start :start2 (min count (+ start (mod end 2)))))
      (check (search b a :from-end from-end) (subseq other start end))
      (check (search b a :start2 (ash start -1)) (subseq list start (min end (+ start 3))))
      (check (equalp a b))
      (check (equalp a (if (listp b) b (coerce b 'simple-vector))))
      (when (member type '(bit base-char character))
        (check (equal a b))))))

(loop for (type . values) in *samples*
      do (dolist (count '(0 1 2 3 7 8 9 15 16 17 23 24 25 31 33 63 64 65 127 129 200 300))
           (dotimes (round 4)
             (check-range type values count)))
         (format t "~(~S~) checked~%" type))

(let ((a (make-array '(2 3) :element-type 'bit :initial-contents '((1 0 1) (0 0 1))))
      (b (make-array '(2 3) :element-type 'bit :initial-contents '((1 1 0) (0 1 1)))))
  (format t "~S~%" (list (bit-and a b) (bit-not a) (equalp a #2a((1.0 0 1) (0 0 1))) (equalp a #2a((1 0) (1 0) (0 1)))
                         (equalp a #*101001) (count 1 (bit-not #*10110)) (eq a (bit-nor a b t)) a)))
