// The common cases of operations on vectors of any kind. A stub takes two operands in r10 and r11, and any others in
// the buffer from its third word on. It returns or declines as those of arithmetic.s do, and changes no more.
.pushsection .text.funcl_stubs, "ax", @progbits

.macro decline_with label, count
\label:
    mov r11d, \count
    stc
    ret
.endm

.macro untag_object otherwise
    sub r10, 3
    test r10b, 7
    jnz \otherwise
.endm

.macro require_string otherwise
    cmp byte ptr [r10 + 1], {KIND_CHARACTER}
    je 1f
    cmp byte ptr [r10 + 1], {KIND_BASE_CHAR}
    jne \otherwise
1:
.endm

// Checks the index in r11 against the untagged object in r10, and goes to `found` with both for a simple vector.
.macro locate_element found, otherwise
    test r11b, 1
    jnz \otherwise
    cmp byte ptr [r10], {VECTOR}
    je 1f
    cmp byte ptr [r10], {ARRAY_HEADER}
    jne \otherwise
    cmp byte ptr [r10 + 2], 1
    jne \otherwise
    cmp r11, [r10 + {ARRAY_TOTAL_SIZE}]
    jae \otherwise
    add r11, [r10 + {ARRAY_OFFSET}]
    mov r10, [r10 + {ARRAY_DATA}]
    untag_object \otherwise
1:  cmp r11, [r10 + {VECTOR_LENGTH}]
    jb \found
    jmp \otherwise
.endm

// Starts the code for one kind, which ends at the label 9. It leaves the carry flag clear.
.macro if_kind kind
    cmp byte ptr [r10 + 1], \kind
    jne 9f
.endm

// Points r10 at the element, for elements of so many bytes.
.macro point_at_element bytes
    .if \bytes == 1
    shr r11, 1
    lea r10, [r10 + r11 + {VECTOR_DATA}]
    .elseif \bytes == 2
    lea r10, [r10 + r11 + {VECTOR_DATA}]
    .elseif \bytes == 4
    lea r10, [r10 + 2 * r11 + {VECTOR_DATA}]
    .else
    lea r10, [r10 + 4 * r11 + {VECTOR_DATA}]
    .endif
.endm

.macro load_integer kind, bytes, load:vararg
    if_kind \kind
    point_at_element \bytes
    \load
    lea r11, [r11 + r11]
    ret
9:
.endm

.macro load_immediate kind, bytes, shift, low_byte, load:vararg
    if_kind \kind
    point_at_element \bytes
    \load
    shl r11, \shift
    or r11, \low_byte
    ret
9:
.endm

// The array and the index.
stub funcl_string_ref
    save_operands
    untag_object .Ldecline
    require_string .Ldecline
    locate_element .Lload_element, .Ldecline
stub funcl_array_ref
    save_operands
    untag_object .Ldecline
    locate_element .Lload_element, .Ldecline

// A simple vector and a valid index.
stub funcl_vector_ref
    save_operands
    sub r10, 3
.Lload_element:
    if_kind {KIND_T}
    mov r11, [r10 + 4 * r11 + {VECTOR_DATA}]
    ret
9:  load_immediate {KIND_CHARACTER}, 4, 8, {CHARACTER}, mov r11d, [r10]
    load_integer {KIND_FIXNUM}, 8, mov r11, [r10]
    load_integer {KIND_U8}, 1, movzx r11d, byte ptr [r10]
    if_kind {KIND_DOUBLE}
    movsd xmm14, qword ptr [r10 + 4 * r11 + {VECTOR_DATA}]
    return_double .Ldecline
9:  if_kind {KIND_BIT}
    shr r11, 1
    bt [r10 + {VECTOR_DATA}], r11
    sbb r11d, r11d
    and r11d, 2
    ret
9:  load_immediate {KIND_BASE_CHAR}, 1, 8, {CHARACTER}, movzx r11d, byte ptr [r10]
    load_integer {KIND_U32}, 4, mov r11d, [r10]
    load_immediate {KIND_SINGLE}, 4, 32, {SINGLE}, mov r11d, [r10]
    load_integer {KIND_S32}, 4, movsxd r11, dword ptr [r10]
    load_integer {KIND_U16}, 2, movzx r11d, word ptr [r10]
    load_integer {KIND_S16}, 2, movsx r11, word ptr [r10]
    load_integer {KIND_S8}, 1, movsx r11, byte ptr [r10]
    jmp .Ldecline

.macro fetch_value bytes
    point_at_element \bytes
    mov r11, [r14 + {BUFFER} + 16]
.endm

.macro return_value
    mov r11, [r14 + {BUFFER} + 16]
    clc
    ret
9:
.endm

// Rotating a fixnum gives its number, and makes anything else larger than any limit here.
.macro store_unsigned kind, bytes, part
    if_kind \kind
    fetch_value \bytes
    ror r11, 1
    cmp r11, [rip + .Llargest_\bytes]
    ja .Ldecline_three
    mov [r10], \part
    return_value
.endm

.macro store_character kind, bytes, part, limit
    if_kind \kind
    fetch_value \bytes
    cmp r11b, {CHARACTER}
    jne .Ldecline_three
    shr r11, 8
    cmp r11d, \limit
    jae .Ldecline_three
    mov [r10], \part
    return_value
.endm

.macro fetch_fixnum bytes
    fetch_value \bytes
    sar r11, 1
    jc .Ldecline_three
.endm

.p2align 3
.irp bytes, 1, 2, 4
.Llargest_\bytes:
    .quad (1 << (8 * \bytes)) - 1
.endr

// The same operands, and then the value.
stub funcl_string_set
    save_operands
    untag_object .Ldecline_three
    require_string .Ldecline_three
    locate_element .Lstore_element, .Ldecline_three
stub funcl_array_set
    save_operands
    untag_object .Ldecline_three
    locate_element .Lstore_element, .Ldecline_three

stub funcl_vector_set
    save_operands
    sub r10, 3
.Lstore_element:
    if_kind {KIND_T}
    fetch_value 8
    cmp r10, {NURSERY_START} + {NURSERY_BYTES}
    jb 1f
    sub r11, {NURSERY_START}
    cmp r11, {NURSERY_BYTES}
    jae 1f
    mov r11, r10
    push r10
    call funcl_remember
    pop r10
1:  mov r11, [r14 + {BUFFER} + 16]
    mov [r10], r11
    return_value
    store_character {KIND_CHARACTER}, 4, r11d, 0x110000
    if_kind {KIND_FIXNUM}
    fetch_fixnum 8
    mov [r10], r11
    return_value
    store_unsigned {KIND_U8}, 1, r11b
    if_kind {KIND_DOUBLE}
    fetch_value 8
    sub r11, {DOUBLE_TAG}
    test r11b, 7
    jnz .Ldecline_three
    decode_double r11, xmm14
    mov [r10], r11
    return_value
    if_kind {KIND_BIT}
    shr r11, 1
    cmp qword ptr [r14 + {BUFFER} + 16], 2
    jne 1f
    bts [r10 + {VECTOR_DATA}], r11
    jmp 2f
1:  cmp qword ptr [r14 + {BUFFER} + 16], 0
    jne .Ldecline_three
    btr [r10 + {VECTOR_DATA}], r11
2:  return_value
    store_character {KIND_BASE_CHAR}, 1, r11b, 128
    store_unsigned {KIND_U32}, 4, r11d
    if_kind {KIND_SINGLE}
    fetch_value 4
    cmp r11b, {SINGLE}
    jne .Ldecline_three
    shr r11, 32
    mov [r10], r11d
    return_value
    if_kind {KIND_S32}
    fetch_fixnum 4
    sub r11, -(1 << 31)
    shr r11, 32
    jnz .Ldecline_three
    mov r11, [r14 + {BUFFER} + 16]
    sar r11, 1
    mov [r10], r11d
    return_value
    store_unsigned {KIND_U16}, 2, r11w
    decline_with .Ldecline_three, 3

// Any object. A very long list is left to the library, which polls.
stub funcl_sequence_length
    save_operands
    xor r11d, r11d
    jmp 2f
1:  mov r10, [r10 + 8]
    add r11d, 2
    cmp r11d, 1 << 24
    je .Ldecline_one
2:  dec r10
    test r10b, 7
    jz 1b
    cmp r10, {NIL} - 1
    jne 3f
    ret
3:  test r11d, r11d
    jnz .Ldecline_one
    inc r10
    untag_object .Ldecline_one
    cmp byte ptr [r10], {ARRAY_HEADER}
    jne .Ldecline_one
    cmp byte ptr [r10 + 2], 1
    jne .Ldecline_one
    mov r11, [r10 + {ARRAY_FILL_POINTER}]
    cmp r11, {NIL}
    cmove r11, [r10 + {ARRAY_TOTAL_SIZE}]
    clc
    ret

// The kind and the length. It takes short vectors that fit below the allocation limit.
stub funcl_make_vector
    save_operands
    cmp r11, 2 * {SHORT_VECTOR}
    ja .Ldecline
    shr r10, 1
    lea r11, [rip + {element_bits}]
    movzx r10d, byte ptr [r11 + r10]
    imul r10, [r14 + {BUFFER} + 8]
    add r10, 127
    shr r10, 7
    lea r10, [r15 + 8 * r10 + {VECTOR_DATA}]
    cmp r10, [r14 + {LIMIT}]
    ja .Ldecline
    lea r11, [r15 + {VECTOR_DATA}]
    mov r15, r10
    xorps xmm15, xmm15
1:  sub r10, 16
    movups [r10], xmm15
    cmp r10, r11
    ja 1b
    mov r10, [r14 + {BUFFER}]
    shl r10, 7
    or r10, {VECTOR}
    mov [r11 - {VECTOR_DATA}], r10
    mov r10, [r14 + {BUFFER} + 8]
    mov [r11 - {VECTOR_DATA} + {VECTOR_LENGTH}], r10
    sub r11, {VECTOR_DATA} - 3
    ret

// Moves the first and the last `bytes` of the rcx bytes at rsi to r10.
.macro move_ends bytes, move, register
    \move \register, [rsi]
    \move [r10], \register
    \move \register, [rsi + rcx - \bytes]
    \move [r10 + rcx - \bytes], \register
.endm

// The target, its start, the source, its start and the count. It takes short runs of whole bytes between two
// vectors, where no barrier is needed.
stub funcl_vector_copy
    save_operands
    push rsi
    push rcx
    mov rsi, [r14 + {BUFFER} + 16]
    mov rcx, [r14 + {BUFFER} + 32]
    cmp rcx, 2 * {SHORT_VECTOR}
    ja 9f
    cmp r10, rsi
    je 9f
    add r11, rcx
    jc 9f
    cmp r11, [r10 + {VECTOR_LENGTH} - 3]
    ja 9f
    add rcx, [r14 + {BUFFER} + 24]
    jc 9f
    cmp rcx, [rsi + {VECTOR_LENGTH} - 3]
    ja 9f
    movzx ecx, byte ptr [r10 - 2]
    cmp cl, [rsi - 2]
    jne 9f
    cmp cl, {KIND_T}
    jne 1f
    cmp r10, {NURSERY_START} + {NURSERY_BYTES}
    jae 9f
1:  lea r11, [rip + {element_bits}]
    movzx ecx, byte ptr [r11 + rcx]
    shr ecx, 3
    jz 9f
    mov r11, [r14 + {BUFFER} + 8]
    imul r11, rcx
    shr r11, 1
    lea r10, [r10 + r11 + {VECTOR_DATA} - 3]
    mov r11, [r14 + {BUFFER} + 24]
    imul r11, rcx
    shr r11, 1
    lea rsi, [rsi + r11 + {VECTOR_DATA} - 3]
    imul rcx, [r14 + {BUFFER} + 32]
    shr ecx, 1
    cmp ecx, 16
    jb 4f
    jmp 3f
2:  movups xmm15, [rsi + rcx - 16]
    movups [r10 + rcx - 16], xmm15
    sub ecx, 16
3:  cmp ecx, 32
    ja 2b
    move_ends 16, movups, xmm15
8:  pop rcx
    pop rsi
    mov r11, [r14 + {BUFFER}]
    clc
    ret
4:  cmp ecx, 8
    jb 5f
    move_ends 8, mov, r11
    jmp 8b
5:  cmp ecx, 4
    jb 6f
    move_ends 4, mov, r11d
    jmp 8b
6:  sub ecx, 1
    jb 8b
    movzx r11d, byte ptr [rsi + rcx]
    mov [r10 + rcx], r11b
    jmp 6b
9:  pop rcx
    pop rsi
    decline_with .Ldecline_five, 5

.popsection
