;;;; The printer (chapter 22): labels for shared and circular structure.
;;;;
;;;; With *PRINT-CIRCLE*, output is produced twice. The survey discards it and notes which objects come
;;;; up more than once; the second pass labels those.

(in-package "FUNCL-INTERNALS")

(defstruct (sharing-survey (:constructor make-sharing-survey ()) (:copier nil) (:predicate nil))
  ;; Maps an object to :ONCE, :SHARED, or the number of its label once that is printed.
  (table (make-hash-table :test 'eq) :type hash-table :read-only t)
  (complete-p nil :type boolean)
  (last-label 0 :type index))

(defvar *sharing-survey* nil
  "The survey of the output in progress, or NIL outside any that detects sharing.")

(defvar *labelled-object* nil
  "The object whose label was just dealt with, so that a logical block for it must not count it again.")

(defun call-detecting-sharing (function stream)
  "Call FUNCTION on a stream that discards output, to survey it, and then on STREAM."
  (declare (type function function))
  (let ((*sharing-survey* (make-sharing-survey))
        (*labelled-object* nil))
    (let ((*print-lines* nil))
      (funcall function (make-broadcast-stream)))
    (setf (sharing-survey-complete-p *sharing-survey*) t)
    (funcall function stream)))

(defun identity-shows-in-print-p (object)
  "True unless reading the printed OBJECT twice gives the same object anyway."
  (typecase object
    ((or number character) nil)
    (symbol (null (symbol-package object)))
    (t t)))

(defun note-printed-occurrence (object)
  "Count an occurrence of OBJECT in the survey, and return true if it is not the first."
  (let* ((table (sharing-survey-table *sharing-survey*))
         (seen (gethash object table)))
    (setf (gethash object table) (if seen :shared :once))
    seen))

(defun output-sharing-label (object stream)
  "Write the #n= or #n# that OBJECT needs, if any. Return true if OBJECT itself must follow."
  (let ((survey *sharing-survey*))
    (flet ((output-label (label terminator)
             (%write-char #\# stream)
             (output-digits label 10 stream)
             (%write-char terminator stream)))
      (if (sharing-survey-complete-p survey)
          (let ((state (gethash object (sharing-survey-table survey))))
            (case state
              ((nil :once) t)
              (:shared
               (output-label (setf (gethash object (sharing-survey-table survey))
                                   (incf (sharing-survey-last-label survey)))
                             #\=)
               t)
              (t (output-label state #\#)
                 nil)))
          (not (note-printed-occurrence object))))))

(defun shared-tail-p (tail)
  "True if TAIL, a cons within a list being printed, must go after a dot in order to carry a label."
  (let ((survey *sharing-survey*))
    (cond ((null survey) nil)
          ((sharing-survey-complete-p survey)
           (not (eq (gethash tail (sharing-survey-table survey) :once) :once)))
          (t (note-printed-occurrence tail)))))
