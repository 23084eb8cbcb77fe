//! The symbol table: records that never move, the pool of their names, and the packages that find them.
//!
//! Making a record never fails and never collects. When there are too many, the next safepoint collects or signals.

mod cells;
mod initial;
mod interning;
mod name;
mod packages;
mod pool;
mod reading;
mod table;
#[cfg(test)]
mod tests;

pub use interning::Accessibility;
pub use name::Name;
pub use pool::name_pool_for;
pub use table::{Status, entries};

use crate::heap::Global;
use crate::{Hook, Locked, Value};
use funcl_abi::slot;

impl Locked<'_> {
    pub fn set_global(&mut self, global: Global, value: Value) {
        let globals = self.heap().globals;
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        self.store(globals, slot::vector::DATA + global as usize, value);
    }

    /// The symbol that the runtime knows by that name.
    pub fn hook(&mut self, hook: Hook) -> Value {
        let package = self.heap().global(Global::InternalPackage);
        self.find_or_intern(hook.name(), package)
    }

    pub fn keyword(&mut self, name: &str) -> Value {
        let package = self.heap().global(Global::KeywordPackage);
        self.find_or_intern(name, package)
    }

    /// A new symbol without a home. Above the hash of its name it has a serial number, so that a hash table can tell
    /// many symbols of one name apart.
    pub fn make_symbol<'a>(&mut self, name: impl Into<Name<'a>>) -> Value {
        let name = name.into();
        let made = &mut self.heap().counters.symbols_made;
        *made += 1;
        let serial = *made as u64 % (1 << (62 - name::HASH_BITS));
        self.symbol_with_pooled_name(name, name.hash(), serial)
    }
}
