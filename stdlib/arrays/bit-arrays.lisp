;;;; Arrays (chapter 15): logical operations on arrays of bits, a word at a time where they are aligned.

(in-package "FUNCL-INTERNALS")

(defmacro %bit-word (bits index)
  "The place of the INDEXth 64 bits of the simple bit vector BITS, whose type the compiler must not know."
  `(%vector-ref (%truly-the (simple-array (unsigned-byte 64) (*)) ,bits) (%truly-the index ,index)))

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
        (let ((a (%bit-word bits1 (+ start1 index)))
              (b (%bit-word bits2 (+ start2 index))))
          (setf (%bit-word result (+ result-start index))
                (logxor constant (logand with-a a) (logand with-b b) (logand with-both a b))))))))

(defun %count-ones-in-words (bits start end)
  "Return the number of ones in the words of BITS from START below END."
  (let ((count 0))
    (%do-range (index start end count)
      (let ((word (%bit-word bits index)))
        (setq count (%truly-the index (+ count (logcount word))))))))

(defun %count-ones (bits start end)
  "Return the number of ones in BITS from START below END."
  (declare (type simple-bit-vector bits) (type index start end))
  (flet ((count-singly (start end)
           (let ((count 0))
             (declare (type index count))
             (%do-range (index start end count)
               (incf count (%vector-ref bits index))))))
    (let ((first-word (ash (+ start 63) -6))
          (last-word (ash end -6)))
      (if (< first-word last-word)
          (+ (count-singly start (* first-word 64))
             (%count-ones-in-words bits first-word last-word)
             (count-singly (* last-word 64) end))
          (count-singly start end)))))

(defun %bit-operand (array like size result result-start)
  "Return the storage of ARRAY, which must have the shape of LIKE and SIZE bits, and its start. The storage
is a copy if writing to RESULT from RESULT-START could change bits before they are read."
  (declare (type (array bit) array))
  (unless (or (eq array like)
              (and (typep array 'storage-vector) (typep like 'storage-vector)
                   (= (%vector-length array) (%vector-length like)))
              (equal (array-dimensions array) (array-dimensions like)))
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

(defun %combine-whole-vectors (table result bits1 bits2 length)
  "Do the work of %COMBINE-BITS on simple vectors of LENGTH. The bits after their ends stay zero."
  (declare (type index length) (optimize (safety 0)))
  (let ((count (ash (+ length 63) -6)))
    (macrolet ((combine (form)
                 `(%do-range (index 0 count)
                    (let ((a (%bit-word bits1 index)) (b (%bit-word bits2 index)))
                      (setf (%bit-word result index) ,form)))))
      (case table
        (#b1000 (combine (logand a b)))
        (#b1110 (combine (logior a b)))
        (#b0110 (combine (logxor a b)))
        (#b0100 (combine (logxor a (logand a b))))
        (t (%combine-bit-words table result 0 bits1 0 bits2 0 count)
           (when (logtest length 63)
             (setf (%bit-word result (1- count)) (ldb (byte (logand length 63) 0) (%bit-word result (1- count))))))))
    result))

(defun %combine-bits (table array1 array2 destination)
  "Combine two bit arrays. Where they hold A and B, the result holds bit 2A + B of TABLE."
  (let ((length (and (typep array1 'simple-bit-vector) (length array1))))
    (flet ((fits-p (array)
             (and (typep array 'simple-bit-vector) (eq (length array) length))))
      (if (and (fits-p array2) (or (typep destination 'boolean) (fits-p destination)))
          (%combine-whole-vectors table
                                  (case destination ((t) array1) ((nil) (%make-vector +bit-kind+ length)) (t destination))
                                  array1 array2 length)
          (%combine-any-bits table array1 array2 destination)))))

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
