//! The table through which the stub calls the C library's functions of doubles.

use funcl_abi::MathFunction;

/// A function of one double ignores the second.
type Entry = extern "C" fn(f64, f64) -> f64;

macro_rules! functions {
    ($($variant:ident = $method:ident($($second:ident)?)),*) => {
        pub(super) static TABLE: [Entry; [$(MathFunction::$variant),*].len()] = {
            extern "C" fn identity(argument: f64, _: f64) -> f64 {
                argument
            }
            let mut table = [identity as Entry; [$(MathFunction::$variant),*].len()];
            $(table[MathFunction::$variant as usize] = {
                extern "C" fn call(first: f64, _second: f64) -> f64 {
                    $(let $second = _second;)?
                    first.$method($($second)?)
                }
                call
            };)*
            table
        };
    };
}

functions!(
    Sine = sin(),
    Cosine = cos(),
    Tangent = tan(),
    ArcTangent = atan(),
    Exponential = exp(),
    Logarithm = ln(),
    BinaryLogarithm = log2(),
    DecimalLogarithm = log10(),
    ArcSine = asin(),
    ArcCosine = acos(),
    HyperbolicSine = sinh(),
    HyperbolicCosine = cosh(),
    HyperbolicTangent = tanh(),
    Power = powf(power),
    Angle = atan2(x)
);
