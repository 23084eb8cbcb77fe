;;; Long CASE forms, short conditionals and tests of bits, on values of the wrong type and at the edges too.

(defun by-number (key)
  (case key (-2 'a) (0 'b) ((1 3) 'c) (4 'd) (7 'e) (9 'f) (t 'other)))

(defun by-character (key)
  (case key ((#\a #\e #\i #\o #\u) 'vowel) (#\y 'either) (#\Space 'blank) (t 'other)))

(defun by-octet (octets)
  (declare (type (simple-array (unsigned-byte 8) (*)) octets))
  (loop for octet across octets
        collect (case octet (0 10) (1 11) (2 12) (3 13) (5 15) (6 16) (8 18) (t -1))))

(defun by-symbol (key)
  (case key
    ((:a :b :c :d) 0) ((e f g h) 1) ((nil) 2) ((t) 3) (:i 4) (:j 5) (:k 6) (:l 7) (:m 8) (:n 9) (:o 10) (:p 11)
    (:q 12) (:r (values 13 14)) (otherwise 'other)))

(defun extremes (a b)
  (declare (fixnum a b))
  (list (min a b) (max a b) (abs a) (if (logtest a 256) a b) (if (logbitp 40 a) 'set 'clear)
        (if (oddp b) (logxor a 5) (1- b))))

(defun optional (a &optional (b 'no-b) (c 'no-c c-p) d e f (g 'no-g) &rest more)
  (list a b c c-p d e f g more))

(defun mix (state rounds)
  (declare (type (unsigned-byte 32) state) (type (mod 100) rounds))
  (dotimes (round rounds state)
    (setf state (logxor state (logand (ash state 13) #xFFFFFFFF))
          state (logxor (ash state -17) (if (oddp state) state round)))))

(defvar *level* 1)
(defstruct cell contents)

(defun reread (list same-list cell same-cell)
  "Each write goes through another name than the reads around it."
  (list (car list) (setf (car same-list) 'new) (car list)
        (cell-contents cell) (incf (cell-contents same-cell)) (cell-contents cell)
        *level* (set (cadr list) 2) *level* (let ((*level* 3)) *level*) *level*
        (loop repeat 2 collect *level* do (incf *level*))
        (/ *level* 2) (/ *level* 3) (/ *level* -2)))

(defun show (object)
  (format t "~S~%" object))

(let ((*print-pretty* nil))
  (show (mapcar #'by-number (list -3 -2 -1 0 1 2 3 4 7 9 10 1.0 #\a nil (expt 2 64) most-negative-fixnum)))
  (show (mapcar #'by-character (list #\a #\b #\u #\y #\z #\Space #\Newline 97 nil (code-char 353))))
  (show (by-octet (coerce '(0 1 2 3 4 5 6 7 8 9 255) '(vector (unsigned-byte 8)))))
  (show (mapcar #'by-symbol (list :a 'a :d 'h :h nil t :q (make-symbol "Q") 1 "Q")))
  (show (multiple-value-list (by-symbol :r)))
  (dolist (a (list 0 257 -1 (expt 2 40) most-negative-fixnum))
    (show (list (extremes a 3) (extremes a most-negative-fixnum))))
  (loop for count from 1 to 9
        do (show (apply #'optional (loop for argument below count collect argument))))
  (show (mix 2463534242 50))
  (let ((list (list 'old '*level*))
        (cell (make-cell :contents 1)))
    (show (reread list list cell cell)))
  (show (multiple-value-list (handler-case (values (list 1) 2 3) (error () 0))))
  (show (multiple-value-list (handler-case (values) (error () 0))))
  (show (loop for number in (list 7 7.5d0 -7.5 15/2 (expt 10 20) -1/3)
              collect (multiple-value-list (floor number))
              collect (multiple-value-list (round number))
              collect (multiple-value-list (ceiling number 1/2)))))
