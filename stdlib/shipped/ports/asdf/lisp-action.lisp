;;;; The port of ASDF/LISP-ACTION.

(defun perform-lisp-load-fasl (operation component)
  "Load the object of COMPONENT, as this image has made or checked it. Others may share the file."
  (if-let (object (first (input-files operation component)))
    (let ((*package* (find-package '#:common-lisp-user)))
      (multiple-value-bind (octets truename) (read-checked-object object component)
        (with-muffled-loader-conditions ()
          (funcl-internals::call-as-load
           object truename (lambda ()
                             (let ((funcl-internals::*object-source* (component-pathname component)))
                               (funcl-internals::load-octets octets object (native-namestring object))))))))))
