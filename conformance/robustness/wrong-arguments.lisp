;;;; Calls each function of the standard, the metaobject protocol and Gray streams with arguments of every type and number.
;;;; A call that returns is the starting point of others, so the search reaches late and keyword arguments.

(in-package "ROBUSTNESS")

(defun external-symbols (package)
  (sort (loop for symbol being the external-symbols of package collect symbol) #'string<))

(defun function-names (package)
  (loop for symbol in (external-symbols package)
        when (and (fboundp symbol) (not (macro-function symbol)) (not (special-operator-p symbol)))
          collect symbol
        when (fboundp `(setf ,symbol))
          collect `(setf ,symbol)))

(defparameter *constructors*
  '(adjust-array byte coerce complex make-array make-broadcast-stream make-concatenated-stream make-echo-stream
    make-hash-table make-pathname make-sequence make-string make-string-input-stream make-string-output-stream
    make-symbol make-two-way-stream allocate-instance make-instance copy-structure)
  "The functions whose results become arguments, which shows a bad part that is stored without a check.")

(defvar *products* '() "Specimens that call one of *CONSTRUCTORS*.")

(defun random-specimen ()
  (pick (cond ((one-in 12) *keywords*)
              ((and *products* (one-in 4)) *products*)
              (t *specimens*))))

(defun varied (arguments)
  (case (if arguments (below 5) (+ 3 (below 2)))
    ((0 1 2) (let ((copy (copy-list arguments)))
               (setf (nth (below (length copy)) copy) (random-specimen))
               copy))
    (3 (append arguments (list (random-specimen))))
    (4 (append arguments (list (pick *keywords*) (random-specimen))))))

(defun takes-long-p (name objects)
  "Whether the call is valid, and asks for more time or output than a test has."
  (flet ((any-above (limit) (some (lambda (object) (and (realp object) (> object limit))) objects)))
    (case name
      (sleep (any-above 0))
      ((mapcan mapcon) (intersection (list #'identity #'values) objects))
      ((pprint-tab pprint-tabular) (any-above 70000))
      ((make-list make-sequence) (find most-positive-fixnum objects)))))

(defun call-compiled (name objects constant-p)
  "Make the call in compiled code, where those OBJECTS that are CONSTANT-P are literals."
  (let* ((variables (loop for nil in objects collect (gensym)))
         (forms (loop for object in objects
                      for variable in variables
                      collect (if (funcall constant-p object) `',object variable))))
    (apply (compile nil `(lambda ,variables
                           (declare (ignorable ,@variables))
                           ,(if (symbolp name) `(,name ,@forms) `(funcall #',name ,@forms))))
           objects)))

(defun call-in-way (way name objects)
  (ecase way
    (:apply (apply (fdefinition name) objects))
    (:variables (call-compiled name objects #'keywordp))
    (:literals (call-compiled name objects (constantly t)))
    (:mixed (call-compiled name objects (lambda (object) (or (keywordp object) (one-in 2)))))))

(defun try-call (name arguments way)
  "Call NAME on the specimens ARGUMENTS. Return true if it returns."
  (listp (attempt (list* way name (mapcar #'specimen-form arguments))
                  (lambda ()
                    (let ((*arguments* (mapcar #'specimen-object arguments))
                          (*package* (scratch-package))
                          (*readtable* (load-time-value (copy-readtable nil)))
                          (*print-pprint-dispatch* (load-time-value (copy-pprint-dispatch nil))))
                      (when (takes-long-p name *arguments*)
                        (error "This call is left out."))
                      (call-in-way way name *arguments*))))))

(defun try-function (name trials)
  "Return the lists of specimens that NAME accepted."
  (let ((accepted (make-array 0 :adjustable t :fill-pointer t)))
    (flet ((try (arguments way)
             (when (and (try-call name arguments way) (< (length arguments) 10))
               (vector-push-extend arguments accepted))))
      (loop for count in '(0 1 2 3 4 5 6 7 8 9 300)
            do (try (loop repeat count collect (pick *specimens*)) :apply))
      (loop for specimen across *specimens*
            do (try (list specimen) :apply))
      (dotimes (trial trials)
        (try (if (or (zerop (length accepted)) (one-in 4))
                 (loop repeat (1+ (below 4)) collect (random-specimen))
                 (varied (pick accepted)))
             (if (one-in 20) (pick '(:variables :literals :mixed)) :apply))))
    accepted))

(defun harmless-p (object)
  "Whether OBJECT is small, and names no file outside the current folder."
  (typecase object
    (pathname (not (eq (first (pathname-directory object)) :absolute)))
    (array (< (array-total-size object) 1000))
    (list (< (loop for nil on object count t) 1000))
    (t t)))

(defun products (constructor)
  (loop with accepted = (remove :allow-other-keys (try-function constructor 3000) :test #'assoc)
        repeat (min 30 (length accepted))
        for specimen = (let ((arguments (pick accepted)))
                         (cons (cons constructor (mapcar #'specimen-form arguments))
                               (lambda () (apply constructor (mapcar #'specimen-object arguments)))))
        when (harmless-p (specimen-object specimen))
          collect specimen))

(defparameter *variable-users*
  (specimens (write-to-string '(defun a (1 2/3 4.5) "b" #(#\c))) (pprint '(let ((a 1)) a))
             (format t "~A ~S ~F~%" 'a 1 1.0) (read-from-string "(a 10 1.5 #.1 #+a 1)") (read-line) (y-or-n-p)
             (gensym) (intern "NAME") (random 2) (merge-pathnames "a") (signal 'warning) (warn "A")
             (macroexpand '(when 1 2)) (provide "A"))
  "Calls of the parts of the library that read the standard's variables.")

(defun try-variable (name trials)
  (loop repeat trials
        do (let ((value (pick *specimens*))
                 (user (pick *variable-users*)))
             (attempt (list name (specimen-form value) (specimen-form user))
                      (lambda ()
                        (let ((*package* (scratch-package)))
                          (progv (list name) (list (specimen-object value))
                            (specimen-object user))))))))

(setf *products* (coerce (mapcan #'products *constructors*) 'vector))
(forget-scratch-file)

(dolist (name (external-symbols "COMMON-LISP"))
  (when (and (boundp name) (not (constantp name)))
    (add-subject "variable" name (let ((name name))
                                   (lambda (trials) (try-variable name trials))))))

(defun add-function (kind name)
  (add-subject kind name (lambda (trials) (try-function name trials))))

(dolist (name (function-names "COMMON-LISP"))
  (add-function (if (symbolp name) "function" "writer") name))

(dolist (name (append (function-names "FUNCL-MOP") (function-names "FUNCL-GRAY")))
  (unless (eq (symbol-package (if (consp name) (second name) name)) (find-package "COMMON-LISP"))
    (add-function "extension" name)))
