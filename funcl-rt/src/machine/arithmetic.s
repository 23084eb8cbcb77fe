// Generic arithmetic on what is not two fixnums. The operands are in r10 and r11. A stub returns with the carry flag
// clear and the result in r11, or declines: the carry flag is set, and r11 counts the operands in the buffer.
// A comparison's result is NIL or 0. The stubs change only r10, r11, xmm14, xmm15 and the flags.
.pushsection .text.funcl_stubs, "ax", @progbits

.macro save_operands
    mov [r14 + {BUFFER}], r10
    mov [r14 + {BUFFER} + 8], r11
.endm

// Decodes an immediate double whose tag has been subtracted.
.macro decode_double register, float
    ror \register, {DOUBLE_ROTATION}
    add \register, [rip + .Luntagged_bias]
    movq \float, \register
.endm

// Leaves both operands as doubles in xmm14 and xmm15 and goes on, or goes to `mixed`.
.macro two_immediate_doubles mixed
    save_operands
    sub r10, {DOUBLE_TAG}
    sub r11, {DOUBLE_TAG}
    test r10b, 7
    jnz \mixed
    test r11b, 7
    jnz \mixed
    decode_double r10, xmm14
    decode_double r11, xmm15
.endm

// After that has failed, sends bignums, ratios and fixnums that overflow to `exact`.
.macro divert_exact_objects exact
    test r10b, 1
    jz 7f
    test r11b, 1
    jnz \exact
7:
    divert_exact_object r10, r10b, \exact
    divert_exact_object r11, r11b, \exact
.endm
.macro divert_exact_object register, low_byte, exact
    add \register, {DOUBLE_TAG} - 3
    test \low_byte, 7
    jnz 8f
    cmp byte ptr [\register], {BOXED_DOUBLE}
    jne \exact
8:
.endm

// Returns xmm14 if it is an immediate double.
.macro return_double otherwise
    movq r11, xmm14
    add r11, [rip + .Lbias]
    rol r11, {DOUBLE_ROTATION}
    lea r10d, [r11 - {DOUBLE_TAG}]
    test r10b, 7
    jnz \otherwise
    ret
.endm

// Loads a word of the buffer as a double, exactly, and adds a bit to r11: 1 for a single float, 2 for a double,
// 4 for a fixnum that only a double can hold, and 8 for anything else.
.macro load_operand offset, float
    mov r10, [r14 + {BUFFER} + \offset]
    test r10b, 1
    jnz 1f
    sar r10, 1
    xorps \float, \float
    cvtsi2sd \float, r10
    add r10, 1 << 24
    shr r10, 25
    jz 5f
    or r11d, 4
    mov r10, [r14 + {BUFFER} + \offset]
    sar r10, 54
    inc r10
    cmp r10, 1
    jbe 5f
    jmp 4f
1:  cmp r10b, {SINGLE}
    jne 2f
    shr r10, 32
    movd \float, r10d
    cvtss2sd \float, \float
    or r11d, 1
    jmp 5f
2:  or r11d, 2
    sub r10, {DOUBLE_TAG}
    test r10b, 7
    jnz 3f
    decode_double r10, \float
    jmp 5f
3:  add r10, {DOUBLE_TAG} - 3
    test r10b, 7
    jnz 4f
    cmp byte ptr [r10], {BOXED_DOUBLE}
    movsd \float, qword ptr [r10 + 8]
    je 5f
4:  or r11d, 8
5:
.endm

.p2align 3
.Lbias:
    .quad {DOUBLE_BIAS}
.Luntagged_bias:
    .quad ({DOUBLE_TAG} << (64 - {DOUBLE_ROTATION})) - {DOUBLE_BIAS}

.Lload_operands:
    xor r11d, r11d
    load_operand 8, xmm15
.Lload_first_operand:
    load_operand 0, xmm14
    ret

stub funcl_shift
    save_operands
    or r10, r11
    test r10b, 1
    jnz .Ldecline
    mov r10, rcx
    mov rcx, r11
    mov r11, [r14 + {BUFFER}]
    sar rcx, 1
    js 1f
    cmp rcx, 63
    ja 2f
    shl r11, cl
    sar r11, cl
    cmp r11, [r14 + {BUFFER}]
    jne 2f
    shl r11, cl
    mov rcx, r10
    clc
    ret
1:  neg rcx
    cmp rcx, 63
    jbe 3f
    mov ecx, 63
3:  sar r11, cl
    mov rcx, r10
    and r11, -2
    ret
2:  mov rcx, r10
    jmp .Ldecline

// A fixnum over a positive one that divides it needs no ratio.
stub funcl_divide
    test r10b, 1
    jnz funcl_divide_floats
    test r11b, 1
    jnz funcl_divide_floats
    save_operands
    test r11, r11
    jle .Ldecline
    xchg rax, r10
    push rdx
    cqo
    idiv r11
    lea r11, [rax + rax]
    mov rax, r10
    test rdx, rdx
    pop rdx
    jnz .Ldecline
    ret

// The product of two natural fixnums modulo a third, which is in the buffer, with no bignum in between.
stub funcl_multiply_modulo
    save_operands
    push rax
    push rdx
    mov rax, r10
    mov rdx, [r14 + {BUFFER} + 16]
    or r10, r11
    or r10, rdx
    rol r10, 1
    test r10b, 3
    jnz 1f
    mov r10, rdx
    shr r11, 1
    mul r11
    cmp rdx, r10
    jae 1f
    div r10
    mov r11, rdx
    clc
    jmp 2f
1:  mov r11d, 3
    stc
2:  pop rdx
    pop rax
    ret

// Calls the function that r11 numbers on xmm0. Unlike the other stubs, it keeps only the registers that C keeps.
stub funcl_math
    // A profiler walks the stack from here.
    mov [r14 + {EXIT_FRAME}], rsp
    push rbx
    mov rbx, rsp
    and rsp, -16
    lea r10, [rip + {math_functions}]
    call [r10 + 8 * r11]
    mov rsp, rbx
    pop rbx
    ret

stub funcl_decline
    save_operands
.Ldecline:
    mov r11d, 2
    stc
    ret

// These keep nothing on the stack where a float operation can trap.
.globl funcl_float_stubs_start
funcl_float_stubs_start:

// Rounding the double result of an operation on singles gives the right single.
.macro arithmetic name, instruction, single_instruction
stub \name
    two_immediate_doubles 2f
1:  \instruction xmm14, xmm15
    return_double .Ldecline
2:  cmp r10b, {SINGLE} - {DOUBLE_TAG}
    jne 3f
    cmp r11b, {SINGLE} - {DOUBLE_TAG}
    jne 3f
    shr r10, 32
    shr r11, 32
    movd xmm14, r10d
    movd xmm15, r11d
    \single_instruction xmm14, xmm15
    jmp .Lreturn_single_bits
3:  divert_exact_objects .Lexact_\name
    call .Lload_operands
    cmp r11d, 8
    jae .Ldecline
    test r11b, 2
    jnz 1b
    cmp r11d, 1
    jne .Ldecline
    \instruction xmm14, xmm15
    jmp .Lreturn_single
.endm
arithmetic funcl_add, addsd, addss
arithmetic funcl_subtract, subsd, subss
arithmetic funcl_multiply, mulsd, mulss
arithmetic funcl_divide_floats, divsd, divss

.macro comparison name, holds
stub \name
    two_immediate_doubles 2f
1:  xor r10d, r10d
    mov r11d, {NIL}
    ucomisd xmm15, xmm14
    jp 3f
    cmov\holds r11, r10
3:  clc
    ret
2:  divert_exact_objects .Lexact_\name
    call .Lload_operands
    cmp r11d, 8
    jb 1b
    jmp .Ldecline
.endm
comparison funcl_less, a
comparison funcl_less_or_equal, ae
comparison funcl_number_equal, e

.macro one_operand
    save_operands
    xor r11d, r11d
    call .Lload_first_operand
    cmp r11d, 8
    jae .Ldecline_one
.endm

stub funcl_to_double
    one_operand
    return_double .Ldecline_one
.Ldecline_one:
    mov r11d, 1
    stc
    ret

stub funcl_to_single
    one_operand
.Lreturn_single:
    cvtsd2ss xmm14, xmm14
.Lreturn_single_bits:
    movd r11d, xmm14
    shl r11, 32
    or r11, {SINGLE}
    ret

.globl funcl_float_stubs_end
funcl_float_stubs_end:

.popsection
