//! Planning how to undo the replacement of a file. See [`crate::os::undo`].

use super::c_string;
use super::files::int;
use crate::Value;
use crate::os::undo::{self, Action, hold, let_go};

crate::primitives! {
    /// Holds the process, or lets it go. A thread that holds it does not hold it again.
    "%HOLD-PROCESS" fn hold_process(thread, holding) {
        thread.blocking(if holding.is_nil() { let_go } else { hold });
        Ok(Value::NIL)
    }

    /// Plans to restore an open file from the open file `old`, which may be named `spare`; or, if `old` is `nil`, to
    /// remove it. The caller holds the process.
    "%PLAN-UNDO" fn plan_undo(_thread, file, name, old, spare) {
        let native = |name| c_string(name).unwrap_or_default();
        let action =
            if old.is_nil() { Action::Remove } else { Action::Restore { old: int(old), spare: native(spare) } };
        undo::plan(int(file), native(name), action);
        Ok(Value::NIL)
    }

    /// Forgets the step that is planned for an open file, and takes it if `taking` is true. Returns false if that
    /// fails. The caller holds the process.
    "%SETTLE-UNDO" fn settle_undo(thread, file, taking) {
        let succeeded = undo::withdraw(int(file)).is_none_or(|take| taking.is_nil() || thread.blocking(take));
        Ok(thread.boolean(succeeded))
    }
}
