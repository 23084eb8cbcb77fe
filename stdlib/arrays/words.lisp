;;;; Arrays (chapter 15): the elements of a simple vector as a row of 64-bit words. Nothing here checks bounds.

(in-package "FUNCL-INTERNALS")

(deftype unsigned-word ()
  '(unsigned-byte 64))

(defmacro low-word (form)
  "The low 64 bits of the value of FORM."
  `(logand ,form #xFFFFFFFFFFFFFFFF))

(defmacro object-header (object)
  `(%word-ref ,object -1))

(defmacro %storage-word (data index)
  "The place of the INDEXth 64 bits of the elements of DATA. If they are pointers, no poll may come before their use."
  `(%word-ref ,data (%truly-the index (+ (%truly-the index ,index) ,(- +vector-data-word+ 1)))))

(defmacro %shift-left (word count)
  "Shift by COUNT modulo 64."
  `(low-word (ash ,word (logand ,count 63))))

(defmacro %shift-right (word count)
  `(ash ,word (- (logand ,count 63))))

(defmacro %bits-from (position)
  "The mask of the bits that lie at or after POSITION, in its word."
  `(%shift-left #xFFFFFFFFFFFFFFFF ,position))

(defmacro %bits-below (position)
  "The mask of the bits that lie before POSITION, in the word of the last of them."
  `(%shift-right #xFFFFFFFFFFFFFFFF (- ,position)))

(defmacro %storage-bits (data position count)
  "Return the COUNT bits of the variable DATA, from 1 to 64, that start at the bit POSITION."
  (with-gensyms (start size low)
    `(let* ((,start (%truly-the index ,position))
            (,size (%truly-the (integer 1 64) ,count))
            (,low (%shift-right (%storage-word ,data (ash ,start -6)) ,start)))
       (logand (if (> (+ (logand ,start 63) ,size) 64)
                   (logior ,low (%shift-left (%storage-word ,data (+ (ash ,start -6) 1)) (- ,start)))
                   ,low)
               (%bits-below ,size)))))

(define-inline %kind-bits (kind)
  (%truly-the (integer 0 128)
              (%vector-ref (%truly-the simple-vector (%symbol-global-value '*kind-element-bits*))
                           (%truly-the vector-kind kind))))

(define-inline %element-shift (data)
  "Return the logarithm of the width in bits of the elements of DATA, whose element type is not NIL."
  (%truly-the (integer 0 7) (%trailing-zeros (%kind-bits (%vector-kind data)))))

(defmacro %bit-position (index shift)
  `(%truly-the index (ash (%truly-the index ,index) ,shift)))

(define-inline %lowest-bits (shift)
  "Return the word that has the lowest bit of each of its elements, for that SHIFT."
  (case shift
    (0 #xFFFFFFFFFFFFFFFF)
    (3 #x0101010101010101)
    (4 #x0001000100010001)
    (5 #x0000000100000001)
    (t 1)))

(defmacro %do-masked-words ((index mask start end) &body body)
  "Run BODY for the INDEX of each word that has bits from START below END, with the MASK of those.
START and END are variables, and START is less."
  (with-gensyms (last)
    `(do ((,last (ash (%truly-the index (- ,end 1)) -6))
          (,index (ash ,start -6) (%truly-the index (+ ,index 1)))
          (,mask (%bits-from ,start) #xFFFFFFFFFFFFFFFF))
         ((> ,index ,last))
       (declare (type unsigned-word ,mask))
       (when (= ,index ,last)
         (setq ,mask (logand ,mask (%bits-below ,end))))
       ,@body)))
