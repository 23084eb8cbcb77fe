;;;; Routines: the common cases of operations on vectors whose kind the compiler does not know.

(in-package "FUNCL-INTERNALS")

(defconstant +short-vector+ 4096
  "No routine makes or copies more elements.")

(defconstant +short-vector-octets+ 512
  "The runtime's wider stores make up for its entry on more memory than this.")

(defmacro %with-vector-place (((data vector) (place index)) &body body)
  "Run BODY with DATA and PLACE saying where element INDEX of VECTOR is, or decline. Both are variables."
  `(multiple-value-bind (,data ,place)
       (cond ((not (typep ,index 'fixnum)) (%decline))
             ((typep ,vector 'storage-vector) (values ,vector ,index))
             ((typep ,vector 'vector)
              (%check-index ,vector ,index (%array-total-size ,vector))
              (values (or (%array-data ,vector) (%decline))
                      (%truly-the fixnum (+ ,index (%truly-the index (%array-offset ,vector))))))
             (t (%decline)))
     (let* ((,data (%truly-the storage-vector ,data))
            (,place (%check-index ,data ,place (%vector-length ,data))))
       ,@body)))

(define-routine %general-vector-ref (vector index)
  (let ((index (%truly-the index index)))
    (%kind-case vector (%vector-ref vector index))))

(define-routine %general-vector-set (vector index value)
  (let ((index (%truly-the index index)))
    (%kind-case vector (setf (%vector-ref vector index) value))))

(define-routine %aref-1 (array index)
  (%with-vector-place ((data array) (place index))
    (%kind-case data (%vector-ref data place))))

(define-routine %set-aref-1 (array index value)
  (%with-vector-place ((data array) (place index))
    (%kind-case data (setf (%vector-ref data place) value))))

(define-routine %char (string index)
  (%with-vector-place ((data string) (place index))
    (%dispatch-vector (data character-string simple-base-string)
      (if (%known-typep data 'simple-string) (%vector-ref data place) (%decline)))))

(define-routine %set-char (string index character)
  (%with-vector-place ((data string) (place index))
    (%dispatch-vector (data character-string simple-base-string)
      (if (%known-typep data 'simple-string) (setf (%vector-ref data place) character) (%decline)))))

;; A very long list is left to the function, which polls.
(define-routine %sequence-length (sequence)
  (if (typep sequence '(and vector %array-header))
      (%active-length sequence)
      (do ((rest sequence (%cdr rest))
           (length 0 (+ length 1)))
          ((atom rest) (if rest (%decline) length))
        (when (>= length #x800000)
          (%decline)))))

(define-routine %make-vector (kind length)
  (declare (type (integer 0 #.+short-vector+) length))
  (let* ((words (ash (+ (* length (%kind-bits kind)) 63) -6))
         (vector (if (> (* words 8) +short-vector-octets+) (%decline) (%allocate-words (+ words +vector-data-word+)))))
    ;; Two at a time from the end, which may also clear the words that come before the elements.
    (do ((index words (- index 2)))
        ((<= index 0))
      (setf (%word-ref vector index) 0
            (%word-ref vector (- index 1)) 0))
    (setf (object-header vector) (logior (ash (%truly-the vector-kind kind) 8) +vector-header+)
          (%word-ref vector 0) (%object-bits length))
    vector))

;; The header is that of `array_header` in `funcl-abi`.
(define-routine %make-array-header (kind rank simple-p)
  (declare (type (integer 0 4) rank))
  (let* ((words (+ +array-dimensions-word+ rank -1))
         (header (%allocate-words (+ words 1))))
    (setf (object-header header) (logior (ash words 32) (if simple-p (ash 1 24) 0) (ash rank 16)
                                         (ash (%truly-the vector-kind kind) 8) +array-header+))
    (dotimes (index words header)
      (setf (%word-ref header index) (low-word (%object-bits nil))))))

(define-inline %element-address (vector offset)
  (low-word (+ (%object-bits vector) (- (* 8 +vector-data-word+) +object-tag+) offset)))

;; It takes whole bytes between two vectors, where no barrier is needed.
(define-routine %vector-copy (to to-start from from-start count)
  (declare (type (integer 0 #.+short-vector+) count) (type index to-start from-start))
  (let* ((kind (%vector-kind to))
         (size (ash (%kind-bits kind) -3)))
    (when (or (eq to from)
              (= size 0)
              (> (* count size) (ash +short-vector-octets+ -1))
              (/= kind (%vector-kind from))
              (> (+ to-start count) (%vector-length to))
              (> (+ from-start count) (%vector-length from))
              (and (= kind +general-kind+) (not (%young-p to))))
      (%decline))
    (let ((target (%element-address to (* to-start size)))
          (source (%element-address from (* from-start size)))
          (bytes (* count size)))
      (macrolet ((move (kind offset)
                   `(let ((offset ,offset))
                      (%foreign-store ,kind target offset (%foreign-load ,kind source offset)))))
        (cond ((>= bytes 8)
               (do ((end bytes (- end 16)))
                   ((<= end 16)
                    (move #.+unsigned-64-kind+ (max (- end 8) 0))
                    (move #.+unsigned-64-kind+ 0))
                 (move #.+unsigned-64-kind+ (- end 8))
                 (move #.+unsigned-64-kind+ (- end 16))))
              ((>= bytes 4)
               (move #.+unsigned-32-kind+ (- bytes 4))
               (move #.+unsigned-32-kind+ 0))
              (t (dotimes (index bytes)
                   (move #.+octet-kind+ index))))))
    to))
