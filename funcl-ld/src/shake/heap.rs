//! What the objects, the symbols and the code of a heap need.

use funcl_fco::Target;
use funcl_rt::Value;
use funcl_rt::code::Block;
use funcl_rt::gc::Extent;
use funcl_rt::layout::{ObjectType, slot};
use funcl_rt::machine::trampolines;
use funcl_rt::symbols::{Name, record_slots};

use super::graph::Node;
use super::{Shaker, format_calls};
use crate::pool::setf_name;

/// A word that refers to an object which a rule may replace.
#[derive(Clone, Copy)]
pub enum Place {
    Slot(Value, usize),
    Cell(Block, usize),
}

/// The keys and the values of a symbol's facts.
pub fn facts(record: Value) -> impl Iterator<Item = (Value, Value)> {
    let list = record.slot(slot::symbol::INFO);
    list.items().zip(list.cdr().items()).step_by(2).filter(|(_, value)| !value.is_nil())
}

impl Shaker<'_> {
    /// Follows a reference from `parent`. The rules decide how much of the value that needs.
    pub(super) fn refer(&mut self, parent: Node, value: Value, place: Place) {
        if !value.is_pointer() {
            return;
        }
        if let Some(optional) = self.rules.objects.get(&value) {
            self.replaceable.push((place, value));
            self.graph.need_when(parent, [optional.rule], Node::Value(value));
            self.need_value(parent, optional.stand_in);
        } else if let Some(sieve) = self.rules.sieves.get(&value) {
            self.replaceable.push((place, value));
            for (element, keys) in value.items().zip(sieve.keys.items()) {
                self.graph.need_when(parent, keys.items().map(Node::Value), Node::Value(element));
                self.graph.need_when(parent, [sieve.rule], Node::Value(element));
            }
        } else {
            self.need_value(parent, value);
        }
    }

    pub(super) fn need_value(&mut self, parent: Node, value: Value) {
        if value.is_pointer() {
            self.note_lookup(parent, value);
            self.graph.need(parent, Node::Value(value));
        }
    }

    fn note_lookup(&mut self, user: Node, symbol: Value) {
        if self.rules.lookups.contains(&symbol)
            && !matches!(user, Node::Code(code) if self.rules.contained.contains(&code))
        {
            self.lookup.get_or_insert((user, symbol));
        }
    }

    fn refer_to_slot(&mut self, parent: Node, holder: Value, index: usize) {
        let value = holder.slot(index);
        match value.is_pointer().then(|| self.rules.fields.get(&(holder, index))).flatten() {
            Some(field) => {
                self.graph.need_when(parent, [field.rule], Node::Value(value));
                if field.stays {
                    self.graph.need(parent, Node::Name(value));
                }
            }
            None => self.refer(parent, value, Place::Slot(holder, index)),
        }
    }

    pub(super) fn follow_value(&mut self, value: Value) {
        let node = Node::Value(value);
        match value.object_type() {
            Some(ObjectType::Symbol) => self.follow_symbol(value),
            Some(ObjectType::Layout) => {
                record_slots(value).iter().for_each(|&index| self.refer_to_slot(node, value, index))
            }
            // Its table keeps nothing.
            Some(ObjectType::Package) => {
                (1..slot::package::PRIVATE).for_each(|index| self.refer_to_slot(node, value, index))
            }
            Some(ObjectType::Function) => self.follow_function_object(value),
            Some(ObjectType::Instance) => {
                self.need_value(node, Value::from_bits(value.header() >> 32));
                self.follow_slots(value);
            }
            _ => match value.as_string() {
                Some(string) => self.follow_text(node, string.into(), || string.text()),
                None => self.follow_slots(value),
            },
        }
    }

    fn follow_slots(&mut self, value: Value) {
        Extent::of(value.address())
            .value_slots()
            .for_each(|index| self.refer_to_slot(Node::Value(value), value, index));
    }

    fn follow_function_object(&mut self, function: Value) {
        let (node, entry) = (Node::Value(function), function.slot(slot::function::ENTRY).bits() as usize);
        if entry == trampolines::PRIMITIVE {
            if function.slot(slot::primitive::INDEX).to_index() >= self.slim_primitives {
                self.graph.need(node, Node::Compiler);
            }
            self.graph.need(node, Node::Name(function.slot(slot::primitive::NAME)));
            let own_words = slot::primitive::DATA..Extent::of(function.address()).words;
            return own_words.for_each(|index| self.refer_to_slot(node, function, index));
        }
        if let Some(block) = self.thread.heap.code.block_at(entry) {
            self.graph.need(node, Node::Code(block));
            if !block.is_library() {
                self.quote(node, function);
            }
        }
        self.follow_slots(function);
    }

    /// A string can name a symbol to `defpackage` or `shadow`, and a function to `format`.
    pub(super) fn follow_text(&mut self, node: Node, name: Name, text: impl FnOnce() -> String) {
        let symbols = self.symbols;
        symbols.named(name).for_each(|presence| self.graph.need(node, Node::Name(presence.record)));
        for (character, called) in format_calls::directives(&text()) {
            self.graph.need(node, Node::Directive(character.into()));
            for presence in called.iter().flat_map(|called| symbols.named(called.into())) {
                self.graph.need(node, Node::Function(presence.record));
            }
        }
    }

    fn follow_symbol(&mut self, record: Value) {
        let node = Node::Value(record);
        if !self.rules.uncalled.contains(&record) {
            self.graph.need(node, Node::Function(record));
        }
        self.graph.need(node, Node::Variable(record));
        for (key, value) in
            facts(record).filter(|(key, value)| value.is_pointer() && !self.rules.facts.contains_key(key))
        {
            // Nothing can ask for a fact without its key.
            self.graph.need_when(node, key.is_pointer().then_some(Node::Value(key)), Node::Value(value));
        }
    }

    pub(super) fn follow_function_cell(&mut self, record: Value) {
        self.graph.need(Node::Function(record), Node::Name(record));
        self.refer_to_slot(Node::Function(record), record, slot::symbol::FUNCTION);
        if self.symbols.is_programs(record) {
            self.quote(Node::Function(record), record.slot(slot::symbol::FUNCTION));
        }
    }

    pub(super) fn follow_value_cell(&mut self, record: Value) {
        self.graph.need(Node::Variable(record), Node::Name(record));
        self.refer_to_slot(Node::Variable(record), record, slot::symbol::VALUE);
        if self.symbols.is_programs(record) {
            self.quote(Node::Variable(record), record.slot(slot::symbol::VALUE));
            self.quote(Node::Variable(record), record.slot(slot::symbol::PLIST));
        }
    }

    fn quote(&mut self, parent: Node, value: Value) {
        let value = self.symbols.library_name_of(value).unwrap_or(value);
        match value.object_type() {
            Some(ObjectType::Symbol) => {
                self.graph.need(parent, Node::Mention(setf_name(value).unwrap_or(value).record()))
            }
            Some(ObjectType::Layout | ObjectType::Package) => {}
            _ if value.is_pointer() && !self.rules.opaque.contains(&value) => {
                self.graph.need(parent, Node::Quoted(value))
            }
            _ => {}
        }
    }

    pub(super) fn follow_quoted(&mut self, value: Value) {
        Extent::of(value.address()).value_slots().for_each(|index| self.quote(Node::Quoted(value), value.slot(index)));
    }

    pub(super) fn follow_name(&mut self, name: Value) {
        let node = Node::Name(name);
        if name.is_cons() {
            let parts = [name.car(), name.cdr()].into_iter().filter(|part| part.is_pointer());
            parts.for_each(|part| self.graph.need(node, Node::Name(part)));
        } else if name.is(ObjectType::Symbol) {
            self.follow_record(name);
        } else {
            self.need_value(node, name);
        }
    }

    /// What any symbol that is kept needs.
    fn follow_record(&mut self, record: Value) {
        let node = Node::Name(record);
        self.need_value(node, record.slot(slot::symbol::PACKAGE));
        self.refer_to_slot(node, record, slot::symbol::PLIST);
        if let Some(name) = setf_name(record) {
            self.graph.need(node, Node::Name(name.record()));
        } else if self.symbols.is_keyword(record) {
            self.graph.need(node, Node::Variable(record));
        }
        for (key, value) in
            facts(record).filter(|(key, value)| value.is_pointer() && self.rules.facts.contains_key(key))
        {
            self.graph.need_when(node, [Node::Fact(key)], Node::Value(value));
        }
    }

    pub(super) fn follow_code(&mut self, block: Block) {
        let node = Node::Code(block);
        // A function without a name is a top-level form. That has run, and only the closures that it made are left.
        let form = block.functions().next().filter(|function| function.name().is_nil());
        let live_start = form.map_or(0, |form| form.offset() + form.bytes().len());
        for site in block.relocations().filter(|site| site.offset as usize >= live_start) {
            let value = block.target_value(site.target);
            if !block.is_library() {
                self.quote(node, value);
            }
            match site.target {
                Target::Callee(_) => {
                    self.note_lookup(node, value);
                    self.graph.need(node, Node::Function(value.record()));
                }
                Target::ValueCell(_) | Target::Binding(_) => self.graph.need(node, Node::Variable(value.record())),
                Target::Cell(_) if value.is_cons() && self.rules.contained.contains(&block) => {}
                Target::Cell(id) => self.refer(node, value, Place::Cell(block, id.0 as usize)),
                Target::Symbol(_) | Target::Layout(_) | Target::Function(_) => self.need_value(node, value),
            }
        }
        // The other references label the functions, or are lists that contained code shows in its messages.
        let mut others = block.cells()[..block.reference_count()].to_vec();
        for function in block.functions().filter(|function| function.documentation().is_some()) {
            let label = block.cells()[function.label_cell()];
            self.graph.need_when(node, self.rules.documentation.map(Node::Fact), Node::Name(label));
            others[function.label_cell()] = function.name();
        }
        for value in others {
            if value.is_pointer() && !self.rules.objects.contains_key(&value) && !self.graph.has(Node::Value(value)) {
                self.graph.need(node, Node::Name(value));
            }
        }
    }
}
