//! Reading lists from Rust.

use super::Value;
use funcl_abi::slot;

/// The elements of a list, up to its first atom.
#[derive(Clone)]
pub struct ListItems(Value);

impl Iterator for ListItems {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let (first, rest) = self.0.as_cons()?;
        self.0 = rest;
        Some(first)
    }
}

impl Value {
    #[inline]
    pub fn as_cons(self) -> Option<(Value, Value)> {
        // SAFETY: A cons has both.
        self.is_cons().then(|| unsafe { (self.slot_unchecked(slot::cons::CAR), self.slot_unchecked(slot::cons::CDR)) })
    }

    /// The car of a cons, and `NIL` for anything else.
    #[inline]
    pub fn car(self) -> Value {
        self.as_cons().map_or(Value::NIL, |(car, _)| car)
    }

    /// The cdr of a cons, and `NIL` for anything else.
    #[inline]
    pub fn cdr(self) -> Value {
        self.as_cons().map_or(Value::NIL, |(_, cdr)| cdr)
    }

    pub fn items(self) -> ListItems {
        ListItems(self)
    }

    /// The length of a list that is neither dotted nor circular.
    pub fn proper_length(self) -> Option<usize> {
        let (mut fast, mut slow, mut length) = (self, self, 0);
        while fast.is_cons() {
            fast = fast.cdr();
            length += 1;
            if length % 2 == 0 {
                slow = slow.cdr();
                if slow == fast {
                    return None;
                }
            }
        }
        fast.is_nil().then_some(length)
    }
}
