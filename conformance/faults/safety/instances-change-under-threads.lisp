;; While shapes change, an access finds its own slot, a call finds the methods of some class, and nothing stays stale.
(use-package :funcl-threads)
(use-package :funcl-mop)

(defun race (title change &rest uses)
  "Call CHANGE on a counter for a while, as a thread for each of USES calls it. A use returns what it found wrong."
  (let* ((stop nil)
         (threads (mapcar (lambda (use)
                            (make-thread (lambda ()
                                           (loop until stop
                                                 thereis (handler-case (funcall use)
                                                           (error (condition) (princ-to-string condition)))))))
                          uses))
         (end (+ (get-internal-real-time) (floor internal-time-units-per-second 2))))
    (loop for count from 0
          do (funcall change count)
          until (and (> count 20) (> (get-internal-real-time) end)))
    (setf stop t)
    (format t "~A: ~S~%" title (remove nil (mapcar #'join-thread threads)))))

(defgeneric x (object))
(defgeneric y (object))
(defgeneric (setf y) (value object))

(defun use-slots (objects)
  (dolist (object objects)
    (setf (y object) :y
          (slot-value object 'x) :x)
    (let ((seen (list (x object) (y object) (slot-value object 'y) (slot-boundp object 'x)
                      (slot-value object (first (list 'x))) (compare-and-swap (slot-value object 'y) :y :y))))
      (unless (equal seen '(:x :y :y t :x :y))
        (return seen)))))

(defun define (name metaclass slots)
  (eval `(defclass ,name () ,(loop for slot in slots
                                   collect `(,slot :initform ,(intern (string slot) "KEYWORD") :accessor ,slot))
           (:metaclass ,metaclass))))

(defparameter *shapes* '((x y) (y x) (z y w x) (x y z) (w x y)))

(dolist (metaclass '(standard-class funcallable-standard-class))
  (let* ((classes (loop for slots in *shapes* collect (define (gensym) metaclass slots)))
         (objects (loop repeat 20 collect (make-instance (first classes)))))
    (flet ((change (count)
             (setf (nth (mod count 20) objects) (make-instance (nth (mod count 5) classes)))
             (dolist (object objects)
               ;; A change may lose a race with another, and signal.
               (ignore-errors (change-class object (nth (random 5) classes))))))
      (race "change-class" #'change (lambda () (use-slots objects)) (lambda () (change (random 100))))))
  (let* ((name (gensym))
         (objects (loop repeat 200 collect (make-instance (define name metaclass '(x y))))))
    (race "redefinition"
          (lambda (count)
            (define name metaclass (nth (mod count 5) *shapes*))
            (when (oddp count)
              (make-instances-obsolete name)))
          (lambda () (use-slots objects))
          (lambda () (use-slots (list* (make-instance name) (apply #'make-instance name '()) objects))))))

;; A slot that an update adds is never seen before it has its value.
(let ((objects (loop repeat 200 collect (make-instance (define 'growing 'standard-class '(x))))))
  (defmethod slot-missing (class (object growing) name operation &optional value)
    (declare (ignore class name operation value))
    :z)
  (flet ((use ()
           (dolist (object objects)
             (handler-case (slot-value object 'z)
               (unbound-slot () (return :unbound))
               (simple-error ())))))
    (race "added slot" (lambda (count) (define 'growing 'standard-class (if (oddp count) '(x) '(z x)))) #'use #'use)))

;; What dispatch learns while an object changes is right for every other object.
(defclass left () ())
(defclass right () ())
(defclass left-first (left right) ())
(defclass right-first (right left) ())
(defgeneric sides (object other)
  (:method-combination list)
  (:method list ((object left) (other symbol)) :left)
  (:method list ((object right) (other symbol)) :right))

(let ((changing (make-instance 'left-first))
      (steady (make-instance 'left-first)))
  (race "dispatch"
        (lambda (count) (change-class changing (if (oddp count) 'left-first 'right-first)))
        (lambda ()
          (reinitialize-instance #'sides)
          (sides changing nil)
          (let ((seen (sides steady nil)))
            (and (not (equal seen '(:left :right))) seen)))))
