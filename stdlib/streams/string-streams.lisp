;;;; Streams (chapter 21): streams that read from and write to strings.

(in-package "FUNCL-INTERNALS")

(defstruct (string-stream (:include built-in-stream) (:constructor nil) (:copier nil) (:predicate nil)))

;;; Input. A string of characters is its own window; a base string is widened a piece at a time.

(declaim (inline allocate-whole-string-input-stream))
(defstruct (string-input-stream (:include string-stream
                                 (read-char-function #'string-input-read-char)
                                 (control-function #'string-input-control))
                                (:conc-name string-input-) (:copier nil) (:predicate nil)
                                (:constructor allocate-string-input-stream (data origin start end))
                                (:constructor allocate-whole-string-input-stream
                                    (data &aux (end (length data)) (input-window data) (input-limit end))))
  (data "" :type simple-string)
  ;; Indices in DATA: of the caller's string, of the bounds, and of the window.
  (origin 0 :type index)
  (start 0 :type index)
  (end 0 :type index)
  (window-start 0 :type index))

(defun seek-string-input (stream position)
  "Make STREAM read next from POSITION in its data."
  (declare (type string-input-stream stream) (type index position))
  (let ((data (string-input-data stream))
        (end (string-input-end stream)))
    (if (typep data 'character-buffer)
        (setf (%stream-input-window stream) data
              (%stream-input-index stream) position
              (%stream-input-limit stream) end)
        (let ((count (min 256 (- end position))))
          ;; While the window is being filled, the stream is at POSITION with nothing in it.
          (setf (string-input-window-start stream) position
                (%stream-input-index stream) 0
                (%stream-input-limit stream) 0)
          (when (< (length (%stream-input-window stream)) count)
            (setf (%stream-input-window stream) (make-string count)))
          (when (plusp count)
            (copy-into-window (%stream-input-window stream) 0 data position (+ position count)))
          (setf (%stream-input-limit stream) count)))
    stream))

(define-inline string-input-data-index (stream)
  (+ (string-input-window-start stream) (%stream-input-index stream)))

(defun %string-input-position (stream)
  "Return the index, in the string that STREAM was made from, of the next character to read."
  (declare (type string-input-stream stream))
  (- (string-input-data-index stream) (string-input-origin stream)))

(defun string-input-read-char (stream)
  (declare (type string-input-stream stream))
  (let ((position (string-input-data-index stream)))
    (when (< position (string-input-end stream))
      (%read-char (seek-string-input stream position)))))

(defun string-input-control (stream operation argument)
  (declare (type string-input-stream stream))
  (let ((position (string-input-data-index stream))
        (start (string-input-start stream))
        (end (string-input-end stream)))
    (case (and (%stream-open-p stream) operation)
      (:listen (or (< position end) :eof))
      (:unread-char (if (> position start)
                        (seek-string-input stream (1- position))
                        (nothing-to-unread-error stream)))
      (:position (- position start))
      (:set-position (let ((target (if (eq argument :end) end (+ start argument))))
                       (and (<= target end) (seek-string-input stream target) t)))
      (t (default-stream-control stream operation argument)))))

(defun nothing-to-unread-error (stream)
  (error 'simple-stream-error :stream stream :format-arguments (list stream)
                              :format-control "UNREAD-CHAR: no character has just been read from ~S."))

(defun %make-string-input-stream (string start end)
  (declare (type string string))
  (if (and (typep string 'character-buffer) (eql start 0) (null end))
      (allocate-whole-string-input-stream string)
      (%with-array-data ((data string) (data-start start) (data-end end))
        (seek-string-input (allocate-string-input-stream data (- data-start start) data-start data-end)
                           data-start))))

(defun make-string-input-stream (string &optional (start 0) end)
  "Return a stream that reads the characters of STRING between START and END."
  (%make-string-input-stream string start end))

(defmacro with-input-from-string ((variable string &key index (start 0) end) &body body)
  "Run BODY with VARIABLE bound to a stream that reads STRING. On a normal exit, store in the place
INDEX the index of the first character that was not read."
  (multiple-value-bind (forms declarations) (%parse-body body)
    (with-gensyms (stream)
      `(let ((,stream (%make-string-input-stream ,string ,start ,end)))
         (unwind-protect
              (multiple-value-prog1 (let ((,variable ,stream))
                                      (declare (ignorable ,variable))
                                      ,@declarations
                                      ,@forms)
                ,@(when index `((setf ,index (%string-input-position ,stream)))))
           (mark-stream-closed ,stream))))))

;;; Output. The window holds all of the text, and doubles when it is full.

(defstruct (string-output-stream (:include string-stream
                                  (write-char-function #'string-output-write-char)
                                  (write-string-function #'string-output-write-string)
                                  (control-function #'string-output-control))
                                 (:conc-name string-output-) (:copier nil) (:predicate nil)
                                 (:constructor %make-string-output-stream
                                     (&optional (element-type 'character))))
  (element-type 'character :type symbol)
  ;; The length of the text when FILE-POSITION last moved back into it.
  (high-water 0 :type index)
  (tally nil :type (or null column-tally)))

(defun reserve-string-output (stream count)
  "Make room for COUNT more characters in the window of STREAM."
  (declare (type string-output-stream stream) (type index count))
  (let ((window (%stream-output-window stream))
        (needed (+ (%stream-output-index stream) count)))
    (when (> needed (length window))
      (let ((larger (%make-vector +character-kind+ (max 48 needed (* 2 (length window))))))
        (when (plusp (length window))
          (%vector-copy larger 0 window 0 (length window)))
        (setf (%stream-output-window stream) larger
              (%stream-output-limit stream) (length (the character-buffer larger)))))))

(defun string-output-write-char (stream char)
  (declare (type string-output-stream stream))
  (reserve-string-output stream 1)
  (setf (schar (%stream-output-window stream) (%stream-output-index stream)) char)
  (incf (%stream-output-index stream)))

(defun string-output-write-string (stream string start end)
  (declare (type string-output-stream stream) (type index start end))
  (when (< start end)
    (reserve-string-output stream (- end start))
    (copy-into-window (%stream-output-window stream) (%stream-output-index stream) string start end)
    (incf (%stream-output-index stream) (- end start))))

(defun string-output-control (stream operation argument)
  (declare (type string-output-stream stream))
  (case operation
    (:column (tally-column (or (string-output-tally stream)
                               (setf (string-output-tally stream) (make-column-tally)))
                           stream))
    (:element-type (string-output-element-type stream))
    (:position (%stream-output-index stream))
    (:set-position (let* ((length (max (%stream-output-index stream) (string-output-high-water stream)))
                          (target (if (eq argument :end) length argument)))
                     (when (<= target length)
                       (setf (string-output-high-water stream) length
                             (string-output-tally stream) nil
                             (%stream-output-index stream) target)
                       t)))
    (t (default-stream-control stream operation argument))))

(defun %take-output-string (stream)
  "Return the text written to the string output stream STREAM, and start it afresh."
  (declare (type string-output-stream stream))
  (let* ((length (max (%stream-output-index stream) (string-output-high-water stream)))
         (element-type (string-output-element-type stream))
         (window (%stream-output-window stream)))
    (setf (%stream-output-index stream) 0
          (string-output-high-water stream) 0
          (string-output-tally stream) nil)
    (if (eq element-type 'character)
        (copy-window-part window 0 length)
        (replace (%make-vector (if element-type +base-char-kind+ +empty-kind+) length) window))))

(define-inline copy-window-part (window start end)
  (declare (type character-buffer window) (type index start end))
  (check-buffer-room window start (- end start))
  (let ((string (%make-vector +character-kind+ (- end start))))
    (%vector-copy string 0 window start (- end start))
    string))

(defun make-string-output-stream (&key (element-type 'character))
  "Return a stream that collects its output for GET-OUTPUT-STREAM-STRING."
  (%make-string-output-stream
   (cond ((eq element-type 'character) 'character)
         ((subtypep element-type nil) nil)
         ((subtypep element-type 'base-char) 'base-char)
         ((subtypep element-type 'character) 'character)
         (t (error "MAKE-STRING-OUTPUT-STREAM: ELEMENT-TYPE is ~S; expected a subtype of CHARACTER."
                   element-type)))))

(defun get-output-stream-string (string-output-stream)
  "Return the characters written to STRING-OUTPUT-STREAM since it was made or last asked."
  (%take-output-string string-output-stream))

;;; Output to a string with a fill pointer. There is no window, because the caller can see the string.

(defstruct (fill-pointer-stream (:include string-stream
                                 (write-char-function #'fill-pointer-write-char)
                                 (write-string-function #'fill-pointer-write-string)
                                 (control-function #'fill-pointer-control))
                                (:copier nil) (:predicate nil)
                                (:constructor allocate-fill-pointer-stream (string)))
  (string "" :type string))

(defun make-fill-pointer-stream (string)
  (if (and (stringp string) (array-has-fill-pointer-p string))
      (allocate-fill-pointer-stream string)
      (%type-error string '(and string (satisfies array-has-fill-pointer-p)))))

(defun fill-pointer-write-char (stream char)
  (vector-push-extend char (fill-pointer-stream-string stream)))

(defun fill-pointer-write-string (stream text start end)
  (declare (type index start end))
  (let* ((string (fill-pointer-stream-string stream))
         (position (fill-pointer string))
         (count (- end start)))
    (when (> (+ position count) (array-total-size string))
      (%grow-vector string position count))
    (multiple-value-bind (data place) (%array-storage string position count)
      (%copy-storage data place text start count))
    (setf (fill-pointer string) (+ position count))))

(defun fill-pointer-control (stream operation argument)
  (let ((string (fill-pointer-stream-string stream)))
    (case operation
      (:column (- (length string) (1+ (or (position #\Newline string :from-end t) -1))))
      (:element-type (array-element-type string))
      (:position (length string))
      (t (default-stream-control stream operation argument)))))

(defmacro with-output-to-string ((variable &optional string &key (element-type nil element-type-p))
                                 &body body)
  "Run BODY with VARIABLE bound to a stream, and return what was written to it. Given a STRING with a
fill pointer, add the output to that instead and return the values of BODY."
  (multiple-value-bind (forms declarations) (%parse-body body)
    (with-gensyms (stream)
      (let ((run `(let ((,variable ,stream))
                    (declare (ignorable ,variable))
                    ,@declarations
                    ,@forms)))
        `(let ((,stream ,(cond (string `(prog1 (make-fill-pointer-stream ,string) ,element-type))
                               (element-type-p `(make-string-output-stream :element-type ,element-type))
                               (t '(%make-string-output-stream)))))
           (unwind-protect ,(if string run `(progn ,run (%take-output-string ,stream)))
             (mark-stream-closed ,stream)))))))
