;;;; The workloads behind the figures for loading objects. Each writes a source file, whose macros are defined here.

(defvar *data* nil
  "What the file that was loaded last has made.")

(defstruct node name left right)

(defmethod make-load-form ((node node) &optional environment)
  (make-load-form-saving-slots node :environment environment))

(defmacro many-nodes (count)
  `',(loop for index below count by 2
           collect (make-node :name :branch :left index :right (make-node :name :leaf :left index))))

(defun source-forms (kind)
  (flet ((name (prefix number)
           (intern (format nil "~A-~D" prefix number))))
    (ecase kind
      (:functions (loop for number below 10000
                        collect `(defun ,(name "FUNCTION" number) (x y)
                                   (if (consp x)
                                       (,(name "FUNCTION" (floor number 2)) (cdr x) (+ y ,number))
                                       (list x y ',(name "TAG" (mod number 100)))))))
      (:literal `((setf *data* ',(loop for number below 200000
                                       collect (list number (name "TAG" (mod number 100)) (format nil "~D" number)
                                                     (cons :weight (* number 0.5)))))))
      (:structures '((setf *data* (many-nodes 20000)))))))

(defun compile-source (kind output)
  "Compile the file of that KIND into OUTPUT."
  (let ((source (make-pathname :type "lisp" :defaults output)))
    (with-open-file (stream source :direction :output :if-exists :supersede)
      (with-standard-io-syntax
        (let ((*print-readably* nil))
          (dolist (form (source-forms kind))
            (print form stream)))))
    (compile-file source :output-file output :verbose nil)))

(defun time-load (object)
  "Return the microseconds that loading OBJECT takes."
  (let ((start (get-internal-run-time)))
    (load object)
    (round (* (- (get-internal-run-time) start) 1000000) internal-time-units-per-second)))
