(in-package #:shapes)

(defmacro area-unit ()
  "square metres")
