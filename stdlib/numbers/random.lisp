;;;; Numbers (chapter 12): pseudo-random numbers, from Blackman and Vigna's generator xoshiro128**.

(in-package "FUNCL-INTERNALS")

(defstruct (random-state (:constructor %make-random-state)
                         (:conc-name %random-state-)
                         (:copier %copy-random-state)
                         (:predicate nil))
  "The state of a pseudo-random number generator."
  (a #x9E3779B9 :type (unsigned-byte 32))
  (b #x243F6A88 :type (unsigned-byte 32))
  (c #xB7E15162 :type (unsigned-byte 32))
  (d #x6A09E667 :type (unsigned-byte 32))
  ;; The float if chance has seeded it, so that an image seeds it again. EQUALP takes the two for the same.
  (origin 0 :type (member 0 0f0)))

(defun seeded-by-chance-p (state)
  (floatp (%random-state-origin state)))

(defun random-state-initargs (state)
  "Return the arguments that make a state which gives the same numbers as STATE, in any process."
  (list :a (%random-state-a state) :b (%random-state-b state) :c (%random-state-c state) :d (%random-state-d state)))

(declaim (type random-state *random-state*))
(defvar *random-state* (%make-random-state)
  "The state that RANDOM uses by default. Every run starts with the same one.")

(define-inline random-state-p (object)
  "Return true if OBJECT is a random state."
  (typep object 'random-state))

(defun make-random-state (&optional state)
  "Return a copy of STATE, or of *RANDOM-STATE* if it is NIL. T asks for an unpredictable state."
  (declare (type (or random-state boolean) state))
  (if (eq state t)
      (%make-random-state :a (logior (%entropy) 1) :b (%entropy) :c (%entropy) :d (%entropy) :origin 0f0)
      (%copy-random-state (or state *random-state*))))

(define-inline %rotate-32 (word count)
  (logior (logand (ash word count) #xFFFFFFFF) (ash word (- count 32))))

(define-inline %random-32 (state)
  "Advance STATE and return 32 random bits."
  (declare (type random-state state))
  (let* ((a (%random-state-a state))
         (b (%random-state-b state))
         (c (logxor (%random-state-c state) a))
         (d (logxor (%random-state-d state) b)))
    (setf (%random-state-a state) (logxor a d)
          (%random-state-b state) (logxor b c)
          (%random-state-c state) (logxor c (logand (ash b 9) #xFFFFFFFF))
          (%random-state-d state) (%rotate-32 d 11))
    (logand (* (%rotate-32 (logand (* b 5) #xFFFFFFFF) 7) 9) #xFFFFFFFF)))

(defun %random-bits (count state)
  "Return an integer of COUNT random bits."
  (declare (type bit-count count) (type random-state state))
  (let ((half (ash count -1)))
    (flet ((draw (count)
             (ash (%random-32 state) (- (%truly-the (integer 0 32) count) 32))))
      (declare (inline draw))
      (cond ((<= count 32) (draw count))
            ((<= count 62) (logior (%truly-the (unsigned-byte 62)
                                               (ash (%truly-the (unsigned-byte 31) (draw (- count half)))
                                                    (%truly-the (integer 0 31) half)))
                                   (draw half)))
            (t (logior (ash (%random-bits (- count half) state) half) (%random-bits half state)))))))

(defun %random-large-integer (limit state)
  (let ((count (integer-length (- limit 1))))
    (do ((candidate (%random-bits count state) (%random-bits count state)))
        ((< candidate limit) candidate))))

(defun random (limit &optional (state *random-state*))
  "Return a number of LIMIT's type, evenly distributed from zero up to but not including LIMIT."
  (declare (type random-state state))
  ;; A product can round up to a limit that is denormalised.
  (macrolet ((below-limit (fraction)
               `(do () (nil)
                  (let ((candidate (* limit ,fraction)))
                    (when (< candidate limit)
                      (return candidate))))))
    (typecase limit
      ;; The high half of a product is uniform once the few draws that would bias it are thrown away.
      ((integer 1 #x40000000)
       (do () (nil)
         (let* ((product (* (%random-32 state) limit))
                (low (logand product #xFFFFFFFF)))
           (when (or (>= low limit) (>= low (mod #x100000000 limit)))
             (return (ash product -32))))))
      ((double-float (0d0))
       (below-limit (* (%to-double (logior (ash (%random-32 state) 21) (ash (%random-32 state) -11)))
                       1.1102230246251565d-16)))
      ((single-float (0f0)) (below-limit (* (%to-single (ash (%random-32 state) -8)) 5.9604645f-8)))
      (t (%random-large-integer (the (or (integer 1) (single-float (0f0)) (double-float (0d0))) limit) state)))))

(define-source-transform random (limit &optional (state '*random-state*))
  (with-gensyms (bound result)
    `(let* ((,bound ,limit)
            (,result (locally (declare (notinline random)) (random ,bound ,state))))
       (cond ((%known-typep ,bound 'fixnum) (%truly-the (unsigned-byte 62) ,result))
             ((%known-typep ,bound 'double-float) (%truly-the (double-float 0d0) ,result))
             ((%known-typep ,bound 'single-float) (%truly-the (single-float 0f0) ,result))
             (t ,result)))))
