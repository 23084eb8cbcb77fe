;;;; The port of UIOP/PATHNAME.

(defparameter *unspecific-pathname-type* :unspecific
  "The type of a pathname that has none, and takes none from defaults.")
