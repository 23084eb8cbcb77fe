;;;; Big floats and the width of a fixnum have portable definitions.

(:features :coalton-portable-bigfloat)

(:portably (defconstant +fixnum-bits+))
