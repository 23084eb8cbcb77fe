//! The float kernels: the C library's functions on doubles, and the digits that print a float.

use smallvec::SmallVec;

use crate::Value;

fn double(value: Value) -> f64 {
    value.as_double().expect("the library passes a double")
}

/// The digits of a float that is 0.digits times ten to the `point`. There is no zero at either end.
struct Decimal {
    digits: SmallVec<[u8; 24]>,
    point: i64,
}

impl Decimal {
    /// Takes the shortest `text` for the positive, finite `number`.
    fn new(text: &str, number: f64) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let mut point = exponent.parse::<i64>().expect("an exponent is an integer");
        point += mantissa.find('.').unwrap_or(mantissa.len()) as i64;
        let mut digits = SmallVec::<[u8; 24]>::new();
        for digit in mantissa.bytes().filter(u8::is_ascii_digit) {
            if digit == b'0' && digits.is_empty() { point -= 1 } else { digits.push(digit) }
        }
        while digits.last() == Some(&b'0') {
            digits.pop();
        }
        // With one more place the number would be exact, and end in 25 or 75. Other Lisps round both up.
        if binary_places(number) == Some(digits.len() as i64 - point + 1)
            && let Some(last @ b'2') = digits.last_mut()
        {
            *last += 1;
        }
        Self { digits, point }
    }

    fn of_double(number: f64) -> Self {
        Self::new(zmij::Buffer::new().format_finite(number), number)
    }

    fn of_single(number: f32) -> Self {
        Self::new(zmij::Buffer::new().format_finite(number), number.into())
    }
}

/// How many binary digits, and so how many decimal ones, the exact value has after its point, if it has any.
fn binary_places(number: f64) -> Option<i64> {
    let bits = number.to_bits();
    let places = 1075 - (bits >> 52).max(1) as i64 - i64::from((bits | 1 << 52).trailing_zeros());
    (places > 0).then_some(places)
}

macro_rules! float_primitives {
    ($($lisp:literal $name:ident($($argument:ident),*))*) => {
        mod c {
            // SAFETY: These are the functions' signatures in C, and each is defined for every double.
            unsafe extern "C" {
                $(pub safe fn $name($($argument: f64),*) -> f64;)*
            }
        }

        crate::primitives! {
    /// The thread's mode of the float unit, in the bits of the machine.
    "%FLOAT-MODE" fn float_mode(thread) {
        Ok(Value::fixnum(thread.float_mode_of_lisp().0.into()))
    }

    /// Takes what `%float-mode` gives.
    "%SET-FLOAT-MODE" fn set_float_mode(thread, mode) {
        thread.change_float_mode_of_lisp(crate::target::FloatMode((mode.to_fixnum() as u16).into()));
        Ok(mode)
    }

            $(
                /// The C function of this name. It returns an infinity or a NaN rather than trapping.
                $lisp fn $name(thread $(, $argument)*) { Ok(thread.double(c::$name($(double($argument)),*))) }
            )*

            /// The fewest digits that read back as a positive, finite single or double, and the `point`
            /// for which the float is 0.digits times ten to the `point`.
            "%SHORTEST-DIGITS" fn shortest_digits(thread, float) {
                let Decimal { digits, point } =
                    float.as_single().map_or_else(|| Decimal::of_double(double(float)), Decimal::of_single);
                let digits = thread.base_string(&digits);
                thread.values(&[digits, Value::fixnum(point)])
            }
        }
    };
}

float_primitives! {
    "%DOUBLE-EXP" exp(x)
    "%DOUBLE-LOG" log(x)
    "%DOUBLE-LOG1P" log1p(x)
    "%DOUBLE-LOG2" log2(x)
    "%DOUBLE-LOG10" log10(x)
    "%DOUBLE-POW" pow(base, power)
    // C defines this as `hypot`, whose symbol would ask for a newer C library than all the rest. A complex number is
    // passed as its two parts.
    "%DOUBLE-HYPOT" cabs(x, y)
    "%DOUBLE-SIN" sin(x)
    "%DOUBLE-COS" cos(x)
    "%DOUBLE-TAN" tan(x)
    "%DOUBLE-ASIN" asin(x)
    "%DOUBLE-ACOS" acos(x)
    "%DOUBLE-ATAN" atan(x)
    "%DOUBLE-ATAN2" atan2(y, x)
    "%DOUBLE-SINH" sinh(x)
    "%DOUBLE-COSH" cosh(x)
    "%DOUBLE-TANH" tanh(x)
    "%DOUBLE-ASINH" asinh(x)
    "%DOUBLE-ACOSH" acosh(x)
    "%DOUBLE-ATANH" atanh(x)
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn the_point_counts_from_the_first_digit() {
        for (number, digits, point) in [(1.0, "1", 1), (1200.0, "12", 4), (0.00125, "125", -2), (5e-324, "5", -323)] {
            let decimal = Decimal::of_double(number);
            assert_eq!((&decimal.digits[..], decimal.point), (digits.as_bytes(), point));
        }
    }

    #[test]
    fn the_digits_are_those_of_the_standard_library() {
        let expected =
            |text: String| text.bytes().take_while(|&it| it != b'e').filter(|&it| it != b'.').collect::<Vec<_>>();
        for numerator in 1..3000u16 {
            for power in -70..70 {
                let single = f32::from(numerator) * 2f32.powi(power);
                assert_eq!(Decimal::of_single(single).digits[..], expected(format!("{single:e}")), "{single}");
                let double = f64::from(single);
                assert_eq!(Decimal::of_double(double).digits[..], expected(format!("{double:e}")), "{double}");
            }
        }
    }
}
