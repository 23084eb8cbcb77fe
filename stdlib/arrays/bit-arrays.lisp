;;;; Arrays (chapter 15): logical operations on arrays of bits, a word at a time where they are aligned.

(in-package "FUNCL-INTERNALS")

(defun %combine-bit-words (table result result-start bits1 start1 bits2 start2 count)
  "Do the work of %COMBINE-BITS on COUNT whole words. The starts count words too."
  (declare (type (unsigned-byte 4) table) (type index result-start start1 start2 count)
           (optimize (safety 0)))
  (flet ((mask (row)
           (logand (- (logand (ash table (- row)) 1)) #xFFFFFFFFFFFFFFFF)))
    (declare (inline mask))
    ;; Every function of two bits is an exclusive or of some of 1, A, B and A*B.
    (let* ((constant (mask 0))
           (with-b (logxor constant (mask 1)))
           (with-a (logxor constant (mask 2)))
           (with-both (logxor with-b (mask 2) (mask 3))))
      (%do-range (index 0 count)
        (let ((a (%storage-word bits1 (+ start1 index)))
              (b (%storage-word bits2 (+ start2 index))))
          (setf (%storage-word result (+ result-start index))
                (logxor constant (logand with-a a) (logand with-b b) (logand with-both a b))))))))

(defun %bit-operand (array like size result result-start)
  "Return the storage of ARRAY, which must have the shape of LIKE and SIZE bits, and its start. The storage
is a copy if writing to RESULT from RESULT-START could change bits before they are read."
  (declare (type (array bit) array))
  (unless (or (eq array like) (%same-dimensions-p array like))
    (error "Bit arrays with the dimensions ~S and ~S cannot be combined."
           (array-dimensions like) (array-dimensions array)))
  (multiple-value-bind (bits start) (%array-storage array 0 size)
    (if (and (eq bits result) (< start result-start))
        (values (%subvector bits start (+ start size)) 0)
        (values bits start))))

(defun %combine-loose-bits (table result start bits1 start1 bits2 start2 count)
  "Do the work of %COMBINE-BITS on COUNT bits that lie anywhere, by way of aligned copies."
  (declare (type index count))
  (let ((left (%make-storage +bit-kind+ count))
        (right (%make-storage +bit-kind+ count)))
    (%vector-copy left 0 bits1 start1 count)
    (%vector-copy right 0 bits2 start2 count)
    (%combine-bit-words table left 0 left 0 right 0 (ash (+ count 63) -6))
    (%vector-copy result start left 0 count)))

(define-inline %combine-whole-vectors (table result bits1 bits2 length)
  "Do the work of %COMBINE-BITS on simple vectors of LENGTH. The bits after their ends stay zero."
  (declare (type (unsigned-byte 4) table) (type index length) (optimize (safety 0)))
  (let ((count (ash (+ length 63) -6))
        (inversion (low-word (- (logand table 1)))))
    (macrolet ((combine (form)
                 `(%do-range (index 0 count)
                    (let ((a (%storage-word bits1 index)) (b (%storage-word bits2 index)))
                      (declare (ignorable b))
                      (setf (%storage-word result index) (logxor ,form inversion))))))
      (ecase (logand (logxor table inversion) #b1111)
        (#b1000 (combine (logand a b)))
        (#b1110 (combine (logior a b)))
        (#b0110 (combine (logxor a b)))
        (#b0100 (combine (logandc2 a b)))
        (#b0010 (combine (logandc1 a b)))
        (#b1100 (combine a))))
    (when (and (oddp table) (logtest length 63))
      (setf (%storage-word result (1- count)) (logand (%storage-word result (1- count)) (%bits-below length))))))

(defun %combine-bits (table array1 array2 destination)
  "Combine two bit arrays. Where they hold A and B, the result holds bit 2A + B of TABLE."
  (flet ((whole-storage (array)
           (cond ((typep array 'simple-bit-vector)
                  (and (typep array1 'simple-bit-vector) (= (length array) (length array1)) array))
                 ((typep array '(simple-array bit))
                  (and (or (eq array array1) (and (arrayp array1) (%same-dimensions-p array array1)))
                       (%array-data array))))))
    (declare (inline whole-storage))
    (let* ((bits1 (whole-storage array1))
           (bits2 (and bits1 (whole-storage array2)))
           (result (and bits2 (case destination
                                ((t) array1)
                                ((nil) (if (eq bits1 array1)
                                           (%make-vector +bit-kind+ (%vector-length bits1))
                                           (%make-simple-array +bit-kind+ (array-dimensions array1))))
                                (t destination))))
           (bits (whole-storage result)))
      (cond (bits (%combine-whole-vectors table bits bits1 bits2 (%vector-length bits))
                  result)
            (t (%combine-any-bits table array1 array2 destination))))))

(defun %combine-any-bits (table array1 array2 destination)
  (declare (type (unsigned-byte 4) table) (type (array bit) array1))
  (let ((result (case destination
                  ((t) array1)
                  ((nil) (%make-simple-array +bit-kind+ (array-dimensions array1)))
                  (t destination)))
        (size (array-total-size array1)))
    (multiple-value-bind (bits start) (%bit-operand result array1 size nil 0)
      (multiple-value-bind (bits1 start1) (%bit-operand array1 array1 size bits start)
        (multiple-value-bind (bits2 start2) (%bit-operand array2 array1 size bits start)
          (declare (type simple-bit-vector bits bits1 bits2) (type index start start1 start2))
          (let ((words (if (= (logand (logior start start1 start2) 63) 0) (ash size -6) 0)))
            (%combine-bit-words table bits (ash start -6) bits1 (ash start1 -6) bits2 (ash start2 -6) words)
            (when (< (* words 64) size)
              (%combine-loose-bits table bits (+ start (* words 64)) bits1 (+ start1 (* words 64))
                                   bits2 (+ start2 (* words 64)) (- size (* words 64))))
            result))))))

(defmacro %define-bit-operation (name table description)
  `(defun ,name (bit-array1 bit-array2 &optional opt-arg)
     ,description
     (%combine-bits ,table bit-array1 bit-array2 opt-arg)))

(%define-bit-operation bit-and #b1000 "Return the conjunction of two bit arrays. See BIT-NOT for OPT-ARG.")
(%define-bit-operation bit-ior #b1110 "Return the inclusive or of two bit arrays. See BIT-NOT for OPT-ARG.")
(%define-bit-operation bit-xor #b0110 "Return the exclusive or of two bit arrays. See BIT-NOT for OPT-ARG.")
(%define-bit-operation bit-eqv #b1001 "Return the equivalence of two bit arrays. See BIT-NOT for OPT-ARG.")
(%define-bit-operation bit-nand #b0111 "Like BIT-AND, with the result complemented.")
(%define-bit-operation bit-nor #b0001 "Like BIT-IOR, with the result complemented.")
(%define-bit-operation bit-andc1 #b0010 "Like BIT-AND, with the first array complemented.")
(%define-bit-operation bit-andc2 #b0100 "Like BIT-AND, with the second array complemented.")
(%define-bit-operation bit-orc1 #b1011 "Like BIT-IOR, with the first array complemented.")
(%define-bit-operation bit-orc2 #b1101 "Like BIT-IOR, with the second array complemented.")

(defun bit-not (bit-array &optional opt-arg)
  "Return the complement of BIT-ARRAY. The result goes into a new array if OPT-ARG is NIL, into the first
argument if it is T, and otherwise into the array OPT-ARG."
  (%combine-bits #b0011 bit-array bit-array opt-arg))
