;;;; Nibbles as SBCL has it, with infinities and NaNs, but without the templates for SBCL's compiler.

(:instead-of-file "fndb" "nib-tran" "x86-vm" "x86-64-vm")

(:instead-of (declare (optimize (insert-array-bounds-checks))))
