;;;; Lexical environments and timing.

(:instead-of (defmethod environment-p ((environment lexenv))))

(defmethod environment-p ((environment cons))
  t)

(defun visible-entries (environment kinds)
  "Return the entries of ENVIRONMENT that have the first of KINDS, unless one of any of KINDS hides them."
  (remove (first kinds)
          (remove-duplicates (remove-if-not (lambda (entry) (member (first entry) kinds)) environment)
                             :key #'second :test #'equal :from-end t)
          :key #'first :test-not #'eq))

(defmethod lexical-variables ((environment cons))
  (loop for (nil name) in (visible-entries environment '(:variable :symbol-macro))
        unless (assoc 'ignore (nth-value 2 (funcl-cltl2:variable-information name environment)))
          collect name))

(defmethod lexical-functions ((environment cons))
  (mapcar #'second (visible-entries environment '(:function :macro))))

(defmethod lexical-macros ((environment cons))
  (mapcar #'rest (visible-entries environment '(:macro :function))))

(defmethod lexical-symbol-macros ((environment cons))
  (mapcar #'rest (visible-entries environment '(:symbol-macro :variable))))

(:instead-of (defmethod lexical-variables ((environment lexenv))) (defmethod lexical-functions ((environment lexenv)))
             (defmethod lexical-macros ((environment lexenv))) (defmethod lexical-symbol-macros ((environment lexenv)))
             (defmethod augment-with-function ((env lexenv))) (defmethod augment-with-macro ((env lexenv)))
             (defmethod augment-with-symbol-macro ((env lexenv))))

(:instead-of (defmethod augment-with-variable ((env lexenv))))

(defmethod augment-with-variable ((environment cons) name)
  (funcl-cltl2:augment-environment environment :variable (list name)))

(defmethod augment-with-function ((environment cons) name)
  (funcl-cltl2:augment-environment environment :function (list name)))

(defmethod augment-with-macro ((environment cons) name expander)
  (funcl-cltl2:augment-environment environment :macro (list (list name expander))))

(defmethod augment-with-symbol-macro ((environment cons) name expansion)
  (funcl-cltl2:augment-environment environment :symbol-macro (list (list name expansion))))

(:namesakes)

(defun %collect-timing (function)
  (flet ((readings ()
           (list (get-internal-real-time) (get-internal-run-time) sb-ext:*gc-run-time* (sb-ext:get-bytes-consed)))
         (milliseconds (time)
           (round (* time 1000) internal-time-units-per-second)))
    (let ((before (readings)))
      (funcall function)
      (destructuring-bind (real run collecting bytes) (mapcar #'- (readings) before)
        (make-instance 'timing-info :real-time (milliseconds real) :user-time (milliseconds run)
                                    :gc-time (milliseconds collecting) :bytes-consed bytes)))))
