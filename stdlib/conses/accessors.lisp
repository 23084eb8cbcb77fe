;;;; Conses (chapter 14): making them, and reading and writing their parts.

(in-package "FUNCL-INTERNALS")

;;; The compiler open-codes these, so each is defined by calling itself.

(defun cons (car cdr)
  "Return a new cons of CAR and CDR."
  (cons car cdr))

(defun car (list)
  "Return the car of LIST, or NIL if it is empty."
  (car list))

(defun cdr (list)
  "Return the cdr of LIST, or NIL if it is empty."
  (cdr list))

(defun rplaca (cons object)
  "Make OBJECT the car of CONS, and return CONS."
  (rplaca cons object))

(defun rplacd (cons object)
  "Make OBJECT the cdr of CONS, and return CONS."
  (rplacd cons object))

(defun null (object)
  "Return true if OBJECT is the empty list."
  (null object))

(define-inline endp (list)
  "Return true if LIST is empty, and false if it is a cons."
  (cond ((null list) t)
        ((consp list) nil)
        (t (%type-error list 'list))))

;;; Compositions of CAR and CDR. A path lists the steps, the last one first, as the letters of CADR do.

(defun %path-form (path list)
  (if path `(,(first path) ,(%path-form (rest path) list)) list))

(defun %path-store-form (path value list)
  (once-only (value)
    `(progn (,(if (eq (first path) 'car) 'rplaca 'rplacd) ,(%path-form (rest path) list) ,value)
            ,value)))

(defun %follow-path (path list)
  (cond ((null path) list)
        ((eq (first path) 'car) (car (%follow-path (rest path) list)))
        (t (cdr (%follow-path (rest path) list)))))

(defun %define-path (name path)
  "Open-code the accessor NAME and its writer, and define the writer."
  (unless (eq name (first path))
    (%define-unary-transform name (lambda (list) (%path-form path list))))
  (%defun `(setf ,name)
          (lambda (value list)
            (let ((cons (%follow-path (rest path) list)))
              (if (eq (first path) 'car) (rplaca cons value) (rplacd cons value))
              value)))
  (%define-source-transform `(setf ,name)
                            (lambda (form environment)
                              (declare (ignore environment))
                              (let ((arguments (%call-arguments form)))
                                (if (typep arguments '(cons t (cons t null)))
                                    (%path-store-form path (first arguments) (second arguments))
                                    form)))))

(%define-path 'car '(car))
(%define-path 'cdr '(cdr))
(%define-path 'first '(car))
(%define-path 'rest '(cdr))
(%define-path 'second '(car cdr))
(%define-path 'third '(car cdr cdr))
(%define-path 'cddr '(cdr cdr))

(defmacro %define-list-accessors (&body entries)
  "Each of ENTRIES is (name . path)."
  `(progn ,@(%map-list (lambda (entry)
                         `(progn (defun ,(first entry) (list)
                                   "Return the part of LIST that the name of this function describes."
                                   ,(%path-form (rest entry) 'list))
                                 (%define-path ',(first entry) ',(rest entry))))
                       entries)))

(%define-list-accessors
  (caar car car) (cadr car cdr) (cdar cdr car)
  (caaar car car car) (caadr car car cdr) (cadar car cdr car) (caddr car cdr cdr)
  (cdaar cdr car car) (cdadr cdr car cdr) (cddar cdr cdr car) (cdddr cdr cdr cdr)
  (caaaar car car car car) (caaadr car car car cdr) (caadar car car cdr car) (caaddr car car cdr cdr)
  (cadaar car cdr car car) (cadadr car cdr car cdr) (caddar car cdr cdr car) (cadddr car cdr cdr cdr)
  (cdaaar cdr car car car) (cdaadr cdr car car cdr) (cdadar cdr car cdr car) (cdaddr cdr car cdr cdr)
  (cddaar cdr cdr car car) (cddadr cdr cdr car cdr) (cdddar cdr cdr cdr car) (cddddr cdr cdr cdr cdr)
  (fourth car cdr cdr cdr)
  (fifth car cdr cdr cdr cdr)
  (sixth car cdr cdr cdr cdr cdr)
  (seventh car cdr cdr cdr cdr cdr cdr)
  (eighth car cdr cdr cdr cdr cdr cdr cdr)
  (ninth car cdr cdr cdr cdr cdr cdr cdr cdr)
  (tenth car cdr cdr cdr cdr cdr cdr cdr cdr cdr))

;;; By position

(define-inline nthcdr (n list)
  "Return the tail of LIST that follows N conses."
  (let ((count (the unsigned-byte n))
        (tail (the list list)))
    (dotimes (index count tail)
      (cond ((consp tail) (setq tail (%cdr tail)))
            (tail (%type-error tail 'list))
            (t (return nil))))))

(defun nth (n list)
  "Return element number N of LIST, counting from 0, or NIL if LIST is too short."
  (car (nthcdr n list)))

(define-source-transform nth (n list)
  (case n
    (0 `(first ,list))
    (1 `(second ,list))
    (2 `(third ,list))
    (3 `(fourth ,list))
    (t `(car (nthcdr ,n ,list)))))

(defun (setf nth) (value n list)
  (setf (car (nthcdr n list)) value))
