;;;; Objects (sections 3.4.2, 3.4.3, 7.6.4 and 7.6.5): the lambda lists of generic functions and methods.

(in-package "FUNCL-INTERNALS")

(defstruct (signature (:copier nil) (:predicate nil))
  "A parsed lambda list. An optional parameter is (variable initform supplied-variable), and a keyword
parameter is the same with its keyword in front."
  (required '() :type list)
  (specializers '() :type list)
  (optional '() :type list)
  (rest nil :type symbol)
  (key-p nil)
  (keys '() :type list)
  (allow-other-keys-p nil)
  (auxiliary '() :type list))

(defun split-lambda-list (lambda-list keywords)
  "Return a (keyword . parameters) entry for each part of LAMBDA-LIST, with NIL for the required part.
KEYWORDS are the lambda-list keywords that it may have, in order."
  (unless (%proper-list-p lambda-list)
    (%simple-program-error "The lambda list ~S is not a proper list." lambda-list))
  (let ((parts (list (list nil))))
    (dolist (item lambda-list)
      (cond ((not (member item lambda-list-keywords))
             (push item (rest (first parts))))
            ((member item keywords)
             (setf keywords (rest (member item keywords)))
             (push (list item) parts))
            (t
             (%simple-program-error "~S is out of place in the lambda list ~S." item lambda-list))))
    (mapcar (lambda (part) (cons (first part) (reverse (rest part)))) parts)))

(defun signature-variables (signature)
  "Return the variables that SIGNATURE binds, other than the auxiliary ones."
  (remove nil (append (signature-required signature)
                      (loop for (name nil supplied) in (append (signature-optional signature)
                                                               (mapcar #'rest (signature-keys signature)))
                            collect name collect supplied)
                      (list (signature-rest signature)))))

(defun check-distinct-parameters (signature lambda-list)
  "Return SIGNATURE, that of LAMBDA-LIST, which must have no variable and no keyword twice."
  (dolist (names (list (signature-variables signature) (signature-keywords signature)) signature)
    (loop for (name . others) on names
          when (member name others)
            do (%simple-program-error "~S appears twice in the lambda list ~S." name lambda-list))))

(defun parse-signature (lambda-list kind)
  "Parse LAMBDA-LIST. KIND is :GENERIC for that of a generic function, or :METHOD for a specialized one."
  (let ((parts (split-lambda-list lambda-list `(&optional &rest &key &allow-other-keys
                                                          ,@(when (eq kind :method) '(&aux))))))
    (labels ((malformed (item)
               (%simple-program-error "~S is not a valid parameter in the lambda list ~S." item lambda-list))
             (part (keyword)
               (rest (assoc keyword parts)))
             (parameter-name (item)
               (if (and (symbolp item) (not (constantp item))) item (malformed item)))
             (fields (item limit)
               (cond ((atom item) (list item))
                     ((and (%proper-list-p item) (<= (length item) (if (eq kind :method) limit 1))) item)
                     (t (malformed item))))
             (defaulted (name fields)
               (list (parameter-name name) (second fields) (and (cddr fields) (parameter-name (third fields)))))
             (required (item)
               (parameter-name (if (and (eq kind :method) (typep item '(cons t (cons t null)))) (first item) item)))
             (optional (item)
               (let ((fields (fields item 3)))
                 (defaulted (first fields) fields)))
             (key (item)
               (let* ((fields (fields item 3))
                      (name (first fields)))
                 (typecase name
                   (symbol (cons (intern (symbol-name name) "KEYWORD") (defaulted name fields)))
                   ((cons symbol (cons t null)) (cons (first name) (defaulted (second name) fields)))
                   (t (malformed item))))))
      (when (and (assoc '&rest parts) (/= (length (part '&rest)) 1))
        (malformed (assoc '&rest parts)))
      (when (and (assoc '&allow-other-keys parts) (or (part '&allow-other-keys) (not (assoc '&key parts))))
        (malformed (assoc '&allow-other-keys parts)))
      (dolist (item (part '&aux))
        (parameter-name (first (fields item 2))))
      (check-distinct-parameters
       (make-signature :required (mapcar #'required (part nil))
                       :specializers (loop for item in (part nil)
                                           collect (if (typep item '(cons t cons)) (second item) t))
                       :optional (mapcar #'optional (part '&optional))
                       :rest (and (part '&rest) (parameter-name (first (part '&rest))))
                       :key-p (and (assoc '&key parts) t)
                       :keys (mapcar #'key (part '&key))
                       :allow-other-keys-p (and (assoc '&allow-other-keys parts) t)
                       :auxiliary (part '&aux))
       lambda-list))))

(defun extract-lambda-list (specialized-lambda-list)
  "Return SPECIALIZED-LAMBDA-LIST without its specializers."
  (let ((required (signature-required (parse-signature specialized-lambda-list :method))))
    (append required (nthcdr (length required) specialized-lambda-list))))

(defun extract-specializer-names (specialized-lambda-list)
  "Return the specializer names of the required parameters in SPECIALIZED-LAMBDA-LIST."
  (signature-specializers (parse-signature specialized-lambda-list :method)))

(defun signature-variadic-p (signature)
  (and (or (signature-rest signature) (signature-key-p signature)) t))

(defun signature-positional-count (signature)
  (+ (length (signature-required signature)) (length (signature-optional signature))))

(defun signature-arity (signature)
  "Return the number of arguments that SIGNATURE takes, or NIL if that can vary."
  (and (not (signature-optional signature))
       (not (signature-variadic-p signature))
       (length (signature-required signature))))

(defun signature-keywords (signature)
  (mapcar #'first (signature-keys signature)))

(defun accepted-keywords (signatures)
  "Return the keywords that SIGNATURES accept between them, or T if they accept all."
  (or (and (some #'signature-allow-other-keys-p signatures) t)
      (mapcan #'signature-keywords signatures)))

(defun implied-generic-lambda-list (signature)
  "Return the lambda list of the generic function that a method with SIGNATURE creates."
  `(,@(signature-required signature)
    ,@(when (signature-optional signature)
        `(&optional ,@(mapcar #'first (signature-optional signature))))
    ,@(when (signature-rest signature) `(&rest ,(signature-rest signature)))
    ,@(when (signature-key-p signature) '(&key))))

(defun signature-incongruence (generic method)
  "Return a phrase that says why the signature METHOD does not fit the signature GENERIC, or NIL if it does."
  (cond ((/= (length (signature-required generic)) (length (signature-required method)))
         "they differ in the number of required parameters")
        ((/= (length (signature-optional generic)) (length (signature-optional method)))
         "they differ in the number of optional parameters")
        ((not (eq (signature-variadic-p generic) (signature-variadic-p method)))
         "only one of them has &REST or &KEY")
        ((and (signature-key-p method)
              (not (signature-allow-other-keys-p method))
              (not (signature-allow-other-keys-p generic))
              (not (subsetp (signature-keywords generic) (signature-keywords method))))
         "the method does not accept all the keywords of the generic function")))

(defun lambda-list-arity (lambda-list)
  "Return the least number of arguments that LAMBDA-LIST takes, and the greatest or NIL."
  (values (or (position-if (lambda (item) (member item lambda-list-keywords)) lambda-list) (length lambda-list))
          (unless (intersection '(&rest &key) lambda-list)
            (length (remove '&optional (ldiff lambda-list (member '&aux lambda-list)))))))
