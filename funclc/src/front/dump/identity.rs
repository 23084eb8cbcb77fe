//! A table from objects to their constants, which stays right when the collector moves the objects.

use funcl_fco::ConstantId;
use funcl_rt::{Handle, Thread, Value};
use rustc_hash::FxHashMap;

pub struct IdentityTable {
    /// A Lisp list of the objects, latest first. It keeps them alive, and the collector keeps it up to date.
    objects: Handle,
    /// The constant of each object, earliest first.
    constants: Vec<ConstantId>,
    by_address: FxHashMap<Value, ConstantId>,
    /// The count of collections for which `by_address` is right.
    collections: usize,
}

impl IdentityTable {
    /// The table lasts as long as the current scope of handles.
    pub fn new(thread: &mut Thread) -> Self {
        let objects = thread.root(Value::NIL);
        IdentityTable { objects, constants: Vec::new(), by_address: FxHashMap::default(), collections: 0 }
    }

    pub fn get(&mut self, thread: &Thread, object: Value) -> Option<ConstantId> {
        if self.collections != thread.lock_heap().counters.collections {
            self.collections = thread.lock_heap().counters.collections;
            self.by_address.clear();
            self.by_address.extend(thread.get(self.objects).items().zip(self.constants.iter().rev().copied()));
        }
        self.by_address.get(&object).copied()
    }

    pub fn insert(&mut self, thread: &mut Thread, object: Value, constant: ConstantId) {
        let objects = thread.cons(object, thread.get(self.objects));
        thread.set(self.objects, objects);
        self.constants.push(constant);
        self.by_address.insert(object, constant);
    }
}
