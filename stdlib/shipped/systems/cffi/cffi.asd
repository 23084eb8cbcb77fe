;;;; The installed CFFI, on funcl's back end. Its own definition refuses a Lisp that it does not know.

(defsystem "cffi"
  :description "The Common Foreign Function Interface."
  :depends-on ("uiop" "alexandria" "trivial-features" "babel")
  :in-order-to ((test-op (test-op "cffi-tests")))
  :serial t
  :components ((:file "cffi-funcl")
               (:module "src"
                :pathname #.(uiop:subpathname (funcl-asdf:installed-system-directory "cffi") "src/")
                :serial t
                :components ((:file "package") (:file "utils") (:file "libraries") (:file "early-types")
                             (:file "types") (:file "enum") (:file "strings") (:file "structures")
                             (:file "functions") (:file "foreign-vars") (:file "features")))
               (:file "carried-libraries")))

;; CFFI's own definition states no version either, and satisfies any that is asked for.
(defmethod version-satisfies ((system (eql (find-system "cffi"))) version)
  (declare (ignore version))
  t)

(defsystem "cffi/c2ffi"
  :description "ASDF components for the bindings that c2ffi describes."
  :depends-on ("alexandria" "cffi")
  :pathname #.(uiop:subpathname (funcl-asdf:installed-system-directory "cffi") "src/c2ffi/")
  :serial t
  :components ((:file "package") (:file "c2ffi") (:file "asdf")))

(defsystem "cffi/c2ffi-generator"
  :description "Writes those bindings."
  :depends-on ("cffi/c2ffi" "cl-ppcre" "cl-json")
  :pathname #.(uiop:subpathname (funcl-asdf:installed-system-directory "cffi") "src/c2ffi/")
  :components ((:file "generator")))
