;;;; Objects (section 7.6.6): discriminating functions.
;;;;
;;;; A discriminating function is a decision tree of closures, grown as calls arrive. Each node looks at one
;;;; argument, narrows the candidate methods, and tail-calls its child; a leaf is an effective method. An
;;;; argument that no remaining candidate specializes is not looked at.
;;;;
;;;; Another thread can change the class of an argument during a call. So a branch is grown from the layouts that
;;;; lead to it, whose PRECEDENCES are a (position . class precedence list) for each argument that was looked at.

(in-package "FUNCL-INTERNALS")

(defstruct (dispatch-tree (:constructor make-dispatch-tree (generic-function arity)) (:copier nil)
                          (:predicate nil))
  "What the nodes of one discriminating function share."
  (generic-function nil :type function)
  (arity nil :type (or null index))
  (first-node nil)
  (effective-methods '() :type list))   ; (methods . function), kept where making one may need the compiler.

(defstruct (dispatch-node (:include guarded-table) (:copier nil) (:predicate nil)
                          (:constructor make-dispatch-node (tree methods position precedences)))
  "Maps the layout of the argument at POSITION to a function, to a list of the value to return, or to the index of a
slot to read or write."
  (tree nil :type dispatch-tree)
  (methods '() :type list)
  (position 0 :type index)
  (precedences '() :type list))

(defun method-specializer-at (method position)
  (nth position (%method-specializers method)))

(defun methods-accepting (methods position precedence)
  "Return those of METHODS that apply if the argument at POSITION has the class precedence list PRECEDENCE. Their EQL
specializers are known to accept it."
  (remove-if-not (lambda (method)
                   (let ((specializer (method-specializer-at method position)))
                     (or (member specializer precedence :test #'eq) (eql-specializer-p specializer))))
                 methods))

(defun sort-branch-methods (tree methods precedences)
  (sort-methods (dispatch-tree-generic-function tree) methods (lambda (position) (cdr (assoc position precedences)))))

(defun standard-combination-p (generic-function)
  (eq (%method-combination-name (%generic-function-method-combination generic-function)) 'standard))

(defun tree-effective-method (tree methods)
  (let ((generic-function (dispatch-tree-generic-function tree)))
    (if (and (standard-combination-p generic-function)
             (direct-instance-p generic-function 'standard-generic-function))
        (effective-method-function generic-function methods)
        (or (cdr (assoc methods (dispatch-tree-effective-methods tree) :test #'equal))
            (let ((function (effective-method-function generic-function methods)))
              (push (cons methods function) (dispatch-tree-effective-methods tree))
              function)))))

(defun next-dispatch-position (methods start)
  "Return the first position from START on that one of METHODS specializes, or NIL."
  (and methods
       (loop for position from start below (length (%method-specializers (first methods)))
             when (find (%info t :class) methods :key (lambda (method) (method-specializer-at method position))
                                                 :test-not #'eq)
               return position)))

(defun dispatch-subtree (tree methods start precedences)
  "Return the function that chooses among METHODS, which all accept the arguments before position START."
  (let ((position (next-dispatch-position methods start)))
    (cond ((null position)
           (tree-effective-method tree (sort-branch-methods tree methods precedences)))
          ((some (lambda (method) (eql-specializer-p (method-specializer-at method position))) methods)
           (eql-dispatcher tree methods position precedences))
          (t
           (class-dispatcher tree methods position precedences)))))

(defun transparent-method (tree methods precedences)
  "If a call to which METHODS apply just runs the first, and that does what its definition says, return it."
  (and methods
       (needs-no-combination-p (dispatch-tree-generic-function tree) methods)
       (let ((method (first (sort-branch-methods tree methods precedences))))
         (and (instance-of-p method 'standard-method) (%method-maker method) (not (assoc method *interposers*))
              method))))

(defun dispatch-target (tree methods start precedences arguments)
  "Return what DISPATCH-SUBTREE does, or else a list of the literal that every such call as ARGUMENTS make returns."
  (let ((function (dispatch-subtree tree methods start precedences))
        (method (and (<= 1 (or (dispatch-tree-arity tree) 0) +fixed-arity-limit+)
                     (not (next-dispatch-position methods start))
                     (transparent-method tree methods precedences))))
    (if (and method (%method-constant-p method))
        (list (apply function arguments))
        function)))

(defun target-function (target)
  (if (consp target) (constantly (first target)) target))

;;; Nodes that look at a class

(defun accessor-method-p (method)
  (instance-of-p method 'standard-accessor-method))

(defun storage-accessor (entry writing-p general)
  "Return a function that reads or writes the slot ENTRY in an instance's storage, and leaves rare cases to GENERAL."
  (declare (type function general) (optimize (safety 0)))
  (let ((wrapper (slot-entry-wrapper entry))
        (location (slot-entry-location entry)))
    (if writing-p
        (lambda (value object)
          (let ((storage (instance-storage object)))
            (if (eq (storage-wrapper storage) wrapper)
                (setf (storage-slot storage location) value)
                (funcall general value object))))
        (lambda (object)
          (let* ((storage (instance-storage object))
                 (value (if (eq (storage-wrapper storage) wrapper) (storage-slot storage location) (%unbound))))
            (if (eq value (%unbound)) (funcall general object) value))))))

(defun cell-accessor (cell writing-p general)
  "Like STORAGE-ACCESSOR, for the shared slot whose value is the cdr of CELL."
  (declare (type cons cell) (type function general))
  (if writing-p
      (lambda (value object)
        (declare (ignore object))
        (setf (cdr cell) value))
      (lambda (object)
        (let ((value (cdr cell)))
          (if (eq value (%unbound)) (funcall general object) value)))))

(defun accessor-shortcut (node methods precedences layout general)
  "If all that the applicable METHODS do is to read or write a slot, return its index in the instances that have LAYOUT,
or a function that is quicker than GENERAL, their effective method. Otherwise return NIL."
  (let* ((tree (dispatch-node-tree node))
         (writing-p (= (dispatch-node-position node) 1)))
    (when (and (eql (1+ (dispatch-node-position node)) (dispatch-tree-arity tree))
               (some #'accessor-method-p methods))
      (let* ((method (transparent-method tree methods precedences))
             (location (and (accessor-method-p method)
                            (cacheable-slot-location
                             layout (%slot-definition-name (%accessor-method-slot-definition method)) writing-p))))
        (typecase location
          (fixnum location)
          (cons (cell-accessor location writing-p general))
          (slot-entry (and (not (and writing-p (slot-entry-check location)))
                           (storage-accessor location writing-p general))))))))

(defun-exclusive teach-dispatch-node (node arguments)
  "Teach NODE the class of its argument, and return the function that goes on with the call."
  (let* ((position (dispatch-node-position node))
         (layout (current-layout (nth position arguments)))
         (known (layout-table-lookup node layout)))
    (if (typep known '(or function cons))
        (target-function known)
        (let* ((precedence (wrapper-precedence (layout-wrapper layout)))
               (precedences (acons position precedence (dispatch-node-precedences node)))
               (methods (methods-accepting (dispatch-node-methods node) position precedence))
               (general (dispatch-target (dispatch-node-tree node) methods (1+ position) precedences arguments))
               (function (target-function general))
               (target (or (accessor-shortcut node methods precedences layout function) general)))
          (with-atomic-definition (layout-table-store node layout target))
          function))))

(defun dispatch-miss (node arguments)
  (check-generic-argument-count (dispatch-tree-generic-function (dispatch-node-tree node)) arguments)
  (apply (teach-dispatch-node node arguments) arguments))

(defmacro define-dispatcher (name general-name (&rest parameters) label (index) access)
  "Define NAME to return the function of a node that looks at the last of PARAMETERS. ACCESS uses the slot at INDEX, or
calls (MISS). That function tries only the likeliest case, which needs no frame, and leaves the rest to GENERAL-NAME."
  (let ((object (first (last parameters)))
        (teach `(dispatch-miss node (list ,@parameters)))
        (search `(,general-name ,@parameters node)))
    (flet ((dispatch (miss)
             `(macrolet ((miss () ',miss))
                (typecase ,index
                  (fixnum ,access)
                  (cons (%car ,index))
                  (t (funcall (%truly-the function ,index) ,@parameters))))))
      `(progn (defun ,general-name (,@parameters node)
                (declare (type dispatch-node node))
                (let ((,index (layout-table-lookup node (dispatch-layout ,object))))
                  (if ,index ,(dispatch teach) ,teach)))
              (defun ,name (node)
                (declare (type dispatch-node node))
                #'(%named-lambda (generic-function ,label) ,parameters
                    (block call
                      (when-first-guess (,index node ,object)
                        (return-from call ,(dispatch search)))
                      ,search)))))))

(define-dispatcher reader-dispatcher dispatch-on-first (object) reader (index)
  (let ((value (%instance-ref object index)))
    (if (eq value (%unbound)) (miss) value)))

(define-dispatcher writer-dispatcher dispatch-on-second (value object) writer (index)
  (setf (%instance-ref object index) value))

(defun searching-dispatcher (node arity)
  "Return a function that finds the target of any call in NODE, or teaches it."
  (let ((position (dispatch-node-position node)))
    (arity-lambda arity
      (let ((target (and (< position (argument-count))
                         (layout-table-lookup node (dispatch-layout (argument-at position))))))
        (typecase target
          (cons (%car target))
          (null (dispatch-miss node (argument-list)))
          (t (pass-arguments target)))))))

(defun first-argument-dispatcher (node arity)
  "Like SEARCHING-DISPATCHER, but the function first tries the likeliest case, which needs no frame."
  (let ((general (searching-dispatcher node arity)))
    (arity-lambda arity
      (block call
        (let ((object (argument-at 0)))
          (pass-arguments (or (when-first-guess (target node object)
                                (if (consp target) (return-from call (%car target)) target))
                              general)))))))

(defun class-dispatcher (tree methods position precedences)
  (declare (type index position))
  (let ((node (make-dispatch-node tree methods position precedences))
        (arity (dispatch-tree-arity tree)))
    (unless (dispatch-tree-first-node tree)
      (setf (dispatch-tree-first-node tree) node))
    (cond ((eql arity 1) (reader-dispatcher node))
          ((= position 0) (first-argument-dispatcher node arity))
          ((eql arity 2) (writer-dispatcher node))
          (t (searching-dispatcher node arity)))))

;;; Nodes that look at an identity

(defconstant +eql-search-limit+ 8
  "The most EQL specializers that a node searches one by one.")

(defun make-lazy-branch (key compute)
  "Return (KEY . function). The first call replaces the function by the target that COMPUTE makes of the arguments."
  (let ((branch (list key)))
    (setf (cdr branch) (lambda (&rest arguments)
                         (apply (target-function
                                 (with-definition-lock (setf (cdr branch) (funcall compute arguments))))
                                arguments)))
    branch))

(defun eql-branch (tree methods position precedences object)
  (make-lazy-branch object
                    (lambda (arguments)
                      (check-generic-argument-count (dispatch-tree-generic-function tree) arguments)
                      ;; A standard object can change its class, so its identity does not settle the rest.
                      (if (standard-instance-wrapper object)
                          (class-dispatcher tree methods position precedences)
                          (let ((precedence (wrapper-precedence (object-wrapper object))))
                            (dispatch-target tree (methods-accepting methods position precedence) (1+ position)
                                             (acons position precedence precedences) arguments))))))

(defun eql-dispatcher (tree methods position precedences)
  (declare (type index position))
  (let ((table (make-hash-table :test 'eql))
        (branches '())
        (class-methods '())
        (arity (dispatch-tree-arity tree)))
    (dolist (method (reverse methods))
      (let ((specializer (method-specializer-at method position)))
        (if (eql-specializer-p specializer)
            (push method (gethash (%eql-specializer-object specializer) table))
            (push method class-methods))))
    (maphash (lambda (object own-methods)
               (push (setf (gethash object table)
                           (eql-branch tree (append own-methods class-methods) position precedences object))
                     branches))
             table)
    (let ((table (and (> (hash-table-count table) +eql-search-limit+) table))
          (branches branches)
          (default (make-lazy-branch
                    nil (lambda (arguments)
                          (check-generic-argument-count (dispatch-tree-generic-function tree) arguments)
                          (dispatch-target tree class-methods position precedences arguments)))))
      (arity-lambda arity
        (let* ((object (argument-at position))
               (target (%cdr (if table
                                 (gethash object table default)
                                 (dolist (branch branches default)
                                   (when (eql (%car branch) object)
                                     (return branch)))))))
          (if (consp target) (%car target) (pass-arguments target)))))))

;;; Roots

(defun protocol-dispatcher (tree)
  "Return a discriminating function for a generic function whose class chooses applicable methods its own way."
  (let* ((generic-function (dispatch-tree-generic-function tree))
         (count (length (signature-required (%generic-function-signature generic-function))))
         (by-classes-p (not (sole-method-p #'compute-applicable-methods-using-classes
                                           (list generic-function '()))))
         (known (make-hash-table :test 'equal :synchronized t)))
    (flet ((function-for-classes (classes)
             (or (gethash classes known)
                 (multiple-value-bind (methods decisive-p)
                     (compute-applicable-methods-using-classes generic-function classes)
                   (and decisive-p (setf (gethash classes known) (tree-effective-method tree methods)))))))
      (lambda (&rest arguments)
        (check-generic-argument-count generic-function arguments)
        (apply (or (and by-classes-p (function-for-classes (mapcar #'class-of (subseq arguments 0 count))))
                   (tree-effective-method tree (compute-applicable-methods generic-function arguments)))
               arguments)))))

(defun dispatch-root (generic-function arguments)
  "Return a new discriminating function for GENERIC-FUNCTION, which is being called on ARGUMENTS. The second
value is its node, if it has one."
  (check-generic-argument-count generic-function arguments)
  (let* ((signature (%generic-function-signature generic-function))
         (tree (make-dispatch-tree generic-function (and signature (signature-arity signature))))
         (query (list generic-function '())))
    (if (or (null signature)
            (direct-instance-p generic-function 'standard-generic-function)
            (and (sole-method-p #'compute-applicable-methods query)
                 (sole-method-p #'compute-applicable-methods-using-classes query)))
        (values (dispatch-subtree tree (%generic-function-methods generic-function) 0 '())
                (dispatch-tree-first-node tree))
        (protocol-dispatcher tree))))

(defun %compute-discriminating-function (generic-function)
  (let ((root nil))
    (lambda (&rest arguments)
      (apply (or root
                 (filling-cache (new-root (dispatch-root generic-function arguments))
                   (push (lambda () (setf root nil)) *layout-cache-resets*)
                   (setf root new-root)))
             arguments))))

(defun withdraw-offered-table (generic-function)
  "Stop calls from going round the present function of GENERIC-FUNCTION, which is about to have another."
  (let ((table (entry-contents generic-function (find-slot-entry (standard-instance-wrapper generic-function)
                                                                 '%generic-function-offered-table))))
    ;; The slot is unbound until the generic function has been initialized.
    (when (typep table 'guarded-table)
      (setf (guarded-table-function table) nil))))

(defun-exclusive reset-dispatch (generic-function)
  "Make GENERIC-FUNCTION forget what it has learned about its methods and their arguments."
  (incf *cache-generation*)
  (withdraw-offered-table generic-function)
  (let ((interposer (cdr (assoc generic-function *interposers*))))
    (setf (%funcallable-function generic-function)
          (cond (interposer
                 (funcall interposer (compute-discriminating-function generic-function)))
                ((direct-instance-p generic-function 'standard-generic-function)
                 (lambda (&rest arguments)
                   (apply (install-dispatch-root generic-function arguments) arguments)))
                (t
                 (the function (compute-discriminating-function generic-function)))))))

(defun-exclusive postpone-dispatch (generic-function)
  "Have GENERIC-FUNCTION reset its dispatch when it is next called. Unlike that, this runs no method."
  (incf *cache-generation*)
  (withdraw-offered-table generic-function)
  (setf (%funcallable-function generic-function)
        (lambda (&rest arguments)
          (reset-dispatch generic-function)
          (apply generic-function arguments))))

(defun install-dispatch-root (generic-function arguments)
  (first (filling-cache (made (multiple-value-list (dispatch-root generic-function arguments)))
           (destructuring-bind (root &optional node) made
             (unless (assoc generic-function *interposers*)
               (push (lambda ()
                       (when (eq (%funcallable-function generic-function) root)
                         (reset-dispatch generic-function)))
                     *layout-cache-resets*)
               (withdraw-offered-table generic-function)
               (setf (%funcallable-function generic-function) root)
               (when node
                 (offer-accessor-table generic-function node)))))))
