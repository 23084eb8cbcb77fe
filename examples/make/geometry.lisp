(in-package #:shapes)

(defstruct (rectangle (:constructor rectangle (width height)))
  width
  height)

(defun area (rectangle)
  (* (rectangle-width rectangle) (rectangle-height rectangle)))
