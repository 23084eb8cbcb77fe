;;;; The port of ASDF/FOOTER: where --system and --test look, besides ASDF's own places. They read what ocicl, qlot and
;;;; Quicklisp have installed, and download nothing.

(:at-end (in-package :asdf/footer))

(defun system-file-name (name)
  (funcl:parse-native-namestring (strcat (asdf:primary-system-name name) ".asd")))

(defun enclosing-file (name)
  "Return the file or folder of that native NAME in the working directory, or in the nearest one around it."
  (loop for folder = (uiop:getcwd) then (uiop:pathname-parent-directory-pathname folder)
          thereis (probe-file (merge-pathnames (funcl:parse-native-namestring name) folder))
        while (rest (pathname-directory folder))))

(defun find-in-ocicl-table (name table)
  "Each line of TABLE has a system, its origin, and its file within the folder that is named as the table is."
  (when (and table (probe-file table))
    (loop for line in (uiop:read-file-lines table)
          for (system nil file)
          = (mapcar (lambda (field) (string-trim " " field)) (uiop:split-string line :separator ","))
          when (and file (string= system (asdf:primary-system-name name)))
            return (probe-file (merge-pathnames (funcl:parse-native-namestring (strcat (pathname-name table) "/" file))
                                                (uiop:pathname-directory-pathname table))))))

(defun find-in-quicklisp-home (name home)
  "A dist notes the file of each system that it has installed. Local projects come first."
  (when (and home (probe-file home))
    (flet ((files (folder file)
             (sort (directory (merge-pathnames file (merge-pathnames folder home)))
                   #'< :key (lambda (pathname) (length (pathname-directory pathname))))))
      (or (first (files "local-projects/**/" (system-file-name name)))
          (first (files "local-projects/*/" (system-file-name name)))
          (loop for note
                in (files "dists/*/installed/systems/" (make-pathname :type "txt" :defaults (system-file-name name)))
                  thereis (probe-file (merge-pathnames (funcl:parse-native-namestring (uiop:read-file-line note))
                                                       home)))))))

(defun sysdef-project-search (name)
  "Find a system of the project in the working directory, or one that it has installed for itself."
  (let ((file (system-file-name name)))
    (or (probe-file (merge-pathnames file (uiop:getcwd)))
        (find-in-ocicl-table name (or (enclosing-file "ocicl.csv") (enclosing-file "systems.csv")))
        (find-in-quicklisp-home name (enclosing-file ".qlot/"))
        (probe-file (merge-pathnames file (merge-pathnames
                                           (make-pathname :directory (list :relative (pathname-name file)))
                                                           (uiop:getcwd)))))))

(defun sysdef-user-search (name)
  "Find a system that the user has installed for all projects."
  (or (find-in-ocicl-table name (funcl-internals::user-folder-file "XDG_DATA_HOME" ".local/share" "ocicl/ocicl.csv"))
      (find-in-quicklisp-home name (merge-pathnames "quicklisp/" (user-homedir-pathname)))
      (find-in-quicklisp-home name (merge-pathnames ".quicklisp/" (user-homedir-pathname)))))

(defun search-working-directory ()
  "A project's own systems come after the central registry and before the source registry, and the user's last."
  (unless (member 'sysdef-project-search asdf:*system-definition-search-functions*)
    (let* ((functions asdf:*system-definition-search-functions*)
           (later (member 'sysdef-source-registry-search functions)))
      (setf asdf:*system-definition-search-functions*
            (append (ldiff functions later) '(sysdef-project-search) later '(sysdef-user-search))))))
