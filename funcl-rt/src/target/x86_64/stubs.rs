//! The routines in assembly that compiled code calls through the thread. The `.s` files document each.

use std::arch::global_asm;
use std::mem::offset_of;
use std::ops::Range;

use funcl_abi::{BUFFER_WORDS, ObjectType, Stub, Trap, immediate, slot, space, tag};

use super::SAVED_WORDS;
use crate::target::context::{Activity, Context, field};
use crate::target::frames::{RECORD_WORDS, RecordKind};
use crate::value::Value;

macro_rules! define_addresses {
    ($($variant:ident = $label:ident),*) => {
        unsafe extern "C" { $(safe static $label: u8;)* }

        pub fn addresses() -> impl Iterator<Item = (Stub, usize)> {
            Stub::ALL.into_iter().zip([$(&raw const $label as usize),*])
        }
    };
}

funcl_abi::with_stubs!(define_addresses);

global_asm!(
    ".pushsection .text.funcl_stubs, \"ax\", @progbits; .globl funcl_stubs_start; funcl_stubs_start: .popsection",
    include_str!("stubs.s"),
    ".pushsection .text.funcl_stubs, \"ax\", @progbits; .globl funcl_stubs_end; funcl_stubs_end: .popsection",
    include_str!("foreign.s"),
    BUFFER = const field::BUFFER,
    TARGET = const field::UNWIND_TARGET,
    POINTER = const field::ALLOCATION_POINTER,
    EXIT_FRAME = const field::EXIT_FRAME,
    VALUE_COUNT = const offset_of!(Context, value_count),
    LIVE_BUFFER = const offset_of!(Context, live_buffer),
    ACTIVITY = const field::ACTIVITY,
    DUTIES = const field::DUTIES,
    LISP_FLOAT_MODE = const field::LISP_FLOAT_MODE,
    C_FLOAT_MODE = const field::C_FLOAT_MODE,
    RUNNING = const Activity::Running as u8,
    OUTSIDE = const Activity::Outside as u8,
    SYMBOL_ENTRY = const 8 * slot::symbol::ENTRY - tag::OBJECT as usize,
    LAST_FLOAT_MODE = const field::LAST_FLOAT_MODE,
    LIMIT = const field::ALLOCATION_LIMIT,
    CHAIN = const field::CHAIN,
    REMEMBERED_TOP = const offset_of!(Context, remembered_top),
    REMEMBERED_END = const offset_of!(Context, remembered_end),
    BUFFER_WORDS = const BUFFER_WORDS,
    SAVED_BYTES = const 8 * SAVED_WORDS,
    RECORD_BYTES = const 8 * RECORD_WORDS,
    NURSERY_START = const space::NURSERY.start,
    NURSERY_BYTES = const space::NURSERY.end - space::NURSERY.start,
    NIL = const immediate::NIL,
    SYMBOL = const ObjectType::Symbol as u8,
    BIGNUM = const ObjectType::Bignum as u8,
    BOXED_DOUBLE = const ObjectType::BoxedDouble as u8,
    COMPLEX = const ObjectType::Complex as u8,
    INSTANCE = const ObjectType::Instance as u8,
    math_functions = sym crate::target::math::TABLE,
    LAYOUT_PARENT = const 8 * slot::layout::PARENT - tag::OBJECT as usize,
    CATCH = const RecordKind::Catch as u8,
    EXIT = const RecordKind::Exit as u8,
    CLEANUP = const RecordKind::Cleanup as u8,
    RUST = const RecordKind::Rust as u8,
    WRONG_COUNT = const Trap::ArgumentCount as u8,
    NO_CATCH = const Trap::NoCatch as u8,
    EXPIRED_EXIT = const Trap::ExpiredExit as u8,
    IMPROPER_LIST = const Trap::ImproperList as u8,
    TOO_MANY = const Trap::TooManyValues as u8,
    OBJECT_TAG = const tag::OBJECT,
    CONS_TAG = const tag::CONS,
    TAG_MASK = const tag::MASK,
);

unsafe extern "C" {
    safe static funcl_stubs_start: u8;
    safe static funcl_stubs_end: u8;
    safe static funcl_saving_start: u8;
    safe static funcl_saving_end: u8;
    safe static funcl_decline_1: u8;
    safe static funcl_decline_2: u8;
    safe static funcl_decline_3: u8;
    safe static funcl_decline_4: u8;
    safe static funcl_decline_5: u8;
    safe static funcl_call_for_pair: u8;
    safe static funcl_enter_return: u8;
    fn funcl_enter(thread: *mut std::ffi::c_void, function: Value, count: usize, entry: usize) -> Value;
    fn funcl_on_stack(argument: *mut std::ffi::c_void, function: extern "C" fn(*mut std::ffi::c_void), top: usize);
}

pub fn all_stubs() -> Range<usize> {
    &raw const funcl_stubs_start as usize..&raw const funcl_stubs_end as usize
}

/// The stubs that save every register.
pub fn saving_stubs() -> Range<usize> {
    &raw const funcl_saving_start as usize..&raw const funcl_saving_end as usize
}

/// The return address of every call from Rust.
pub fn rust_return_address() -> usize {
    &raw const funcl_enter_return as usize
}

/// What stands in for a routine of so many arguments until it is defined.
pub fn decliner(arity: usize) -> usize {
    let all = [
        &raw const funcl_decline_1,
        &raw const funcl_decline_2,
        &raw const funcl_decline_3,
        &raw const funcl_decline_4,
        &raw const funcl_decline_5,
    ];
    all[arity - 1] as usize
}

pub fn trap() -> usize {
    &raw const funcl_trap as usize
}

/// The C function through which the library calls one that returns a structure in two registers.
pub fn call_for_pair() -> usize {
    &raw const funcl_call_for_pair as usize
}

/// Calls a function designator on the first `count` words of the buffer.
///
/// # Safety
/// The context must start a whole thread, which the caller does not use meanwhile.
pub unsafe fn enter(context: *mut Context, function: Value, count: usize) -> Value {
    let entry =
        if function.is(ObjectType::Function) { function.entry() } else { &raw const funcl_call_designator as usize };
    // SAFETY: The stub follows the C convention, and returns here also when an exit passes.
    unsafe { funcl_enter(context.cast(), function, count, entry) }
}

/// Runs `body` on the unused stack that ends at `top`.
pub fn on_stack(top: usize, mut body: &mut dyn FnMut()) {
    extern "C" fn start(body: *mut std::ffi::c_void) {
        // SAFETY: `on_stack` passes the address of its `body`.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() }
    }
    // SAFETY: The stub restores the stack pointer when `start` returns.
    unsafe { funcl_on_stack((&raw mut body).cast(), start, top) }
}
