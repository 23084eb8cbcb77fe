//! Lets the functions of a source file that is being loaded inline those before them, as they do when it is compiled.

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use funcl_abi::Kind;
use funcl_abi::slot::vector::DATA;
use funcl_fco::SourceHash;
use funcl_rt::code::split_label;
use funcl_rt::{Handle, Thread, Unwind, Value};

use super::install::Literals;
use super::syntax;
use crate::middle::ast::{Constant, LiteralKind, Unit};
use crate::middle::inline::Inliner;

/// A file's definitions keep so many objects alive at most.
const MOST_KEPT: usize = 1 << 15;

/// Names the object of a literal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// A symbol or a layout, which never moves.
    Fixed(Value),
    /// That place of [`Loading::kept`]. It may be one that the present unit has yet to be given.
    Kept(usize),
}

struct Loading {
    source: SourceHash,
    inliner: Inliner<Key>,
    /// A vector of the objects that the definitions name, with room to spare.
    kept: Handle,
    count: usize,
}

thread_local! {
    /// The innermost file.
    static LOADING: RefCell<Option<Loading>> = const { RefCell::new(None) };
}

/// Calls a function that evaluates the forms of a source.
pub fn call_loading(thread: &mut Thread, source: SourceHash, function: Value) -> Result<Value, Unwind> {
    let kept = thread.vector(Kind::T, 0).value();
    let outer =
        LOADING.replace(Some(Loading { source, inliner: Inliner::default(), kept: thread.root(kept), count: 0 }));
    let result = thread.call(function, &[]);
    LOADING.set(outer);
    result
}

/// The place that is waiting for a unit's function.
#[must_use]
pub struct Offer(usize);

/// Inlines the calls of a unit from that source, which gains literals, and lets later units inline it.
pub fn inline(thread: &mut Thread, unit: &mut Unit, literals: &mut Literals) -> Option<Offer> {
    let source = unit.notes.as_ref()?.source.as_ref()?.1;
    LOADING.with_borrow_mut(|loading| loading.as_mut().filter(|it| it.source == source)?.inline(thread, unit, literals))
}

impl Offer {
    pub fn fulfil(self, thread: &mut Thread, function: Value) {
        let kept = LOADING.with_borrow(|loading| loading.as_ref().expect("the file is still being loaded").kept);
        thread.store(thread.get(kept), DATA + self.0, function);
    }
}

/// The symbol or the `setf` record that a unit's function is named for.
fn global_name(thread: &mut Thread, unit: &Unit, literals: &Literals) -> Option<Value> {
    let Constant::Literal(label) = unit.functions[unit.root].name else { return None };
    let name = split_label(thread.get(literals[label])).1;
    match name.as_cons() {
        None => name.is_symbol().then_some(name),
        Some((_, rest)) => (syntax::starts_with(thread, name, "SETF") && rest.car().is_symbol())
            .then(|| thread.lock().setf_record(rest.car())),
    }
}

impl Loading {
    fn inline(&mut self, thread: &mut Thread, unit: &mut Unit, literals: &mut Literals) -> Option<Offer> {
        let (first, own) = (self.count, literals.len());
        let mut keys: Vec<Key> = (unit.literals.iter())
            .map(|(id, literal)| match literal.kind {
                LiteralKind::Symbol | LiteralKind::Layout => Key::Fixed(thread.get(literals[id])),
                LiteralKind::Object => Key::Kept(first + id.index()),
            })
            .collect();
        self.inliner.inline_calls(unit, &mut keys, Default::default(), &|_| true);
        let name = global_name(thread, unit, literals).filter(|_| first + own < MOST_KEPT);
        let is_kept =
            name.is_some_and(|name| self.inliner.define(Key::Fixed(name), Key::Kept(first + own), unit, &mut keys));
        for &key in &keys[own..] {
            let object = match key {
                Key::Fixed(object) => object,
                Key::Kept(place) => thread.get(self.kept).to_vector().get(place),
            };
            literals.push(thread.root(object));
        }
        is_kept.then(|| {
            let objects: Vec<Value> = literals.values().take(own).map(|&it| thread.get(it)).collect();
            objects.into_iter().chain([Value::NIL]).chain(name).for_each(|object| self.keep(thread, object));
            Offer(first + own)
        })
    }

    fn keep(&mut self, thread: &mut Thread, object: Value) {
        let old = thread.get(self.kept).to_vector();
        if self.count == old.length() {
            let new = thread.vector(Kind::T, 64.max(2 * self.count));
            old.values().enumerate().for_each(|(place, object)| thread.store(new.value(), DATA + place, object));
            thread.set(self.kept, new.value());
        }
        thread.store(thread.get(self.kept), DATA + self.count, object);
        self.count += 1;
    }
}
