;;;; Backquoted forms are plain lists.

(:portably (defun lol-flatten))
