;;;; *FEATURES* already follows the conventions that this system brings to other implementations.

(defsystem "trivial-features"
  :description "Consistent *FEATURES*.")
