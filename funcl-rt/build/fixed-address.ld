/* The kernel starts the C heap at a random place up to 1 GiB above the last segment. The segment of .funcl.top keeps it
   clear of the Lisp heap's spaces, which end here. An image takes the place of that segment, so nothing else may be in
   it: the section that a static C library has after .bss is put first.

   The compiler and the code that is seldom run get segments of their own, which funcl-ld can compress. link_options.rs
   fills those in. Neighbours differ in their access, or else they would share a segment. */
SECTIONS {
    __libc_freeres_ptrs : { *(__libc_freeres_ptrs) }
    .text.compiler 0x1800000 : { COMPILER_CODE }
    .rodata.compiler 0x3000000 : { COMPILER_CONSTANTS }
    .text.seldom 0x3800000 : { SELDOM_CODE }
    .funcl.top 0x80000000 : { . += 8; }
} INSERT AFTER .bss;
