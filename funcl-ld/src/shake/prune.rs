//! Cuts what is not needed out of the heap, so that the image writer no longer finds it.

use funcl_abi::{ObjectType, slot};
use funcl_rt::code::Block;
use funcl_rt::{Thread, Value};

use super::graph::{Graph, Node};
use super::heap::{Place, facts};
use super::rules::Rules;

pub struct Pruner<'a> {
    pub graph: &'a Graph,
    pub rules: &'a Rules,
}

impl Pruner<'_> {
    pub fn prune(&self, thread: &mut Thread, packages: &[Value], weak_places: &[Place]) {
        for &Place { holder, index } in weak_places {
            let kept: Vec<Value> = holder.slot(index).items().filter(|&element| self.is_needed(element)).collect();
            let kept = thread.list(&kept);
            thread.store(holder, index, kept);
        }
        for node in self.graph.nodes() {
            match node {
                Node::Name(record) if record.is(ObjectType::Symbol) => self.prune_symbol(thread, record),
                Node::Code(block) => self.prune_cells(thread, block),
                _ => {}
            }
        }
        for &package in packages {
            thread.lock().retain_symbols(package, |symbol| self.graph.has(Node::Name(symbol.record())));
        }
    }

    fn is_needed(&self, value: Value) -> bool {
        !value.is_pointer() || self.graph.has(Node::Value(value))
    }

    /// Clears the documentation that nothing reads, and the constants that only a finished top-level form used.
    fn prune_cells(&self, thread: &mut Thread, block: Block) {
        for function in block.functions().filter(|function| !self.is_needed(block.cells()[function.label_cell()])) {
            thread.lock().set_cell(block, function.label_cell(), function.name());
        }
        for index in 0..block.reference_count() {
            let value = block.cells()[index];
            if !self.is_needed(value) && !self.graph.has(Node::Name(value)) {
                thread.lock().set_cell(block, index, Value::NIL);
            }
        }
    }

    fn prune_symbol(&self, thread: &mut Thread, record: Value) {
        let mut kept_facts = Vec::new();
        if self.is_needed(record) {
            kept_facts.extend(facts(record).filter_map(|(key, value)| Some([key, self.kept_fact(key, value)?])));
        } else {
            thread.lock().set_function(record, Value::UNBOUND);
            thread.store(record, slot::symbol::VALUE, Value::UNBOUND);
            thread.store(record, slot::symbol::PLIST, Value::NIL);
        }
        let kept_facts = thread.list(kept_facts.as_flattened());
        thread.store(record, slot::symbol::INFO, kept_facts);
    }

    fn kept_fact(&self, key: Value, value: Value) -> Option<Value> {
        match self.rules.facts.get(&key) {
            Some(fact) if !self.graph.has(fact.rule) => Some(fact.stand_in).filter(|stand_in| !stand_in.is_nil()),
            _ => Some(value),
        }
    }
}
