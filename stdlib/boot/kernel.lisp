;;;; The first definitions of an empty heap: facts about names, and what the defining macros expand into.
;;;; No macro exists yet, so this file uses special operators and primitives only.

;; At load time IN-PACKAGE calls a function that this file has yet to define.
(eval-when (:compile-toplevel)
  (in-package "FUNCL-INTERNALS"))

(%set-function '%in-package
  #'(%named-lambda %in-package (name)
      (funcall #'(setf %symbol-value)
               (if *booting* (%find-package name) (designated-package name))
               '*package*)))

;; Returns the tail of the well-formed PLIST that starts with KEY, or NIL.
(%set-function '%plist-tail
  #'(%named-lambda %plist-tail (plist key)
      (block search
        (tagbody
         next
           (if (if plist (eq (car plist) key) t)
               (return-from search plist))
           (setq plist (cdr (cdr plist)))
           (go next)))))

;; Returns the fact called KEY about SYMBOL, or NIL.
(%set-function '%info
  #'(%named-lambda %info (symbol key)
      (labels ((scan (facts)
                 (if facts
                     (if (eq (%car facts) key) (%car (%cdr facts)) (scan (%cdr (%cdr facts)))))))
        (scan (%symbol-info (the symbol symbol))))))

(%set-function (%setf-record '%info)
  #'(%named-lambda (setf %info) (value symbol key)
      (tagbody
       again
         (let* ((facts (%symbol-info (the symbol symbol)))
                (tail (%plist-tail facts key)))
           (if tail
               (rplaca (cdr tail) value)
               (if value
                   (if (not (eq (%swap-symbol-info facts (list* key value facts) symbol) facts))
                       (go again))))))
      value))

;; Returns the symbol that holds the function cell and the facts of the function called NAME.
(%set-function '%function-record
  #'(%named-lambda %function-record (name)
      (if (typep name 'symbol)
          name
          (if (typep name '(cons (eql setf) (cons symbol null)))
              (%setf-record (car (cdr name)))
              (%type-error name '(or symbol (cons (eql setf) (cons symbol null))))))))

(%set-function '%defun
  #'(%named-lambda %defun (name function &optional documentation inline-definition)
      (let ((record (%function-record name)))
        (if (not *booting*) (%forget-function name))
        (%set-function record function)
        (if (%info record :tracer) (funcall (%info record :tracer)))
        (funcall #'(setf %info) documentation record :function-documentation)
        (funcall #'(setf %info) inline-definition record :inline-definition)
        name)))

(%set-function '%defmacro
  #'(%named-lambda %defmacro (name expander &optional documentation)
      (if (not *booting*) (%forget-function name expander))
      (%set-function name (%unbound))
      (funcall #'(setf %info) expander name :macro)
      (funcall #'(setf %info) documentation name :function-documentation)
      name))

(%defun '%add-definition-table
  #'(%named-lambda %add-definition-table (table)
      (funcall #'(setf %info) (cons (cdr table) (%info '%add-definition-table :tables)) '%add-definition-table :tables))
  "Keep TABLE, which tells where a file has its definitions. An object ends with a call of this.")

(%defun '%append-2
  #'(%named-lambda %append-2 (list tail)
      (if (null list)
          tail
          (let* ((head (cons (car list) tail))
                 (last head))
            (tagbody
             next
               (setq list (cdr list))
               (if list
                   (let ((cell (cons (car list) tail)))
                     (rplacd last cell)
                     (setq last cell)
                     (go next))))
            head)))
  "Return a copy of LIST that ends in TAIL.")

(%defun '%proper-list-p
  #'(%named-lambda %proper-list-p (object)
      (block walk
        (let ((fast object) (slow object))
          (tagbody
           next
             (if (typep fast 'atom) (return-from walk (null fast)))
             (setq fast (%cdr fast))
             (if (typep fast 'atom) (return-from walk (null fast)))
             (setq fast (%cdr fast) slow (cdr slow))
             (if (not (eq fast slow)) (go next))))))
  "Return true if OBJECT is a list that is neither dotted nor circular.")

(%defun '%simple-program-error
  #'(%named-lambda %simple-program-error (control &rest arguments)
      (if *booting* (%fatal control arguments))
      (error 'simple-program-error :format-control control :format-arguments arguments))
  "Signal a PROGRAM-ERROR whose report is made by FORMAT.")

(%defun '%macro-arguments
  #'(%named-lambda %macro-arguments (form minimum)
      (labels ((enough-p (rest count)
                 (if (= count 0) t (if rest (enough-p (cdr rest) (- count 1))))))
        (if (not (%proper-list-p form))
            (%simple-program-error "The arguments of ~S are not a proper list." (car form)))
        (if (not (enough-p (cdr form) minimum))
            (%simple-program-error "~S has too few arguments; expected at least ~D." form minimum))
        (cdr form)))
  "Return the arguments of FORM, which must number at least MINIMUM. It serves the macros below DEFMACRO.")
