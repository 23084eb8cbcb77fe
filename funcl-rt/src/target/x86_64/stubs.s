// Unless a stub says that it is entered like a function, it changes only r10, r11 and the flags.
.pushsection .text.funcl_stubs, "ax", @progbits

.macro stub name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

// The saved frame holds the general registers by number, and then xmm0 to xmm13.
.macro transfer_register direction, number, name
    .ifc \direction, save
    mov [rsp + 8 * \number], \name
    .else
    mov \name, [rsp + 8 * \number]
    .endif
.endm
.macro transfer_registers direction
    transfer_register \direction, 0, rax
    transfer_register \direction, 1, rcx
    transfer_register \direction, 2, rdx
    transfer_register \direction, 3, rbx
    transfer_register \direction, 5, rbp
    transfer_register \direction, 6, rsi
    transfer_register \direction, 7, rdi
    transfer_register \direction, 8, r8
    transfer_register \direction, 9, r9
    transfer_register \direction, 12, r12
    transfer_register \direction, 13, r13
.endm
.macro transfer_floats direction
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
    .ifc \direction, save
    movsd qword ptr [rsp + 128 + 8 * \number], xmm\number
    .else
    movsd xmm\number, qword ptr [rsp + 128 + 8 * \number]
    .endif
    .endr
.endm
.macro save_registers
    sub rsp, {SAVED_BYTES}
    transfer_registers save
    transfer_floats save
.endm
.macro restore_registers
    transfer_registers restore
    transfer_floats restore
    add rsp, {SAVED_BYTES}
.endm

// Calls a Rust function with the thread as its first argument.
.macro call_rust function
    lea rax, [rip + \function]
    call funcl_leave
.endm

// Makes room for rsi bytes, and restores the registers with r10 and r11, which hold no values.
.macro collect_keeping_scratch
    mov rbp, r10
    mov r12, r11
    call_rust funcl_rust_collect
    cmp qword ptr [r14 + {TARGET}], 0
    jne .Lresume_exit
    mov r10, rbp
    mov r11, r12
    restore_registers
.endm

.macro transfer_arguments direction
    .set index, 0
    .irp name, rdi, rsi, rdx, rcx, r8, r9
    .ifc \direction, save
    mov [r14 + {BUFFER} + 8 * index], \name
    .else
    mov \name, [r14 + {BUFFER} + 8 * index]
    .endif
    .set index, index + 1
    .endr
.endm

// Does what the thread's status asks for on the way back from C, such as waiting while the world is stopped. The
// collector may be at work, so it leaves the thread alone. It keeps rax, rdx, xmm0, xmm1 and errno.
stub funcl_rejoin
    push rbp
    mov rbp, rsp
    and rsp, -16
    sub rsp, 48
    movaps [rsp], xmm0
    movaps [rsp + 16], xmm1
    mov [rsp + 32], rax
    mov [rsp + 40], rdx
    mov rdi, r14
    call funcl_rust_rejoin
    movaps xmm0, [rsp]
    movaps xmm1, [rsp + 16]
    mov rax, [rsp + 32]
    mov rdx, [rsp + 40]
    leave
    ret

// Calls the Rust function in rax. The return address on top of the stack is where a walk of the stack starts.
stub funcl_leave
    mov [r14 + {EXIT_FRAME}], rsp
    mov [r14 + {POINTER}], r15
    mov rdi, r14
    mov rbx, rsp
    and rsp, -16
    call rax
    mov rsp, rbx
    mov r15, [r14 + {POINTER}]
    ret

.globl funcl_saving_start
funcl_saving_start:

// Reports that eax is not a count of arguments which the function takes.
stub funcl_wrong_count
    mov r11d, {WRONG_COUNT}
    jmp funcl_trap

// Reports the failed check that r11 describes, with a datum in r10. It never returns.
stub funcl_trap
    save_registers
    mov rsi, r11
    mov rdx, r10
    mov rcx, rsp
    call_rust funcl_rust_trap
    jmp .Lresume_exit

// Takes back the r11 bytes that did not fit, and makes room for them.
stub funcl_collect
    sub r15, r11
    save_registers
    mov rsi, r11
    collect_keeping_scratch
    ret

// Called when rsp is below the thread's limit.
stub funcl_poll
    save_registers
    call_rust funcl_rust_poll
    cmp qword ptr [r14 + {TARGET}], 0
    jne .Lresume_exit
    restore_registers
    ret

// These call the symbol in r10 on the first r11 words of the buffer, at most six. The first value returns in r11, and
// the count of the values in r10.
.macro call_on_buffer
    mov eax, r11d
    transfer_arguments restore
    call [r10 + {SYMBOL_ENTRY}]
    mov r11, rax
    mov r10d, 1
    cmovc r10d, edx
.endm
stub funcl_slow_call
    save_registers
    call_on_buffer
    restore_registers
    ret
stub funcl_slow_call_without_floats
    sub rsp, {SAVED_BYTES}
    transfer_registers save
    call_on_buffer
    transfer_registers restore
    add rsp, {SAVED_BYTES}
    ret

// Makes a list of the words of the buffer from index r10 up to r11. It returns in r11.
stub funcl_listify
    sub r11, r10
    jle 3f
    shl r11, 4
1:  add r15, r11
    cmp r15, [r14 + {LIMIT}]
    ja 4f
    push rax
    push rcx
    lea r10, [r14 + 8 * r10 + {BUFFER}]
    mov rcx, r15
    sub rcx, r11
    lea r11, [rcx + {CONS_TAG}]
2:  mov rax, [r10]
    add r10, 8
    mov [rcx], rax
    add rcx, 16
    lea rax, [rcx + {CONS_TAG}]
    mov [rcx - 8], rax
    cmp rcx, r15
    jb 2b
    mov qword ptr [rcx - 8], {NIL}
    pop rcx
    pop rax
    ret
3:  mov r11d, {NIL}
    ret
4:  sub r15, r11
    save_registers
    // The words before the list's are left over from earlier calls, so the collector must not follow them.
    lea rdi, [r14 + {BUFFER}]
    mov rcx, r10
    xor eax, eax
    rep stosq
    mov rsi, r11
    mov rax, r11
    shr rax, 4
    add rax, r10
    mov [r14 + {LIVE_BUFFER}], rax
    collect_keeping_scratch
    jmp 1b

// Gives the symbol record in r10 an index among the bindings. It returns in r11.
stub funcl_binding_index
    save_registers
    mov rsi, r10
    call_rust funcl_rust_binding_index
    test rax, rax
    jz .Lresume_exit
    mov r11, rax
    restore_registers
    ret

.Lcollect_for_box:
    sub r15, 16
    save_registers
    mov esi, 16
    collect_keeping_scratch
    jmp .Lbox

.Lflush_remembered:
    save_registers
    call_rust funcl_rust_flush
    restore_registers
    ret

.Lcompare_numbers:
    save_registers
    mov rsi, r10
    mov rdx, r11
    call_rust funcl_rust_eql
    movzx r11d, al
    restore_registers
    cmp r11d, 1
    ret

.globl funcl_saving_end
funcl_saving_end:

// These box the raw word in r10, and return the box in r11. Like an allocation, they are safepoints.
stub funcl_box_signed
    test r10, r10
    jns funcl_box_unsigned
    neg r10
    mov r11d, {BIGNUM} + 256
    jmp .Lbox
stub funcl_box_unsigned
    mov r11d, {BIGNUM}
    jmp .Lbox
stub funcl_box_double
    mov r11d, {BOXED_DOUBLE}
.Lbox:
    add r15, 16
    cmp r15, [r14 + {LIMIT}]
    ja .Lcollect_for_box
    bts r11, 32
    mov [r15 - 16], r11
    mov [r15 - 8], r10
    lea r11, [r15 - 16 + {OBJECT_TAG}]
    ret

// Notes that a young value is about to be stored at the address r11, unless one is there already.
stub funcl_remember
    mov r10, [r11]
    sub r10, {NURSERY_START}
    cmp r10, {NURSERY_BYTES}
    jae 1f
    and r10d, {TAG_MASK} & ~({CONS_TAG} ^ {OBJECT_TAG})
    cmp r10d, {CONS_TAG}
    je 2f
1:  mov r10, [r14 + {REMEMBERED_TOP}]
    mov [r10], r11
    add r10, 8
    mov [r14 + {REMEMBERED_TOP}], r10
    cmp r10, [r14 + {REMEMBERED_END}]
    je .Lflush_remembered
2:  ret

// Copies the list in r10 to the buffer from index r11 on, and returns the next index in r11.
stub funcl_spread
    push rax
    jmp 2f
1:  cmp r11, {BUFFER_WORDS} - 1
    jae 4f
    mov rax, [r10 - {CONS_TAG}]
    mov [r14 + 8 * r11 + {BUFFER}], rax
    mov r10, [r10 + 8 - {CONS_TAG}]
    inc r11
2:  lea eax, [r10 - {CONS_TAG}]
    test al, {TAG_MASK}
    jz 1b
    pop rax
    cmp r10, {NIL}
    jne 3f
    ret
3:  mov r11d, {IMPROPER_LIST}
    jmp funcl_trap
4:  pop rax
    mov r11d, {TOO_MANY}
    jmp funcl_trap

// Sets the zero flag if the object in r10 is an instance whose layout descends from the one in r11.
stub funcl_inherits
    cmp byte ptr [r10 - {OBJECT_TAG}], {INSTANCE}
    jne 2f
    mov r10d, [r10 + 4 - {OBJECT_TAG}]
1:  cmp r10, r11
    je 2f
    mov r10, [r10 + {LAYOUT_PARENT}]
    cmp r10, {NIL}
    jne 1b
    test r10, r10
2:  ret

// Sets the zero flag if the value in r11 and the different object in r10 are the same number.
stub funcl_eql
    cmp byte ptr [r10 - {OBJECT_TAG}], {COMPLEX}
    ja 1f
    cmp byte ptr [r10 - {OBJECT_TAG}], {SYMBOL}
    je 1f
    test r11b, 1
    jnz .Lcompare_numbers
1:  test r10, r10
    ret

// Entered like a function, with anything but a function in r10.
stub funcl_call_designator
    lea r11d, [r10 - {OBJECT_TAG}]
    test r11b, {TAG_MASK}
    jnz funcl_primitive
    cmp byte ptr [r10 - {OBJECT_TAG}], {SYMBOL}
    jne funcl_primitive
    jmp [r10 + {SYMBOL_ENTRY}]

// Entered like a function. Rust finds out what r10 is.
stub funcl_primitive
    mov [r14 + {EXIT_FRAME}], rsp
    mov [r14 + {POINTER}], r15
    mov rbx, rsp
    and rsp, -16
    .irp name, r9, r8, rcx, rdx, rsi, rdi
    push \name
    .endr
    mov rdi, r14
    mov rsi, r10
    mov edx, eax
    mov rcx, rsp
    call funcl_rust_primitive
    mov rsp, rbx
    mov r15, [r14 + {POINTER}]
    cmp qword ptr [r14 + {TARGET}], 0
    jne .Lresume_exit
    mov rdx, [r14 + {VALUE_COUNT}]
    stc
    ret

// These are entered like the code at r10, which they call under a record that holds the tag in r11. A record is the
// previous record, its kind and its tag. After a cleanup record, the thread says where an exit was going, or has 0.
stub funcl_catch
    push r11
    push {CATCH}
    jmp 1f
stub funcl_catch_exit
    push r11
    push {EXIT}
    jmp 1f
stub funcl_protect
    push 0
    push {CLEANUP}
1:  push qword ptr [r14 + {CHAIN}]
    mov [r14 + {CHAIN}], rsp
    call r10
.Lleave_record:
    mov r11, [rsp]
    mov [r14 + {CHAIN}], r11
    lea rsp, [rsp + {RECORD_BYTES}]
    ret

// These take values as a function returns several, and leave for the innermost record with the tag in r10.
// An exit that has expired is reported with the name in rsi.
stub funcl_throw_exit
    mov ecx, {EXIT}
    mov r11d, {EXPIRED_EXIT}
    jmp 1f
stub funcl_throw
    mov ecx, {CATCH}
    mov r11d, {NO_CATCH}
    mov rsi, r10
1:  lea rdi, [r14 + {CHAIN}]
2:  mov rdi, [rdi]
    test rdi, rdi
    jz 3f
    cmp [rdi + 8], rcx
    jne 2b
    cmp [rdi + 16], r10
    jne 2b
    mov r10, rdi
    jmp funcl_unwind
3:  mov r10, rsi
    jmp funcl_trap

// Rust has handed back an exit that passed through it.
.Lresume_exit:
    mov r10, [r14 + {TARGET}]
    mov rax, [r14 + {BUFFER}]
    mov rdx, [r14 + {VALUE_COUNT}]

// The same, for the record at r10. It undoes bindings, and stops on the way at a cleanup or a call from Rust.
stub funcl_unwind
    lea rdi, [r14 + {CHAIN}]
1:  mov rdi, [rdi]
    cmp rdi, r10
    je 3f
    mov rcx, [rdi + 8]
    cmp rcx, {CLEANUP}
    jb 1b
    cmp rcx, {RUST}
    jbe 2f
    mov rsi, [rdi + 16]
    mov [r14 + rcx], rsi
    jmp 1b
2:  mov [r14 + {TARGET}], r10
    mov rsp, rdi
    cmp rcx, {RUST}
    stc
    je funcl_enter_return
    jmp .Lleave_record
3:  mov qword ptr [r14 + {TARGET}], 0
    mov rsp, rdi
    // A return would be mispredicted, since the frames in between have not returned.
    pop qword ptr [r14 + {CHAIN}]
    add rsp, {RECORD_BYTES} - 8
    pop r11
    stc
    jmp r11

// Called from Rust with the thread, a function designator, the count of the arguments in the buffer, and the entry.
// In place of a tag, its record holds where the walk of the stack goes on.
stub funcl_enter
    .irp name, rbx, rbp, r12, r13, r14, r15
    push \name
    .endr
    mov r14, rdi
    mov r15, [r14 + {POINTER}]
    push qword ptr [r14 + {EXIT_FRAME}]
    push {RUST}
    push qword ptr [r14 + {CHAIN}]
    mov [r14 + {CHAIN}], rsp
    mov r10, rsi
    mov eax, edx
    mov r11, rcx
    transfer_arguments restore
    call r11
.globl funcl_enter_return
funcl_enter_return:
    jc 1f
    mov edx, 1
1:  mov [r14 + {VALUE_COUNT}], rdx
    mov [r14 + {BUFFER}], rax
    mov [r14 + {POINTER}], r15
    pop qword ptr [r14 + {CHAIN}]
    pop rcx
    pop qword ptr [r14 + {EXIT_FRAME}]
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop \name
    .endr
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

// In place of a routine that the library has not defined, one for each count of arguments.
.irp count, 1, 2, 3, 4, 5
stub funcl_decline_\count
    mov [r14 + {BUFFER}], r10
    mov [r14 + {BUFFER} + 8], r11
    mov r11d, \count
    stc
    ret
.endr

stub funcl_on_stack
    push rbx
    mov rbx, rsp
    mov rsp, rdx
    call rsi
    mov rsp, rbx
    pop rbx
    ret

.popsection
