;;;; The port of CFFI passes structures by value itself, and faster.

(:instead-of (setf *foreign-structures-by-value*))
