;;;; Ironclad makes its modular arithmetic inline only in the Lisps that it knows to compile that well.

(defun ironclad-implementation-features ()
  '(:ironclad-fast-mod32-arithmetic :ironclad-fast-mod64-arithmetic))
