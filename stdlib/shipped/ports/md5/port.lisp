;;;; The byte order is among funcl's features already.

(:instead-of (pushnew *backend-byte-order*))
