;;;; Conses (chapter 14): MAPCAR and its relatives. One loop serves the functions and their transforms.

(in-package "FUNCL-INTERNALS")

(defun %mapping-loop (value-form result first-list)
  "Return a loop around VALUE-FORM, which leaves the block that it is given when the lists run out.
RESULT is :LIST, :NCONC or NIL, and says what to do with the values. With NIL the loop returns FIRST-LIST."
  (with-gensyms (done next head last value)
    `(let ,(when result `((,head nil) (,last nil)))
       (block ,done
         (tagbody
            ,next
            (let ((,value ,(funcall value-form done)))
              (declare (ignorable ,value))
              ,(ecase result
                 ((nil) nil)
                 (:list `(%enqueue ,value ,head ,last))
                 ;; As in NCONC, the end of a list is sought only when something follows it, so the last may be
                 ;; circular or an atom.
                 (:nconc `(progn (if ,last (setf ,last (%last-cons ,last) (%cdr ,last) ,value) (setq ,head ,value))
                                 (when ,value (setq ,last ,value))))))
            (go ,next)))
       ,(if result head first-list))))

(defun %mapping-form (callee lists part result)
  "Return a loop that calls the form CALLEE on each PART, :ELEMENT or :TAIL, of the forms LISTS."
  (let ((variables (%temporaries lists))
        (tails (%temporaries lists)))
    `(let* (,@(%pair-up variables lists) ,@(%pair-up tails variables))
       ,(%mapping-loop
         (lambda (done)
           `(progn ,@(%map-list (lambda (tail) `(when (endp ,tail) (return-from ,done))) tails)
                   (prog1 (funcall ,callee
                                   ,@(%map-list (lambda (tail) (if (eq part :tail) tail `(%car ,tail))) tails))
                     ,@(%map-list (lambda (tail) `(setq ,tail (%cdr ,tail))) tails))))
         result
         (first variables)))))

(defun %map-many (function lists part result)
  "Map FUNCTION over any number of LISTS, with PART and RESULT as for %MAPPING-FORM."
  (declare (function function))
  (let ((tails (copy-list lists))
        (arguments (copy-list lists))
        (head '())
        (last nil))
    (do () ((do ((cell tails (%cdr cell))
                 (argument arguments (%cdr argument)))
                ((null cell) nil)
              (let ((tail (%car cell)))
                (when (endp tail)
                  (return t))
                (setf (%car argument) (if (eq part :tail) tail (%car tail)))))
            (case result
              (:list head)
              (:nconc (%join-results head))
              (t (first lists))))
      (let ((value (apply function arguments)))
        (when result
          (%enqueue value head last)))
      (do ((cell tails (%cdr cell)))
          ((null cell))
        (setf (%car cell) (%cdr (%car cell)))))))

(defmacro %inline-mapping (callee (&rest lists) part result)
  (%mapping-form callee lists part result))

(defun %join-results (lists)
  (%inline-mapping #'values (lists) :element :nconc))

(defun %define-mapping-transform (name part result)
  "Open-code the calls of NAME that show which function they map."
  (%define-source-transform
   name
   (lambda (form environment)
     (declare (ignore environment))
     (let ((arguments (%call-arguments form)))
       (if (and (rest arguments) (%known-function-form (first arguments)))
           (multiple-value-bind (bindings callee) (%function-operand (first arguments))
             `(let ,bindings ,(%mapping-form callee (rest arguments) part result)))
           form)))))

(defmacro %define-mapping-function (name part result documentation)
  `(progn (defun ,name (function list &rest more-lists)
            ,documentation
            (let ((function (%coerce-to-function function)))
              (cond ((null more-lists) (%inline-mapping function (list) ,part ,result))
                    ,@(when (eq part :element)
                        `(((null (rest more-lists))
                           (%inline-mapping function (list (first more-lists)) ,part ,result))))
                    ,@(when (eq name 'mapcar)
                        `(((null (cddr more-lists))
                           (%inline-mapping function (list (first more-lists) (second more-lists)) ,part ,result))))
                    (t (%map-many function (cons list more-lists) ,part ,result)))))
          (%define-mapping-transform ',name ,part ,result)))

(%define-mapping-function mapc :element nil
  "Call FUNCTION on successive elements of the lists, and return the first list.")

(%define-mapping-function mapcar :element :list
  "Return a list of the results of calling FUNCTION on successive elements of the lists.")

(%define-mapping-function mapcan :element :nconc
  "Join, as NCONC does, the results of calling FUNCTION on successive elements of the lists.")

(%define-mapping-function mapl :tail nil
  "Call FUNCTION on successive tails of the lists, and return the first list.")

(%define-mapping-function maplist :tail :list
  "Return a list of the results of calling FUNCTION on successive tails of the lists.")

(%define-mapping-function mapcon :tail :nconc
  "Join, as NCONC does, the results of calling FUNCTION on successive tails of the lists.")

(declaim (ftype (function * (values list &optional)) mapc mapcar mapl maplist))
