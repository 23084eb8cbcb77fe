//! What the objects, the symbols and the code of a heap need.

use funcl_abi::{ObjectType, slot};
use funcl_fco::Target;
use funcl_rt::Value;
use funcl_rt::code::Block;
use funcl_rt::target::trampolines;
use funcl_rt::value::record_slots;

use super::Shaker;
use super::graph::Node;
use super::rules::Disclosure;

/// A word that holds a weak list.
#[derive(Clone, Copy)]
pub struct Place {
    pub holder: Value,
    pub index: usize,
}

/// The keys and the values of a symbol's facts.
pub fn facts(record: Value) -> impl Iterator<Item = (Value, Value)> {
    let list = record.slot(slot::symbol::INFO);
    list.items().zip(list.cdr().items()).step_by(2).filter(|(_, value)| !value.is_nil())
}

/// Where the code starts that can still run. A function without a name is a top-level form. That has run, and only the
/// closures that it made are left.
pub fn live_start(block: Block) -> usize {
    let form = block.functions().next().filter(|function| function.name().is_nil());
    form.map_or(0, |form| form.offset() + form.bytes().len())
}

impl Shaker<'_> {
    pub(super) fn need_value(&mut self, parent: Node, value: Value) {
        if value.is_pointer() {
            if self.rules.lookups.contains(&value) {
                self.note_lookup(parent, value);
            }
            self.graph.need(parent, Node::Value(value));
        }
    }

    fn note_lookup(&mut self, user: Node, lookup: Value) {
        let disclosure = if let Node::Code(code) = user { self.rules.disclosures.get(&code) } else { None };
        match disclosure {
            Some(Disclosure::Names) => self.graph.need(user, Node::AllNames),
            Some(Disclosure::Keywords) => self.need_keywords(user),
            // What uses such a function is judged in its place.
            Some(Disclosure::Symbols | Disclosure::Nothing) => {}
            // A primitive holds its own name.
            None if user == Node::Value(lookup.slot(slot::symbol::FUNCTION)) => {}
            None => drop(self.lookup.get_or_insert((user, lookup))),
        }
    }

    fn follow_slot(&mut self, holder: Value, index: usize) {
        let (parent, value) = (Node::Value(holder), holder.slot(index));
        let Some(&rule) = self.rules.weak_lists.get(&value) else { return self.need_value(parent, value) };
        self.weak_places.push(Place { holder, index });
        let mut keys = self.rules.keys.get(&value).copied().unwrap_or(Value::NIL).items();
        for element in value.items() {
            self.graph.need_when(parent, [rule], Node::Value(element));
            if let Some(key) = keys.next().filter(|key| !key.is_nil()) {
                self.graph.need_when(parent, [Node::Value(key)], Node::Value(element));
            }
        }
    }

    pub(super) fn follow_value(&mut self, value: Value) {
        let node = Node::Value(value);
        let slots = || value.extent().value_slots();
        match value.object_type() {
            Some(ObjectType::Symbol) => self.follow_symbol(value),
            Some(ObjectType::Layout) => record_slots(value).iter().for_each(|&index| self.follow_slot(value, index)),
            // Only a lookup gets at its table or its shadowing symbols.
            Some(ObjectType::Package) => {
                let shadowing = slot::package::SHADOWING_SYMBOLS;
                (1..slot::package::PRIVATE).filter(|&it| it != shadowing).for_each(|it| self.follow_slot(value, it));
                value.slot(shadowing).items().for_each(|symbol| self.graph.need(node, Node::Name(symbol.record())));
            }
            Some(ObjectType::Function) => {
                let entry = value.entry();
                if entry == trampolines::PRIMITIVE {
                    if value.slot(slot::primitive::INDEX).to_index() >= self.slim_primitives {
                        self.graph.need(node, Node::Compiler);
                    }
                } else if let Some(block) = self.thread.lock_heap().code.block_at(entry) {
                    self.graph.need(node, Node::Code(block));
                }
                slots().for_each(|index| self.follow_slot(value, index));
            }
            Some(ObjectType::Instance) => {
                self.need_value(node, value.layout().expect("an instance has one"));
                slots().for_each(|index| self.follow_slot(value, index));
            }
            _ => slots().for_each(|index| self.follow_slot(value, index)),
        }
    }

    /// Whoever has a symbol can use all that hangs from it.
    fn follow_symbol(&mut self, record: Value) {
        let node = Node::Value(record);
        self.graph.need(node, Node::Name(record));
        for index in [slot::symbol::VALUE, slot::symbol::FUNCTION, slot::symbol::PLIST] {
            self.follow_slot(record, index);
        }
        for (key, value) in facts(record).filter(|(_, value)| value.is_pointer()) {
            match self.rules.facts.get(&key) {
                Some(fact) => self.graph.need_when(node, [fact.rule], Node::Value(value)),
                None => self.need_value(node, value),
            }
            self.graph.need(node, Node::Name(key));
        }
        self.follow_later_meanings(record);
    }

    /// How a symbol prints depends on the others of its name.
    pub(super) fn follow_name(&mut self, record: Value) {
        if record.is(ObjectType::Symbol) {
            let (node, symbols) = (Node::Name(record), self.symbols);
            self.need_value(node, record.slot(slot::symbol::PACKAGE));
            symbols.namesakes(record).for_each(|other| self.graph.need(node, Node::Name(other.record)));
            // A keyword is its own value, and a `setf` record has the symbol that it stands for.
            if symbols.is_keyword(record) || crate::pool::setf_name(record).is_some() {
                self.graph.need(node, Node::Value(record));
            }
        }
    }

    pub(super) fn follow_code(&mut self, block: Block) {
        let node = Node::Code(block);
        let live_start = live_start(block);
        for site in block.relocations() {
            let value = block.target_value(site.target);
            if site.offset as usize >= live_start {
                self.need_value(node, value);
            } else if value.is(ObjectType::Symbol) {
                self.graph.need(node, Node::Name(value));
            } else if matches!(site.target, Target::Layout(_)) {
                self.need_value(node, value);
            }
        }
        self.follow_literal_names(block);
        for function in block.functions() {
            self.need_value(node, function.name());
            if function.documentation().is_some() {
                let label = block.cells()[function.label_cell()];
                self.graph.need_when(node, self.rules.documentation, Node::Value(label));
            }
        }
    }
}
