.pushsection .text.funcl_stubs, "ax", @progbits

.macro foreign_stub name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

// Calls the C function in r11 on its registers, of which eax counts the floats, and on the first r10 words of the
// buffer. Compiled code makes a call that needs no buffer by itself.
foreign_stub funcl_long_foreign_call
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
    mov byte ptr [r14 + {ACTIVITY}], {OUTSIDE}
    call r11
    mov rsp, rbx
    mov byte ptr [r14 + {ACTIVITY}], {RUNNING}
    cmp word ptr [r14 + {MUST_STOP}], 0
    je 2f
    call funcl_rejoin
2:  mov r15, [r14 + {POINTER}]
    ret

// Where a thread goes on that has faulted in C. It makes the foreign call a call of the symbol in rbx on rbp.
foreign_stub funcl_abandon_c
    mov rsp, [r14 + {EXIT_FRAME}]
    call funcl_rejoin
    mov r15, [r14 + {POINTER}]
    jmp funcl_report_fault

// The same after a fault in Lisp, with the return address pushed.
foreign_stub funcl_report_fault
    mov r10, rbx
    mov rdi, rbp
    mov eax, 1
    jmp [r10 + {SYMBOL_ENTRY}]

// Where C enters a callback, with its number in r10 and the symbol to call in r11. The frame holds the six integer
// registers and the eight float ones, then two words of its own, and then come the arguments on the stack.
foreign_stub funcl_callback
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
    call {calling_thread}
    pop rsi
    pop rdx
    mov rbp, rax
    test rax, rax
    jz 3f
    mov byte ptr [rbp + {ACTIVITY}], {RUNNING}
    cmp word ptr [rbp + {MUST_STOP}], 0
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
4:  mov rax, [rsp]
    movq xmm0, rax
    add rsp, 112
    pop rbp
    ret
    // Rust does the same where the thread must first stop, or unmask its traps, or be attached.
2:  mov byte ptr [rbp + {ACTIVITY}], {OUTSIDE}
3:  mov rdi, rsp
    call {callback}
    test rax, rax
    jz 4b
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

// The dynamic executables export this as pthread_create. The static ones drop its section.
.pushsection .text.funcl_create_thread, "ax", @progbits
foreign_stub funcl_create_thread
    jmp {create_thread}
.popsection
