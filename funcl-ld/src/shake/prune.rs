//! Cuts what is not needed out of the heap, so that the image writer no longer finds it.

use funcl_rt::code::Block;
use funcl_rt::layout::{ObjectType, slot};
use funcl_rt::{Thread, Value};

use super::graph::{Graph, Node};
use super::heap::{Place, facts};
use super::rules::Rules;

pub struct Pruner<'a> {
    pub graph: &'a Graph,
    pub rules: &'a Rules,
}

impl Pruner<'_> {
    pub fn prune(&self, thread: &mut Thread, packages: &[Value], replaceable: &[(Place, Value)]) {
        for &(place, value) in replaceable {
            let replacement = self.replacement(thread, value);
            match place {
                Place::Slot(record, slot::symbol::FUNCTION) if record.is(ObjectType::Symbol) => {
                    thread.set_function(record, replacement);
                }
                Place::Slot(holder, index) => thread.store(holder, index, replacement),
                Place::Cell(block, index) => thread.store(block.cells_object(), index, replacement),
            }
        }
        for (&(holder, index), field) in &self.rules.fields {
            if !field.stays && !self.graph.has(field.rule) {
                thread.store(holder, index, Value::NIL);
            }
        }
        for node in self.graph.nodes() {
            match node {
                Node::Name(record) if record.is(ObjectType::Symbol) => self.prune_symbol(thread, record),
                Node::Code(block) if !self.keeps_documentation() => drop_documentation(thread, block),
                _ => {}
            }
        }
        for &package in packages {
            thread.retain_symbols(package, |symbol| self.graph.has(Node::Name(symbol.record())));
        }
    }

    fn keeps_documentation(&self) -> bool {
        self.rules.documentation.is_none_or(|key| self.graph.has(Node::Fact(key)))
    }

    fn is_needed(&self, value: Value) -> bool {
        !value.is_pointer() || self.graph.has(Node::Value(value))
    }

    fn replacement(&self, thread: &mut Thread, value: Value) -> Value {
        if let Some(optional) = self.rules.objects.get(&value) {
            return if self.graph.has(optional.rule) { value } else { optional.stand_in };
        }
        let kept: Vec<Value> = value.items().filter(|&element| self.is_needed(element)).collect();
        thread.list(&kept)
    }

    fn prune_symbol(&self, thread: &mut Thread, record: Value) {
        if !self.graph.has(Node::Function(record)) {
            thread.set_function(record, Value::UNBOUND);
        }
        if !self.graph.has(Node::Variable(record)) && crate::pool::setf_name(record).is_none() {
            thread.store(record, slot::symbol::VALUE, Value::UNBOUND);
        }
        let kept = facts(record).filter_map(|(key, value)| Some([key, self.kept_fact(record, key, value)?]));
        let kept: Vec<Value> = kept.flatten().collect();
        let kept = thread.list(&kept);
        thread.store(record, slot::symbol::INFO, kept);
    }

    fn kept_fact(&self, record: Value, key: Value, value: Value) -> Option<Value> {
        match self.rules.facts.get(&key) {
            Some(_) if self.graph.has(Node::Fact(key)) => Some(value),
            Some(optional) => Some(optional.stand_in).filter(|stand_in| !stand_in.is_nil()),
            // The runtime finds a symbol's `setf` record and layouts under fixnums.
            None if !key.is_pointer() => (self.is_needed(value) || self.graph.has(Node::Name(value))).then_some(value),
            None => (self.is_needed(record) && self.is_needed(key)).then_some(value),
        }
    }
}

fn drop_documentation(thread: &mut Thread, block: Block) {
    for function in block.functions().filter(|function| function.documentation().is_some()) {
        thread.store(block.cells_object(), function.label_cell(), function.name());
    }
}
