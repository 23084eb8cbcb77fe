;; expect: (333338333350000 3 #(0 1 2) :CAUGHT)

(asdf:load-system "lparallel")

(setf lparallel:*kernel* (lparallel:make-kernel 4))

(let ((numbers (coerce (loop for number from 100000 downto 0 collect number) 'vector)))
  (prin1 (list (lparallel:preduce #'+ (lparallel:pmap 'vector (lambda (number) (* number number)) numbers))
               (lparallel:force (lparallel:future 3))
               (subseq (lparallel:psort (subseq numbers 90000) #'<) 0 3)
               (handler-case (lparallel:task-handler-bind ((error #'lparallel:invoke-transfer-error))
                               (lparallel:pmapcar #'/ '(1 0)))
                 (division-by-zero () :caught)))))

(lparallel:end-kernel :wait t)
