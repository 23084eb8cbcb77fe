//! A table from objects to their constants, which stays right when the collector moves the objects.

use funcl_fco::ConstantId;
use funcl_rt::{Handle, Thread, Value};
use rustc_hash::FxHashMap;

pub struct IdentityTable {
    /// A Lisp list of the objects, latest first. It keeps them alive, and the collector keeps it up to date.
    objects: Handle,
    /// The constant of each object, earliest first.
    constants: Vec<ConstantId>,
    /// By address: the objects that have been entered since the last collection, and those that it found there, which
    /// only a full one moves again.
    recent: FxHashMap<Value, ConstantId>,
    settled: FxHashMap<Value, ConstantId>,
    /// The counts of all collections and of full ones for which the addresses are right.
    collections: [usize; 2],
}

impl IdentityTable {
    /// The table lasts as long as the current scope of handles.
    pub fn new(thread: &mut Thread) -> Self {
        let (recent, settled) = Default::default();
        IdentityTable { objects: thread.root(Value::NIL), constants: Vec::new(), recent, settled, collections: [0; 2] }
    }

    pub fn get(&mut self, thread: &Thread, object: Value) -> Option<ConstantId> {
        let counters = &thread.lock_heap().counters;
        if self.collections[0] != counters.collections {
            if self.collections[1] != counters.full_collections {
                self.settled.clear();
            }
            self.collections = [counters.collections, counters.full_collections];
            let moved = &self.constants[self.settled.len()..];
            self.settled.extend(thread.get(self.objects).items().zip(moved.iter().rev().copied()));
            self.recent = FxHashMap::default();
        }
        self.recent.get(&object).or_else(|| self.settled.get(&object)).copied()
    }

    /// The object must just have been sought in vain.
    pub fn insert(&mut self, thread: &mut Thread, object: Value, constant: ConstantId) {
        let objects = thread.cons(object, thread.get(self.objects));
        thread.set(self.objects, objects);
        self.constants.push(constant);
        self.recent.insert(object, constant);
    }
}
