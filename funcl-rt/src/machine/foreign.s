.pushsection .text.funcl_stubs, "ax", @progbits

.macro foreign_stub name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

.macro leave_for_c
    mov [r14 + {EXIT_FRAME}], rsp
    mov [r14 + {POINTER}], r15
    mov rbx, rsp
.endm

.macro call_c_and_return
    and rsp, -16
    mov byte ptr [r14 + {ACTIVITY}], {OUTSIDE}
    call r11
    mov rsp, rbx
    mov byte ptr [r14 + {ACTIVITY}], {RUNNING}
    cmp word ptr [r14 + {MUST_STOP}], 0
    jne .Lrejoin_after_c
    mov r15, [r14 + {POINTER}]
    ret
.endm

// Calls the C function in r11. Its arguments are in their registers, and eax counts the floats among them.
foreign_stub funcl_foreign_call
    leave_for_c
    call_c_and_return

// The same with r10 further arguments, which are in the buffer.
foreign_stub funcl_long_foreign_call
    leave_for_c
    lea rbp, [8 * r10]
    sub rsp, rbp
    and rsp, -16
1:  mov rbp, [r14 + 8 * r10 + {BUFFER} - 8]
    mov [rsp + 8 * r10 - 8], rbp
    dec r10
    jnz 1b
    call_c_and_return

.Lrejoin_after_c:
    call funcl_rejoin
    mov r15, [r14 + {POINTER}]
    ret

// Where C enters a callback, with its number in r10 and the symbol to call in r11. The frame holds the six integer
// registers and the eight float ones, then two words of its own, and then come the arguments on the stack.
foreign_stub funcl_callback
    push rbp
    mov rbp, rsp
    sub rsp, 112
    .set index, 0
    .irp name, rdi, rsi, rdx, rcx, r8, r9
    mov [rsp + 8 * index], \name
    .set index, index + 1
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movsd qword ptr [rsp + 48 + 8 * \number], xmm\number
    .endr
    mov rdi, r11
    mov rsi, r10
    mov rdx, rsp
    call {callback}
    test rax, rax
    jnz 1f
    mov rax, [rsp]
    movq xmm0, rax
    leave
    ret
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
