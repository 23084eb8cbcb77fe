;;;; The predicates and list functions that macro expanders need. They use only the conditionals.

(in-package "FUNCL-INTERNALS")

(defun consp (object)
  "Return true if OBJECT is a cons."
  (typep object 'cons))

(defun atom (object)
  "Return true if OBJECT is not a cons."
  (typep object 'atom))

(defun listp (object)
  "Return true if OBJECT is a cons or the empty list."
  (typep object 'list))

(defun symbolp (object)
  "Return true if OBJECT is a symbol."
  (typep object 'symbol))

(defun keywordp (object)
  "Return true if OBJECT is a symbol of the KEYWORD package."
  (typep object 'keyword))

(defun functionp (object)
  "Return true if OBJECT is a function."
  (typep object 'function))

(defun %function-name-p (object)
  (typep object '(or symbol (cons (eql setf) (cons symbol null)))))

(defun first (list)
  "Return the first element of LIST, or NIL."
  (car list))

(defun second (list)
  "Return the second element of LIST, or NIL."
  (car (cdr list)))

(defun third (list)
  "Return the third element of LIST, or NIL."
  (car (cdr (cdr list))))

(defun rest (list)
  "Return LIST without its first element."
  (cdr list))

(defun cddr (list)
  "Return LIST without its first two elements."
  (cdr (cdr list)))

(defun append (&rest lists)
  "Return a list of the elements of all LISTS. It shares the last one, which may be any object."
  (if (and (cdr lists) (null (cdr (cdr lists))))
      (%append-2 (car lists) (car (cdr lists)))
      (let* ((pending (%reverse-list lists))
             (result (car pending)))
        (tagbody
         next
           (when (setq pending (cdr pending))
             (setq result (%append-2 (car pending) result))
             (go next)))
        result)))

(defun revappend (list tail)
  "Return the elements of LIST in reverse order, followed by TAIL."
  (tagbody
   next
     (when list
       (setq tail (cons (car list) tail) list (cdr list))
       (go next)))
  tail)

(defun %reverse-list (list)
  (revappend list '()))

(defun %count-conses (list)
  "Return the number of conses in LIST, which may be dotted."
  (let ((count 0))
    (declare (fixnum count))
    (tagbody
     next
       (when (consp list)
         (setq count (+ count 1) list (%cdr list))
         (go next)))
    count))

(defun %memq (item list)
  "MEMBER with the test EQ."
  (tagbody
   next
     (when (and list (not (eq (car list) item)))
       (setq list (cdr list))
       (go next)))
  list)

(defun %map-list (function list)
  "MAPCAR for one list."
  (let ((results '()))
    (tagbody
     next
       (when list
         (setq results (cons (funcall function (car list)) results) list (cdr list))
         (go next)))
    (%reverse-list results)))

(defun %filter-list (predicate list)
  "Return the elements of LIST that satisfy PREDICATE."
  (apply #'append (%map-list (lambda (element) (when (funcall predicate element) (list element))) list)))

(defun %pair-up (firsts seconds)
  "Return a list of two-element lists, such as the bindings of a LET."
  (%map-list (lambda (first)
               (let ((second (car seconds)))
                 (setq seconds (cdr seconds))
                 (list first second)))
             firsts))

(defun %temporaries (list)
  "Return a new uninterned symbol for each element of LIST."
  (%map-list (lambda (element) (declare (ignore element)) (%make-symbol "VALUE")) list))
