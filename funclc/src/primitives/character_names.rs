//! Unicode's names of characters. The table is too large for the runtime that has no compiler.

use funcl_rt::Value;

funcl_rt::primitives! {
    /// Returns the character that has the name, in either case and with underscores for its spaces, or `NIL`.
    "%UNICODE-NAMED-CHAR" fn named_character(_thread, name) {
        let found = unicode_names2::character(&name.to_vector().text().replace('_', " "));
        Ok(found.map_or(Value::NIL, |character| Value::character(character.into())))
    }
}
