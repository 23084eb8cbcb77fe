;;;; What a source file says about the Lisps that it is for, and what it names of SBCL's that funcl lacks.
;;;; A name is a symbol, a package, a module, or a constant string for INTERN or for a FIND-SYMBOL that must succeed.

(in-package "FUNCL-INTERNALS")

(defstruct (finding (:constructor make-finding (kind subject guards)) (:copier nil) (:predicate nil))
  ;; The file has code for :SBCL or for :FUNCL, names what we :LACK, may add a :FEATURE, adds a :SURE-FEATURE,
  ;; or has the target of an :EDIT.
  (kind :sbcl :type (member :sbcl :funcl :lack :feature :sure-feature :edit) :read-only t)
  (subject nil :type (or null string edit) :read-only t)
  ;; The groups of the #+ and #- around it.
  (guards '() :type list :read-only t))

(defun sbcl-package-name-p (name)
  "Return true if SBCL has a package, or a module, called NAME."
  (member name '("SB-ACLREPL" "SB-ALIEN" "SB-ALIEN-INTERNALS" "SB-APROF" "SB-ASSEM" "SB-BIGNUM" "SB-BROTHERTREE"
                 "SB-BSD-SOCKETS" "SB-BSD-SOCKETS-INTERNAL" "SB-C" "SB-C-CALL" "SB-CAPSTONE" "SB-CLTL2" "SB-CONCURRENCY"
                 "SB-COVER" "SB-DEBUG" "SB-DI" "SB-DISASSEM" "SB-EVAL" "SB-EXECUTABLE" "SB-EXT" "SB-FASL" "SB-FORMAT"
                 "SB-GMP" "SB-GRAY" "SB-GROVEL" "SB-IMPL" "SB-INT" "SB-INTERPRETER" "SB-INTROSPECT" "SB-KERNEL"
                 "SB-LOCKLESS" "SB-LOOP" "SB-MD5" "SB-MOP" "SB-MPFR" "SB-PCL" "SB-PERF" "SB-POSIX" "SB-PRETTY"
                 "SB-PROFILE" "SB-QUEUE" "SB-REGALLOC" "SB-ROTATE-BYTE" "SB-RT" "SB-SEQUENCE" "SB-SIMD"
                 "SB-SIMPLE-STREAMS" "SB-SPROF" "SB-SYS" "SB-THREAD" "SB-UNICODE" "SB-UNIX" "SB-VM" "SB-WALKER"
                 "SB-X86-64-ASM" "SEQUENCE" "SOCKINT")
          :test #'string-equal))

(defun name-prefix-p (prefix name)
  (eql (mismatch prefix name :test #'char-equal) (length prefix)))

(defun funcl-package-name-p (name)
  (or (string-equal name "FUNCL") (and (name-prefix-p "FUNCL-" name) (%find-package (string-upcase name)))))

(defun layer-has-p (package-name symbol-name)
  "Return true if funcl has that package of SBCL's, and in it the symbol if one is named. All of ours are external."
  (let ((package (%find-package (string-upcase package-name))))
    (and package
         (or (null symbol-name) (member (nth-value 1 (find-symbol symbol-name package)) '(:external :inherited))))))

(defun feature-words (test)
  (if (group-p test) (mapcan #'feature-words (group-items test)) (and (word-p test) (list test))))

(defun outline-findings (items port)
  "Return the findings in the outline ITEMS. What PORT replaces does not count, unless that is NIL."
  (let ((findings '())
        (guards '())
        ;; The lists around the item, innermost first.
        (parents '()))
    (labels ((note (kind &optional subject)
               (unless (find-if (lambda (finding)
                                  (and (eq (finding-kind finding) kind) (equal (finding-subject finding) subject)
                                       (member (finding-guards finding) (list '() guards))))
                                findings)
                 (push (make-finding kind subject guards) findings)))
             (note-name (package &optional name)
               (cond ((null package))
                     ((sbcl-package-name-p package)
                      (note :sbcl)
                      (unless (layer-has-p package name)
                        (note :lack (format nil "~:@(~A~@[:~A~]~)" package name))))
                     ((funcl-package-name-p package) (note :funcl))))
             (note-feature (name)
               (cond ((or (string= name "SBCL") (name-prefix-p "SB-" name)) (note :sbcl))
                     ((string= name "FUNCL") (note :funcl))))
             (within-p (&rest names)
               (some (lambda (parent) (apply #'headed-by-p parent names)) parents))
             (tested-for-p (predicate)
               "Return true if the test or the bindings of a form around the item hold a list that passes PREDICATE."
               (dolist (parent parents nil)
                 (map-lists (lambda (item)
                              (when (funcall predicate item)
                                (return t)))
                            (list (second (list-items parent))))))
             (designated (item)
               "Return the name that ITEM is a constant for, or NIL."
               (cond ((stringp item) item)
                     ((word-p item) (and (word-prefix item) (word-name item)))
                     ((headed-by-p item "STRING" "SYMBOL-NAME" "FIND-PACKAGE")
                      (designated (second (list-items item))))))
             (note-lookup (symbol package needed-p)
               (let ((package (designated package)))
                 (unless (or (within-p "IGNORE-ERRORS" "HANDLER-CASE")
                             (tested-for-p (lambda (test)
                                             (and (headed-by-p test "FIND-PACKAGE")
                                                  (equalp (designated test) package)))))
                   (note-name package (and needed-p (not (within-p "FBOUNDP" "BOUNDP")) (designated symbol))))))
             (map-names (function items)
               "Call FUNCTION on the name of each of ITEMS that has one, under the #+ and #- that are before it."
               (dolist (item items)
                 (cond ((conditional-p item)
                        (push item guards)
                        (map-names function (rest (group-items item)))
                        (pop guards))
                       ((item-name item) (funcall function (item-name item))))))
             (alternatives (items)
               "Return those of ITEMS that the first may be once they are read."
               (or (ldiff items (member-if-not #'conditional-p items)) (and items (list (first items)))))
             (note-operator (item)
               (destructuring-bind (&optional head first second &rest others) (list-items item)
                 (let ((arguments (rest (list-items item))))
                   (cond ((not (word-p head)))
                         ((keyword-word-p head)
                          (cond ((headed-by-p item "USE" "MIX" "REEXPORT" "USE-REEXPORT" "MIX-REEXPORT")
                                 (map-names (lambda (name) (unless (equal name "SEQUENCE") (note-name name)))
                                            arguments))
                                ((headed-by-p item "IMPORT-FROM" "SHADOWING-IMPORT-FROM")
                                 (map-names (lambda (package)
                                              (note-name package)
                                              (map-names (lambda (name) (note-name package name))
                                                         (nthcdr (length (alternatives arguments)) arguments)))
                                            (alternatives arguments)))
                                ((headed-by-p item "LOCAL-NICKNAMES")
                                 (dolist (pair (rest (list-items item)))
                                   (note-name (item-name (second (list-items pair))))))))
                         ((headed-by-p item "IN-PACKAGE" "USE-PACKAGE")
                          (map-names #'note-name (alternatives arguments)))
                         ((headed-by-p item "REQUIRE")
                          (unless (within-p "IGNORE-ERRORS" "HANDLER-CASE")
                            (map-names #'note-name (alternatives arguments))))
                         ((headed-by-p item "INTERN") (note-lookup first second t))
                         ((headed-by-p item "SYMBOL-CALL") (note-lookup second first t))
                         ((headed-by-p item "FIND-SYMBOL*")
                          (unless others
                            (note-lookup first second t)))
                         ((headed-by-p item "FIND-SYMBOL")
                          (note-lookup first second
                                       (and (headed-by-p (first parents) "FUNCALL" "APPLY" "SYMBOL-VALUE"
                                                         "SYMBOL-FUNCTION" "FDEFINITION" "SET" "MAKE-INSTANCE")
                                            (not (within-p "IF" "WHEN" "UNLESS" "COND" "AND" "OR")))))
                         ((and (headed-by-p item "PUSH" "PUSHNEW")
                               (word-p first) (equal (item-name second) "*FEATURES*"))
                          (note-pushed-feature (word-name first)))))))
             (note-pushed-feature (name)
               "A feature that a search for a name decides is there to guard that name."
               (destructuring-bind (&optional head test &rest body) (list-items (first parents))
                 (declare (ignore body))
                 (cond ((not (tested-for-p (lambda (test) (headed-by-p test "FIND-SYMBOL" "FIND-PACKAGE" "FBOUNDP"))))
                        (note :feature name))
                       ((and (equal (item-name head) "WHEN") (headed-by-p test "FIND-SYMBOL"))
                        (let ((symbol (designated (second (list-items test))))
                              (package (designated (third (list-items test)))))
                          (when (and symbol package (sbcl-package-name-p package) (layer-has-p package symbol))
                            (note :sure-feature name)))))))
             (visit-list (item)
               (let ((edits (and port (remove-if-not (lambda (edit) (edit-applies-p edit item)) (port-edits port)))))
                 (dolist (edit edits)
                   (note :edit edit))
                 (unless (intersection '(:instead-of :portably) (mapcar #'edit-kind edits))
                   (note-operator item)
                   (push item parents)
                   (mapc #'visit (group-items item))
                   (pop parents))))
             (visit (item)
               (typecase item
                 (word (if (keyword-word-p item)
                           (unless (name-prefix-p "SB-" (word-name item))
                             (note-feature (word-name item)))
                           (note-name (word-prefix item) (word-name item))))
                 (group (ecase (group-kind item)
                          (:list (visit-list item))
                          (:computed (mapc #'visit (group-items item)))
                          ((:if :unless)
                           (destructuring-bind (test form) (group-items item)
                             (dolist (word (feature-words test))
                               (note-feature (word-name word)))
                             (when (and (group-p test) (eq (group-kind test) :computed))
                               (visit test))
                             (push item guards)
                             (visit form)
                             (pop guards))))))))
      (mapc #'visit items)
      (nreverse findings))))

(defun file-findings (octets name port)
  "Return the findings in the OCTETS of the file NAME, as PORT changes it unless that is NIL."
  (let ((replacements (and port (file-replacements port name))))
    (cond (replacements (mapcar (lambda (edit) (make-finding :edit edit '())) replacements))
          ((or (and port (port-edits port)) (mentions-p octets '("sb" "funcl" "*features*" "sequence:")))
           (outline-findings (octets-outline octets) port)))))

;;; Which findings hold

(defun test-outcome (test features uncertain)
  "Return T, NIL or :MAYBE for the feature expression TEST. Both lists hold names. The outcome of #. is :GUARD."
  (flet ((outcomes ()
           (mapcar (lambda (part) (test-outcome part features uncertain)) (rest (list-items test)))))
    (cond ((word-p test) (cond ((member (word-name test) features :test #'string=) t)
                               ((member (word-name test) uncertain :test #'string=) :maybe)))
          ((headed-by-p test "NOT") (let ((outcome (first (outcomes)))) (if (keywordp outcome) outcome (not outcome))))
          ((headed-by-p test "AND") (first (intersection-in-order '(nil :guard :maybe) (outcomes) t)))
          ((headed-by-p test "OR") (first (intersection-in-order '(t :maybe :guard) (outcomes) nil)))
          (t :guard))))

(defun intersection-in-order (order outcomes default)
  (or (member-if (lambda (outcome) (member outcome outcomes)) order) (list default)))

(defun finding-holds-p (finding features uncertain)
  "Return true if the reader may get to FINDING. A computed test is there to guard the names after it."
  (loop for guard in (finding-guards finding)
        for outcome = (test-outcome (first (group-items guard)) features uncertain)
        always (case outcome
                 (:maybe t)
                 (:guard (not (eq (finding-kind finding) :lack)))
                 (t (eq outcome (eq (group-kind guard) :if))))))

(defun live-findings (findings added-features)
  "Return the FINDINGS that hold where ADDED-FEATURES join those of funcl. The process's own make no difference."
  (let ((features (mapcar #'symbol-name (append added-features (initial-features) '(:asdf :asdf2 :asdf3 :asdf3.1
                                                                                     :asdf3.2 :asdf3.3 :os-unix))))
        (uncertain '()))
    (loop for live = (remove-if-not (lambda (finding) (finding-holds-p finding features uncertain)) findings)
          for pushed = (set-difference (subjects :feature live) uncertain :test #'string=)
          for sure = (set-difference (subjects :sure-feature live) features :test #'string=)
          while (or pushed sure)
          do (setf uncertain (append pushed uncertain)
                   features (append sure features))
          finally (return live))))

(defun subjects (kind findings)
  "Return the distinct subjects of the FINDINGS of KIND."
  (remove-duplicates (loop for finding in findings
                           when (eq (finding-kind finding) kind)
                             collect (finding-subject finding))
                     :test #'equal :from-end t))

(defun findings-verdict (findings)
  "Return :FUNCL if the live FINDINGS have code for that, :LACKING if they name what it lacks, :SBCL if they have code
for that, and otherwise NIL."
  (loop for (kind verdict) on '(:funcl :funcl :lack :lacking :sbcl :sbcl) by #'cddr
        when (find kind findings :key #'finding-kind)
          return verdict))
