;;;; What becomes of an error that no handler takes.

(in-package "FUNCL-INTERNALS")

(defun interactive-interrupt-p (object)
  (%library-class-typep object 'interactive-interrupt))

(defun condition-report-text (condition)
  "Return the report of CONDITION. If that fails, return its format control, or else as much as it printed."
  (let ((stream (%make-string-output-stream)))
    (handler-case (output-unescaped condition stream)
      ((and serious-condition (not (satisfies interactive-interrupt-p))) ()
        (let ((control (and (typep condition 'simple-condition) (simple-condition-format-control condition))))
          (when (stringp control)
            (%take-output-string stream)
            (write-string control stream)))
        (unless (eql (%stream-column stream) 0)
          (%write-char #\Space stream))
        (%write-string "(its report could not be printed)" stream)))
    (%take-output-string stream)))

(defun condition-type-name (condition)
  "Return the most specific type of CONDITION that a program can name."
  (flet ((telling-p (name)
           (not (or (internal-symbol-p name) (member name '(nil simple-condition condition standard-object t))))))
    (or (find-if #'telling-p (mapcar #'%class-name (%class-precedence-list (class-of condition))))
        'condition)))

(defun thread-label (thread)
  (format nil "thread ~D~@[ (~A)~]" (thread-id thread) (thread-name thread)))

(defun start-error-line ()
  "Have standard error start a line, also where it shares its place with standard output."
  (if (and (plusp (descriptor-control *stdout* :column nil)) *shared-output-p*)
      (progn (terpri *stderr*)
             (setf (column-tally-column (descriptor-tally *stdout*)) 0))
      (fresh-line *stderr*)))

(defun print-error-report (condition)
  (start-error-line)
  (with-error-report-syntax
    (format *stderr* "Unhandled ~A~@[ in ~A~]: ~A~%" (condition-type-name condition)
            (and (not (eq (current-thread) *main-thread*)) (thread-label (current-thread)))
            (condition-report-text condition))
    (when *source-text*
      (format *stderr* "In the top-level form at ~A~%" (span-location (top-level-form-span *source-text*))))))

(defun report-unhandled-error (condition)
  (when *reporting-error*
    (%fatal "An error occurred while another was being reported." (list condition)))
  (let ((*reporting-error* t)
        (frames (backtrace-frames)))
    (ignore-errors (finish-output *stdout*))
    (ignore-errors (print-error-report condition)
                   (print-backtrace-of frames *stderr*))))

(defun report-error-and-exit (condition)
  (report-unhandled-error condition)
  (exit 1))

(defvar *debugger* 'report-error-and-exit
  "The function that takes a condition when no handler or hook has. It does not return.")

(defun %enter-debugger (condition)
  (funcall *debugger* condition)
  (report-error-and-exit condition))
