# An image seeds again the random states that chance seeded, and their copies. Equal ones stay equal, and others repeat.
cat > app.lisp <<'L'
(defvar *fixed* (make-random-state))
(defvar *chance* (make-random-state t))
(defvar *twin* (make-random-state *chance*))
(defvar *orphan* (make-random-state (make-random-state t)))
(defvar *given* #S(random-state :a 1 :b 2 :c 3 :d 4))
(setf *random-state* (make-random-state t))
(let ((hidden (make-random-state t))) (defun hidden () hidden))
(defun draw (state) (random (expt 2 100) state))
(defun main ()
  (format t "~{~D~%~}" (mapcar #'draw (list *fixed* *given* *chance* *twin* *orphan* *random-state* (hidden)
                                            (load-time-value (make-random-state t))))))
L
compare() { echo "$1 $(paste <("./$1") <("./$1") | awk '{ printf "%s ", $1 "" == $2 "" ? "same" : "new" }')$("./$1" | sort -u | wc -l)"; }
for name in preloaded again; do funclc --exe app.lisp --entry cl-user::main --preload -o $name; done
cmp preloaded again && compare preloaded
funcl --load app.lisp --eval '(let ((before (make-random-state *chance*)))
                                (funcl:save-image "saved")
                                (format t "saver keeps its seed: ~A~%" (= (draw before) (draw *chance*))))' </dev/null
./saved --eval '(funcl:save-image "resaved" :entry (quote main))' </dev/null
compare resaved
funcl --eval '(let ((state (make-random-state t)))
                (format t "reads back: ~A~%" (equalp state (read-from-string (prin1-to-string state)))))' </dev/null
