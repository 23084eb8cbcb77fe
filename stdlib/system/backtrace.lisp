;;;; Backtraces: the running functions that a user would know, with their files and lines.

(in-package "FUNCL-INTERNALS")

(defconstant +backtrace-length+ 40 "The number of lines that a backtrace shows.")

(defconstant +backtrace-depth+ 1000 "The number of frames that it looks at.")

(defun internal-symbol-p (symbol)
  (eq (%symbol-package symbol) (%symbol-package 'internal-symbol-p)))

(defun anonymous-name-p (name)
  (member name '(nil lambda)))

(defun internal-frame-p (frame)
  "Return true if FRAME belongs to the workings of the library. It is (name [file line]), or a row of %FRAMES."
  (destructuring-bind (name &optional file line (in-library-p t) place variables) frame
    (declare (ignore line place))
    (and (not file)
         (typecase name
           (null (null variables))
           ((eql lambda) in-library-p)
           (symbol (internal-symbol-p name))
           ((cons (eql generic-function)) t)
           ((cons t (cons symbol)) (internal-symbol-p (second name)))))))

(defun shown-frames (frames)
  "Return the user's among FRAMES, from where a condition was signalled. FUNCL_BACKTRACE=full shows all."
  (if (equal (%getenv "FUNCL_BACKTRACE") "full")
      frames
      (member-if-not (lambda (frame)
                       (and (symbolp (first frame)) (null (second frame))
                            (member (first frame) '("ERROR" "CERROR" "BREAK" "INVOKE-DEBUGGER" "BACKTRACE"
                                                    "PRINT-BACKTRACE" "STACK-FRAMES")
                                    :test #'string=)))
                     (remove-if #'internal-frame-p frames))))

(defun backtrace-frames (&optional (depth +backtrace-depth+))
  "Return a (name [file line]) for each of the user's frames, innermost first."
  (shown-frames (%source-backtrace depth)))

(defun print-frames (frames stream &optional (limit +backtrace-length+))
  "Print at most LIMIT lines of FRAMES. A run of three or more equal frames takes two lines."
  (when (null frames)
    (format stream "~&  0: (top level)~%"))
  (loop with number = 0
        for lines from 0
        while frames
        when (eql lines limit)
          return (format stream "     ...~%")
        do (let* ((frame (first frames))
                  (run (loop for other in frames while (equal other frame) count t))
                  (count (if (> run 2) run 1)))
             (destructuring-bind (name &optional file line) frame
               (format stream "~&~3D: ~:[~S~;~:[(top level)~;(lambda)~]~]~@[ at ~A:~D~]~%"
                       number (anonymous-name-p name) name file line))
             (when (> count 1)
               (format stream "     ... and ~:[~;at least ~]~D more times~%"
                       (and (= count (length frames)) (> (+ number count) (floor +backtrace-depth+ 2))) (1- count)))
             (incf number count)
             (setf frames (nthcdr count frames)))))

(defmacro with-error-report-syntax (&body body)
  "Run BODY with printer settings under which any object prints briefly."
  `(let ((*package* (if (and (packagep *package*) (package-name *package*))
                        *package*
                        (%symbol-package 't)))
         (*print-readably* nil)
         (*print-pprint-dispatch* *standard-pprint-dispatch*)
         (*print-lines* nil)
         (*print-base* 10)
         (*print-radix* nil)
         (*print-circle* t)
         (*print-length* (or *print-length* 50))
         (*print-level* (or *print-level* 10)))
     ,@body))

(defun print-backtrace-of (frames stream &optional (limit +backtrace-length+))
  (format stream "~&Backtrace:~%")
  (with-error-report-syntax
    (let ((*print-pretty* nil))
      (print-frames frames stream limit))))

(defun backtrace (&optional count)
  "Return the names of the active functions, innermost first, or of COUNT of them."
  (declare (type (or null index) count))
  (loop for (name) in (backtrace-frames most-positive-fixnum)
        for number from 0
        until (eql number count)
        collect name))

(defun print-backtrace (&key (stream *debug-io*) (count +backtrace-length+))
  "Print the active functions with their files and lines, innermost first: COUNT of them, or all for NIL."
  (declare (type (or null index) count))
  (print-backtrace-of (backtrace-frames) (%output-stream stream) count))
