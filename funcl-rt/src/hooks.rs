//! All the symbols of the library that the runtime refers to. The linker keeps exactly these for it, so the runtime has
//! no other way to name one.

use crate::layout::slot;
use crate::symbols::Global;
use crate::{Thread, Unwind, Value};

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

impl Thread {
    pub fn hook(&mut self, hook: Hook) -> Value {
        self.find_or_intern(hook.name(), self.global(Global::InternalPackage))
    }

    pub fn call_hook(&mut self, hook: Hook, arguments: &[Value]) -> Result<Value, Unwind> {
        let symbol = self.hook(hook);
        self.call_required(symbol, arguments)
    }

    /// Calls a function of the library, without which no error could be signalled either.
    pub fn call_required(&mut self, symbol: Value, arguments: &[Value]) -> Result<Value, Unwind> {
        if symbol.slot(slot::symbol::FUNCTION) == Value::UNBOUND {
            self.fatal(&format!("{symbol:?} is not defined; its arguments are {arguments:?}"));
        }
        self.call(symbol, arguments)
    }

    /// Calls one of the hooks that never return.
    pub fn signal(&mut self, hook: Hook, arguments: &[Value]) -> Unwind {
        match self.call_hook(hook, arguments) {
            Ok(_) => self.fatal(&format!("{} returned", hook.name())),
            Err(unwind) => unwind,
        }
    }
}
