;;;; Its code for SBCL finds definitions through SBCL's compiler. For other Lisps it asks Swank.

(:read-as :funcl)
