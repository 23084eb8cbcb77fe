# The linker and LOAD refuse an object that assumes another definition, and name its source. Other changes are accepted.
try() { # label, the definitions, a use of them, and a sed script that changes the definitions
    echo "$2" > a.lisp
    echo "(defun main () (princ $3) (terpri))" > b.lisp
    funclc a.lisp -o a.fco && funclc b.lisp -o b.fco --load a.fco || exit
    sed -i "$4" a.lisp && funclc a.lisp -o a.fco || exit
    echo "$1"
    { funcl-ld a.fco b.fco --entry cl-user::main -o app && ./app; } 2>&1 | grep -o 'b.fco was.*\|^[0-9].*'
    funcl --load a.fco --load b.fco --eval '(main)' 2>&1 </dev/null | grep -o 'Recompile.*\|^[0-9].*'
}
try "a slot added" '(defstruct p (x 1))' '(p-x (make-p))' 's/(x 1)/w (x 1)/'
try "a deftype under a slot" '(deftype e () (quote fixnum)) (defstruct p (x 1 :type e)) (defvar *p* (make-p))' \
    '(p-x *p*)' 's/fixnum/integer/'
try "a forward reference" \
    '(defstruct p (q nil :type (or null q))) (defstruct q (x 1)) (defvar *p* (make-p :q (make-q)))' \
    '(q-x (p-q *p*))' 's/(x 1)/w (x 1)/'
try "a list structure" '(defstruct (p (:type list)) (x 1)) (defvar *p* (make-p))' '(p-x *p*)' 's/(x 1)/w (x 1)/'
try "a deftype" '(deftype e () (quote (mod 5)))' '(the e 1)' 's/5/6/'
try "a constant" '(defconstant +a+ 2) (defconstant +n+ (* 5 +a+))' '+n+' 's/+a+ 2/+a+ 3/'
try "an initial form and a docstring" '(deftype e () "A" t) (defstruct p (x 1 :type e)) (defvar *p* (make-p))' \
    '(the e (p-x *p*))' 's/x 1/x 2/; s/"A"/"B"/'
try "a constant that each process computes" '(defconstant +n+ (random 1000000 (make-random-state t)))' \
    '(min 0 +n+)' 's/$/ /'

echo "a stale definition"
echo '(defstruct p x)' > a.lisp
echo '(defstruct q (p nil :type p))' > b.lisp
funclc a.lisp -o a.fco && funclc b.lisp -o b.fco --load a.fco && sed -i 's/x/w x/' a.lisp && funclc a.lisp -o a.fco
funcl-ld a.fco b.fco -o app 2>&1 | grep -o 'Recompile.*'

echo "compiled again in the same process"
echo '(defstruct p (q nil :type (or null q))) (defstruct q (p nil :type (or null p))) (deftype e () (quote p))' > c.lisp
funclc c.lisp -o first.fco
funcl --load c.lisp --eval '(compile-file "c.lisp")' </dev/null
cmp first.fco c.fco && echo "the same bytes"

echo "used before it changes, in one file"
echo '(defstruct p x)' > a.lisp
echo '(defun use (p) (p-x p)) (defstruct p w x)' > c.lisp
funcl --load a.lisp --eval '(compile-file "c.lisp")' --eval '(compile-file "c.lisp")' </dev/null 2>&1 |
    grep -c 'old definition'
