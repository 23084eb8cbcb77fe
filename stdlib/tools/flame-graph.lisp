;;;; A profile as an SVG picture: each call is a bar as wide as its share, on top of its caller.

(in-package "FUNCL-INTERNALS")

(defconstant +flame-width+ 1200 "The width of the picture, in pixels.")
(defconstant +flame-row+ 17 "The height of a bar.")
(defconstant +flame-character+ 7 "About the width of a character.")

(defstruct (flame (:constructor make-flame (name)) (:copier nil) (:predicate nil))
  (name "" :type string :read-only t)
  (weight 0 :type unsigned-byte)
  (callees '() :type list))

(defun flame-tree (stacks)
  (let ((root (make-flame "all")))
    (loop for (weight . names) in stacks
          for flame = root
          do (incf (flame-weight root) weight)
             (dolist (name names)
               (setf flame (or (find name (flame-callees flame) :key #'flame-name :test #'string=)
                               (first (push (make-flame name) (flame-callees flame)))))
               (incf (flame-weight flame) weight)))
    root))

(defun flame-height (flame)
  (1+ (reduce #'max (flame-callees flame) :key #'flame-height :initial-value 0)))

(defun xml-text (string)
  "Return STRING as the text of an element. A character that XML cannot hold becomes a question mark."
  (with-output-to-string (stream)
    (loop for char across string
          for code = (char-code char)
          do (cond ((find char "<>&\"") (format stream "&#~D;" code))
                   ((or (< code 32) (<= #xD800 code #xDFFF) (<= #xFFFE code #xFFFF)) (write-char #\? stream))
                   (t (write-char char stream))))))

(defun write-flame (flame left top total unit stream)
  "Write the bar of FLAME, whose left end is LEFT of TOTAL, and those above it."
  (let* ((name (flame-name flame))
         (x (float (/ (* left +flame-width+) total)))
         (width (float (/ (* (flame-weight flame) +flame-width+) total)))
         (room (floor (- width 6) +flame-character+))
         (shade (sxhash name)))
    (when (>= width 1/10)
      (format stream "<g><title>~A: ~D ~A, ~,1F%</title>~
                      <rect x=\"~,1F\" y=\"~D\" width=\"~,1F\" height=\"~D\" fill=\"rgb(~D,~D,70)\"/>"
              (xml-text name) (flame-weight flame) unit (/ (* 100 (flame-weight flame)) total)
              x top width (1- +flame-row+) (+ 215 (mod shade 41)) (+ 110 (mod shade 101)))
      (when (> room 2)
        (format stream "<text x=\"~,1F\" y=\"~D\">~A</text>" (+ x 3) (+ top 12)
                (xml-text (if (> (length name) room) (concatenate 'string (subseq name 0 (- room 2)) "..") name))))
      (format stream "</g>~%")
      (dolist (callee (sort (copy-list (flame-callees flame)) #'string< :key #'flame-name))
        (write-flame callee left (- top +flame-row+) total unit stream)
        (incf left (flame-weight callee))))))

(defun write-flame-graph (stacks unit pathname)
  "Write STACKS, each a weight in UNIT and names from the outermost, to the file PATHNAME."
  (let* ((root (flame-tree stacks))
         (height (* +flame-row+ (flame-height root))))
    (with-open-file (stream pathname :direction :output :if-exists :supersede :external-format :utf-8)
      (format stream "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"~D\" height=\"~D\" ~
                      font-family=\"monospace\" font-size=\"11\">~%"
              +flame-width+ height)
      (write-flame root 0 (- height +flame-row+) (max 1 (flame-weight root)) unit stream)
      (format stream "</svg>~%"))))
