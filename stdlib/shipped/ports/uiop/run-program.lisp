;;;; The port of UIOP/RUN-PROGRAM.

(defun %system (command &rest options &key &allow-other-keys)
  "Run COMMAND in the shell, and return its exit code."
  (wait-process (apply 'launch-program (%normalize-system-command command) options)))

(defun run-program (command &rest options &key force-shell &allow-other-keys)
  "Run COMMAND, which is a list of words or a string for the shell, until it ends. Return what was made of its output
and of its error output, and its exit code. The manual of UIOP describes OPTIONS."
  (apply (if force-shell '%use-system '%use-launch-program) command options))
