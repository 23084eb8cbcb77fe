// Arithmetic on short integers that are not both fixnums, or whose result is none. Entering the runtime would cost more
// than the work. Each label takes its operands from the buffer, and returns or declines as a stub of arithmetic.s.
.pushsection .text.funcl_stubs, "ax", @progbits

.set .LADD, 0
.set .LSUBTRACT, 1
.set .LMULTIPLY, 2
.set .LQUOTIENT, 3
.set .LREMAINDER, 4
// A comparison has this bit, and under it one for each outcome that it accepts.
.set .LCOMPARE, 8
.set .LLESS, 1
.set .LEQUAL, 2

.macro require_short_integer offset
    mov r10, [r14 + {BUFFER} + \offset]
    test r10b, 1
    jz 1f
    sub r10, 3
    test r10b, 7
    jnz .Ldecline
    cmp byte ptr [r10], {BIGNUM}
    jne .Ldecline
    cmp dword ptr [r10 + 4], {SHORT_INTEGER}
    ja .Ldecline
1:
.endm

// Gives an operand's magnitude, its number of words and 1 if it is negative. That of a fixnum goes in the buffer.
.macro magnitude offset, words, length, negative
    mov \words, [r14 + {BUFFER} + \offset]
    sar \words, 1
    jc 1f
    mov \negative, \words
    neg \words
    cmovs \words, \negative
    shr \negative, 63
    mov [r14 + {BUFFER} + 16 + \offset], \words
    lea \words, [r14 + {BUFFER} + 16 + \offset]
    mov \length, 1
    jmp 2f
1:  lea \words, [2 * \words + 1 - 3 + 8]
    movzx \negative, byte ptr [\words - 7]
    mov \length, dword ptr [\words - 4]
2:
.endm

// Sets the flags as for unsigned numbers.
.macro compare_magnitudes
    cmp ecx, edx
    jne 2f
    mov r10d, ecx
1:  mov rax, [rsi + 8 * r10 - 8]
    cmp rax, [rdi + 8 * r10 - 8]
    jne 2f
    sub r10d, 1
    jnz 1b
2:
.endm

// The first magnitude is no less than the second. It leaves in r11 the words that it has written.
.macro combine_magnitudes instruction
    sub ecx, edx
    xor r11d, r11d
1:  mov rax, [rsi + 8 * r11]
    \instruction rax, [rdi + 8 * r11]
    mov [r15 + 8 * r11 + 8], rax
    inc r11d
    dec edx
    jnz 1b
    jrcxz 3f
2:  mov rax, [rsi + 8 * r11]
    \instruction rax, 0
    mov [r15 + 8 * r11 + 8], rax
    inc r11d
    dec ecx
    jnz 2b
3:
.endm

.macro operation label, code
\label:
    mov r11d, \code
    jmp funcl_short_integers
.endm

operation .Lexact_funcl_add, .LADD
operation .Lexact_funcl_subtract, .LSUBTRACT
operation .Lexact_funcl_multiply, .LMULTIPLY
operation .Lexact_funcl_less, .LCOMPARE+.LLESS
operation .Lexact_funcl_less_or_equal, .LCOMPARE+.LLESS+.LEQUAL
operation .Lexact_funcl_number_equal, .LCOMPARE+.LEQUAL
.set .Lexact_funcl_divide_floats, .Ldecline

// These two take a natural number and a positive divisor of one word, for which flooring and truncating agree.
stub funcl_quotient
    save_operands
    operation .Lquotient, .LQUOTIENT
stub funcl_remainder
    save_operands
    operation .Lremainder, .LREMAINDER

// The operands become rsi, ecx and r8, and rdi, edx and r9. The result is made at r15, with its sign in r8.
stub funcl_short_integers
    require_short_integer 0
    require_short_integer 8
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9
    push \register
    .endr
    magnitude 0, rsi, ecx, r8
    magnitude 8, rdi, edx, r9
    test r11b, .LCOMPARE
    jnz .Lcompare_integers
    lea eax, [rcx + rdx]
    lea rax, [r15 + 8 * rax + 8]
    cmp rax, [r14 + {LIMIT}]
    ja .Ldecline_integers
    cmp r11d, .LMULTIPLY
    je .Lmultiply_integers
    ja .Ldivide_integers

    xor r9d, r11d
    compare_magnitudes
    jae 4f
    xchg rsi, rdi
    xchg ecx, edx
    xchg r8d, r9d
4:  cmp r8d, r9d
    jne 5f
    combine_magnitudes adc
    jnc .Lfinish_integer
    mov qword ptr [r15 + 8 * r11 + 8], 1
    inc r11d
    jmp .Lfinish_integer
5:  combine_magnitudes sbb

// It has r11 words, of which the highest may be zeros.
.Lfinish_integer:
    cmp r11d, 1
    je 1f
    cmp qword ptr [r15 + 8 * r11], 0
    jne 2f
    dec r11d
    jmp .Lfinish_integer
1:  mov rax, [r15 + 8]
    mov rdx, 1 << 62
    add rdx, r8
    cmp rax, rdx
    jae 2f
    neg r8
    xor rax, r8
    sub rax, r8
    lea r11, [rax + rax]
    jmp .Lreturn_integer
2:  shl r8d, 8
    mov rax, r11
    shl rax, 32
    lea rax, [rax + r8 + {BIGNUM}]
    mov [r15], rax
    lea rax, [r15 + 3]
    lea r15, [r15 + 8 * r11 + 8]
    mov r11, rax
.Lreturn_integer:
    clc
.Lleave_integers:
    .irp register, r9, r8, rdi, rsi, rdx, rcx, rax
    pop \register
    .endr
    ret
.Ldecline_integers:
    mov r11d, 2
    stc
    jmp .Lleave_integers

.Lcompare_integers:
    cmp r9d, r8d
    jne 4f
    test r8d, r8d
    jz 3f
    xchg rsi, rdi
    xchg ecx, edx
3:  compare_magnitudes
4:  setb al
    sete dl
    lea eax, [rax + 2 * rdx]
    xor edx, edx
    test al, r11b
    mov r11d, {NIL}
    cmovnz r11d, edx
    jmp .Lreturn_integer

// A row for each word of the shorter operand. The first is stored, and the others are added to it.
.Lmultiply_integers:
    xor r8d, r9d
    cmp ecx, edx
    jae 1f
    xchg rsi, rdi
    xchg ecx, edx
1:  lea eax, [rcx + rdx]
    push rax
    push r8
    lea rsi, [rsi + 8 * rcx]
    lea r8, [r15 + 8 * rcx + 8]
    lea r9, [rdi + 8 * rdx]
    neg rcx
    .macro multiply_row accumulates
    mov r11, rcx
    xor r10d, r10d
2:  mov rax, [rdi]
    mul qword ptr [rsi + 8 * r11]
    .if \accumulates
    add rax, [r8 + 8 * r11]
    adc rdx, 0
    .endif
    add rax, r10
    adc rdx, 0
    mov [r8 + 8 * r11], rax
    mov r10, rdx
    inc r11
    jnz 2b
    mov [r8], r10
    .endm
    multiply_row 0
    jmp 4f
3:  multiply_row 1
4:  add r8, 8
    add rdi, 8
    cmp rdi, r9
    jne 3b
    pop r8
    pop r11
    jmp .Lfinish_integer

.Ldivide_integers:
    mov rdi, [rdi]
    dec edx
    or edx, r8d
    or edx, r9d
    jnz .Ldecline_integers
    test rdi, rdi
    jz .Ldecline_integers
    mov r9d, ecx
1:  mov rax, [rsi + 8 * r9 - 8]
    div rdi
    mov [r15 + 8 * r9], rax
    dec r9d
    jnz 1b
    cmp r11d, .LQUOTIENT
    mov r11d, ecx
    je .Lfinish_integer
    mov [r15 + 8], rdx
    mov r11d, 1
    jmp .Lfinish_integer

.popsection
