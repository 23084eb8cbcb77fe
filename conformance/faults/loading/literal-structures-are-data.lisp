;;; Structures that MAKE-LOAD-FORM-SAVING-SLOTS puts into a file take little room, and come back with their sharing,
;;; their cycles and their raw slots, also beside objects that other load forms make.
(defstruct node name left right)
(defstruct particle (id 0 :type fixnum) (mass 0d0 :type double-float) (next nil :type (or null particle)))
(defstruct (heavy (:include particle)) (note "" :type string))
(defstruct partial (kept 1) (lost 2))
(defstruct by-call value)
(defstruct holder (part nil :type (or null by-call)))
(defclass wrapper () ((content :initarg :content :reader content)))

(macrolet ((save (&rest types)
             `(progn ,@(loop for type in types
                             collect `(defmethod make-load-form ((object ,type) &optional environment)
                                        (make-load-form-saving-slots object :environment environment))))))
  (save node particle holder))
(defmethod make-load-form ((object partial) &optional environment)
  (make-load-form-saving-slots object :slot-names '(kept) :environment environment))
(defmethod make-load-form ((object by-call) &optional environment)
  (declare (ignore environment))
  `(make-by-call :value (list ',(by-call-value object) (cons 1 2))))
(defmethod make-load-form ((object wrapper) &optional environment)
  (declare (ignore environment))
  `(make-instance 'wrapper :content ',(content object)))

(defvar *literal*)
(defmacro the-literal () `',*literal*)

(defun round-trip (object)
  "Return what a compiled file makes of the literal OBJECT, and the size of that file."
  (with-open-file (out "literal.lisp" :direction :output :if-exists :supersede)
    (print '(setq *literal* (the-literal)) out))
  (setq *literal* object)
  (let ((file (compile-file "literal.lisp" :verbose nil :print nil)))
    (load file)
    (values *literal* (with-open-file (in file :element-type '(unsigned-byte 8)) (file-length in)))))

(multiple-value-bind (nodes size)
    (round-trip (loop for index below 20000 by 2
                      collect (make-node :name :branch :left index :right (make-node :name :leaf :left index))))
  (format t "~D, under 30 bytes each: ~A~%"
          (reduce #'+ nodes :key (lambda (node) (node-left (node-right node)))) (< size (* 30 20000))))

(let ((data (list (make-heavy :id -5 :mass 1d300 :note "λ note" :next (make-particle :mass -0.5d0))
                  (make-array '(2 3) :initial-contents '((1 -2 3.5) (#\λ "text" (a . b))))
                  (make-array '(2 2) :element-type 'character :initial-contents '("ab" "cd"))
                  (make-array 3 :element-type '(signed-byte 16) :initial-contents '(-1 0 1))
                  (vector 1/3 #c(1 2) (expt 10 30) 1d-300 most-negative-fixnum #*101 (vector) "" '(1 2 . 3)))))
  (format t "similar: ~A~%" (equalp (round-trip (list 1 2 3 data)) (list 1 2 3 data))))

(let ((ring (make-node :name 'ring)) (particle (make-particle :mass 2d0)) (shared (list 1 2 3 4 5 6 7)))
  (setf (node-left ring) (list 1 2 3 4 5 (make-node :left ring :right shared))
        (node-right ring) shared
        (particle-next particle) particle)
  (destructuring-bind (ring particle) (round-trip (list ring particle))
    (let ((inner (sixth (node-left ring))))
      (format t "cycles: ~A ~A ~A ~A~%" (eq (node-left inner) ring) (eq (node-right inner) (node-right ring))
              (eq (particle-next particle) particle) (= (particle-mass particle) 2)))))

(let ((node (make-node :name 'owner)))
  (setf (node-left node) (list (make-node :left (make-instance 'wrapper :content node))))
  (let ((node (round-trip node)))
    (format t "through a creation form: ~A ~A~%"
            (node-name node) (eq (content (node-left (first (node-left node)))) node))))

(let ((table (make-hash-table)) (node (make-node)))
  (setf (gethash :node table) node (node-left node) table)
  (let ((node (round-trip node)))
    (format t "through a table: ~A~%" (eq (gethash :node (node-left node)) node))))

(format t "some slots: ~A~%" (partial-kept (round-trip (make-partial :kept 7 :lost #'car))))
(format t "made by a call: ~A~%" (by-call-value (holder-part (round-trip (make-holder :part (make-by-call :value 3))))))
