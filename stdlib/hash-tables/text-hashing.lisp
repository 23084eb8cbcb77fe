;;;; Hash tables (chapter 18): hashing strings and bit vectors, a word at a time.
;;;;
;;;; Text that is all ASCII is hashed in blocks of eight characters, one to an octet: first those at even places and
;;;; then the others. That is how the words of a string of characters fall together when each is shifted by one more
;;;; octet. Other text is hashed by characters, since no base string can equal it.

(in-package "FUNCL-INTERNALS")

(defconstant +sampled-string-length+ 64
  "How many characters at the ends of a longer string are enough for its first hash.")

(declaim (ftype (function * (values (or null (unsigned-byte 31)) &optional))
                %unaligned-ascii-hash)
         (ftype (function * (values (unsigned-byte 31) &optional))
                %narrow-ascii-hash %text-hash %string-hash %bit-vector-hash))

(defmacro %stir-word (form)
  `(let ((product (low-word (* ,form #x9E3779B97F4A7C15))))
     (logxor product (ash product -32))))

(defmacro %with-word-hash ((add length) &body body)
  "Run BODY with the local macro ADD, which takes a word. Return a hash of LENGTH and of those words."
  `(let ((hash (low-word (* (%truly-the index ,length) #x9E3779B97F4A7C15))))
     (declare (type unsigned-word hash))
     (macrolet ((,add (word)
                  (list 'setq 'hash (list '%stir-word (list 'logxor 'hash word)))))
       ,@body)
     (ash (low-word (* hash #x9E3779B97F4A7C15)) -33)))

(define-inline %wide-ascii-hash (data start length)
  "Hash LENGTH characters of the string DATA from START, which is even. Return NIL unless they are ASCII."
  (declare (type index start length) (optimize (safety 0)))
  (let* ((index (ash start -1))
         (end (%truly-the index (+ index (ash length -1))))
         (seen 0))
    (declare (type index index) (type unsigned-word seen))
    (let ((hash (%with-word-hash (add length)
                  (do () ((> (+ index 4) end))
                    (let ((a (%storage-word data index)) (b (%storage-word data (+ index 1)))
                          (c (%storage-word data (+ index 2))) (d (%storage-word data (+ index 3))))
                      (setq seen (logior seen a b c d)
                            index (+ index 4))
                      (add (low-word (logior a (ash b 8) (ash c 16) (ash d 24))))))
                  (let ((block (if (oddp length) (logand (%storage-word data end) #xFFFFFFFF) 0)))
                    (declare (type unsigned-word block))
                    (setq seen (logior seen block))
                    (do () ((= end index))
                      (let ((word (%storage-word data (setq end (%truly-the index (- end 1))))))
                        (setq seen (logior seen word)
                              block (low-word (logior (ash block 8) word)))))
                    (add block)))))
      (and (zerop (logand seen #xFFFFFF80FFFFFF80)) hash))))

(defmacro %separate-octets (word)
  "Return WORD with the octets at its even places in its low half, and the others in its high half."
  `(let* ((word ,word)
          (swapped (logand (logxor word (ash word -8)) #x0000FF000000FF00))
          (word (low-word (logxor word swapped (ash swapped 8))))
          (swapped (logand (logxor word (ash word -16)) #x00000000FFFF0000)))
     (low-word (logxor word swapped (ash swapped 16)))))

(defun %narrow-ascii-hash (data start length)
  "Hash LENGTH characters of the base string DATA from START, which is a multiple of 8."
  (declare (type index start length) (optimize (safety 0)))
  (let ((end (ash (+ start length) -3)))
    (%with-word-hash (add length)
      (%do-range (index (ash start -3) end)
        (add (%separate-octets (%storage-word data index))))
      (add (if (logtest length 7)
               (%separate-octets (logand (%storage-word data end) (%bits-below (* 8 length))))
               0)))))

(defun %unaligned-ascii-hash (data start length)
  "Do what the two functions above do, from any START."
  (declare (type simple-string data) (type index start length))
  (let ((block 0))
    (declare (type unsigned-word block))
    (%with-word-hash (add length)
      (%do-range (index 0 length)
        (let ((code (%char-code (%string-ref data (+ start index)))))
          (when (>= code 128)
            (return-from %unaligned-ascii-hash nil))
          (setq block (logior block (%shift-left code (+ (* 4 (logand index 6)) (* 32 (logand index 1))))))
          (when (= (logand index 7) 7)
            (add block)
            (setq block 0))))
      (add block))))

(defun %text-hash (data start length)
  "Hash LENGTH characters of the simple string DATA from START on."
  (declare (type simple-string data) (type index start length) (optimize (safety 0)))
  (or (cond ((and (typep data 'character-string) (evenp start))
             (and (or (= length 0) (< (%char-code (%vector-ref data start)) 128))
                  (%wide-ascii-hash data start length)))
            ((and (typep data 'simple-base-string) (not (logtest start 7))) (%narrow-ascii-hash data start length))
            (t (%unaligned-ascii-hash data start length)))
      (let ((data (%truly-the character-string data))
            (end (+ start length)))
        (%with-word-hash (add length)
          (flet ((code (index) (%char-code (%vector-ref data (%truly-the index index)))))
            (declare (inline code))
            (do ((index start (+ index 3)))
                ((>= (+ index 3) end)
                 (add (logior (code index) (ash (code (ash (+ index end) -1)) 21) (ash (code (- end 1)) 42))))
              (declare (type index index))
              (add (logior (code index) (ash (code (+ index 1)) 21) (ash (code (+ index 2)) 42)))))))))

(defun %string-hash (string &optional sampled-p)
  "Return the hash of STRING. If SAMPLED-P, the middle of a long one does not count."
  (declare (optimize (safety 0)))
  (%with-string-data ((data string) (start 0) (end nil))
    (let ((length (- end start))
          (half (ash +sampled-string-length+ -1)))
      (if (and sampled-p (> length +sampled-string-length+))
          (let ((last (logandc2 (- length half) 7)))
            (logand (+ (* 31 (%text-hash data start half)) (%text-hash data (+ start last) (- length last)) length)
                    #x7FFFFFFF))
          (%text-hash data start length)))))

(defun %bit-vector-hash (vector)
  (%with-array-data ((data vector) (start 0) (end nil))
    (%with-word-hash (add (- end start))
      (do ((position start (%truly-the index (+ position 64))))
          ((>= position end))
        (add (%storage-bits data position (min 64 (- end position))))))))
