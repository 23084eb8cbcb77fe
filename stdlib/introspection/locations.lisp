;;;; Places in sources: from the hash, the name and the position that code keeps, to a file or an editor's buffer.

(in-package "FUNCL-INTERNALS")

(defstruct (editor-text (:copier nil) (:predicate nil))
  "Forms that an editor has sent. They are compiled after blanks that give them the lines of their file."
  (string "" :type string :read-only t)
  (blanks 0 :type index :read-only t)
  (buffer nil :type (or null string) :read-only t)
  ;; Where they start, as the editor counts.
  (start 1 :type index :read-only t)
  (file nil :type (or null pathname) :read-only t))

(defstruct (source-location (:constructor make-location (file position &optional source editor-text))
                            (:conc-name location-) (:copier nil) (:predicate nil))
  "Where a form starts."
  (file nil :type (or null pathname) :read-only t)
  ;; How many characters come before it.
  (position 0 :type index :read-only t)
  ;; The text that was compiled, unless the file has changed since.
  (source nil :type (or null source-text) :read-only t)
  (editor-text nil :type (or null editor-text) :read-only t))

(defun location-line (location)
  "Return the line of LOCATION, counted from 1, or NIL if its file has changed since it was compiled."
  (declare (type source-location location))
  (and (location-source location) (values (source-line (location-source location) (location-position location)))))

(defun location-text (location)
  (format nil "~A~@[:~D~]"
          (if (location-file location)
              (native-namestring (location-file location))
              (editor-text-buffer (location-editor-text location)))
          (location-line location)))

(defmethod print-object ((location source-location) stream)
  (print-unreadable-object (location stream :type t)
    (write-string (location-text location) stream)))

(defun file-location (pathname hash position)
  (let* ((truename (ignore-errors (probe-file pathname)))
         (source (and truename
                      (ignore-errors (octets-source-text (%read-file-octets truename) (native-namestring truename)
                                                         :default)))))
    (and source (make-location truename position (and (eql (source-text-hash source) hash) source)))))

(defun origin-location (origin hash position)
  (etypecase origin
    (pathname (file-location origin hash position))
    (cons (file-location (merge-pathnames (parse-native-namestring (car origin)) (cdr origin)) hash position))
    (editor-text (make-location (editor-text-file origin) position (make-source-text "" (editor-text-string origin))
                                origin))))

(defun place-location (hash name position &optional in-library-p)
  "Return the location of POSITION in the source of that HASH and NAME, or NIL. One that is unchanged is preferred."
  (declare (type fixnum hash) (type string name) (type index position))
  (unobserved
    (if in-library-p
        (let ((folder (ignore-errors (%library-sources))))
          (and folder (file-location (parse-native-namestring (concatenate 'string folder name)) hash position)))
        (let ((changed nil))
          (loop for (other . origin) in *origins*
                for location = (and (if other (eql other hash) (string= (file-namestring origin) name))
                                    (origin-location origin hash position))
                when location
                  do (if (location-source location)
                         (return-from place-location location)
                         (setf changed (or changed location))))
          (let ((nearby (file-location (merge-pathnames (parse-native-namestring name)) hash position)))
            (if (and nearby (location-source nearby)) nearby changed))))))

(defun listed-location (place)
  (and place (apply #'place-location place)))

(defun diagnostic-location (warning)
  "Return the location of what the compiler's WARNING is about, while it is signalled, or NIL."
  (let ((span (if (typep warning 'compiler-diagnostic)
                  (or (diagnostic-form-span warning) (diagnostic-span warning))
                  (forms-span (list *expanding-form*)))))
    (and span (place-location (source-text-hash (span-source span)) (source-text-name (span-source span))
                              (span-start span)))))

(defun compile-editor-text (string &key file buffer (start 1) (line 1) (column 1))
  "Compile the forms in STRING as FILE would be, and load them. Return true unless that failed."
  (declare (type string string) (type (or null pathname) file) (type index start line column))
  (let* ((blanks (concatenate 'string (make-string (max 0 (1- line)) :initial-element #\Newline)
                              (make-string (max 0 (1- column)) :initial-element #\Space)))
         (text (coerce (concatenate 'string blanks string) '(simple-array character (*))))
         (octets (string-to-octets text :external-format :utf-8))
         (name (if file (native-namestring file) (or buffer "(editor)")))
         (pathname (or file (merge-pathnames (make-pathname :name "editor" :type "lisp")))))
    (multiple-value-bind (object compilation)
        (compile-source-file pathname name :octets octets :external-format :utf-8
                                           :origin (make-editor-text :string text :blanks (length blanks)
                                                                     :buffer (or buffer name) :start start :file file))
      (when object
        (call-in-dialect (file-dialect pathname octets)
                         (lambda () (call-as-load file nil (lambda () (%load-object object name))))))
      (and object (not (compilation-failure-p compilation))))))
