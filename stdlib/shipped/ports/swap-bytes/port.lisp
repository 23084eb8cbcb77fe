;;;; Its code for SBCL is only for SBCL's assembler.

(:read-as :funcl)
