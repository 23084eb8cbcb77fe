;; expect: 2024-03-01T11:30:00.000000Z

(asdf:load-system "local-time")

(local-time:format-timestring t (local-time:timestamp+ (local-time:parse-timestring "2024-02-28T12:30:00+01:00") 2 :day)
                              :timezone local-time:+utc-zone+)
