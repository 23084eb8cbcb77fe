;;;; Outlines: the lists, names and strings of a source file, found without the reader. So making one interns nothing,
;;;; runs nothing and needs no package, and it has both sides of each #+. Text in another syntax gives odd words, and
;;;; never an error.

(in-package "FUNCL-INTERNALS")

(defstruct (word (:constructor make-word (prefix name)) (:copier nil))
  "A token, in upper case. Its prefix is a package's name, \"\" for a keyword, \"#\" for #:, or NIL."
  (prefix nil :type (or null simple-string) :read-only t)
  (name "" :type simple-string :read-only t))

(defstruct (group (:constructor make-group (kind start end items)) (:copier nil))
  "A :LIST, the one item after #. or a comma if it is :COMPUTED, or the two after a #+ or #- if it is :IF or :UNLESS."
  (kind :list :type (member :list :computed :if :unless) :read-only t)
  (start 0 :type index :read-only t)
  (end 0 :type index :read-only t)
  ;; Each is a group, a word or a string.
  (items '() :type list :read-only t))

(defun text-word (text start end)
  (declare (type simple-string text) (type index start end))
  (let* ((token (nstring-upcase (remove-if (lambda (char) (find char "|\\")) (subseq text start end))))
         (colon (position #\: token)))
    (if colon
        (make-word (subseq token 0 colon) (string-left-trim ":" (subseq token colon)))
        (make-word nil token))))

(defun outline (text)
  "Return the items at the top level of TEXT."
  (let ((text (coerce text 'character-buffer))
        (position 0))
    (declare (type character-buffer text) (type index position))
    (labels ((peek (&optional (offset 0))
               (and (< (+ position offset) (length text)) (schar text (+ position offset))))
             (skip-past (closer)
               (loop for char = (peek)
                     while char
                     do (incf position (if (and (char= char #\\) (char/= closer #\Newline)) 2 1))
                     until (char= char closer))
               (setf position (min position (length text))))
             (skip-comment ()
               (loop with depth = 0
                     while (peek)
                     do (cond ((and (eql (peek) #\#) (eql (peek 1) #\|)) (incf depth) (incf position 2))
                              ((and (eql (peek) #\|) (eql (peek 1) #\#)) (decf depth) (incf position 2))
                              (t (incf position)))
                     until (zerop depth)))
             (token (start)
               (loop for char = (peek)
                     until (or (null char) (char<= char #\Space) (member char '(#\( #\) #\" #\' #\; #\` #\,)))
                     do (incf position (if (and (char= char #\\) (peek 1)) 2 1))
                        (when (char= char #\|)
                          (skip-past #\|)))
               (text-word text start position))
             (prefixed (kind start count)
               (incf position 2)
               (let ((items (loop repeat count collect (item))))
                 (and (every #'identity items) (make-group kind start position items))))
             (item ()
               "Return the next item, or NIL at a closing parenthesis or the end."
               (loop (let ((char (peek))
                           (start position))
                       (case char
                         ((nil #\)) (return nil))
                         (#\( (incf position)
                          (let ((items (loop for item = (item) while item collect item)))
                            (when (peek)
                              (incf position))
                            (return (make-group :list start position items))))
                         (#\" (incf position)
                          (skip-past #\")
                          (return (subseq text (1+ start) (max (1+ start) (1- position)))))
                         (#\; (skip-past #\Newline))
                         ((#\' #\`) (incf position))
                         (#\, (unless (member (peek 1) '(#\@ #\.))
                                (decf position))
                          (return (prefixed :computed start 1)))
                         (#\# (case (peek 1)
                                (#\| (skip-comment))
                                (#\+ (return (prefixed :if start 2)))
                                (#\- (return (prefixed :unless start 2)))
                                (#\. (return (prefixed :computed start 1)))
                                (#\\ (incf position)
                                 (token position)
                                 (return (make-word nil "")))
                                (#\: (return (token start)))
                                ;; What follows any other, such as #', #P or #1=, is taken by itself.
                                (t (loop do (incf position) while (and (peek) (digit-char-p (peek))))
                                   (when (and (peek) (not (find (peek) "()\" ")))
                                     (incf position)))))
                         (t (if (char<= char #\Space) (incf position) (return (token start)))))))))
      (loop for item = (item)
            when item
              collect item
            else if (peek)
                   do (incf position)
            while (peek)))))

(defun octets-outline (octets)
  "Names are ASCII, whatever the encoding."
  (outline (map 'character-buffer #'code-char (the octet-buffer octets))))

(defun mentions-p (octets words)
  "Return true if the ASCII text in OCTETS holds one of WORDS, in either case. Each is in lower case."
  (declare (type octet-buffer octets))
  (flet ((folded (index)
           (logior (aref octets index) #x20)))
    (dolist (word words nil)
      (let ((codes (map 'octet-buffer (lambda (char) (logior (logand (char-code char) #xFF) #x20)) word)))
        (declare (type octet-buffer codes))
        (loop with first = (aref codes 0)
              for start of-type fixnum from 0 to (- (length octets) (length codes))
              when (and (= (folded start) first)
                        (loop for index of-type index from 1 below (length codes)
                              always (= (folded (+ start index)) (aref codes index))))
                do (return-from mentions-p t))))))

(defun item-name (item)
  "Return the name of a word, a string itself, or NIL."
  (typecase item
    (word (word-name item))
    (string item)))

(defun list-items (item)
  (and (group-p item) (eq (group-kind item) :list) (group-items item)))

(defun conditional-p (item)
  (and (group-p item) (member (group-kind item) '(:if :unless))))

(defun keyword-word-p (item)
  (and (word-p item) (equal (word-prefix item) "")))

(defun headed-by-p (item &rest names)
  "Return true if ITEM is a list that starts with a word that has one of NAMES."
  (let ((head (first (list-items item))))
    (and (word-p head) (member (word-name head) names :test #'string=))))

(defun map-lists (function items)
  "Call FUNCTION on each list among ITEMS or within them, outermost first."
  (dolist (item items)
    (when (group-p item)
      (when (eq (group-kind item) :list)
        (funcall function item))
      (map-lists function (group-items item)))))

(defun starts-like-p (item pattern)
  "Return true if ITEM is the word PATTERN, or is a string or a list that starts as PATTERN does. A word may be in any
package, unless PATTERN names one."
  (etypecase pattern
    (word (and (word-p item) (string= (word-name item) (word-name pattern))
               (member (word-prefix pattern) (list nil "" "#" (word-prefix item)) :test #'equal)))
    (string (and (stringp item) (member (mismatch pattern item) (list nil (length pattern)))))
    (group (and (group-p item) (eq (group-kind item) (group-kind pattern))
                (loop for parts = (group-items item) then (rest parts)
                      for wanted in (group-items pattern)
                      always (starts-like-p (first parts) wanted))))))

(defun item-text (item)
  "Return ITEM as a message shows it."
  (etypecase item
    (word (format nil "~(~@[~A:~]~A~)" (word-prefix item) (word-name item)))
    (string (format nil "~S" item))
    (group (format nil "(~{~A~^ ~})" (mapcar #'item-text (group-items item))))))
