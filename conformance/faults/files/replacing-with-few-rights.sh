# :supersede keeps a file that may not be written, or whose new contents do not fit, and needs no right to its folder.
cat > save.lisp <<'L'
(destructuring-bind (name how) (funcl:arguments)
  (princ (handler-case
             (with-open-file (s name :direction :output :if-exists :supersede)
               (write-line "NEW" s)
               (cond ((string= how "abort") (finish-output s) (error "abort"))
                     ((string= how "overflow") (ignore-errors (dotimes (i 100000) (write-line "more" s)))))
               "saved")
           (file-error () "file error")
           (stream-error () "stream error")
           (error () "aborted"))))
L
funclc --exe save.lisp -o save
# Root has every right, so it gives them up.
powerless=; [ "$(id -u)" = 0 ] && powerless="setpriv --bounding-set=-all --inh-caps=-all"
try() { echo "$1 $2: $($powerless ./save "$1" "$2") $(head -n 2 "$1") $(stat -c %a "$1")"; }
umask 022; mkdir closed; for name in read-only write-only private closed/f; do echo OLD > $name; done
chmod 444 read-only; chmod 200 write-only; chmod 600 private; chmod 555 closed
try read-only close
$powerless ./save write-only abort; chmod 600 write-only; echo " $(cat write-only)"
(ulimit -f 64; try private overflow; try closed/f overflow)
for how in abort close; do try private $how; try closed/f $how; done
chmod 755 closed; ls -A . closed | grep -c '^\.funcl'
