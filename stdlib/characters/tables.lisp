;;;; Characters (chapter 13): Unicode's case pairs and letters, as tables that the compiler fills.
;;;;
;;;; A table is one vector of 16-bit numbers, in pages of 32. It starts with the place of each page, and pages that are
;;;; alike are stored once.

(in-package "FUNCL-INTERNALS")

(deftype character-code ()
  '(integer 0 #x10FFFF))

(deftype character-table ()
  '(simple-array (unsigned-byte 16) (*)))

(defconstant +cased-code-limit+ #x1F000 "No character with this code or a higher one has case.")
(defconstant +alphabetic-code-limit+ #x40000 "No character with this code or a higher one is alphabetic.")

(defun %build-character-table (size entry-function)
  "Return the table whose entries, for each index below SIZE, are the values of ENTRY-FUNCTION."
  (let* ((page-count (ash size -5))
         (work (%make-vector +unsigned-16-kind+ (+ page-count size)))
         (end page-count))
    (dotimes (page page-count)
      (dotimes (offset 32)
        (funcall #'(setf %vector-ref) (funcall entry-function (+ (* page 32) offset)) work (+ end offset)))
      (do ((place page-count (+ place 32)))
          ((= (%vector-common-prefix work place work end 32) 32)
           (funcall #'(setf %vector-ref) place work page)
           (when (= place end)
             (setq end (+ end 32))))))
    (let ((table (%make-vector +unsigned-16-kind+ end)))
      (%vector-copy table 0 work 0 end)
      table)))

(defmacro %character-table-entry (table index)
  `(let ((table (%truly-the character-table ,table))
         (index ,index))
     (%vector-ref table (+ (%vector-ref table (ash index -5)) (logand index 31)))))

(defmacro %case-table (counterpart)
  "A table of the bits in which each code differs from the value of the function COUNTERPART."
  (%build-character-table +cased-code-limit+ (lambda (code) (logxor code (funcall counterpart code)))))

(defmacro %alphabetic-table ()
  "A table with a bit for each code."
  (%build-character-table (ash +alphabetic-code-limit+ -4)
                          (lambda (index)
                            (let ((bits 0))
                              (dotimes (bit 16 bits)
                                (when (%unicode-alphabetic-p (+ (* index 16) bit))
                                  (setq bits (logior bits (ash 1 bit)))))))))

(defglobal *upcase-table* (%case-table %unicode-upcase))
(defglobal *downcase-table* (%case-table %unicode-downcase))
(defglobal *alphabetic-table* (%alphabetic-table))

(defmacro %counterpart-code (table code)
  "Return the code that the case TABLE pairs with the variable CODE, or else CODE."
  `(if (< ,code +cased-code-limit+)
       (%truly-the character-code (logxor ,code (%character-table-entry ,table ,code)))
       ,code))

(defmacro %alphabetic-code-p (code)
  `(and (< ,code +alphabetic-code-limit+)
        (= (logand (ash (%character-table-entry *alphabetic-table* (ash ,code -4)) (- (logand ,code 15))) 1) 1)))
