;;;; Random objects that have a printed form and can be literals, and a test of whether two are the same.
;;;; It is portable, so another Lisp can check the properties themselves.

(defpackage "ELSEWHERE" (:use) (:export "SHOWN"))

(defvar *seed* 1)

(defun below (limit)
  "Return a random natural number below LIMIT. It depends only on *SEED*."
  (let ((bits 0))
    (loop repeat (1+ (ceiling (integer-length limit) 32))
          do (setf *seed* (ldb (byte 64 0) (+ (* *seed* 6364136223846793005) 1442695040888963407))
                   bits (logior (ash bits 32) (ash *seed* -32))))
    (mod bits limit)))

(defmacro one-of (&rest forms)
  "Evaluate one of FORMS."
  `(ecase (below ,(length forms))
     ,@(loop for form in forms for index from 0 collect (list index form))))

(defun pick (sequence)
  (elt sequence (below (length sequence))))

(defstruct pair left right)

(defmethod make-load-form ((pair pair) &optional environment)
  (make-load-form-saving-slots pair :environment environment))

(defun random-integer ()
  (* (one-of 1 -1)
     (one-of (below 40) (below (ash 1 (below 300))) (+ (ash 1 (pick '(31 32 62 63 64 128))) (below 3) -1))))

(defun random-float (prototype)
  (let* ((digits (float-digits prototype))
         (limit (if (typep prototype 'double-float) 1020 124))
         (significand (float (+ (ash 1 (1- digits)) (one-of 0 (below (ash 1 (1- digits))))) prototype)))
    (* (one-of 1 -1)
       (one-of (scale-float significand (- (below (* 2 limit)) limit digits))
               (float (/ (below 100000) (expt 10 (below 12))) prototype)
               (float (expt 10 (below 30)) prototype)
               (* (below 1000) (if (= limit 124) least-positive-single-float least-positive-double-float))))))

(defun random-character ()
  (one-of (pick "aAbEz019+-./") (pick "aAbEz019+-./") (pick " |\\\":;#'()`,@^_~") (code-char (below 256))
          (code-char (below #xd800)) (code-char (+ #x10000 (below #x1000)))))

(defun random-string ()
  (coerce (loop repeat (below 5) collect (random-character)) '(simple-array character (*))))

(defun random-symbol ()
  (let ((name (one-of (random-string) (string-upcase (random-string)) (pick '("NIL" "." "1E5" "FF" "SHOWN" "1+")))))
    (one-of (make-symbol name)
            (intern name "COMMON-LISP-USER")
            (intern name "COMMON-LISP-USER")
            (intern name "KEYWORD")
            (intern name "ELSEWHERE"))))

(defun random-atom ()
  (one-of (random-integer) (/ (random-integer) (1+ (below 1000))) (random-float 1f0) (random-float 1d0)
          (complex (random-integer) 1/2) (complex (random-float 1d0) (random-float 1d0))
          (random-character) (random-string) (random-symbol) (random-symbol) nil
          (make-pathname :name "file" :type (one-of nil "lisp") :directory (one-of nil '(:relative "a b")))))

(defun random-array (type element)
  (let ((array (make-array (one-of (list (below 5)) (list (below 5)) '() (list (below 3) (below 3)) '(2 1 2))
                           :element-type type)))
    (dotimes (index (array-total-size array) array)
      (setf (row-major-aref array index) (funcall element)))))

(defun random-object ()
  "Return an object whose parts may be shared, and may contain themselves."
  (let ((parts (list nil)))
    (labels ((remember (part)
               (push part parts)
               part)
             (make (depth)
               (flet ((part () (values (make (1- depth)))))
                 (if (zerop depth)
                     (random-atom)
                     (one-of (random-atom)
                             (pick parts)
                             (remember (one-of (make-symbol "SHARED") (random-string)))
                             (remember (loop repeat (below 6) collect (part)))
                             (list (pick '(quote function let defun loop if setq tagbody)) (part) (part))
                             (list (pick '(quote function)) (part))
                             (let ((cell (remember (cons nil nil))))
                               (setf (car cell) (part) (cdr cell) (part))
                               cell)
                             (let ((pair (remember (make-pair))))
                               (setf (pair-left pair) (part) (pair-right pair) (part))
                               pair)
                             (map-into (remember (make-array (below 4) :initial-element 0)) #'part)
                             (random-array t #'part)
                             (one-of (random-array 'bit (lambda () (below 2)))
                                     (random-array '(signed-byte 16) (lambda () (- (below 999) 500)))
                                     (random-array '(unsigned-byte 64) (lambda () (below (ash 1 64))))
                                     (random-array 'double-float (lambda () (random-float 1d0)))))))))
      (values (make (below 4))))))

(defun same-p (original copy)
  "Return true if COPY is similar to ORIGINAL (section 3.2.4.2), and shares every part that ORIGINAL shares."
  (let ((copies (make-hash-table :test 'eq)))
    (labels ((same-parts-p (original copy)
               (etypecase original
                 (symbol (and (symbolp copy) (null (symbol-package copy)) (string= original copy)))
                 (cons (and (consp copy) (same (car original) (car copy)) (same (cdr original) (cdr copy))))
                 (pair (and (pair-p copy)
                            (same (pair-left original) (pair-left copy))
                            (same (pair-right original) (pair-right copy))))
                 (array (and (arrayp copy)
                             (equal (array-dimensions original) (array-dimensions copy))
                             (equal (array-element-type original) (array-element-type copy))
                             (loop for index below (array-total-size original)
                                   always (same (row-major-aref original index) (row-major-aref copy index)))))))
             (same (original copy)
               (cond ((typep original '(or number character pathname)) (equal original copy))
                     ((and (symbolp original) (symbol-package original)) (eq original copy))
                     ((gethash original copies) (eq (gethash original copies) copy))
                     (t (setf (gethash original copies) copy)
                        (same-parts-p original copy)))))
      (same original copy))))
