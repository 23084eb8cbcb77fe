;;;; Calls of the C library, and calls back. The expected values are those that the C standard gives.

(defpackage #:calls (:use #:common-lisp #:funcl-foreign))
(in-package #:calls)

(defmacro show (label &rest forms)
  `(format t "~A:~{ ~S~}~%" ,label (list ,@forms)))

(defmacro failure (form)
  `(handler-case (progn ,form :no-error)
     (type-error () :type-error)
     (undefined-foreign-symbol (condition) (list :undefined (cell-error-name condition)))
     (error (condition) (type-of condition))))

(define-foreign-function (absolute "abs") :int ((number :int)))

(show "integers"
      (absolute -7)
      (foreign-call "llabs" :long-long (:long-long (- 1 (expt 2 63))))
      (foreign-call "atoi" :int (:string "-12"))
      (foreign-call "strtoull" :unsigned-long-long (:string "18446744073709551615") (:string nil) (:int 10))
      (foreign-call "htons" :uint16 (:uint16 #x12FE))
      (foreign-call "atoi" :int8 (:string "511")))

(open-library "libm.so.6")
(show "floats"
      (foreign-call "pow" :double (:double 2d0) (:double 10d0))
      (foreign-call "powf" :float (:float 2.0) (:float -1.0))
      (foreign-call "ldexp" :double (:double 1.5d0) (:int 1000)))

(defun formatted (small)
  (with-foreign-memory (text 200)
    (foreign-call "snprintf" :int (:pointer text) (:size 200)
                  (:string "%d %s %.1f %ld %d %d %d %.0f %.0f %.0f %.0f %.0f %.0f %.0f %.1f %.1f %c")
                  &rest (:int -1) (:string "dïx") (:float small) (:long (expt 2 62)) (:int 5) (:int 6) (:int 7)
                  (:double 1d0) (:double 2d0) (:double 3d0) (:double 4d0) (:double 5d0) (:double 6d0) (:double 7d0)
                  (:double 8.5d0) (:float small) (:char 65))
    (foreign-string text)))
(show "variadic" (formatted 0.5))

(show "through a pointer" (foreign-call (foreign-symbol-pointer "toupper") :int (:int 97)))

(defun quotient (a b) (/ (the double-float a) (the double-float b)))
(show "float traps"
      (< (foreign-call "log" :double (:double 0d0)) most-negative-double-float)
      (failure (print (quotient 1d0 0d0)))
      (> (foreign-call "exp" :double (:double 1d6)) most-positive-double-float))

(show "errno"
      (foreign-call "chdir" :int (:string "/no such folder"))
      (errno)
      (progn (setf (errno) 0) (errno)))

(defun absolute-of (number) (absolute number))
(show "mistakes"
      (failure (absolute-of (parse-integer "2147483648")))
      (failure (foreign-call "no_such_function" :void))
      (failure (foreign-call "strlen" :size (:string (string (code-char 0)))))
      (failure (open-library "libno-such-library.so"))
      (foreign-symbol-pointer "no_such_function"))

(defun fault-address (function)
  (let ((kept (list 1 2)))
    (handler-case (handler-bind ((memory-fault (lambda (condition) (funcl:gc) condition)))
                    (funcall function))
      (memory-fault (condition) (list (memory-fault-address condition) kept)))))
(show "bad pointers"
      (fault-address (lambda () (foreign-ref (null-pointer) :int 8)))
      (fault-address (lambda () (foreign-call "atoi" :int (:pointer (make-pointer 16)))))
      (absolute -1))

(defvar *visit* nil)

(define-callback compare :int ((left :pointer) (right :pointer))
  (funcall *visit*)
  (- (foreign-ref left :int) (foreign-ref right :int)))

(defun c-sort (numbers *visit*)
  (with-foreign-memory (array (* 4 (length numbers)))
    (loop for number in numbers for offset from 0 by 4 do (setf (foreign-ref array :int offset) number))
    (foreign-call "qsort" :void (:pointer array) (:size (length numbers)) (:size 4)
                  (:pointer (callback-pointer 'compare)))
    (loop for offset from 0 by 4 repeat (length numbers) collect (foreign-ref array :int offset))))

(show "a collection in a callback" (c-sort (list 3 -1 2 0) (lambda () (funcl:gc :full t))))
(show "nested callbacks" (c-sort (list 2 1) (lambda () (c-sort (list 5 4) #'list))))
(show "an exit from a callback"
      (multiple-value-list (catch 'out (c-sort (list 2 1) (lambda () (throw 'out (values 1 2 3))))))
      (failure (c-sort (list 2 1) (lambda () (quotient 1d0 0d0))))
      *visit*)
