//! The integer kernels. They take fixnums and bignums alike.

mod signed;
#[cfg(test)]
mod tests;
mod words;

use dashu_int::UBig;
use dashu_int::ops::SquareRoot;

use self::signed::{Destination, Signed};
use crate::{Thread, Unwind, Value};
use funcl_abi::{Kind, ObjectType, tag};

impl Destination for Thread {
    type Integer = Option<Value>;

    /// Works in the free part of the nursery, and then allocates only the words that the result needs.
    /// Gives `None` if the heap has no room.
    #[inline]
    fn build(&mut self, negative: bool, length: usize, mut fill: impl FnMut(&mut [u64])) -> Option<Value> {
        if self.allocation_pointer + 8 * (1 + length) > self.allocation_limit {
            return build_elsewhere(self, negative, length, &mut fill);
        }
        // SAFETY: The words below the allocation limit are mapped, and no object lies above the pointer.
        let room = unsafe { std::slice::from_raw_parts_mut((self.allocation_pointer + 8) as *mut u64, length) };
        fill(room);
        Some(claim_integer(self, negative, room))
    }
}

#[cold]
fn build_elsewhere(
    thread: &mut Thread,
    negative: bool,
    length: usize,
    fill: &mut dyn FnMut(&mut [u64]),
) -> Option<Value> {
    (thread.has_room(1 + length) && has_scratch(8 * length)).then(|| {
        let mut magnitude = vec![0; length];
        fill(&mut magnitude);
        thread.integer_from_words(negative, &magnitude)
    })
}

/// Makes an integer of the words that lie just past the allocation pointer.
#[inline(never)]
fn claim_integer(thread: &mut Thread, negative: bool, room: &[u64]) -> Value {
    match *words::trim(room) {
        [] => Value::fixnum(0),
        [word] => thread.integer(if negative { -i128::from(word) } else { word.into() }),
        ref magnitude => {
            // SAFETY: The object is where the words lie, and the header counts them.
            unsafe {
                let bignum = thread.allocate(1 + magnitude.len(), tag::OBJECT);
                bignum.set_word(0, ObjectType::Bignum.header(negative.into(), magnitude.len()));
                bignum
            }
        }
    }
}

/// Views an integer as a sign and a magnitude. That of a fixnum goes in `word`.
#[inline]
fn view(integer: Value, word: &mut [u64; 1]) -> Signed<'_> {
    if let Some(number) = integer.as_fixnum() {
        word[0] = number.unsigned_abs();
        return Signed { negative: number < 0, magnitude: &word[..usize::from(number != 0)] };
    }
    // SAFETY: The kernels only allocate, and signal after they are done with their operands.
    let (negative, magnitude) = unsafe { integer.bignum_parts() }.expect("the library passes an integer");
    Signed { negative, magnitude }
}

/// Whether Rust's allocator has so many bytes. It ends the process when it has none.
#[inline]
fn has_scratch(bytes: usize) -> bool {
    const NEGLIGIBLE_BYTES: usize = 4 << 20;
    bytes < NEGLIGIBLE_BYTES || crate::os::can_map(bytes)
}

/// Signals exhaustion unless the kernels have memory to work on these integers and on `more_words`.
#[inline]
fn require_scratch(thread: &mut Thread, integers: &[Value], more_words: usize) -> Result<(), Unwind> {
    const BYTES_PER_WORD: usize = 8 * 8;
    let length = |integer: &Value| thread.bignum(*integer).map_or(0, |(_, magnitude)| magnitude.len());
    let words = integers.iter().map(length).sum::<usize>() + more_words;
    if has_scratch(words.saturating_mul(BYTES_PER_WORD)) {
        return Ok(());
    }
    Err(thread.exhausted("HEAP"))
}

/// Runs `small` if both integers fit in 128 bits, and `general` unless that gives a result.
#[inline]
fn binary(
    thread: &mut Thread,
    (left, right): (Value, Value),
    small: impl FnOnce(i128, i128) -> Option<i128>,
    general: impl FnOnce(Signed, Signed, &mut Thread) -> Option<Value>,
) -> Result<Value, Unwind> {
    if let Some(result) = left.as_i128().and_then(|left| small(left, right.as_i128()?)) {
        return Ok(thread.integer(result));
    }
    general(view(left, &mut [0]), view(right, &mut [0]), thread).ok_or_else(|| thread.exhausted("HEAP"))
}

fn from_dashu(thread: &mut Thread, negative: bool, magnitude: &UBig) -> Result<Value, Unwind> {
    thread.copy(negative, magnitude.as_words()).ok_or_else(|| thread.exhausted("HEAP"))
}

crate::primitives! {
    /// The sum.
    "%INTEGER-ADD" fn add(thread, left, right) {
        binary(thread, (left, right), i128::checked_add, |left, right, to| left.plus(right, to))
    }

    /// The difference.
    "%INTEGER-SUBTRACT" fn subtract(thread, left, right) {
        binary(thread, (left, right), i128::checked_sub, |left, right, to| left.plus(right.negated(), to))
    }

    /// The product.
    "%INTEGER-MULTIPLY" fn multiply(thread, left, right) {
        if left == Value::fixnum(1) || right == Value::fixnum(1) {
            return Ok(if left == Value::fixnum(1) { right } else { left });
        }
        require_scratch(thread, &[left, right], 0)?;
        binary(thread, (left, right), i128::checked_mul, |left, right, to| left.times(right, to))
    }

    /// The quotient, rounded toward zero, and the remainder. The divisor is not zero.
    "%INTEGER-TRUNCATE" fn truncate(thread, dividend, divisor) {
        let results = if divisor == Value::fixnum(1) {
            (Some(dividend), Some(Value::fixnum(0)))
        } else {
            require_scratch(thread, &[dividend, divisor], 0)?;
            view(dividend, &mut [0]).truncate(view(divisor, &mut [0]), thread)
        };
        let (Some(quotient), Some(remainder)) = results else { return Err(thread.exhausted("HEAP")) };
        thread.values(&[quotient, remainder])
    }

    /// The greatest common divisor, which is not negative.
    "%INTEGER-GCD" fn gcd(thread, left, right) {
        require_scratch(thread, &[left, right], 0)?;
        view(left, &mut [0]).gcd(view(right, &mut [0]), thread).ok_or_else(|| thread.exhausted("HEAP"))
    }

    /// The sign of `left` minus `right`: -1, 0 or 1.
    "%INTEGER-COMPARE" fn compare(_thread, left, right) {
        Ok(Value::fixnum(view(left, &mut [0]).compare(view(right, &mut [0])) as i64))
    }

    /// `base` to a `power`, which is a fixnum that is not negative.
    "%INTEGER-POWER" fn power(thread, base, power) {
        let mut word = [0];
        let (base, power) = (view(base, &mut word), power.to_index());
        let length = words::bit_length(base.magnitude) * power / 64;
        if !thread.has_room(length) {
            return Err(thread.exhausted("HEAP"));
        }
        require_scratch(thread, &[], length)?;
        from_dashu(thread, base.negative && power % 2 == 1, &base.absolute().pow(power))
    }

    /// The square root, rounded down, of an integer that is not negative.
    "%INTEGER-SQRT" fn square_root(thread, natural) {
        require_scratch(thread, &[natural], 0)?;
        from_dashu(thread, false, &view(natural, &mut [0]).absolute().sqrt())
    }

    /// `ash`, with a fixnum for `count`.
    "%INTEGER-SHIFT" fn shift(thread, integer, count) {
        require_scratch(thread, &[integer], count.to_fixnum().max(0) as usize / 64)?;
        view(integer, &mut [0]).shift(count.to_fixnum(), thread).ok_or_else(|| thread.exhausted("HEAP"))
    }

    /// `logand`.
    "%INTEGER-AND" fn and(thread, left, right) {
        binary(thread, (left, right), |a, b| Some(a & b), |left, right, to| left.bitwise(right, |a, b| a & b, to))
    }

    /// `logior`.
    "%INTEGER-IOR" fn inclusive_or(thread, left, right) {
        binary(thread, (left, right), |a, b| Some(a | b), |left, right, to| left.bitwise(right, |a, b| a | b, to))
    }

    /// `logxor`.
    "%INTEGER-XOR" fn exclusive_or(thread, left, right) {
        binary(thread, (left, right), |a, b| Some(a ^ b), |left, right, to| left.bitwise(right, |a, b| a ^ b, to))
    }

    /// `integer-length`.
    "%INTEGER-LENGTH" fn length(_thread, integer) {
        Ok(Value::from_index(view(integer, &mut [0]).length()))
    }

    /// `logcount`.
    "%INTEGER-COUNT" fn count(_thread, integer) {
        Ok(Value::from_index(view(integer, &mut [0]).count()))
    }

    /// `ldb` of at most 62 bits, at a position that is a fixnum.
    "%INTEGER-FIELD" fn field(_thread, integer, position, size) {
        Ok(Value::fixnum(view(integer, &mut [0]).bits().field(position.to_index(), size.to_index()) as i64))
    }

    /// A base string of the digits in upper case, after a minus sign if the integer is negative.
    "%INTEGER-TO-STRING" fn to_string(thread, integer, radix) {
        // Binary digits take eight times the room.
        require_scratch(thread, &[integer; 3], 0)?;
        let mut word = [0];
        let integer = view(integer, &mut word);
        if radix == Value::fixnum(10) && integer.magnitude.len() <= words::SHORT_DECIMAL_WORDS {
            return Ok(thread.base_string(words::decimal(integer.negative, integer.magnitude, &mut [0; _])));
        }
        let sign = if integer.negative { "-" } else { "" };
        let text = format!("{sign}{:#}", integer.absolute().in_radix(radix.to_index() as u8));
        if !thread.has_room(text.len() / 8) {
            return Err(thread.exhausted("HEAP"));
        }
        Ok(thread.base_string(text.as_bytes()))
    }

    /// The value of the characters from `start` to `end` of a simple string. All are digits; none at all give 0.
    "%PARSE-DIGITS" fn parse_digits(thread, string, start, end, radix) {
        let (string, range) = thread.elements_between(string, start, end)?;
        require_scratch(thread, &[], range.len() / 8)?;
        let mut digits = String::from("0");
        match string.kind() {
            Kind::BaseChar => digits.extend(thread.bytes(string)[range].iter().map(|&code| char::from(code))),
            _ => digits.extend(thread.codes(string)[range].iter().map(|&code| char::from(code as u8))),
        }
        let magnitude = UBig::from_str_radix(&digits, radix.to_index() as u32).map_err(|_| thread.changed_in_use())?;
        from_dashu(thread, false, &magnitude)
    }
}
