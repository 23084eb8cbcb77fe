;;;; The printer (chapter 22): PRINT-OBJECT and its default methods.

(in-package "FUNCL-INTERNALS")

(defgeneric print-object (object stream)
  (:documentation "Write the printed form of OBJECT to STREAM and return OBJECT. The printer calls this."))

(defmethod print-object (object stream)
  (output-built-in-object object (%output-stream stream))
  object)

(defmethod print-object ((object standard-object) stream)
  (print-unreadable-object (object stream :type t :identity t))
  object)

(defmethod print-object ((object structure-object) stream)
  (output-structure object (%output-stream stream))
  object)
