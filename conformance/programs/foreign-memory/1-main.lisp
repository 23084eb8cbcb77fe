;;;; Pointers, foreign memory and strings. The expected values follow from little-endian two's complement and UTF-8.

(defpackage #:memory (:use #:common-lisp #:funcl-foreign))
(in-package #:memory)

(defmacro show (label &rest forms)
  `(format t "~A:~{ ~S~}~%" ,label (list ,@forms)))

(show "pointers"
      (pointerp 0)
      (mapcar (lambda (address) (= address (pointer-address (make-pointer address))))
              (list 0 (expt 2 62) (expt 2 63) (1- (expt 2 64))))
      (pointer-address (pointer+ (make-pointer 10) -11))
      (null-pointer-p (pointer+ (make-pointer 10) -10))
      (prin1-to-string '#.(make-pointer 255)))

(with-foreign-memory (cell 16)
  (setf (foreign-ref cell :uint64 8) #x8182838485868788)
  (show "constant types"
        (foreign-ref cell :int8 8) (foreign-ref cell :uint8 9) (foreign-ref cell :int16 8)
        (foreign-ref cell :uint16 8) (foreign-ref cell :int32 12) (foreign-ref (pointer+ cell 16) :uint32 -4)
        (foreign-ref cell :int64 8))
  (show "computed types"
        (loop for (type value) on '(:char -128 :unsigned-short 65535 :int -5 :size 18446744073709551615
                                    :float -0.5 :double 1d300 :bool t)
                by #'cddr
              do (setf (foreign-ref cell type 3) value)
              collect (foreign-ref cell type 3)))
  (setf (foreign-ref cell :float) 1.0)
  (show "bits" (foreign-ref cell :uint32))
  (show "too large" (handler-case (setf (foreign-ref cell :uint8) (parse-integer "256")) (type-error () :refused))))

(defun elements (count)
  "Store COUNT numbers of each size by their indices, and return the bytes."
  (declare (type (integer 0 2) count))
  (with-foreign-memory (block 28)
    (dotimes (index count)
      (setf (foreign-ref block :uint16 (* 2 index)) (+ index 1)
            (foreign-ref (pointer+ block 4) :uint32 (* index 4)) (+ index 3)
            (foreign-ref (pointer+ block 20) :uint64 (* 8 (- index 1))) (+ index 5)))
    (loop for offset below 28 collect (foreign-ref block :uint8 offset))))
(show "indices" (elements 2))

(defun nested (depth size)
  "Return true if blocks that are in use at once are aligned and keep their contents."
  (or (zerop depth)
      (with-foreign-memory (block size)
        (setf (foreign-ref block :int) depth (foreign-ref block :int (- size 4)) depth)
        (and (zerop (mod (pointer-address block) 16))
             (nested (1- depth) size)
             (= depth (foreign-ref block :int) (foreign-ref block :int (- size 4)))))))
(show "nested blocks" (nested 1000 9) (nested 1000 4000) (nested 10 100000))

(defun endless () (with-foreign-memory (block 4096) (list block (endless))))
(show "endless blocks" (handler-case (endless) (storage-condition () :exhausted)))

(let ((pointer (make-foreign-string "aλ😀")))
  (show "strings"
        (foreign-call "strlen" :size (:pointer pointer))
        (foreign-string pointer)
        (map 'list #'char-code (foreign-string pointer 2))
        (foreign-string (null-pointer)))
  (foreign-free pointer))
