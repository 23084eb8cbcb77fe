;;;; Its code for SBCL only looks for the C compiler that built SBCL. Without that it uses the system's.

(:read-as :funcl)
