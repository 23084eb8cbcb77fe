;;;; Ironclad as SBCL has it, with its streams and its word arithmetic, but without SBCL's assembler.

(:portably (defun store-data-length) (defmacro define-digest-registers))

(:instead-of-file "fndb" "x86oid-vm" "cpu-features")

(:instead-of (pushnew :ironclad-assembly))

(:instead-of (defun ironclad-implementation-features))

(defun ironclad-implementation-features ()
  '(:ironclad-fast-mod32-arithmetic :ironclad-fast-mod64-arithmetic))
