;; compile-error: NOWHERE
;; line: 3
(print 'nowhere:thing)
