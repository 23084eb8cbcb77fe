//! The routines in assembly that compiled code calls through the thread. The `.s` files document each.

use std::arch::global_asm;
use std::mem::offset_of;
use std::ops::Range;

use super::calls;
use super::frames::{RECORD_WORDS, RecordKind, SAVED_WORDS};
use super::thread::{BUFFER_WORDS, Thread, field};
use super::traps::{self, Trap};
use crate::Value;
use crate::layout::{Kind, ObjectType, immediate, slot, space, tag};

macro_rules! stubs {
    ($($variant:ident = $label:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Stub { $($variant),* }

        unsafe extern "C" { $(safe static $label: u8;)* }

        impl Stub {
            pub const COUNT: usize = [$(Stub::$variant),*].len();
            pub const ALL: [Stub; Stub::COUNT] = [$(Stub::$variant),*];
        }

        pub(super) fn addresses() -> [usize; Stub::COUNT] {
            [$(&raw const $label as usize),*]
        }
    };
}

// The first twelve have offsets that fit in a byte.
stubs! {
    Trap = funcl_trap,
    Collect = funcl_collect,
    Poll = funcl_poll,
    Remember = funcl_remember,
    SlowCall = funcl_slow_call,
    Primitive = funcl_primitive,
    SlowCallWithoutFloats = funcl_slow_call_without_floats,
    WrongCount = funcl_wrong_count,
    Listify = funcl_listify,
    Spread = funcl_spread,
    Add = funcl_add,
    Less = funcl_less,
    CallDesignator = funcl_call_designator,
    Inherits = funcl_inherits,
    Eql = funcl_eql,
    BoxSigned = funcl_box_signed,
    BoxUnsigned = funcl_box_unsigned,
    BoxDouble = funcl_box_double,
    BindingIndex = funcl_binding_index,
    Catch = funcl_catch,
    CatchExit = funcl_catch_exit,
    Protect = funcl_protect,
    Throw = funcl_throw,
    ThrowExit = funcl_throw_exit,
    Unwind = funcl_unwind,
    Subtract = funcl_subtract,
    Multiply = funcl_multiply,
    Divide = funcl_divide,
    Quotient = funcl_quotient,
    Remainder = funcl_remainder,
    Shift = funcl_shift,
    LessOrEqual = funcl_less_or_equal,
    NumberEqual = funcl_number_equal,
    ToDouble = funcl_to_double,
    ToSingle = funcl_to_single,
    Decline = funcl_decline,
    Rejoin = funcl_rejoin,
    LongForeignCall = funcl_long_foreign_call,
    VectorRef = funcl_vector_ref,
    VectorSet = funcl_vector_set,
    ArrayRef = funcl_array_ref,
    ArraySet = funcl_array_set,
    StringRef = funcl_string_ref,
    StringSet = funcl_string_set,
    SequenceLength = funcl_sequence_length,
    MakeVector = funcl_make_vector,
    VectorCopy = funcl_vector_copy,
    MultiplyModulo = funcl_multiply_modulo,
    Math = funcl_math,
}

impl Stub {
    /// Where the thread holds the stub's address.
    pub const fn offset(self) -> i32 {
        (offset_of!(Thread, stubs) + 8 * self as usize) as i32
    }
}

static ELEMENT_BITS: [u8; Kind::ALL.len()] = {
    let (mut bits, mut index) = ([0; Kind::ALL.len()], 0);
    while index < bits.len() {
        bits[index] = Kind::ALL[index].element_bits() as u8;
        index += 1;
    }
    bits
};

global_asm!(
    ".pushsection .text.funcl_stubs, \"ax\", @progbits; .globl funcl_stubs_start; funcl_stubs_start: .popsection",
    include_str!("stubs.s"),
    include_str!("arithmetic.s"),
    include_str!("integers.s"),
    include_str!("vectors.s"),
    ".pushsection .text.funcl_stubs, \"ax\", @progbits; .globl funcl_stubs_end; funcl_stubs_end: .popsection",
    DOUBLE_TAG = const tag::DOUBLE,
    DOUBLE_BIAS = const tag::DOUBLE_BIAS,
    DOUBLE_ROTATION = const tag::DOUBLE_ROTATION,
    SINGLE = const immediate::SINGLE,
    LIMIT = const field::ALLOCATION_LIMIT,
    CHAIN = const field::CHAIN,
    TARGET = const field::UNWIND_TARGET,
    BUFFER = const field::BUFFER,
    POINTER = const offset_of!(Thread, allocation_pointer),
    EXIT_FRAME = const offset_of!(Thread, exit_frame),
    REMEMBERED_TOP = const offset_of!(Thread, remembered_top),
    REMEMBERED_END = const offset_of!(Thread, remembered_end),
    VALUE_COUNT = const offset_of!(Thread, value_count),
    LIVE_BUFFER = const offset_of!(Thread, live_buffer),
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
    VECTOR = const ObjectType::Vector as u8,
    ARRAY_HEADER = const ObjectType::ArrayHeader as u8,
    CHARACTER = const immediate::CHARACTER,
    VECTOR_LENGTH = const 8 * slot::vector::LENGTH,
    VECTOR_DATA = const 8 * slot::vector::DATA,
    ARRAY_DATA = const 8 * slot::array::DATA,
    ARRAY_FILL_POINTER = const 8 * slot::array::FILL_POINTER,
    ARRAY_OFFSET = const 8 * slot::array::OFFSET,
    ARRAY_TOTAL_SIZE = const 8 * slot::array::TOTAL_SIZE,
    KIND_T = const Kind::T as u8,
    KIND_BASE_CHAR = const Kind::BaseChar as u8,
    KIND_CHARACTER = const Kind::Character as u8,
    KIND_BIT = const Kind::Bit as u8,
    KIND_U8 = const Kind::U8 as u8,
    KIND_S8 = const Kind::S8 as u8,
    KIND_U16 = const Kind::U16 as u8,
    KIND_S16 = const Kind::S16 as u8,
    KIND_U32 = const Kind::U32 as u8,
    KIND_S32 = const Kind::S32 as u8,
    KIND_FIXNUM = const Kind::Fixnum as u8,
    KIND_SINGLE = const Kind::Single as u8,
    KIND_DOUBLE = const Kind::Double as u8,
    SHORT_INTEGER = const 24,
    SHORT_VECTOR = const 256,
    math_functions = sym super::math::TABLE,
    element_bits = sym ELEMENT_BITS,
    SYMBOL_ENTRY = const 8 * slot::symbol::ENTRY - 3,
    LAYOUT_PARENT = const 8 * slot::layout::PARENT - 3,
    CATCH = const RecordKind::Catch as u8,
    EXIT = const RecordKind::Exit as u8,
    CLEANUP = const RecordKind::Cleanup as u8,
    RUST = const RecordKind::Rust as u8,
    WRONG_COUNT = const Trap::ArgumentCount as u8,
    NO_CATCH = const Trap::NoCatch as u8,
    EXPIRED_EXIT = const Trap::ExpiredExit as u8,
    IMPROPER_LIST = const Trap::ImproperList as u8,
    TOO_MANY = const Trap::TooManyValues as u8,
    primitive = sym calls::enter_primitive,
    collect = sym calls::collect_for_allocation,
    poll = sym super::poll::enter_poll,
    rejoin = sym crate::threads::rejoin,
    flush = sym calls::flush_remembered,
    binding_index = sym calls::assign_binding_index,
    eql = sym calls::numbers_are_eql,
    trap = sym traps::enter_trap,
);

unsafe extern "C" {
    safe static funcl_stubs_start: u8;
    safe static funcl_stubs_end: u8;
    safe static funcl_saving_start: u8;
    safe static funcl_saving_end: u8;
    safe static funcl_float_stubs_start: u8;
    safe static funcl_float_stubs_end: u8;
    safe static funcl_enter_return: u8;
    fn funcl_enter(thread: *mut std::ffi::c_void, function: Value, count: usize, entry: usize) -> Value;
    fn funcl_on_stack(argument: *mut std::ffi::c_void, function: extern "C" fn(*mut std::ffi::c_void), top: usize);
}

pub(super) fn all_stubs() -> Range<usize> {
    &raw const funcl_stubs_start as usize..&raw const funcl_stubs_end as usize
}

/// The stubs that save every register.
pub(super) fn saving_stubs() -> Range<usize> {
    &raw const funcl_saving_start as usize..&raw const funcl_saving_end as usize
}

/// The stubs whose float operations are the program's own.
pub(super) fn float_stubs() -> Range<usize> {
    &raw const funcl_float_stubs_start as usize..&raw const funcl_float_stubs_end as usize
}

/// The return address of every call from Rust.
pub(super) fn rust_return_address() -> usize {
    &raw const funcl_enter_return as usize
}

/// Calls a function designator on the first `count` words of the buffer.
pub(super) fn enter(thread: &mut Thread, function: Value, count: usize) -> Value {
    let entry = if function.is(ObjectType::Function) {
        function.slot(slot::function::ENTRY).bits() as usize
    } else {
        thread.stubs[Stub::CallDesignator as usize]
    };
    // SAFETY: The stub follows the C convention, and returns here also when an exit passes.
    unsafe { funcl_enter(std::ptr::from_mut(thread).cast(), function, count, entry) }
}

/// Runs `body` on the unused stack that ends at `top`.
pub(super) fn on_stack(top: usize, mut body: &mut dyn FnMut()) {
    extern "C" fn start(body: *mut std::ffi::c_void) {
        // SAFETY: `on_stack` passes the address of its `body`.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() }
    }
    // SAFETY: The stub restores the stack pointer when `start` returns.
    unsafe { funcl_on_stack((&raw mut body).cast(), start, top) }
}
