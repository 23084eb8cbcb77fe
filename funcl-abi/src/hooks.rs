//! All the symbols of the library that the runtime refers to. The linker keeps exactly these for it, so the runtime has
//! no other way to name one.

macro_rules! hooks {
    ($($hook:ident = $name:literal,)*) => {
        /// `docs/library.md` says when each function is called.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Hook { $($hook),* }

        impl Hook {
            pub const ALL: &[Hook] = &[$(Hook::$hook),*];

            /// Its name in `FUNCL-INTERNALS`.
            pub fn name(self) -> &'static str {
                match self { $(Hook::$hook => $name),* }
            }
        }
    };
}

hooks! {
    Start = "%START",
    RunInterrupts = "%RUN-INTERRUPTS",
    AttachThread = "%ATTACH-THREAD",
    DetachThread = "%DETACH-THREAD",
    KindElementType = "%KIND-ELEMENT-TYPE",

    ArgumentCountError = "%ARGUMENT-COUNT-ERROR",
    ExhaustedError = "%EXHAUSTED-ERROR",
    ExpiredExitError = "%EXPIRED-EXIT-ERROR",
    FloatTrapError = "%FLOAT-TRAP-ERROR",
    IndexError = "%INDEX-ERROR",
    OddKeywordsError = "%ODD-KEYWORDS-ERROR",
    ProgramError = "%PROGRAM-ERROR",
    RuntimeError = "%RUNTIME-ERROR",
    ThrowError = "%THROW-ERROR",
    TypeError = "%TYPE-ERROR",
    UnboundVariableError = "%UNBOUND-VARIABLE-ERROR",
    UndefinedFunctionError = "%UNDEFINED-FUNCTION-ERROR",
    UnknownKeywordError = "%UNKNOWN-KEYWORD-ERROR",

    Booting = "*BOOTING*",
    Package = "*PACKAGE*",
    Policy = "*POLICY*",

    Function = "FUNCTION",
    List = "LIST",
    Or = "OR",
    Symbol = "SYMBOL",
}
