;; expect: {"name":"a\"b","sizes":[1,2.5,null]}

(asdf:load-system "yason")

(yason:encode (yason:parse "{\"name\": \"a\\u0022b\", \"sizes\": [1, 2.5, null]}"))
