;;;; The back end for SLIME and SLY: definitions and cross-references.

(:if-present)
(:instead-of-file "sbcl")

(defun editor-location (location &optional name)
  "Return LOCATION as the editor takes it. In a file that has changed, it seeks the definition of NAME instead."
  (if (null location)
      (list :error "The source is not known.")
      (let* ((text (internals::location-editor-text location))
             (source (internals::location-source location))
             (position (funcl:location-position location))
             (file (and (funcl:location-file location) (funcl:native-namestring (funcl:location-file location))))
             (hints (and source
                         (let ((string (internals::source-text-string source)))
                           (list :snippet (subseq string (min position (length string))
                                                  (min (+ position 256) (length string))))))))
        (cond (text (make-location (if file
                                       (list :buffer-and-file (internals::editor-text-buffer text) file)
                                       (list :buffer (internals::editor-text-buffer text)))
                                   (list :offset (internals::editor-text-start text)
                                         (max 0 (- position (internals::editor-text-blanks text))))
                                   hints))
              ((and (null source) (symbolp name) name)
               (make-location (list :file file) (list :function-name (string name))))
              (t (make-location (list :file file) (list :position (1+ position)) hints))))))

(defun editor-definitions (definitions)
  (loop for (description location) in definitions
        collect (list description (editor-location location (second description)))))

(defun editor-uses (uses)
  (loop for (user location) in uses
        collect (list user (editor-location location user))))

(defimplementation find-definitions (name)
  (and (typep name '(or symbol (cons (eql setf) (cons symbol null))))
       (editor-definitions (funcl:find-definitions name))))

(defimplementation find-source-location (object)
  (editor-location (funcl:source-location object)))

(defimplementation who-calls (name) (editor-uses (funcl:who-calls name)))
(defimplementation list-callers (name) (editor-uses (funcl:who-calls name)))
(defimplementation who-references (name) (editor-uses (funcl:who-references name)))
(defimplementation who-binds (name) (editor-uses (funcl:who-binds name)))
(defimplementation who-sets (name) (editor-uses (funcl:who-sets name)))
(defimplementation who-macroexpands (name) (editor-uses (funcl:who-macroexpands name)))
(defimplementation who-specializes (name) (editor-definitions (funcl:who-specializes name)))

(defimplementation list-callees (name)
  (loop for callee in (and (fboundp name) (internals::callee-names (internals::untraced-operator name)))
        collect (list callee (editor-location (second (first (funcl:find-definitions callee))) callee))))

(defimplementation calls-who (name) (list-callees name))
