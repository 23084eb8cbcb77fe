;;;; Files (chapter 20): replacing a file, so that its name always has the old contents or the new.
;;;;
;;;; The new contents are STAGED in a temporary file. Closing or flushing the stream PUBLISHES them: by renaming, or by
;;;; copying in place where renaming would lose a link, an owner or an attribute. The old contents are kept until the
;;;; end, so that an abort can put them back. The runtime does that by a plan (`os/undo.rs`), which it also follows if
;;;; the process ends inside WITH-OPEN-FILE without unwinding.
;;;;
;;;; These functions signal nothing. They return 0 or a negated error number, and run with interrupts put off.

(in-package "FUNCL-INTERNALS")

(defconstant +unfinished-patience+ 3
  "How many seconds a replacement waits for the end of another, whose unfinished contents it would take for the old.")

(defconstant +largest-backup-in-memory+ (ash 1 28))

(defstruct (replacement (:constructor make-replacement (name target if-exists)) (:copier nil) (:predicate nil))
  ;; What the program calls the file, and its absolute name once symbolic links are followed.
  (name "" :type string)
  (target "" :type string)
  (if-exists nil :type symbol :read-only t)
  (thread (current-thread) :type thread :read-only t)
  (lock (make-lock) :type lock :read-only t)
  (state :staged :type (member :staged :published :ended))
  ;; The descriptor of the stream, and the temporary name of its file.
  (file -1 :type fixnum)
  (temporary nil :type (or null string))
  ;; True if there is no old file.
  (new-p nil :type boolean)
  ;; A descriptor for the old contents, and the name that they have or will have.
  (old nil :type (or null fixnum))
  (spare nil :type (or null string))
  ;; True inside WITH-OPEN-FILE.
  (scoped-p nil :type boolean)
  ;; True if it was published in place, and room is set aside for the old contents to come back.
  (reserved-p nil :type boolean)
  ;; True if a flush must not publish it, because nothing could then bring the old contents back.
  (deferred-p nil :type boolean)
  ;; True once a replacement of the same file that began later has been published.
  (overtaken-p nil :type boolean)
  ;; The negated error number of a write that has left a hole in the staged contents, or 0.
  (damage 0 :type fixnum))

(declaim (type list *replacements*))

(defvar *replacements* '() "The replacements that have not ended, latest first.")

(defmacro with-replacement ((replacement) &body body)
  `(without-interrupts (with-recursive-lock ((replacement-lock ,replacement)) ,@body)))

(defun staged-p (replacement)
  (eq (replacement-state replacement) :staged))

(defun keeps-old-file-p (replacement)
  (typep (replacement-if-exists replacement) '(member :rename :new-version)))

(defun same-target-p (one other)
  (string= (replacement-target one) (replacement-target other)))

;;; Which files can be replaced

(defun kernel-folder-p (folder)
  "Return true if the files in FOLDER are ways to talk to the kernel, or links to open descriptors."
  (member (%os-file-system folder)
          ;; proc, sysfs, both kinds of cgroup, debugfs, tracefs, configfs, securityfs, selinuxfs, efivarfs, binfmt_misc
          ;; and resctrl
          '(#x9fa0 #x62656572 #x27e0eb #x63677270 #x64626720 #x74726163 #x62656570 #x73636673 #xf97cff8c #xde5e81e4
            #x42494e4d #x7655821)))

(defun link-target (name)
  "Return the absolute name at which the symbolic links from NAME end, or NIL if they lead through the kernel's files."
  (flet ((relative-to (folder name)
           (if (eql (position #\/ name) 0) name (concatenate 'string folder name))))
    (loop repeat 40
          for target = (let ((here (and (not (eql (position #\/ name) 0)) (%os-current-directory))))
                         (relative-to (if (stringp here) (concatenate 'string here "/") "./") name))
            then (relative-to (native-folder target) text)
          for text = (%os-read-link target)
          until (kernel-folder-p (native-folder target))
          unless (stringp text)
            return target)))

(defun earlier-version-name (name)
  "Return the first of NAME.~1~, NAME.~2~ and so on that no file has."
  (loop for number from 1
        for candidate = (concatenate 'string name ".~" (%integer-to-string number 10) "~")
        unless (file-status-kind (%os-status candidate nil))
          return candidate))

;;; Beginning

(defun enlist-replacement (replacement file)
  (declare (type fixnum file))
  (cond ((minusp file) file)
        (t (setf (replacement-file replacement) file)
           (atomic-push replacement *replacements*)
           0)))

(defun choose-spare-name (replacement)
  "Choose the name under which the old file will be kept. Fail now if it cannot have that."
  (let* ((target (replacement-target replacement))
         (spare (if (eq (replacement-if-exists replacement) :rename)
                    (concatenate 'string target ".bak")
                    (earlier-version-name target)))
         (status (%os-status spare nil)))
    (setf (replacement-spare replacement) spare)
    (cond ((eq (file-status-kind status) :directory) (- +is-a-directory+))
          ((or (listp status) (missing-file-result-p status)) 0)
          (t status))))

(defun stage-replacement (replacement new-p)
  "Make the file that takes the output. Only a file that can be overwritten needs no room in its own folder."
  (declare (type replacement replacement) (type boolean new-p))
  (let ((target (replacement-target replacement))
        (naming (if (and (not new-p) (keeps-old-file-p replacement)) (choose-spare-name replacement) 0)))
    (remove-stale-files target)
    (multiple-value-bind (file name) (if (zerop naming) (open-temporary-file target (if new-p #o666 #o600)) naming)
      (setf (replacement-new-p replacement) new-p
            (replacement-temporary replacement) name)
      (enlist-replacement replacement (if (or (>= file 0) new-p (keeps-old-file-p replacement))
                                          file
                                          (open-scratch-file target (constantly 0) t))))))

(defun create-published (replacement name flags)
  "Create the file NAME at once, as a program that uses it as a lock needs. An abort removes it."
  (declare (type replacement replacement))
  (setf (replacement-new-p replacement) t
        (replacement-state replacement) :published)
  (enlist-replacement replacement (open-descriptor name (logior flags +open-create+ +open-exclusive+))))

;;; The plan for an abort

(defun plan-abort (replacement)
  (let ((file (replacement-file replacement))
        (old (replacement-old replacement)))
    (%settle-undo file nil)
    (when (or old (replacement-new-p replacement))
      (%plan-undo file (replacement-target replacement) old (or (replacement-spare replacement) "")))))

(defun plan-for-sudden-end (replacement)
  "A stream that no form would abort keeps what has been flushed, as it would at exit."
  (when (and (replacement-scoped-p replacement) (eq (replacement-state replacement) :published))
    (with-process-held (plan-abort replacement))))

(defun scope-replacement (replacement)
  (with-replacement (replacement)
    (setf (replacement-scoped-p replacement) t)
    (plan-for-sudden-end replacement)))

;;; Publishing

(defun note-published (replacement)
  "The process is held. The file has lost its temporary name, or is about to."
  (%settle-undo (replacement-file replacement) nil)
  (%os-lock (replacement-file replacement) +in-use-lock+ +unlocked+)
  (setf (replacement-state replacement) :published
        (replacement-temporary replacement) nil)
  (dolist (earlier (rest (member replacement *replacements*)))
    (when (same-target-p earlier replacement)
      (setf (replacement-overtaken-p earlier) t)))
  (plan-for-sudden-end replacement)
  0)

(defun name-staged-file (replacement)
  (let ((file (replacement-file replacement)))
    (cond ((replacement-temporary replacement)
           ;; A network file system may report a failed write only when a descriptor is closed.
           (let ((copy (%os-duplicate file nil)))
             (if (minusp copy) 0 (%os-close copy))))
          (t (%os-lock file +in-use-lock+ +exclusive+)
             (multiple-value-bind (result name)
                 (take-temporary-name (replacement-target replacement)
                                      (lambda (name) (%os-link (descriptor-link file) name)))
               (when (zerop result)
                 (%plan-undo file (setf (replacement-temporary replacement) name) nil nil))
               result)))))

(defun rename-staged-file (replacement)
  (%os-rename (replacement-temporary replacement) (replacement-target replacement)))

(defun open-old-file (name opener)
  "Open the file NAME with as much access as it allows."
  (declare (type function opener))
  (loop for access in (list +open-read-write+ +open-write+ +open-read+)
        for result = (funcall opener name (logior access +open-no-link+) 0)
        until (>= result 0)
        finally (return result)))

(defun keep-old-file (replacement)
  "Give the old file its spare name, and the new one its place. Where links exist, the name is never free."
  (let* ((target (replacement-target replacement))
         (linking (loop for result = (choose-spare-name replacement)
                        do (when (zerop result)
                             (when (eq (replacement-if-exists replacement) :rename)
                               (%os-remove-file (replacement-spare replacement)))
                             (setf result (%os-link target (replacement-spare replacement))))
                        repeat 100
                        while (= result (- +file-exists+))
                        finally (return result)))
         (spare (replacement-spare replacement))
         (result (if (zerop linking) 0 (%os-rename target spare))))
    (when (and (zerop result) (minusp (setf result (rename-staged-file replacement))))
      (if (zerop linking) (%os-remove-file spare) (%os-rename spare target)))
    result))

(defun exchange-with-old-file (replacement old)
  "Have the old file take the temporary name of the new one, so that an abort needs neither time nor room."
  (let ((spare (replacement-temporary replacement)))
    (%os-lock old +in-use-lock+ +exclusive+)
    (cond ((minusp (%os-exchange spare (replacement-target replacement))) (rename-staged-file replacement))
          (t (unless (%os-same-file-p spare old)
               ;; Another save has come in between.
               (let ((later (open-old-file spare #'open-while-held)))
                 (cond ((minusp later) (%os-remove-file spare))
                       (t (%os-duplicate later old)
                          (%os-close later)
                          (%os-lock old +in-use-lock+ +exclusive+)))))
             (%plan-undo old (setf (replacement-spare replacement) spare) nil nil)
             0))))

(defun publish-by-renaming (replacement old last-p)
  "OLD is the descriptor of the old file. LAST-P is true if no abort can follow."
  (with-process-held
    (let ((result (name-staged-file replacement)))
      (when (zerop result)
        (setf result (cond ((keeps-old-file-p replacement) (keep-old-file replacement))
                           (last-p (rename-staged-file replacement))
                           (t (exchange-with-old-file replacement old)))))
      (when (zerop result)
        (setf (replacement-old replacement) (and (not last-p) old)
              (replacement-new-p replacement) nil)
        (note-published replacement))
      result)))

(defun publish-new-file (replacement)
  "Return NIL if a file has taken the name meanwhile."
  (with-process-held
    (let ((result (cond ((replacement-temporary replacement)
                         (let ((result (name-staged-file replacement)))
                           (if (zerop result) (rename-staged-file replacement) result)))
                        (t (%os-link (descriptor-link (replacement-file replacement))
                                     (replacement-target replacement))))))
      (cond ((zerop result) (setf (replacement-new-p replacement) t)
                            (note-published replacement))
            ((/= result (- +file-exists+)) result)))))

(defun await-turn (replacement old deadline)
  "Wait until no other replacement is writing the file OLD, unless that is this thread's own, or until DEADLINE. Return
false if the name leads to another file by then."
  (flet ((own-p (other)
           (and (eq (replacement-thread other) (current-thread))
                (not (staged-p other))
                (same-target-p other replacement))))
    (loop for locking = (%os-lock old +unfinished-lock+ +exclusive+)
          do (cond ((or (> (%os-clock 1) deadline) (some #'own-p *replacements*)) (return t))
                   ((not (%os-same-file-p (replacement-target replacement) old)) (return nil))
                   ((/= locking 1) (return t)))
             (%os-sleep 200))))

(defun descriptor-file-size (descriptor)
  (let ((status (%os-status descriptor t)))
    (if (listp status) (file-status-size status) 0)))

(defun overwrite-old-file (replacement old backup)
  "Copy the staged contents into the file OLD, and have the stream go on there. BACKUP has the old ones, or is NIL."
  (with-process-held
    (let* ((file (replacement-file replacement))
           (position (%os-seek file 0 1))
           (result (%os-copy-contents old file)))
      (cond ((zerop result)
             (%settle-undo file t)
             (%os-duplicate old file)
             (%os-seek file position 0)
             (%os-lock file +unfinished-lock+ +shared+)
             (setf (replacement-old replacement) backup
                   (replacement-new-p replacement) nil)
             (note-published replacement))
            (backup (%os-copy-contents old backup)))
      result)))

(defun publish-in-place (replacement old reason)
  (let ((size (descriptor-file-size old))
        (result (%os-reserve old (descriptor-file-size (replacement-file replacement)))))
    (when (or (zerop result) (= result (- +not-supported+)))
      (let ((backup (open-scratch-file (replacement-target replacement) (lambda (file) (%os-copy-contents file old))
                                       (< size +largest-backup-in-memory+))))
        (if (and (minusp backup) (eq reason :flush))
            (setf (replacement-deferred-p replacement) t
                  result 0)
            (setf result (overwrite-old-file replacement old (and (>= backup 0) backup))))
        (when (and (>= backup 0) (staged-p replacement))
          (%os-close backup))))
    (cond ((staged-p replacement) (%os-reserve old nil))
          ((eq reason :flush) (setf (replacement-reserved-p replacement) (zerop (%os-reserve old size)))))
    result))

(defun publish-over (replacement old reason deadline)
  "Return NIL if OLD has been replaced meanwhile. A file that is kept under another name takes its links with it."
  (let* ((keep-p (keeps-old-file-p replacement))
         (last-p (eq reason :close))
         (status (%os-status old t))
         (renamable-p (or keep-p (and (listp status) (<= (file-status-link-count status) 1)))))
    (when (or (and last-p (not keep-p)) (await-turn replacement old deadline))
      (let ((alike-p (and renamable-p (zerop (%os-copy-attributes (replacement-file replacement) old)))))
        (cond (keep-p (publish-by-renaming replacement old last-p))
              ((and alike-p (zerop (publish-by-renaming replacement old last-p))) 0)
              ((await-turn replacement old deadline) (publish-in-place replacement old reason)))))))

(defun publish-staged (replacement reason)
  (unless (eq reason :close)
    ;; A shared lock lets the program's readers lock the whole file.
    (%os-lock (replacement-file replacement) +unfinished-lock+ +shared+))
  (loop with target = (replacement-target replacement)
        with deadline = (+ (%os-clock 1) (* +unfinished-patience+ 1000000))
        for status = (%os-status target nil)
        for old = (case (file-status-kind status)
                    ((nil) status)
                    (:regular (open-old-file target #'open-descriptor))
                    (t (- +file-exists+)))
        thereis (cond ((= old (- +no-such-file+)) (publish-new-file replacement))
                      ((minusp old) old)
                      (t (unwind-protect (publish-over replacement old reason deadline)
                           (unless (eql old (replacement-old replacement))
                             (%os-close old)))))))

(defun release-reserved-room (replacement)
  (when (shiftf (replacement-reserved-p replacement) nil)
    (%os-reserve (replacement-file replacement) nil)))

(defun publish-replacement (replacement reason)
  "Have the name lead to the new contents. REASON is :CLOSE, :FLUSH, or :SHARE if something other than the stream is
about to use the file. A flush of nothing leaves the old contents."
  (declare (type replacement replacement) (type (member :close :flush :share) reason))
  (with-replacement (replacement)
    (when (eq reason :share)
      (release-reserved-room replacement))
    (cond ((not (staged-p replacement)) 0)
          ((and (minusp (replacement-damage replacement)) (not (replacement-new-p replacement)))
           (replacement-damage replacement))
          ((and (eq reason :flush)
                (not (replacement-new-p replacement))
                (or (replacement-deferred-p replacement) (zerop (descriptor-file-size (replacement-file replacement)))))
           0)
          (t (publish-staged replacement reason)))))

;;; Ending

(defun end-replacement (replacement keep-p)
  "Keep what has been published, or else put back what was there. Return false if that fails."
  (declare (type replacement replacement))
  (with-replacement (replacement)
    (let ((file (replacement-file replacement))
          (old (replacement-old replacement))
          (published-p (not (staged-p replacement))))
      (atomic-update *replacements*
                     (lambda (all) (loop for other in all unless (eq other replacement) collect other)))
      (setf (replacement-state replacement) :ended)
      (prog1 (with-process-held
               (when (and published-p (not keep-p))
                 (plan-abort replacement))
               (let ((sound-p (%settle-undo file (not keep-p))))
                 (when old
                   (%settle-undo old sound-p))
                 sound-p))
        (release-reserved-room replacement)
        (%os-lock file +unfinished-lock+ +unlocked+)
        (when old
          (%os-close old))))))

;;; The other operations on a file that is being replaced

(defun own-replacements (name)
  "Return the replacements by this thread of the file NAME, or of any file if that is NIL."
  (loop for replacement in *replacements*
        when (and (eq (replacement-thread replacement) (current-thread))
                  (or (null name)
                      (string= name (replacement-name replacement))
                      (string= name (replacement-target replacement))
                      (equal name (replacement-spare replacement))))
          collect replacement))

(defun reveal-files (name replacement)
  "A program expects a file to exist once it has opened it, and so the file that :RENAME sets aside. Publish what makes
that true of NAME, or of every name if that is NIL, and of REPLACEMENT unless that is NIL. Closing reports a failure."
  (when *replacements*
    (dolist (replacement (if replacement (list replacement) (own-replacements name)))
      (when (and (staged-p replacement)
                 (or (replacement-new-p replacement) (and name (equal name (replacement-spare replacement)))))
        (publish-replacement replacement :share)))))

(defun follow-renaming (replacement name)
  "Note that the file of REPLACEMENT, or a link to it, is now called NAME."
  (with-replacement (replacement)
    (setf (replacement-name replacement) name
          (replacement-target replacement) (or (link-target name) (replacement-target replacement)))
    (plan-for-sudden-end replacement)))
