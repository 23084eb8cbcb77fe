//! The instructions that Rust has no portable name for.

use std::arch::asm;
use std::arch::x86_64::{
    __cpuid, __cpuid_count, __m128i, _MM_HINT_T0, _addcarry_u64, _mm_prefetch, _rdtsc, _subborrow_u64, _xgetbv,
};
use std::sync::LazyLock;

/// Starts to load the memory at an address.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: A prefetch accepts any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

/// Writes a word without changing it, also if another thread is writing it.
///
/// # Safety
/// The word must be mapped.
pub unsafe fn touch(address: usize) {
    // SAFETY: Adding zero in one step changes nothing.
    unsafe { asm!("lock add qword ptr [{}], 0", in(reg) address, options(nostack)) };
}

/// Runs `body`, which must be inlined, with the instruction that counts bits if the processor has it.
#[inline(always)]
pub fn counting_bits_quickly(body: impl FnOnce()) {
    #[target_feature(enable = "popcnt")]
    fn with_popcnt(body: impl FnOnce()) {
        body();
    }
    // SAFETY: The processor has the instruction.
    if is_x86_feature_detected!("popcnt") { unsafe { with_popcnt(body) } } else { body() }
}

/// Runs `body`, which must be inlined, with the widest vector instructions that the runtime uses and the processor has.
#[inline(always)]
pub fn with_wide_vectors<T>(body: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2")]
    fn with_avx2<T>(body: impl FnOnce() -> T) -> T {
        body()
    }
    #[cold]
    #[inline(never)]
    fn without_avx2<T>(body: impl FnOnce() -> T) -> T {
        body()
    }
    // SAFETY: The processor has the instructions.
    if has_vectors() { unsafe { with_avx2(body) } } else { without_avx2(body) }
}

/// Whether the processor and the system support what kernels are made of.
#[inline(always)]
pub fn has_vectors() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(has_avx2);
    *ANSWER
}

/// Every start asks. A virtual machine takes microseconds over each `cpuid`, and Rust's own test runs about eight.
fn has_avx2() -> bool {
    const HAS_XGETBV_AND_AVX: u32 = 0b11 << 27;
    const SAVES_VECTORS: u64 = 0b110;
    const HAS_AVX2: u32 = 1 << 5;
    // SAFETY: The processor has just said that it has the instruction. One that has it also has leaf 7.
    __cpuid(1).ecx & HAS_XGETBV_AND_AVX == HAS_XGETBV_AND_AVX
        && unsafe { _xgetbv(0) } & SAVES_VECTORS == SAVES_VECTORS
        && __cpuid_count(7, 0).ebx & HAS_AVX2 != 0
}

/// Stores the sum, and returns the carry. A run of these keeps the carry in its flag.
#[inline(always)]
pub fn add_with_carry(carry: u8, left: u64, right: u64, sum: &mut u64) -> u8 {
    _addcarry_u64(carry, left, right, sum)
}

#[inline(always)]
pub fn subtract_with_borrow(borrow: u8, left: u64, right: u64, difference: &mut u64) -> u8 {
    _subborrow_u64(borrow, left, right, difference)
}

/// Adds `words` times `factor` to `out`, or subtracts that, as far as the processor has a quick way. Returns the number
/// of low words that it has done, and what they carry or borrow.
#[inline]
pub fn start_product<const SUBTRACTS: bool>(out: &mut [u64], words: &[u64], factor: u64) -> (usize, u64) {
    let blocks = out.len().min(words.len()) / 4;
    if blocks < 2 || !(is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2")) {
        return (0, 0);
    }
    let mut carry = 0;
    // SAFETY: The processor has the instructions, and both slices have so many blocks of four words.
    unsafe {
        // The products ripple through one flag, and their sums with `out` through the other. No other instruction in
        // the loop changes either. A difference is the complement of the sum with a complement.
        asm!(
            "xor {low:e}, {low:e}",
            "2:",
            ".irp offset, 0, 8, 16, 24",
            "mulx {high}, {low}, [{words} + \\offset]",
            "adcx {low}, {carry}",
            "mov {old}, [{out} + \\offset]",
            ".if {subtracts}", "not {old}", ".endif",
            "adox {low}, {old}",
            ".if {subtracts}", "not {low}", ".endif",
            "mov [{out} + \\offset], {low}",
            "mov {carry}, {high}",
            ".endr",
            "lea {words}, [{words} + 32]",
            "lea {out}, [{out} + 32]",
            "lea rcx, [rcx - 1]",
            "jrcxz 3f",
            "jmp 2b",
            "3:",
            "adcx {carry}, rcx",
            "adox {carry}, rcx",
            out = inout(reg) out.as_mut_ptr() => _, words = inout(reg) words.as_ptr() => _, carry = inout(reg) carry,
            low = out(reg) _, high = out(reg) _, old = out(reg) _, subtracts = const SUBTRACTS as u8,
            in("rdx") factor, inout("rcx") blocks => _, options(nostack),
        );
    }
    (4 * blocks, carry)
}

/// The quotient and the remainder of two words by one that is greater than `high`.
#[inline(always)]
pub fn divide_pair(high: u64, low: u64, divisor: u64) -> (u64, u64) {
    assert!(high < divisor);
    let (quotient, remainder);
    // SAFETY: The quotient fits in a word, so the instruction does not trap. Rust would call a routine for 128 bits.
    unsafe {
        asm!("div {}", in(reg) divisor, inout("rax") low => quotient, inout("rdx") high => remainder,
            options(pure, nomem, nostack));
    }
    (quotient, remainder)
}

/// A count that grows all the time.
pub fn cycles() -> u64 {
    // SAFETY: Every processor has the counter.
    unsafe { _rdtsc() }
}

/// Two words that one instruction moves, without tearing either.
#[derive(Clone, Copy)]
#[repr(C, packed(8))]
pub struct Pair(__m128i);

#[test]
fn vectors_are_found_as_rust_finds_them() {
    assert_eq!(has_vectors(), is_x86_feature_detected!("avx2"));
}
