//! What the steps of the linked objects need, and which of them the program can do without.

use funcl_abi::ObjectType;
use funcl_fco::{BlockId, Constant, ConstantId, Object, Role, Step};
use funcl_rt::symbols::Status;
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Shaker;
use super::graph::{Graph, Node, ObjectId, Root};
use super::rules::{Fact, Rules};

/// Well below the limit on the arguments of a call.
const NAMES_PER_STEP: usize = 1000;

pub struct Linked {
    pub name: String,
    pub object: Object,
    /// What each constant is expected to be when the object runs, or `UNBOUND` for one that is made only then.
    pub expected: Vec<Value>,
    /// The step that computes each result.
    producers: FxHashMap<ConstantId, u32>,
}

impl Linked {
    /// Reserves the object's names.
    pub fn new(thread: &mut Thread, name: String, object: Object) -> Linked {
        let expected = funcl_rt::load::reserve_names(thread, &object);
        let producers = object.steps.iter().zip(0..).filter_map(|(step, index)| Some((step.result?, index))).collect();
        Linked { name, object, expected, producers }
    }

    pub fn value(&self, id: ConstantId) -> Value {
        self.expected[id.0 as usize]
    }

    /// The symbol in the name that a step has as its first argument, which may be `(setf symbol)`.
    pub fn defined_symbol(&self, step: &Step) -> Option<Value> {
        let mut name = *step.arguments.first()?;
        if let Constant::Cons { cdr, .. } = self.object[name]
            && let Constant::Cons { car, .. } = self.object[cdr]
        {
            name = car;
        }
        Some(self.value(name)).filter(|symbol| symbol.is(ObjectType::Symbol))
    }

    /// The names of the functions that it defines and that `~/NAME/` could call.
    pub fn format_functions(&self, rules: &Rules) -> impl Iterator<Item = Value> {
        let suits = |step: &&Step| {
            let Some(&Constant::Function(block)) = step.arguments.get(1).map(|&id| &self.object[id]) else {
                return false;
            };
            let role = self.object[block].code.functions[0].role;
            rules.definers.contains_key(&self.value(step.function))
                && matches!(role, Role::Callable(arity) if arity.takes_plain_arguments(rules.format_argument_count))
        };
        self.object.steps.iter().filter(suits).filter_map(|step| self.defined_symbol(step))
    }

    /// For each argument of a step, the fact that is its only use.
    fn argument_facts(&self, step: &Step, rules: &Rules) -> Vec<Option<Fact>> {
        let keys = rules.definers.get(&self.value(step.function)).copied().unwrap_or(Value::NIL);
        let facts = [None].into_iter().chain(keys.items().map(|key| rules.facts.get(&key).copied()));
        facts.chain(std::iter::repeat(None)).take(step.arguments.len()).collect()
    }

    /// Leaves only the name in each function's label whose documentation string is not needed.
    fn drop_documentation(&mut self, is_needed: impl Fn(ConstantId) -> bool) {
        for index in 0..self.object.blocks.len() {
            let mut references = std::mem::take(&mut self.object.blocks[index].references);
            for function in &self.object.blocks[index].code.functions {
                let label = &mut references[function.name.0 as usize];
                if !is_needed(*label) {
                    *label = self.object.split_label(*label).1;
                }
            }
            self.object.blocks[index].references = references;
        }
    }

    /// The steps that are needed. If the program can tell which names are taken, then in front of each step that was
    /// written comes one that only interns its symbols. Also returns the constants which those need.
    fn kept_steps(&mut self, id: ObjectId, graph: &Graph) -> (Vec<Step>, FxHashSet<ConstantId>) {
        let (mut steps, mut seen, mut names) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        let list = self.object.add_symbol("COMMON-LISP".into(), "LIST".into());
        self.expected.push(Value::UNBOUND);
        for (step, index) in std::mem::take(&mut self.object.steps).into_iter().zip(0..) {
            let mut pending = if graph.has(Node::AllNames) { step.arguments.clone() } else { Vec::new() };
            let mut arguments = Vec::new();
            while let Some(constant) = pending.pop() {
                if seen.insert(constant) {
                    pending.extend(self.object.parts(constant));
                    arguments.extend(matches!(self.object[constant], Constant::Symbol { .. }).then_some(constant));
                }
            }
            for symbols in arguments.chunks(NAMES_PER_STEP) {
                names.extend(symbols.iter().chain([&list]));
                steps.push(Step { function: list, arguments: symbols.to_vec(), result: None });
            }
            steps.extend(graph.has(Node::Step(id, index)).then_some(step));
        }
        (steps, names)
    }

    /// The object without the steps, the constants and the code that are not needed.
    pub fn into_pruned(mut self, id: ObjectId, graph: &Graph, rules: &Rules) -> (String, Object) {
        let (mut steps, names) = self.kept_steps(id, graph);
        self.drop_documentation(|label| graph.has(Node::Constant(id, label)));
        let mut new_blocks = FxHashMap::default();
        for (constant, index) in self.object.constants.iter_mut().zip((0..).map(ConstantId)) {
            let is_needed = graph.has(Node::Constant(id, index)) || names.contains(&index);
            match *constant {
                Constant::Function(block) if is_needed => drop(new_blocks.insert(block, block)),
                Constant::Result => {}
                _ if is_needed => {}
                _ => *constant = Constant::Immediate(Value::NIL.bits()),
            }
        }
        for step in &mut steps {
            for (fact, argument) in self.argument_facts(step, rules).into_iter().zip(&mut step.arguments) {
                if let Some(fact) = fact.filter(|fact| !graph.has(fact.rule)) {
                    *argument = self.object.add_constant(Constant::Immediate(fact.stand_in.bits()));
                }
            }
        }
        for (block, old) in std::mem::take(&mut self.object.blocks).into_iter().zip((0..).map(BlockId)) {
            if let Some(new) = new_blocks.get_mut(&old) {
                *new = self.object.add_block(block);
            }
        }
        for constant in &mut self.object.constants {
            if let Constant::Function(block) = constant {
                *block = new_blocks[block];
            }
        }
        let Object { packages, constants, blocks, .. } = self.object;
        (self.name, Object { steps, packages, constants, blocks, ..Object::default() })
    }
}

impl Shaker<'_> {
    /// A definition waits until its name is needed, and a pure call until its value is. The other steps run.
    pub(super) fn add_steps(&mut self, id: ObjectId) {
        let (linked, root) = (&self.objects[id.0 as usize], self.graph.add_root(Root::TopLevel));
        for (step, index) in linked.object.steps.iter().zip(0..) {
            let (node, function) = (Node::Step(id, index), linked.value(step.function));
            let head = step.arguments.first().and_then(|&argument| match linked.object[argument] {
                Constant::Cons { car, .. } => Some(linked.value(car)),
                _ => None,
            });
            if head.is_some_and(|head| self.rules.hints.contains(&(function, head))) {
                self.graph.need_when(root, [Node::Compiler], node);
            } else if self.rules.definers.contains_key(&function)
                && let Some(symbol) = linked.defined_symbol(step).filter(|&symbol| self.symbols.is_programs(symbol))
            {
                self.graph.need_when(root, [Node::Value(symbol)], node);
            } else if !self.rules.pure.contains(&function) || step.result.is_none() {
                self.graph.need(root, node);
            }
        }
    }

    pub(super) fn follow_step(&mut self, id: ObjectId, index: u32) {
        let (linked, node) = (&self.objects[id.0 as usize], Node::Step(id, index));
        let step = &linked.object.steps[index as usize];
        self.graph.need(node, Node::Constant(id, step.function));
        self.follow_literal_names_among(node, linked, &[&[step.function], &step.arguments[..]].concat());
        for (fact, &argument) in linked.argument_facts(step, self.rules).into_iter().zip(&step.arguments) {
            self.graph.need_when(node, fact.map(|fact| fact.rule), Node::Constant(id, argument));
        }
    }

    pub(super) fn follow_constant(&mut self, id: ObjectId, constant: ConstantId) {
        let (linked, node) = (&self.objects[id.0 as usize], Node::Constant(id, constant));
        match linked.object[constant] {
            Constant::Symbol { .. } => self.need_value(node, linked.value(constant).record()),
            Constant::Result => {
                if let Some(&step) = linked.producers.get(&constant) {
                    self.graph.need(node, Node::Step(id, step));
                }
            }
            Constant::Function(block) => {
                let block = &linked.object[block];
                self.follow_literal_names_among(node, linked, &block.references);
                let labels: FxHashSet<_> = block.code.functions.iter().map(|function| function.name.0).collect();
                for (&reference, index) in block.references.iter().zip(0..) {
                    match linked.object.split_label(reference) {
                        (Some(_), name) if labels.contains(&index) => {
                            self.graph.need(node, Node::Constant(id, name));
                            self.graph.need_when(node, self.rules.documentation, Node::Constant(id, reference));
                        }
                        _ => self.graph.need(node, Node::Constant(id, reference)),
                    }
                }
            }
            _ => {
                self.need_value(node, linked.value(constant));
                linked.object.parts(constant).for_each(|part| self.graph.need(node, Node::Constant(id, part)));
            }
        }
    }

    /// A name that is only reserved may mean another symbol of that name by the time that it is interned: one of the
    /// program's, or an external one of the library.
    pub(super) fn follow_later_meanings(&mut self, record: Value) {
        let symbols = self.symbols;
        if !symbols.is_keyword(record)
            && symbols.namesakes(record).any(|it| it.record == record && it.status == Status::Reserved)
        {
            let others = symbols.namesakes(record).filter(|other| !symbols.is_keyword(other.record));
            for other in others.filter(|it| symbols.is_programs(it.record) || it.status == Status::External) {
                self.need_value(Node::Value(record), other.record);
            }
        }
    }
}
