;;; Comparing strings and changing their case a word at a time gives what doing so by characters gives.

(defvar *seed* 1)
(defun next (limit) (mod (ash (setf *seed* (mod (* *seed* 48271) 2147483647)) -4) limit))

(defparameter *ascii* (coerce (list #\a #\z #\A #\Z #\@ #\[ #\` #\{ #\0 (code-char 127) (code-char 0)) 'string))
(defparameter *wider* (concatenate 'string *ascii* (map 'string #'code-char '(#xE9 #xC9 #x3BB #x39B #x10428 #x4E2D))))

(defun dress (characters)
  "Return a string of any kind that can hold CHARACTERS."
  (let ((type (if (and (every (lambda (c) (< (char-code c) 128)) characters) (zerop (next 2))) 'base-char 'character))
        (count (length characters)))
    (replace (if (zerop (next 3))
                 (make-array count :element-type type :displaced-index-offset (next 9)
                                   :displaced-to (make-string (+ count 9) :element-type type :initial-element #\q))
                 (make-string count :element-type type))
             characters)))

(defun order (left right same less)
  "Return where two lists of characters part, and -1, 0 or 1 for their order."
  (loop for index from 0
        for a = (pop left) for b = (pop right)
        do (cond ((not (and a b)) (return (values index (cond (a 1) (b -1) (t 0)))))
                 ((not (funcall same a b)) (return (values index (if (funcall less a b) -1 1)))))))

(defun expect (name found expected &rest arguments)
  (unless (equal found expected)
    (format t "~A of ~S: ~S, not ~S~%" name arguments found expected)))

(defun check (alphabet count)
  (let* ((left (loop repeat count collect (char alphabet (next (length alphabet)))))
         (right (loop for character in (subseq left 0 (max 0 (- count (floor (next 5) 4))))
                      collect (case (next (+ 2 (* 2 count)))
                                (0 (char alphabet (next (length alphabet))))
                                ((1 2) (char-upcase character))
                                (t character))))
         (a (dress left))
         (b (dress right)))
    (multiple-value-bind (index sign) (order left right #'char= #'char<)
      (expect 'string= (list (string= a b) (equal a b)) (list (= sign 0) (= sign 0)) a b)
      (expect 'string< (list (string< a b) (string>= a b)) (if (< sign 0) (list index nil) (list nil index)) a b))
    (multiple-value-bind (index sign) (order left right #'char-equal #'char-lessp)
      (expect 'string-equal (list (string-equal a b) (equalp a b)) (list (= sign 0) (= sign 0)) a b)
      (expect 'string-lessp (string-lessp a b) (and (< sign 0) index) a b)
      (expect 'mismatch (mismatch a b :test #'char-equal) (and (/= sign 0) index) a b))
    (let ((start (next (1+ (length b)))))
      (expect 'search (search b a :start1 start :test #'char-equal)
              (search right left :start1 start :test #'equalp) a b)
      (expect 'search (search b a :start1 start) (search right left :start1 start) a b))
    (expect 'string-upcase (coerce (string-upcase a) 'list) (mapcar #'char-upcase left) a)
    (expect 'nstring-downcase (coerce (nstring-downcase b) 'list) (mapcar #'char-downcase right) b)
    (expect 'sxhash (sxhash a) (sxhash (dress left)) a)))

(dolist (alphabet (list *ascii* *wider*))
  (dotimes (count 140)
    (dotimes (round 8)
      (check alphabet count))))

(dolist (code '(#xB5 #xDF #xE9 #xFF #x178 #x3BB #x3C2 #x4E2D #x2014 #x10428 #x1E922 #x20000 #x10FFFF))
  (let ((character (code-char code)))
    (format t "~X ~X ~X ~A ~A~%" code (char-code (char-upcase character)) (char-code (char-downcase character))
            (both-case-p character) (and (alpha-char-p character) t))))
