(defstruct point x y)
(defun add-text (count)
  (let ((text "two"))
    (+ count text)))
;   ^ warning: SIMPLE-STRING; expected NUMBER
(defun declared (name)
  (declare (string name))
  (car name))
; ^ warning: STRING; expected LIST
(defun tested (thing)
  (when (symbolp thing)
    (point-x thing)))
;   ^ warning: SYMBOL; expected POINT
(defun too-large ()
  (the (unsigned-byte 8) 256))
; ^ warning: expected (INTEGER 0 255)
