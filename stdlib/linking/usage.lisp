;;;; What most programs run. The linker puts that together and leaves it plain, and compresses the rest of the library.
;;;; These rules cannot change a result: a function that is missing here is unpacked when it is called.
;;;;
;;;;   (:USUAL name...)         Most runs call these, if the program has them. What they call in turn does not count.
;;;;   (:USUAL-FACTS key...)    Most runs read such facts about the symbols that they come upon.
;;;;   (:SELDOM object...)      These lead to much more than a run uses, so nothing is usual for their sake.
;;;;   (:COMPILING name...)     A program that names one of these is likely to need the compiler.
;;;;   (:OPENING name...)       These open shared libraries. A small program that reaches one stays plain.

(in-package "FUNCL-INTERNALS")

(defun usual-process-functions ()
  '(%start initialize-process set-arguments arguments program-name own-executable-name call-catching-exit
    run-program-entry run-linked-objects entry-function call-as-load global-package %note-origin add-origin %info
    %reset-standard-streams initialize-process-stream release-descriptor-buffers reset-descriptor-buffers
    enable-descriptor-transfers exit end-process run-exit-hooks finish-all-output %flush-standard-streams
    reset-default-pathname %parse-native-namestring parse-physical-namestring parse-physical-directory
    split-at-character type-dot-position assemble-pathname))

(defun usual-data-functions ()
  '(identity string %simple-string subseq %subvector %replace %copy-storage %concatenate-to-vector %position-eql
    %storage-position %compare-whole-strings %compare-ranges %common-prefix %whole-strings-equal %vectors-equal
    %active-elements-equal copy-list nreverse butlast %last %append-2))

(defun usual-stream-functions ()
  '(live-descriptor descriptor-live-p flush-descriptor-stream
    %write-string descriptor-write-string write-char-past-window descriptor-write-char prepare-output-window
    begin-writing copy-into-window encode-output-window keep-room-for-window tally-column encode-utf-8 drain-octets
    read-char-past-window descriptor-read-char read-char-no-hang begin-reading decode-input-window input-window-for
    decode-characters decode-utf-8 buffered-undecodable-length undecodable-length refill-octets receive-octets))

(defun usual-printer-functions ()
  '(%format-literally format-list run-format-control format-control-items make-format-cache-entry parse-format-control
    parse-format-clause parse-directive make-directive parse-directive-parameters parse-directive-parameter
    control-character-at parse-directive-modifiers attach-directive-function parse-directive-text find-nested-directive
    line-overflow-directive-p run-format-items next-format-argument format-aesthetic format-newlines
    output-unescaped output-escaped output-object output-undispatched-object output-built-in-object output-integer
    output-digits output-natural-fixnum))

(defun usual-reader-functions ()
  '(read-object make-token read-next-object read-starting-with call-reader-macro read-left-parenthesis
    read-list-elements collect-token note-token-colon token-object qualified-token-symbol token-number
    token-rational-magnitude skip-token-digits token-digits-value %scan-digits discard-following-whitespace))

(defun usage-rules (classes)
  `((:usual ,@(usual-process-functions) ,@(usual-data-functions) ,@(usual-stream-functions) ,@(usual-printer-functions)
            ,@(usual-reader-functions))
    (:seldom ,@classes)
    (:usual-facts :initializer)
    (:compiling eval compile compile-file load require macroexpand macroexpand-1)
    (:opening connect-library)))
