;;;; Its own checker has proved the types of the code that it generates, so it has SBCL's compiler trust them, but for
;;;; the Lisp within. Its tail calls depend on that.

(:instead-of (sb-c::type-check 0))

(safety 0)

(:instead-of (sb-c::type-check 1) (sb-c::type-check ,type-check))

(safety 1)
