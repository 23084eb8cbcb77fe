;;;; The pretty printer (chapter 22): logical blocks, and the operators that arrange output within them.

(in-package "FUNCL-INTERNALS")

;;; Requests for layout

(defun active-pretty-stream (designator)
  "The pretty printing stream behind a stream designator, or NIL if requests for layout have no effect."
  (let ((stream (%output-stream designator)))
    (and *print-pretty* (find-pretty-stream stream))))

(defun pprint-newline (kind &optional stream)
  "Allow or demand a line break here in the current logical block of STREAM, as KIND says."
  (declare (type (member :linear :fill :miser :mandatory) kind))
  (let ((pretty (active-pretty-stream stream)))
    (when pretty
      (enqueue-newline pretty kind))
    nil))

(defun pprint-indent (relative-to n &optional stream)
  "Indent the next lines of the current logical block N columns past its start or the current column."
  (declare (type (member :block :current) relative-to) (type real n))
  (let ((pretty (active-pretty-stream stream)))
    (when pretty
      (enqueue-layout-event pretty relative-to (round n)))
    nil))

(defun pprint-tab (kind colnum colinc &optional stream)
  "Move to a column as ~T does, measuring from the start of the line or of the section."
  (declare (type layout-tab-kind kind) (type (integer 0) colnum colinc))
  (let ((pretty (active-pretty-stream stream)))
    (when pretty
      (enqueue-tab pretty kind colnum colinc))
    nil))

(defun output-separator (kind stream)
  "Write a space, and a conditional newline of that KIND."
  (%write-char #\Space stream)
  (pprint-newline kind stream))

;;; Blocks

(defun call-in-layout-block (function stream prefix per-line-p suffix)
  (declare (type function function))
  (let ((pretty (find-pretty-stream stream)))
    (cond (pretty
           (%write-string prefix stream)
           (enqueue-block-start pretty (and per-line-p prefix) suffix)
           (unwind-protect (with-deeper-print-level
                             (let ((*labelled-object* nil))
                               (funcall function stream)))
             (enqueue-block-end pretty))
           (%write-string suffix stream))
          (t (call-with-new-pretty-stream
              (lambda (stream) (call-in-layout-block function stream prefix per-line-p suffix))
              stream)))))

(defun call-with-logical-block (function stream object prefix per-line-p suffix)
  "Call FUNCTION on a pretty printing stream, in a block for OBJECT, unless OBJECT prints without one."
  (declare (type string prefix suffix))
  (cond ((or (not (listp object)) (template-syntax-p object)) (output-object object stream))
        ((print-level-reached-p) (%write-char #\# stream))
        ((and *print-circle* (null *sharing-survey*))
         (call-detecting-sharing
          (lambda (stream) (call-with-logical-block function stream object prefix per-line-p suffix))
          stream))
        ((or (not *print-circle*)
             (null object)
             (eq object *labelled-object*)
             (output-sharing-label object stream))
         (call-in-layout-block function stream (%simple-string prefix) per-line-p (%simple-string suffix))))
  nil)

(defun output-list-ending (tail count stream &optional (check-sharing t))
  "If a list ends abnormally at TAIL, after COUNT elements, write the dotted tail or ... and return true."
  (declare (type index count))
  (flet ((output-dotted-tail ()
           (%write-string ". " stream)
           (output-object tail stream)
           t))
    (cond ((or (not (listp tail))
               (and (plusp count) (plusp *template-depth*) (template-syntax-p tail) (null (cddr tail))))
           (output-dotted-tail))
          ((print-length-reached-p count) (%write-string "..." stream))
          ((and *print-circle* check-sharing tail (plusp count) (shared-tail-p tail)) (output-dotted-tail)))))

(defmacro pprint-logical-block ((stream-symbol object &rest options
                                 &key (prefix "" prefix-p) (per-line-prefix nil per-line-p) (suffix ""))
                                &body body)
  "Print the list OBJECT as a logical block, by running BODY with STREAM-SYMBOL bound to a pretty printing
stream. BODY may use PPRINT-POP and PPRINT-EXIT-IF-LIST-EXHAUSTED."
  (let ((variable (case stream-symbol
                    ((nil) '*standard-output*)
                    ((t) '*terminal-io*)
                    (t stream-symbol))))
    (when (and prefix-p per-line-p)
      (%simple-program-error "PPRINT-LOGICAL-BLOCK takes :PREFIX or :PER-LINE-PREFIX, but has both: ~S"
                             options))
    (multiple-value-bind (forms declarations) (%parse-body body)
      (with-gensyms (list tail count stream exit prefix-value suffix-value)
        (let ((bindings `((,prefix-value ,(if per-line-p per-line-prefix prefix)) (,suffix-value ,suffix))))
          `(let ((,list ,object)
                 ,@(if (eq (first options) :suffix) (reverse bindings) bindings))
             (call-with-logical-block
              (lambda (,stream)
                (let ((,variable ,stream) (,tail ,list) (,count 0))
                  (declare (ignorable ,variable ,tail ,count))
                  ,@declarations
                  (block ,exit
                    (macrolet ((pprint-pop ()
                                 '(if (output-list-ending ,tail ,count ,stream)
                                      (return-from ,exit nil)
                                      (progn (incf ,count) (pop ,tail))))
                               (pprint-exit-if-list-exhausted ()
                                 '(when (null ,tail) (return-from ,exit nil))))
                      ,@forms))))
              (%output-stream ,variable) ,list ,prefix-value ,per-line-p ,suffix-value)))))))

(defmacro pprint-pop ()
  "Return the next element of the list of the enclosing PPRINT-LOGICAL-BLOCK, or else end that block."
  (%simple-program-error "PPRINT-POP must be lexically inside PPRINT-LOGICAL-BLOCK."))

(defmacro pprint-exit-if-list-exhausted ()
  "End the enclosing PPRINT-LOGICAL-BLOCK if its list has no more elements."
  (%simple-program-error "PPRINT-EXIT-IF-LIST-EXHAUSTED must be lexically inside PPRINT-LOGICAL-BLOCK."))

;;; The standard list layouts

(defun output-list-block (list stream parentheses-p function)
  "Print LIST as a logical block. FUNCTION prints each element, with whatever separates it from the one
before. It receives the stream, the element's index, the tail that it heads, and a function that pops it."
  (declare (type function function))
  (pprint-logical-block (stream list :prefix (if parentheses-p "(" "") :suffix (if parentheses-p ")" ""))
    (flet ((next-element () (pprint-pop)))
      (loop for index of-type index from 0
            for tail = list then (cdr tail)
            while tail
            do (funcall function stream index tail #'next-element)))))

(defmacro do-list-block ((stream list index &optional (parentheses-p t)) &body body)
  "Print LIST as a logical block, running BODY for each INDEX. BODY must take the element by (NEXT-ELEMENT),
which may end the block, and can look at it first by (UPCOMING-ELEMENT)."
  (with-gensyms (tail next)
    `(output-list-block ,list ,stream ,parentheses-p
                        (lambda (,stream ,index ,tail ,next)
                          (declare (type index ,index) (type function ,next) (ignorable ,tail))
                          (macrolet ((next-element () '(funcall ,next))
                                     (upcoming-element () '(and (consp ,tail) (car ,tail))))
                            ,@body)))))

(defun output-separated-list (list stream kind &optional (parentheses-p t))
  (do-list-block (stream list index parentheses-p)
    (when (plusp index)
      (output-separator kind stream))
    (output-object (next-element) stream)))

(defun pprint-fill (stream object &optional (colon-p t) at-sign-p)
  "Print the list OBJECT with as many elements on each line as fit, in parentheses if COLON-P."
  (declare (ignore at-sign-p))
  (output-separated-list object stream :fill colon-p))

(defun pprint-linear (stream object &optional (colon-p t) at-sign-p)
  "Print the list OBJECT on one line or with one element on each, in parentheses if COLON-P."
  (declare (ignore at-sign-p))
  (output-separated-list object stream :linear colon-p))

(defun pprint-tabular (stream object &optional (colon-p t) at-sign-p tabsize)
  "Print the list OBJECT in columns TABSIZE wide, 16 by default, in parentheses if COLON-P."
  (declare (ignore at-sign-p) (type (or null (integer 0)) tabsize))
  (do-list-block (stream object index colon-p)
    (when (plusp index)
      (%write-char #\Space stream)
      (pprint-tab :section-relative 0 (or tabsize 16) stream)
      (pprint-newline :fill stream))
    (output-object (next-element) stream)))
