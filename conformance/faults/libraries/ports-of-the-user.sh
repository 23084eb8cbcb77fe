# A user's port changes how a library is read and not its files, a change to it is compiled, and a gone target is noted.
# needs: cl-asdf
mkdir -p shapes ports/shapes ports/shared
echo '(defsystem "shapes" :serial t :components ((:file "main") (:file "machine")))' >shapes/shapes.asd
cat >shapes/main.lisp <<'L'
(defun word-size () #+sbcl sb-vm:n-word-bits)
(defun portable () #+sbcl sb-vm:n-fixnum-bits #-sbcl :portable)
(defun kept () (list #+sbcl :sbcl #+fast :fast #+sbcl (sb-c::hint 1)))
L
echo '(sb-c:define-vop (machine))' >shapes/machine.lisp
cat >ports/shapes/port.lisp <<'L'
(:features :fast)
(:include "shared")
(defun word-size () 64)
(defun renamed () nil)
(:portably (defun portable))
(:instead-of (sb-c::hint))
(:after (defun kept))
(defun added () :added)
L
echo '(:instead-of-file "machine") (defun machine () :ours)' >ports/shared/port.lisp
export CL_SOURCE_REGISTRY=$PWD/shapes/ FUNCL_PORTS=$PWD/ports
run() { funcl --no-userinit --system shapes --eval '(print (list (word-size) (portable) (kept) (added) (machine)))' 2>&1 </dev/null; }
run
sed -i 's/64/32/; /renamed/d' ports/shapes/port.lisp
run
