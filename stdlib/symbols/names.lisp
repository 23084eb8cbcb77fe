;;;; Putting names together. Macros do this before strings and numbers are loaded, so it rests on primitives.

(in-package "FUNCL-INTERNALS")

(deftype name-string ()
  '(or simple-base-string (simple-array character (*))))

(defun %name-part (part)
  "Return the string that the string designator or non-negative integer PART contributes to a name."
  (typecase part
    (name-string part)
    (symbol (%symbol-name part))
    ((unsigned-byte 62) (%decimal-digits part ""))
    (unsigned-byte (%integer-to-string part 10))
    (t (%simple-string part))))

(defun %decimal-digits (integer prefix)
  "Return a new string of PREFIX and then the digits of INTEGER."
  (declare (type (unsigned-byte 62) integer) (type simple-base-string prefix))
  (let* ((start (%vector-length prefix))
         (length (do ((bound 10 (* bound 10))
                      (count (+ start 1) (+ count 1)))
                     ((< integer bound) count)
                   (declare (type (unsigned-byte 64) bound) (fixnum count))))
         (string (%truly-the simple-base-string (%make-vector +base-char-kind+ length))))
    (dotimes (index start)
      (setf (%vector-ref string index) (%vector-ref prefix index)))
    (do ((index (- length 1) (- index 1)))
        ((< index start) string)
      (declare (fixnum index))
      (let ((rest (%truncate-quotient integer 10)))
        (setf (%vector-ref string index) (%code-char (+ (%char-code #\0) (%truly-the (mod 10) (- integer (* rest 10)))))
              integer rest)))))

(defun %join-names (&rest parts)
  "Return a new string that joins PARTS, which are string designators and non-negative integers."
  (let ((strings (%map-list #'%name-part parts))
        (length 0))
    (declare (type index length))
    (dolist (string strings)
      (incf length (%vector-length (the name-string string))))
    (let ((name (%truly-the (simple-array character (*)) (%make-vector +character-kind+ length)))
          (end 0))
      (declare (type index end))
      (dolist (string strings name)
        (declare (type name-string string))
        (dotimes (index (%vector-length string))
          (setf (%vector-ref name end)
                (if (typep string 'simple-base-string)
                    (%vector-ref string index)
                    (%vector-ref (%truly-the (simple-array character (*)) string) index)))
          (incf end))))))

(defun %numbered-name (prefix number)
  "Return a new string that joins the string PREFIX and the non-negative integer NUMBER."
  (if (and (typep prefix 'simple-base-string) (typep number '(unsigned-byte 62)))
      (%decimal-digits number prefix)
      (%join-names prefix number)))

(defun %symbolicate (&rest parts)
  "Intern in the current package the name that joins PARTS."
  (let ((name (apply #'%join-names parts)))
    (values (%intern name (%vector-length name) (the package *package*)))))
