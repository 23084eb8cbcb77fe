.pushsection .text.funcl_stubs, "ax", @progbits

// Marks the thread as running, in Lisp's float mode. It clears the zero flag if Rust has more to do, and changes r10.
.macro leave_c thread
    stmxcsr [\thread + {LAST_FLOAT_MODE}]
    ldmxcsr [\thread + {LISP_FLOAT_MODE}]
    mov byte ptr [\thread + {ACTIVITY}], {RUNNING}
    mov r10d, [\thread + {LAST_FLOAT_MODE}]
    xor r10d, [\thread + {C_FLOAT_MODE}]
    or r10d, [\thread + {DUTIES}]
.endm

// Calls the C function in r11 on its registers, of which eax counts the floats, and on the first r10 words of the
// buffer. Compiled code makes a call that needs no buffer by itself.
stub funcl_long_foreign_call
    mov [r14 + {EXIT_FRAME}], rsp
    mov [r14 + {POINTER}], r15
    mov rbx, rsp
    lea rbp, [8 * r10]
    sub rsp, rbp
    and rsp, -16
1:  mov rbp, [r14 + 8 * r10 + {BUFFER} - 8]
    mov [rsp + 8 * r10 - 8], rbp
    dec r10
    jnz 1b
    ldmxcsr [r14 + {C_FLOAT_MODE}]
    mov byte ptr [r14 + {ACTIVITY}], {OUTSIDE}
    call r11
    mov rsp, rbx
    leave_c r14
    je 2f
    call funcl_rejoin
2:  mov r15, [r14 + {POINTER}]
    ret

// A C function that calls another, whose result is a structure in two registers. It passes its own registers on. Its
// stack arguments are that function, the place for rax, rdx, xmm0 and xmm1, a count, and so many words to pass on.
stub funcl_call_for_pair
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov r11, [rbp + 32]
    lea r10, [8 * r11]
    sub rsp, r10
    and rsp, -16
    jmp 2f
1:  mov r10, [rbp + 40 + 8 * r11]
    mov [rsp + 8 * r11], r10
2:  dec r11
    jns 1b
    call [rbp + 16]
    mov r11, [rbp + 24]
    mov [r11], rax
    mov [r11 + 8], rdx
    movsd qword ptr [r11 + 16], xmm0
    movsd qword ptr [r11 + 24], xmm1
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc

// Where a thread goes on that has faulted in C. It makes the foreign call a call of the stub in r12, with rbx in r11.
stub funcl_abandon_c
    mov rsp, [r14 + {EXIT_FRAME}]
    leave_c r14
    call funcl_rejoin
    mov r15, [r14 + {POINTER}]
    mov r11, rbx
    jmp r12

// Calls the symbol in rbx on rbp.
stub funcl_report_fault
    mov r10, rbx
    mov rdi, rbp
    mov eax, 1
    jmp [r10 + {SYMBOL_ENTRY}]

// Where C enters a callback, with its number in r10 and the symbol to call in r11. The frame holds the six integer
// registers and the eight float ones, then two words of its own, and then come the arguments on the stack.
stub funcl_callback
    push rbp
    sub rsp, 112
    .set index, 0
    .irp name, rdi, rsi, rdx, rcx, r8, r9
    mov [rsp + 8 * index], \name
    .set index, index + 1
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movsd qword ptr [rsp + 48 + 8 * \number], xmm\number
    .endr
    push r10
    push r11
    call funcl_rust_calling_thread
    pop rsi
    pop rdx
    mov rbp, rax
    test rax, rax
    jz 3f
    leave_c rbp
    jne 2f
    add rdx, rdx
    mov [rbp + {BUFFER}], rdx
    mov rdx, rsp
    add rdx, rdx
    mov [rbp + {BUFFER} + 8], rdx
    mov rdi, rbp
    mov edx, 2
    mov rcx, [rsi + {SYMBOL_ENTRY}]
    call funcl_enter
    mov rax, rbp
    cmp qword ptr [rbp + {TARGET}], 0
    jne 1f
    mov byte ptr [rbp + {ACTIVITY}], {OUTSIDE}
5:  ldmxcsr [rbp + {C_FLOAT_MODE}]
4:  mov rax, [rsp]
    movq xmm0, rax
    add rsp, 112
    pop rbp
    ret
    // Rust does the same where the thread has duties, or must be attached.
2:  mov byte ptr [rbp + {ACTIVITY}], {OUTSIDE}
3:  mov rdi, rsp
    call funcl_rust_callback
    test rax, rax
    jnz 1f
    test rbp, rbp
    jnz 5b
    jmp 4b
    // An exit abandons the frames of C, as longjmp does.
1:  mov r14, rax
    call funcl_rejoin
    mov qword ptr [r14 + {LIVE_BUFFER}], 0
    mov r15, [r14 + {POINTER}]
    mov r10, [r14 + {TARGET}]
    mov rax, [r14 + {BUFFER}]
    mov rdx, [r14 + {VALUE_COUNT}]
    jmp funcl_unwind

.popsection
