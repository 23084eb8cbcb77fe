;;;; The environment (chapter 25): clocks, the calendar, and measuring what a form costs.

(in-package "FUNCL-INTERNALS")

(defconstant internal-time-units-per-second 1000000
  "Internal times are in microseconds.")

(defconstant +calendar-clock+ 0)
(defconstant +monotonic-clock+ 1)
(defconstant +processor-clock+ 2)

(declaim (ftype (function () (values (unsigned-byte 62) &optional))
                get-internal-real-time get-internal-run-time get-universal-time))

(declaim (type (or null fixnum) *starting-time*))
(defvar *starting-time* nil "What the monotonic clock said when the process started.")

(defun get-internal-real-time ()
  "Return the microseconds since the process started, by a clock that never goes back."
  (- (%os-clock +monotonic-clock+) (or *starting-time* 0)))

(defun get-internal-run-time ()
  "Return the microseconds of processor time that this process has used."
  (values (%os-clock +processor-clock+)))

(defun get-universal-time ()
  "Return the number of seconds since the start of 1900 in Greenwich."
  (+ (floor (%os-clock +calendar-clock+) internal-time-units-per-second) +unix-epoch+))

(defun sleep (seconds)
  "Wait for SECONDS, and return NIL."
  (declare (type (real 0) seconds))
  (loop with end = (+ (%os-clock 1) (ceiling (* (rational seconds) internal-time-units-per-second)))
        for left = (%wait-length end)
        while (plusp left)
        do (%os-sleep left)))

(defun unix-time ()
  "Return the seconds since 1970 began in UTC, and the microseconds since the last of them."
  (floor (%os-clock 0) 1000000))

;;; The calendar. Its arithmetic starts each year in March, which puts the leap day last.

(deftype time-zone ()
  "Hours west of Greenwich."
  '(rational -24 24))

(defconstant +seconds-per-day+ 86400)
(defconstant +days-per-four-centuries+ 146097)

(defconstant +days-before-1900+ 693901
  "The days from the first of March of the year 0 to the first of January 1900.")

(define-inline days-before-march (year)
  "Return the days before the first of March of YEAR, in a cycle of four centuries."
  (declare (type (integer 0 400) year))
  (+ (* 365 year) (floor year 4) (- (floor year 100)) (floor year 400)))

(define-inline days-after-march (months)
  (declare (type (integer 0 11) months))
  (values (floor (+ (* 153 months) 2) 5)))

(defun date-day-number (date month year)
  "Return the number of days from the start of 1900 to a date."
  (declare (type (integer 1 31) date) (type (integer 1 12) month) (type integer year))
  (multiple-value-bind (cycles year) (floor (if (< month 3) (1- year) year) 400)
    (+ (* cycles +days-per-four-centuries+)
       (- (+ (days-before-march year) (days-after-march (mod (- month 3) 12)) date -1) +days-before-1900+))))

(defun day-number-date (day-number)
  "Return the date, the month and the year of the day DAY-NUMBER days after the start of 1900."
  (multiple-value-bind (cycles days) (floor (+ day-number +days-before-1900+) +days-per-four-centuries+)
    (declare (type (unsigned-byte 18) days))
    (let* ((latest (floor days 365))
           (year (if (<= (days-before-march latest) days) latest (1- latest)))
           (day-of-year (- days (days-before-march year)))
           (months (floor (+ (* 5 day-of-year) 2) 153)))
      (multiple-value-bind (years month) (floor (+ months 2) 12)
        (values (1+ (- day-of-year (days-after-march months))) (1+ month) (+ (* cycles 400) year years))))))

(defun local-time-offset (universal-time)
  "Return how many seconds local clocks are ahead of Greenwich at UNIVERSAL-TIME, and whether daylight saving
is in force. The calendar repeats every four centuries, which brings any time within the system's reach."
  (let ((cycle (* +days-per-four-centuries+ +seconds-per-day+)))
    (%os-time-zone (- (if (< universal-time cycle) universal-time (+ cycle (mod universal-time cycle)))
                      +unix-epoch+))))

(defun decode-universal-time (universal-time &optional time-zone)
  "Return the second, minute, hour, date, month, year, day of the week, daylight saving flag and time zone of
UNIVERSAL-TIME, in TIME-ZONE or else by local rules."
  (declare (type (integer 0) universal-time) (type (or null time-zone) time-zone))
  (multiple-value-bind (offset daylight-p)
      (if time-zone (values (round (* time-zone -3600)) nil) (local-time-offset universal-time))
    (multiple-value-bind (day-number seconds) (floor (+ universal-time offset) +seconds-per-day+)
      (declare (type (unsigned-byte 17) seconds))
      (multiple-value-bind (date month year) (day-number-date day-number)
        (values (mod seconds 60) (mod (floor seconds 60) 60) (floor seconds 3600)
                date month year (mod day-number 7)
                daylight-p (or time-zone (- (if daylight-p 1 0) (/ offset 3600))))))))

(defun get-decoded-time ()
  "Return the present time, as DECODE-UNIVERSAL-TIME does."
  (decode-universal-time (get-universal-time)))

(defun full-year (year)
  "Return YEAR, or if it has two digits the year within fifty of this one that ends in them."
  (if (< year 100)
      (let ((earliest (- (nth-value 5 (get-decoded-time)) 50)))
        (+ earliest (mod (- year earliest) 100)))
      year))

(defun encode-universal-time (second minute hour date month year &optional time-zone)
  "Return the universal time of a moment that is given in TIME-ZONE, or else by local rules."
  (declare (type (integer 0 59) second minute) (type (integer 0 23) hour) (type (integer 1 31) date)
           (type (integer 1 12) month) (type (integer 0) year) (type (or null time-zone) time-zone))
  (let ((local (+ second (* 60 minute) (* 3600 hour)
                  (* +seconds-per-day+ (date-day-number date month (full-year year))))))
    (the (integer 0)
         (if time-zone
             (+ local (round (* time-zone 3600)))
             (- local (local-time-offset (- local (local-time-offset local))))))))

;;; Measuring

(defun resource-readings ()
  (multiple-value-bind (in-use allocated collection-time) (%heap-usage)
    (declare (ignore in-use))
    (list (get-internal-real-time) (get-internal-run-time) collection-time allocated)))

(defun call-with-timing (function)
  (let ((before (resource-readings)))
    (unwind-protect (funcall function)
      (destructuring-bind (real run collection bytes) (mapcar #'- (resource-readings) before)
        (flet ((seconds (time)
                 (/ (float time 1d0) internal-time-units-per-second)))
          (format *trace-output* "~&; ~,6F s of real time~%; ~,6F s of processor time, ~,6F s of it collecting~%~
                                  ; ~:D bytes allocated~%"
                  (seconds real) (seconds run) (seconds collection) bytes))))))

(defmacro time (form)
  "Return the values of FORM, and report to *TRACE-OUTPUT* the time and the memory that it took."
  `(call-with-timing (lambda () ,form)))

(defun room (&optional (detail :default))
  "Print how much of the heap is in use. Unless DETAIL is NIL, add the totals since the program started."
  (declare (type (member t nil :default) detail))
  (multiple-value-bind (in-use allocated collection-time) (%heap-usage)
    (format t "~&The heap holds ~:D bytes.~%" in-use)
    (when detail
      (format t "~:D bytes have been allocated, and collection has taken ~:D microseconds.~%"
              allocated collection-time))
    (when (eq detail t)
      (format t "There are ~D packages.~%" (length (list-all-packages)))))
  (values))
