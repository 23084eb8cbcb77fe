# What a program stores in the objects and symbols of its image outlives full collections that move it.
funcl --eval '(progn (defvar *vector* (make-array 100000 :initial-element nil))
                     (defvar *list* (make-list 100000))
                     (defvar *weak* (make-hash-table :weakness :key :size 100))
                     (defvar *symbols* (loop for number below 3000 collect (intern (format nil "S~D" number))))
                     (funcl:save-image "image"))' < /dev/null
FUNCL_GC_VERIFY=1 ./image --eval '
(let ((garbage (make-list 50000))
      (values (loop for number below 30
                    collect (cons (make-symbol (format nil "~D" number)) (eval `(lambda () ,number))))))
  (funcl:gc :full t)
  (loop for value in values for index from 0
        do (setf (svref *vector* (* index 3331)) (copy-list value)
                 (nth (* index 3331) *list*) (car value)
                 (symbol-value (nth (* index 97) *symbols*)) (copy-list value)
                 (get (nth (+ (* index 97) 50) *symbols*) :value) (copy-list value)
                 (gethash (car value) *weak*) (list index)
                 (gethash (list index) *weak*) t))
  (funcl:gc)
  (setq *print-pretty* (null garbage)))' --eval '
(flet ((total (values)
         (loop for (symbol . function) in (remove nil values)
               sum (+ (parse-integer (symbol-name symbol)) (funcall function)))))
  (funcl:gc :full t)
  (funcl:gc :full t)
  (format t "~D ~D ~D ~D ~D~%"
          (total (coerce *vector* (quote list)))
          (total (mapcar (function symbol-value) (remove-if-not (function boundp) *symbols*)))
          (total (mapcar (lambda (symbol) (get symbol :value)) *symbols*))
          (loop for symbol in *list* when symbol sum (first (gethash symbol *weak*)))
          (hash-table-count *weak*)))' < /dev/null
