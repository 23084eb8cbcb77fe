;;;; Measures the collector beside 1 GB of structures, which are alive, dropped or part of the image.

(defstruct (ballast (:constructor make-ballast (depth left right)))
  depth left right)

(defvar *ballast*)

(defun grow-ballast (depth)
  (and (plusp depth)
       (make-ballast depth (grow-ballast (1- depth)) (grow-ballast (1- depth)))))

(defun collection-microseconds ()
  #+funcl (nth-value 2 (funcl-internals::%heap-usage))
  #+sbcl (round (* sb-ext:*gc-real-time* 1000000) internal-time-units-per-second))

#+sbcl
(defvar *pauses* '())

#+sbcl
(let ((before (collection-microseconds)))
  (push (lambda () (push (- (collection-microseconds) (shiftf before (collection-microseconds))) *pauses*))
        sb-ext:*after-gc-hooks*))

(defun longest-pause ()
  #+funcl (nth-value 3 (funcl-internals::%heap-usage))
  #+sbcl (reduce #'max *pauses*))

(defun time-collections (source folder)
  "Print the time of collection while the ballast is made and while SOURCE runs, and the longest pause of all."
  (let ((object (compile-file source :verbose nil
                                     :output-file (compile-file-pathname (merge-pathnames "beside-ballast" folder)))))
    ;; A node has four words.
    (setf *ballast* (grow-ballast 25))
    (let ((building (collection-microseconds)))
      (load object)
      (format t "~D ~D ~D~%" building (- (collection-microseconds) building) (longest-pause)))))

(defun resident-kilobytes ()
  (with-open-file (status "/proc/self/status")
    (loop for line = (read-line status)
          when (eql (search "VmRSS:" line) 0)
            return (parse-integer line :start 6 :junk-allowed t))))

(defun memory-after-dropping ()
  "Print the resident kilobytes with the ballast, and after it is dropped and ten seconds have gone by making garbage."
  (setf *ballast* (grow-ballast 25))
  (let ((before (resident-kilobytes))
        (end (+ (get-internal-real-time) (* 10 internal-time-units-per-second))))
    (loop while (< (get-internal-real-time) end)
          do (setf *ballast* (make-list 10000))
             (sleep 0.001))
    (format t "~D ~D~%" before (resident-kilobytes))))

#+funcl
(defun time-full-collections (count)
  "Return the microseconds that COUNT full collections take."
  (let ((start (collection-microseconds)))
    (dotimes (round count (- (collection-microseconds) start))
      (funcl:gc :full t))))
