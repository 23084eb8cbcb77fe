;;;; The debugger on a terminal. An entry is a restart's number, a command or forms, and never a mixture.

(in-package "FUNCL-INTERNALS")

(defvar *debugger-level* 0 "How many debuggers are active.")

(defconstant +summary-frames+ 6 "How many frames the debugger shows when it starts.")

(defconstant +source-context-lines+ 3 "How many lines it shows on each side of a form's first.")

(defstruct (debugging (:constructor make-debugging (condition restarts frames)) (:copier nil) (:predicate nil))
  (condition nil :type condition :read-only t)
  (restarts '() :type list :read-only t)
  (frames '() :type list :read-only t)
  (frame-number 0 :type index))

(defun selected-frame (debugging)
  (nth (debugging-frame-number debugging) (debugging-frames debugging)))

;;; Showing

(defun brief-text (object)
  "Return OBJECT in print, on one line. An object that is half made may fail to print."
  (with-error-report-syntax
    (let* ((*print-pretty* nil) (*print-length* 8) (*print-level* 3)
           (text (handler-case (prin1-to-string object)
                   (error () (format nil "#<~S that cannot be printed>" (type-of object))))))
      (substitute #\Space #\Newline (if (> (length text) 200) (concatenate 'string (subseq text 0 200) "...") text)))))

(defun frame-call-text (frame)
  (if (frame-name frame)
      (format nil "(~{~A~^ ~})" (mapcar #'brief-text (frame-call-form frame)))
      "(top level)"))

(defun print-frame (frame number)
  (format *stdout* "~&~3D: ~A~@[ at ~A:~D~]~%" number (frame-call-text frame) (frame-file frame) (frame-line frame)))

(defun print-debugger-backtrace (debugging count)
  (format *stdout* "~&Backtrace:~%")
  (loop for frame in (debugging-frames debugging)
        for number from 0
        when (eql number count)
          return (format *stdout* "     ...~%")
        do (print-frame frame number)))

(defun print-restarts (debugging)
  (format *stdout* "~&Restarts:~%")
  (loop for restart in (debugging-restarts debugging)
        for number from 0
        do (with-error-report-syntax
             (format *stdout* "~3D: ~@[[~A] ~]~A~%" number (restart-name restart) restart))))

(defun print-debugger-summary (debugging)
  (let ((condition (debugging-condition debugging))
        (frame (selected-frame debugging)))
    (with-error-report-syntax
      (cond ((typep condition 'step-condition)
             (format *stdout* "~&~A~@[, at ~A:~D~]~%Enter :step, :next, :out or :continue.~%"
                     (condition-report-text condition) (and frame (frame-file frame)) (and frame (frame-line frame))))
            (t (format *stdout* "~&~A: ~A~%" (condition-type-name condition) (condition-report-text condition))
               (print-debugger-backtrace debugging +summary-frames+)
               (print-restarts debugging)
               (format *stdout* "Enter a restart's number, a form, or :help for the commands.~%"))))))

(defun print-variables (frame)
  (loop for (name . value) in (or (frame-variables frame) (format *stdout* "~&This frame holds no variables.~%"))
        do (format *stdout* "~&~A = ~A~%" (symbol-name name) (brief-text value))))

(defun print-source (frame)
  (let* ((location (frame-location frame))
         (source (and location (location-source location))))
    (if source
        (multiple-value-bind (line line-start) (source-line source (location-position location))
          (format *stdout* "~&~A~%" (location-text location))
          (with-input-from-string (lines (source-text-string source))
            (loop for number from 1 to (+ line +source-context-lines+)
                  for text = (read-line lines nil)
                  while text
                  when (>= number (- line +source-context-lines+))
                    do (format *stdout* "~5D | ~A~%" number text)
                  when (= number line)
                    do (format *stdout* "      | ~vA^~%" (- (location-position location) line-start) ""))))
        (format *stdout* "~&~:[The source of this frame is not known~;~:*~A has changed since it was compiled~].~%"
                (and location (location-text location))))))

;;; Commands

(defun choose-restart (restart)
  (if restart
      (invoke-restart-interactively restart)
      (format *stdout* "~&There is no such restart.~%")))

(defun select-frame (debugging number)
  (cond ((< -1 number (length (debugging-frames debugging)))
         (setf (debugging-frame-number debugging) number)
         (print-frame (selected-frame debugging) number))
        (t (format *stdout* "~&There is no such frame.~%"))))

(defun debugger-commands ()
  "Return the name of each command, whether it takes a number, and what it does."
  '((:backtrace t "Print the frames, or so many.")
    (:frame t "Select the frame of that number, or show the selected one.")
    (:up nil "Select the caller.")
    (:down nil "Select the callee.")
    (:locals nil "Print the variables of the selected frame.")
    (:source nil "Show the form that it has got to.")
    (:error nil "Print the condition and the restarts again.")
    (:continue nil "Invoke the nearest CONTINUE restart.")
    (:abort nil "Invoke the nearest ABORT restart, as Ctrl-D does.")
    (:step nil "Under STEP, go into the call.")
    (:next nil "Under STEP, make the call and stop at the next.")
    (:out nil "Under STEP, stop after the caller has returned.")
    (:help nil "Print this list.")))

(defun run-debugger-command (debugging command number)
  (flet ((restart (name)
           (choose-restart (find name (debugging-restarts debugging) :key #'restart-name)))
         (show (printer)
           (if (selected-frame debugging)
               (funcall printer (selected-frame debugging))
               (format *stdout* "~&There is no such frame.~%"))))
    (ecase command
      (:backtrace (print-debugger-backtrace debugging number))
      (:frame (select-frame debugging (or number (debugging-frame-number debugging))))
      (:up (select-frame debugging (1+ (debugging-frame-number debugging))))
      (:down (select-frame debugging (1- (debugging-frame-number debugging))))
      (:locals (show #'print-variables))
      (:source (show #'print-source))
      (:error (print-debugger-summary debugging))
      (:continue (restart 'continue))
      (:abort (restart 'abort))
      (:step (restart 'step-into))
      (:next (restart 'step-next))
      (:out (restart 'step-out))
      (:help (print-debugger-summary debugging)
       (loop for (name number-p text) in (debugger-commands)
             do (format *stdout* "~&  :~(~A~)~:[~; [N]~]~18T~A~%" name number-p text))))))

(defun entered-number (text)
  (and (plusp (length text)) (every #'digit-char-p text) (parse-integer text)))

(defun run-command-entry (debugging text)
  (let* ((end (or (position #\Space text) (length text)))
         (operand (string-left-trim " " (subseq text end)))
         (command (find (subseq text 1 end) (debugger-commands) :key #'first :test #'string-equal)))
    (cond ((null command) (format *stdout* "~&There is no command ~A; :help lists them.~%" (subseq text 0 end)))
          ((or (string= operand "") (and (second command) (entered-number operand)))
           (run-debugger-command debugging (first command) (entered-number operand)))
          (t (format *stdout* "~&:~(~A~) takes ~:[nothing~;only a number~].~%" (first command) (second command))))))

(defun run-debugger-entry (debugging entry)
  (let ((text (string-trim '(#\Space #\Tab #\Newline) entry))
        (frame (selected-frame debugging)))
    (cond ((entered-number text)
           (choose-restart (and (< (entered-number text) (length (debugging-restarts debugging)))
                                (nth (entered-number text) (debugging-restarts debugging)))))
          ((eql (position #\: text) 0) (run-command-entry debugging text))
          (t (map-entered-forms (lambda (form)
                                  (evaluate-and-print form
                                                      (if frame (lambda (form) (eval-in-frame form frame)) #'eval)))
                                entry)))))

(defun run-debugger (condition)
  (let ((debugging (make-debugging condition (compute-restarts condition) (debugger-frames)))
        (*debugger-level* (1+ *debugger-level*))
        (*standard-input* *stdin*)
        (*standard-output* *stdout*)
        (*read-suppress* nil)
        (*backquote-depth* 0)
        (*source-text* nil)
        (*compilation* nil)
        (*stepper* nil)
        (*interrupts-enabled* t)
        (*handlers* '()))
    (print-debugger-summary debugging)
    (run-terminal-loop *debugger-level* (lambda (entry) (run-debugger-entry debugging entry)))
    (abort condition)))
