;;;; The pretty printer (chapter 22): the stream that chooses line breaks.
;;;;
;;;; Text waits in a buffer, and requests such as conditional newlines wait in a queue of events, each
;;;; marked with its position in the text. Both are consumed from the front. The front event waits only
;;;; until its section is known to fit on the line or known not to, so about a line is ever held back.

(in-package "FUNCL-INTERNALS")

(defconstant +default-right-margin+ 80)

(defstruct (layout-block (:constructor make-layout-block (per-line-prefix suffix))
                         (:copier nil) (:predicate nil))
  (per-line-prefix nil :type (or null simple-string) :read-only t)
  (suffix "" :type simple-string :read-only t)
  ;; The other slots are set when the layout reaches the block.
  (one-line-p nil :type boolean)
  (start-column 0 :type index)
  (indentation 0 :type index)
  ;; What starts each line: the per-line prefixes of this block and those around it, in their columns.
  (margin-text "" :type simple-string)
  (section-column 0 :type index)
  (section-line 0 :type index))

(deftype layout-tab-kind () '(member :line :section :line-relative :section-relative))

(defstruct (layout-event (:constructor make-layout-event (kind position depth argument increment))
                         (:copier nil) (:predicate nil))
  ;; :BEGIN or :END of a block; :LITERAL or a kind of PPRINT-NEWLINE; a kind of PPRINT-INDENT or PPRINT-TAB;
  ;; or :KEEP-BLANKS, after blanks that a line break must not drop.
  (kind nil :type symbol :read-only t)
  (position 0 :type index :read-only t)
  ;; The number of blocks around the event.
  (depth 0 :type index :read-only t)
  ;; The block that begins, the amount of an indentation, or the column of a tab.
  (argument nil :type (or null fixnum layout-block) :read-only t)
  (increment 0 :type index :read-only t)
  ;; The newline event that ends the section that starts here, once it has come.
  (section-end nil)
  (next nil))

(defstruct (pretty-stream (:include built-in-stream
                           (write-char-function #'pretty-write-char)
                           (write-string-function #'pretty-write-string)
                           (control-function #'pretty-stream-control))
                          (:conc-name pretty-)
                          (:constructor make-pretty-stream (target column margin miser-width line-limit))
                          (:copier nil) (:predicate nil))
  (target nil :read-only t)
  (margin 0 :type (integer 0) :read-only t)
  (miser-width nil :type (or null (integer 0)) :read-only t)
  (line-limit nil :type (or null (integer 0)) :read-only t)
  ;; Positions count all the text ever written. The buffer starts at BASE; from CONSUMED to END is waiting.
  (buffer (make-string 128) :type character-buffer)
  (base 0 :type index)
  (consumed 0 :type index)
  (end 0 :type index)
  (first-event nil :type (or null layout-event))
  (last-event nil :type (or null layout-event))
  (waiting-tabs 0 :type index)
  (depth 0 :type index)
  ;; The events whose sections have not ended, latest first.
  (open-sections '() :type list)
  ;; The state of the layout at CONSUMED. The column includes the blanks, which a line break drops.
  (blocks (list (make-layout-block nil "")) :type list)
  (column 0 :type index)
  (held-blanks 0 :type index)
  (line 0 :type index))

;;; Sending text to the target

(defun release-held-blanks (stream)
  (output-repeated #\Space (pretty-held-blanks stream) (pretty-target stream))
  (setf (pretty-held-blanks stream) 0))

(defun lay-out-blanks (stream count)
  (incf (pretty-held-blanks stream) count)
  (incf (pretty-column stream) count))

(defun lay-out-text (stream string start end)
  (declare (type pretty-stream stream) (type simple-string string) (type index start end))
  (let ((visible-end end))
    (declare (type index visible-end))
    (loop while (and (> visible-end start) (char= (schar string (1- visible-end)) #\Space))
          do (decf visible-end))
    (when (> visible-end start)
      (release-held-blanks stream)
      (%write-string string (pretty-target stream) start visible-end)
      (incf (pretty-column stream) (- visible-end start)))
    (lay-out-blanks stream (- end visible-end))))

(defun consume-pretty-text (stream position)
  "Lay out the waiting text before POSITION."
  (declare (type pretty-stream stream) (type index position))
  (let ((base (pretty-base stream))
        (start (shiftf (pretty-consumed stream) position)))
    (lay-out-text stream (pretty-buffer stream) (- start base) (- position base))))

;;; Measuring

(defun tab-width (column target increment relative-p)
  "The number of spaces that ~T, or ~@T if RELATIVE-P, writes at COLUMN."
  (cond (relative-p (+ target (if (zerop increment) 0 (mod (- (+ column target)) increment))))
        ((< column target) (- target column))
        ((zerop increment) 0)
        (t (- increment (mod (- column target) increment)))))

(defun tab-event-width (event column section-column)
  (let ((kind (layout-event-kind event)))
    (tab-width (if (member kind '(:section :section-relative)) (- column section-column) column)
               (layout-event-argument event)
               (layout-event-increment event)
               (member kind '(:line-relative :section-relative)))))

(defun projected-column (stream last-event)
  "The column of LAST-EVENT, or of the end of the text if that is NIL, if no line breaks before it."
  (declare (type pretty-stream stream))
  (let ((offset (- (pretty-column stream) (pretty-consumed stream))))
    (when (plusp (pretty-waiting-tabs stream))
      (loop with section-columns = (mapcar #'layout-block-section-column (pretty-blocks stream))
            for event = (pretty-first-event stream) then (layout-event-next event)
            until (eq event last-event)
            do (let ((column (+ offset (layout-event-position event))))
                 (typecase (layout-event-kind event)
                   ((eql :begin) (push column section-columns))
                   ((eql :end) (pop section-columns))
                   (layout-tab-kind (incf offset (tab-event-width event column (first section-columns))))))))
    (+ offset (if last-event (layout-event-position last-event) (pretty-end stream)))))

(defun last-permitted-line-p (stream)
  (let ((limit (pretty-line-limit stream)))
    (and limit (>= (1+ (pretty-line stream)) limit))))

(defun abbreviation-width (stream)
  "The room that the two dots and the suffixes need if the output is cut short on this line."
  (if (last-permitted-line-p stream)
      (+ 2 (loop for block in (pretty-blocks stream) sum (length (layout-block-suffix block))))
      0))

(defun measure-section (stream event outlook)
  "Return :FITS or :OVERFLOWS for the section that starts at the front EVENT, or NIL if it is too soon.
OUTLOOK says what follows the waiting text: :MORE, a forced :BREAK, or the :END of the output."
  (let* ((end (layout-event-section-end event))
         (room (- (pretty-margin stream) (projected-column stream end))))
    (cond (end (if (>= room (abbreviation-width stream)) :fits :overflows))
          ((or (minusp room) (eq outlook :break)) :overflows)
          ((eq outlook :end) :fits))))

(defun miser-style-p (stream block)
  (let ((width (pretty-miser-width stream)))
    (and width (<= (- (pretty-margin stream) (layout-block-start-column block)) width))))

;;; Acting on events

(defun cut-output-short (stream)
  "End the output because *PRINT-LINES* allows no more."
  (let ((target (pretty-target stream)))
    (%write-string " .." target)
    (dolist (block (pretty-blocks stream))
      (%write-string (layout-block-suffix block) target))
    (throw stream nil)))

(defun break-pretty-line (stream block literal-p)
  (when (last-permitted-line-p stream)
    (cut-output-short stream))
  (when literal-p
    (release-held-blanks stream))
  (%write-char #\Newline (pretty-target stream))
  (incf (pretty-line stream))
  (setf (pretty-column stream) 0
        (pretty-held-blanks stream) 0)
  (let ((text (layout-block-margin-text block)))
    (lay-out-text stream text 0 (length text))
    (unless literal-p
      (lay-out-blanks stream (max 0 (- (layout-block-indentation block) (length text))))
      (setf (layout-block-section-column block) (pretty-column stream)
            (layout-block-section-line block) (pretty-line stream)))))

(defun extend-margin-text (text prefix column)
  "Return TEXT followed by PREFIX, with blanks between so that it ends at COLUMN."
  (let ((gap (max 0 (- column (length text) (length prefix)))))
    (concatenate 'string text (make-string gap :initial-element #\Space) prefix)))

(defun enter-layout-block (stream block one-line-p)
  (let ((column (pretty-column stream))
        (text (layout-block-margin-text (first (pretty-blocks stream))))
        (prefix (layout-block-per-line-prefix block)))
    (setf (layout-block-one-line-p block) one-line-p
          (layout-block-start-column block) column
          (layout-block-indentation block) column
          (layout-block-margin-text block) (if prefix (extend-margin-text text prefix column) text)
          (layout-block-section-column block) column
          (layout-block-section-line block) (pretty-line stream))
    (push block (pretty-blocks stream))))

(defun judge-newline (stream event block outlook)
  "Return :OVERFLOWS if the line breaks at the newline EVENT in BLOCK, :FITS if not, or NIL if unknown."
  (let ((kind (layout-event-kind event)))
    (cond ((layout-block-one-line-p block) :fits)
          ((or (not (member kind '(:fill :miser))) (miser-style-p stream block)) :overflows)
          ((eq kind :miser) :fits)
          ((> (pretty-line stream) (layout-block-section-line block)) :overflows)
          (t (measure-section stream event outlook)))))

(defun lay-out-event (stream event outlook)
  "Act on the front EVENT and return true, or return NIL if that must wait for more output."
  (let ((block (first (pretty-blocks stream)))
        (kind (layout-event-kind event)))
    (ecase kind
      (:begin
       (let ((verdict (if (layout-block-one-line-p block) :fits (measure-section stream event outlook))))
         (when verdict
           (enter-layout-block stream (layout-event-argument event) (eq verdict :fits)))))
      (:end (pop (pretty-blocks stream)))
      (:keep-blanks (release-held-blanks stream) t)
      ((:linear :fill :miser :mandatory :literal)
       (let ((verdict (judge-newline stream event block outlook)))
         (when (eq verdict :overflows)
           (break-pretty-line stream block (eq kind :literal)))
         verdict))
      ((:block :current)
       (unless (miser-style-p stream block)
         (let ((origin (if (eq kind :block) (layout-block-start-column block) (pretty-column stream))))
           (setf (layout-block-indentation block) (max 0 (+ origin (layout-event-argument event))))))
       t)
      ((:line :section :line-relative :section-relative)
       (decf (pretty-waiting-tabs stream))
       (lay-out-blanks stream
                       (tab-event-width event (pretty-column stream) (layout-block-section-column block)))))))

(defun advance-layout (stream outlook)
  "Lay out as much of the waiting output as can be decided. MEASURE-SECTION explains OUTLOOK."
  (declare (type pretty-stream stream))
  (loop for event = (pretty-first-event stream)
        do (consume-pretty-text stream (if event (layout-event-position event) (pretty-end stream)))
        while (and event (lay-out-event stream event outlook))
        do (setf (pretty-first-event stream) (layout-event-next event))))

;;; Receiving events

(defun enqueue-layout-event (stream kind &optional argument (increment 0))
  (declare (type pretty-stream stream))
  (let ((event (make-layout-event kind (pretty-end stream) (pretty-depth stream) argument increment)))
    (if (pretty-first-event stream)
        (setf (layout-event-next (pretty-last-event stream)) event)
        (setf (pretty-first-event stream) event))
    (setf (pretty-last-event stream) event)))

(defun enqueue-block-start (stream per-line-prefix suffix)
  (push (enqueue-layout-event stream :begin (make-layout-block per-line-prefix suffix))
        (pretty-open-sections stream))
  (incf (pretty-depth stream)))

(defun enqueue-block-end (stream)
  (decf (pretty-depth stream))
  (enqueue-layout-event stream :end))

(defun enqueue-newline (stream kind)
  (let ((event (enqueue-layout-event stream kind)))
    (loop for open = (first (pretty-open-sections stream))
          while (and open (>= (layout-event-depth open) (layout-event-depth event)))
          do (setf (layout-event-section-end open) event)
             (pop (pretty-open-sections stream)))
    (push event (pretty-open-sections stream))
    (advance-layout stream (if (member kind '(:mandatory :literal)) :break :more))))

(defun enqueue-tab (stream kind column increment)
  (incf (pretty-waiting-tabs stream))
  (enqueue-layout-event stream kind column increment))

;;; Receiving text

(defun make-room-for-pretty-text (stream)
  (advance-layout stream :more)
  (let* ((old (pretty-buffer stream))
         (start (- (pretty-consumed stream) (pretty-base stream)))
         (new (if (< (* 2 start) (length old)) (make-string (* 2 (length old))) old)))
    (setf (pretty-buffer stream) (replace new old :start2 start)
          (pretty-base stream) (pretty-consumed stream))))

(defun pretty-write-char (stream char)
  (declare (type pretty-stream stream) (type character char))
  (cond ((char= char #\Newline) (enqueue-newline stream :literal))
        (t (when (= (- (pretty-end stream) (pretty-base stream)) (length (pretty-buffer stream)))
             (make-room-for-pretty-text stream))
           (setf (schar (pretty-buffer stream) (- (pretty-end stream) (pretty-base stream))) char)
           (incf (pretty-end stream)))))

(defun pretty-write-string (stream string start end)
  (declare (type simple-string string) (type index start end))
  (loop for index from start below end
        do (pretty-write-char stream (schar string index))))

(defun pretty-stream-control (stream operation argument)
  (case operation
    (:column (projected-column stream nil))
    (:line-length (pretty-margin stream))
    ((:force-output :finish-output)
     (advance-layout stream :more)
     (%stream-control (pretty-target stream) operation))
    (t (default-stream-control stream operation argument))))

(defun call-with-new-pretty-stream (function target)
  "Call FUNCTION on a pretty printing stream that sends its output to TARGET."
  (declare (type function function))
  (let ((stream (make-pretty-stream target
                                    (or (%stream-column target) 0)
                                    (or *print-right-margin* (%stream-line-length target)
                                        +default-right-margin+)
                                    *print-miser-width*
                                    (and *print-pretty* (not *print-readably*) *print-lines*))))
    (catch stream
      (funcall function stream)
      (advance-layout stream :end)
      (release-held-blanks stream))))

;;; Streams in front of a pretty printing stream

(defstruct (filtering-stream (:include built-in-stream (control-function #'filtering-stream-control))
                             (:constructor nil) (:copier nil) (:predicate nil))
  "A stream that alters characters on their way to TARGET, and lets requests for layout pass through."
  (target nil :read-only t))

(defun filtering-stream-control (stream operation argument)
  (case operation
    ((:column :line-length :force-output :finish-output)
     (%stream-control (filtering-stream-target stream) operation))
    (t (default-stream-control stream operation argument))))

(defun find-pretty-stream (stream)
  "Return the pretty printing stream that lays out what is written to STREAM, or NIL."
  (typecase stream
    (pretty-stream stream)
    (filtering-stream (find-pretty-stream (filtering-stream-target stream)))
    (synonym-stream (find-pretty-stream (symbol-value (synonym-stream-symbol stream))))))
