;;;; It takes funcl's version for that of an old SBCL.

(:instead-of (pushnew older-sbcl))

nil
