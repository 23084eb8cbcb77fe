//! The float kernels: the C library's functions on doubles, and the digits that print a float.

use crate::Value;

fn double(value: Value) -> f64 {
    value.as_double().expect("the library passes a double")
}

/// Splits Rust's exponential notation into the digits and the place of the decimal point among them.
fn digits_and_point(exponential: &str) -> (String, i64) {
    let (mantissa, exponent) = exponential.split_once('e').expect("the library passes a finite float");
    (mantissa.replace('.', ""), exponent.parse::<i64>().expect("an exponent is an integer") + 1)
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
                let (digits, point) = digits_and_point(&match float.as_single() {
                    Some(single) => format!("{single:e}"),
                    None => format!("{:e}", double(float)),
                });
                let digits = thread.base_string(digits.as_bytes());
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
    use super::digits_and_point;

    #[test]
    fn the_point_counts_from_the_first_digit() {
        for (number, digits, point) in [(1.0, "1", 1), (1200.0, "12", 4), (0.00125, "125", -2), (5e-324, "5", -323)] {
            assert_eq!(digits_and_point(&format!("{number:e}")), (digits.to_owned(), point));
        }
    }
}
