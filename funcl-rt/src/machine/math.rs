//! The C library's commonest functions of a double, which compiled code calls without a box or a primitive.

macro_rules! functions {
    ($($variant:ident = $method:ident),*) => {
        /// The caller keeps the argument within the range where the result is finite.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum MathFunction { $($variant),* }

        pub(super) static TABLE: [extern "C" fn(f64) -> f64; [$(MathFunction::$variant),*].len()] = [$({
            extern "C" fn call(argument: f64) -> f64 {
                argument.$method()
            }
            call
        }),*];
    };
}

functions!(Sine = sin, Cosine = cos, Tangent = tan, ArcTangent = atan, Exponential = exp, Logarithm = ln);
