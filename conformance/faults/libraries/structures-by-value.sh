# CFFI passes and returns structures by value as C does: in integer registers, in float registers, in both and in memory.
# needs: cl-asdf cl-cffi gcc
cat >shapes.c <<'C'
struct mixed { int count; double weight; };
struct pair { float x, y; };
struct large { long a, b, c; };
struct mixed heavier(struct mixed it, double by) { it.count++; it.weight *= by; return it; }
struct pair swapped(struct pair it) { return (struct pair){it.y, it.x}; }
struct large summed(int first, struct large it, struct mixed last) { it.c = first + it.a + it.b + last.count; return it; }
C
cc -shared -fPIC shapes.c -o libshapes.so
cat >main.lisp <<'L'
(cffi:load-foreign-library (truename "libshapes.so"))
(cffi:defcstruct mixed (count :int) (weight :double))
(cffi:defcstruct pair (x :float) (y :float))
(cffi:defcstruct large (a :long) (b :long) (c :long))
(cffi:defcfun "heavier" (:struct mixed) (it (:struct mixed)) (by :double))
(cffi:defcfun "swapped" (:struct pair) (it (:struct pair)))
(cffi:defcfun "summed" (:struct large) (first :int) (it (:struct large)) (last (:struct mixed)))
(let ((mixed (heavier '(count 1 weight 1.5d0) 3d0)))
  (format t "~S ~S ~S ~S~%" (getf mixed 'count) (getf mixed 'weight) (getf (swapped '(x 1.0 y 2.0)) 'x)
          (getf (summed 1 '(a 10 b 100 c 0) mixed) 'c)))
L
funcl --no-userinit --system cffi --load main.lisp </dev/null 2>log || cat log
