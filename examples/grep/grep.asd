(defsystem "grep"
  :description "Prints the lines that match a Perl-style regular expression."
  :depends-on ("cl-ppcre")
  :components ((:file "grep"))
  :entry-point "grep:main")
