/* The kernel starts the C heap at a random place up to 1 GiB above the last segment. This segment keeps it
   clear of the Lisp heap's spaces, which end here. */
SECTIONS { .funcl.top 0x80000000 : { . += 8; } } INSERT AFTER .bss;
