//! The table through which the stub calls the C library's functions of a double.

use funcl_abi::MathFunction;

macro_rules! functions {
    ($($variant:ident = $method:ident),*) => {
        pub(super) static TABLE: [extern "C" fn(f64) -> f64; [$(MathFunction::$variant),*].len()] = {
            extern "C" fn identity(argument: f64) -> f64 {
                argument
            }
            let mut table = [identity as extern "C" fn(f64) -> f64; [$(MathFunction::$variant),*].len()];
            $(table[MathFunction::$variant as usize] = {
                extern "C" fn call(argument: f64) -> f64 {
                    argument.$method()
                }
                call
            };)*
            table
        };
    };
}

functions!(Sine = sin, Cosine = cos, Tangent = tan, ArcTangent = atan, Exponential = exp, Logarithm = ln);
