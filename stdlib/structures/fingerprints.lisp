;;;; Fingerprints: hashes that tell one definition of a structure, a type or a constant from another.
;;;;
;;;; A name's fingerprint is a fact under :TYPE-FINGERPRINT, :CONSTANT-FINGERPRINT or, for a structure with a :TYPE,
;;;; :STRUCTURE-FINGERPRINT. An object lists those that it defines and those that it assumes, and the linker and LOAD
;;;; compare them. The library's own names have none, since they do not change.

(in-package "FUNCL-INTERNALS")

(defun %fingerprint (tree &optional (fuel -1))
  "Return a positive fixnum for TREE that is the same in every process. It looks at no more than FUEL conses.
It tells apart conses, numbers, characters and interned symbols, and no other objects."
  (let ((hash 0))
    (declare (type fixnum hash fuel))
    (labels ((mix (number)
               (setq hash (mod (+ (* hash 1000003) (logand number #xffffffff) 1) 1099511627689)))
             (mix-integer (integer)
               (mix integer)
               (if (typep integer '(integer -1 0)) (mix 3) (mix-integer (ash integer -32))))
             (mix-symbol (symbol)
               (let* ((package (%symbol-package symbol))
                      (name (and package (%package-name package))))
                 (when name
                   (dotimes (index (%vector-length name))
                     (mix (%char-code (if (typep name 'simple-base-string)
                                          (%vector-ref name index)
                                          (%vector-ref (%truly-the (simple-array character (*)) name) index)))))
                   (mix (%symbol-hash symbol)))))
             (mix-pair (tag first second)
               (mix tag)
               (walk first)
               (walk second))
             (walk (tree)
               (typecase tree
                 (cons (unless (= fuel 0)
                         (decf fuel)
                         (mix-pair 7 (car tree) (cdr tree))))
                 (symbol (mix-symbol tree))
                 (integer (mix-integer tree))
                 (character (mix-pair 11 (%char-code tree) 0))
                 (single-float (mix-pair 13 (%single-bits tree) 0))
                 (double-float (mix-pair 17 (%double-bits tree) 0))
                 (ratio (mix-pair 19 (%ratio-numerator tree) (%ratio-denominator tree)))
                 (complex (mix-pair 23 (%complex-real tree) (%complex-imaginary tree)))
                 (t (mix 29)))))
      (walk tree))
    ;; The structures that are defined without DEFSTRUCT have 1.
    (+ hash 2)))

;;; Definitions

(defun %record-fingerprint (entry)
  "ENTRY is (key name fingerprint). For a constant, T in place of the fingerprint means that of its value."
  (destructuring-bind (key name given) entry
    (let ((fingerprint (if (eq given t)
                           (let ((value (symbol-value name)))
                             (%fingerprint (if (consp value) '(cons) value)))
                           given)))
      (let ((old (shiftf (%info name key) fingerprint)))
        (when (and old (not (eql old fingerprint)))
          (%note-changed-definition key name)))
      (when fingerprint
        (%note-definition :fingerprint (list* key name fingerprint))))))

(defun %fingerprint-forms (key name fingerprint)
  "Return the forms that follow a program's definition of NAME. They serve the compiler, so the linker drops them."
  `(,(%at-all-times `(%record-fingerprint '(,key ,name ,fingerprint)))))

(defun %type-definition-fingerprint (lambda-list body)
  "Return the fingerprint of a DEFTYPE, which covers the constants that it names but not its documentation."
  (let ((fuel 20000)                    ; A circular constant must not hang the walk.
        (constants '()))
    (labels ((walk (tree)
               (cond ((symbolp tree) (push (%info tree :constant-fingerprint) constants))
                     ((and (consp tree) (> (decf fuel) 0)) (walk (car tree)) (walk (cdr tree))))))
      (walk (cons lambda-list body)))
    (%fingerprint (list (%filter-list #'identity constants) lambda-list (%parse-body body t)) 40000)))

(defun %repeatable-form-p (form)
  "Return true if FORM plainly has the same value in every process. Only such a constant has a fingerprint:
compiling again would not help the users of any other."
  (cond ((%literal-form-p form))
        ((symbolp form)
         (and (%constant-variable-p form) (or (%library-symbol-p form) (%info form :constant-fingerprint)) t))
        (t (and (%proper-list-p form)
                (member (first form) '(+ - * / 1+ 1- abs min max mod rem floor ceiling truncate round expt sqrt isqrt
                                       float coerce ash logand logior logxor lognot integer-length byte ldb dpb
                                       char-code code-char))
                (dolist (argument (rest form) t)
                  (unless (%repeatable-form-p argument)
                    (return nil)))))))

;;; Uses

(defun %note-assumption (key name)
  "Record that the file being compiled relies on the present definition of NAME. The compiler does this itself for
the types and the constants that it meets."
  (let ((fingerprint (%info name key)))
    (when fingerprint
      (%note-definition :assumption (list* key name fingerprint)))))

(defmacro %assuming-structure (name form)
  "FORM, which relies on where the structure NAME has its slots in a list or a vector."
  (%note-assumption :structure-fingerprint name)
  form)
