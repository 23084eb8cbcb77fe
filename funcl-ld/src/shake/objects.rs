//! What the steps of the linked objects need, and which of them the program can do without.

use funcl_fco::{BlockId, Constant, ConstantId, Object, Step, Target};
use funcl_rt::layout::{Kind, ObjectType};
use funcl_rt::symbols::{Name, Status};
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Shaker;
use super::format_calls::suits_format;
use super::graph::{Graph, Node, ObjectId, Root};
use super::rules::Rules;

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

    /// Whether a step is given code that `~/NAME/` could call.
    fn suits_format(&self, step: &Step, keyword_check: Value) -> bool {
        step.arguments.iter().any(|argument| match self.object[*argument] {
            Constant::Function(block) => {
                // The first function of a method's block makes the second.
                let checks_keywords = self.object[block].references.iter().any(|&id| self.value(id) == keyword_check);
                let count = if step.result.is_some() { 2 } else { 1 };
                self.object[block]
                    .code
                    .functions
                    .iter()
                    .take(count)
                    .any(|function| suits_format(function.role, checks_keywords))
            }
            Constant::Result => self
                .producers
                .get(argument)
                .is_some_and(|&index| self.suits_format(&self.object.steps[index as usize], keyword_check)),
            _ => false,
        })
    }

    /// For each argument of a step, the key of the fact that is its only use.
    fn argument_facts(&self, step: &Step, rules: &Rules) -> impl Iterator<Item = Option<Value>> + use<> {
        let keys = rules.definers.get(&self.value(step.function)).map_or(Value::NIL, |definer| definer.facts);
        let keys = keys.items().map(|key| Some(key).filter(|key| !key.is_nil()));
        [None].into_iter().chain(keys).chain(std::iter::repeat(None))
    }

    /// Leaves only the name in each function's label whose documentation string is not needed.
    fn drop_documentation(&mut self, is_needed: impl Fn(ConstantId) -> bool) {
        for index in 0..self.object.blocks.len() {
            let mut references = std::mem::take(&mut self.object.blocks[index].references);
            for function in &self.object.blocks[index].code.functions {
                let label = &mut references[function.name.0 as usize];
                if let (Some(text), name) = self.object.split_label(*label)
                    && !is_needed(text)
                {
                    *label = name;
                }
            }
            self.object.blocks[index].references = references;
        }
    }

    /// The object without the steps, the constants and the code that are not needed.
    pub fn into_pruned(mut self, id: ObjectId, graph: &Graph, rules: &Rules) -> (String, Object) {
        let steps = std::mem::take(&mut self.object.steps).into_iter().zip(0..);
        let mut steps: Vec<Step> =
            steps.filter(|&(_, index)| graph.has(Node::Step(id, index))).map(|it| it.0).collect();
        self.drop_documentation(|text| graph.has(Node::Constant(id, text)));
        let mut new_blocks = FxHashMap::default();
        for (constant, index) in self.object.constants.iter_mut().zip((0..).map(ConstantId)) {
            let is_needed = graph.has(Node::Constant(id, index)) || graph.has(Node::ConstantName(id, index));
            match *constant {
                Constant::Function(block) if is_needed => drop(new_blocks.insert(block, block)),
                Constant::Result => {}
                _ if is_needed => {}
                _ => *constant = Constant::Immediate(Value::NIL.bits()),
            }
        }
        for step in &mut steps {
            for (key, argument) in self.argument_facts(step, rules).zip(&mut step.arguments) {
                if let Some(key) = key.filter(|&key| !graph.has(Node::Fact(key))) {
                    *argument = self.object.add_constant(Constant::Immediate(rules.facts[&key].stand_in.bits()));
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
        (self.name, Object { steps, constants: self.object.constants, blocks: self.object.blocks, ..Object::default() })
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
            } else if let Some(definer) = self.rules.definers.get(&function)
                && let Some(symbol) = linked.defined_symbol(step).filter(|&symbol| self.symbols.is_programs(symbol))
            {
                self.graph.need_when(root, [Node::Function(symbol)], node);
                self.graph.need_when(root, [definer.rule], node);
                if linked.suits_format(step, self.keyword_check) {
                    self.format_callables.push(symbol);
                }
            } else if !self.rules.pure.contains(&function) || step.result.is_none() {
                self.graph.need(root, node);
            }
        }
    }

    pub(super) fn follow_step(&mut self, id: ObjectId, index: u32) {
        let (linked, node) = (&self.objects[id.0 as usize], Node::Step(id, index));
        let step = &linked.object.steps[index as usize];
        self.graph.need(node, Node::Constant(id, step.function));
        for (key, &argument) in linked.argument_facts(step, self.rules).zip(&step.arguments) {
            self.graph.need_when(node, key.map(Node::Fact), Node::Constant(id, argument));
        }
    }

    pub(super) fn follow_constant(&mut self, id: ObjectId, constant: ConstantId) {
        let (linked, node) = (&self.objects[id.0 as usize], Node::Constant(id, constant));
        match linked.object[constant] {
            Constant::Symbol { .. } => self.graph.need(node, Node::Mention(linked.value(constant).record())),
            Constant::Uninterned(ref name) => self.follow_text(node, name.0.as_slice().into(), String::new),
            Constant::RawVector { kind, ref bytes, .. } => {
                let codes: Vec<u32> = match Kind::ALL[usize::from(kind)] {
                    Kind::BaseChar => bytes.iter().copied().map(u32::from).collect(),
                    Kind::Character => bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
                    _ => return,
                };
                self.follow_text(node, Name::Codes(&codes), || {
                    codes.iter().copied().filter_map(char::from_u32).collect()
                });
            }
            Constant::Result => {
                linked
                    .producers
                    .get(&constant)
                    .into_iter()
                    .for_each(|&step| self.graph.need(node, Node::Step(id, step)));
            }
            Constant::Function(block) => {
                let block = &linked.object[block];
                let used: FxHashSet<_> =
                    block.code.relocations.iter().filter_map(|site| site.target.reference()).collect();
                for (&reference, index) in block.references.iter().zip(0..) {
                    let is_used = used.contains(&funcl_fco::ReferenceId(index));
                    self.graph.need(
                        node,
                        if is_used { Node::Constant(id, reference) } else { Node::ConstantName(id, reference) },
                    );
                }
            }
            _ => {
                self.need_value(node, linked.value(constant));
                linked.object.parts(constant).for_each(|part| self.graph.need(node, Node::Constant(id, part)));
            }
        }
    }

    pub(super) fn follow_constant_name(&mut self, id: ObjectId, constant: ConstantId) {
        let (linked, node) = (&self.objects[id.0 as usize], Node::ConstantName(id, constant));
        if let (Some(text), name) = linked.object.split_label(constant) {
            self.graph.need_when(node, self.rules.documentation.map(Node::Fact), Node::Constant(id, text));
            return self.graph.need(node, Node::ConstantName(id, name));
        }
        match linked.object[constant] {
            Constant::Symbol { .. } => self.graph.need(node, Node::Name(linked.value(constant).record())),
            Constant::Cons { car, cdr } => {
                [car, cdr].into_iter().for_each(|part| self.graph.need(node, Node::ConstantName(id, part)))
            }
            _ => self.graph.need(node, Node::Constant(id, constant)),
        }
    }

    /// A name that is only reserved may mean another symbol of that name by the time that it is interned: one of the
    /// program's, or an external one of the library if the program does not define the name itself.
    pub(super) fn follow_mention(&mut self, record: Value) {
        let (node, symbols) = (Node::Mention(record), self.symbols);
        self.need_value(node, record);
        self.graph.need(node, Node::Function(record));
        let namesakes = || symbols.named(record.symbol_name().into());
        if symbols.is_keyword(record) || !namesakes().any(|it| it.record == record && it.status == Status::Reserved) {
            return;
        }
        for other in namesakes().filter(|other| !symbols.is_keyword(other.record)) {
            if symbols.is_programs(other.record) || other.status == Status::External && !self.defined.contains(&record)
            {
                self.graph.need(node, Node::Mention(other.record));
            }
        }
    }
}

/// The symbols that the objects define as functions or variables.
pub fn defined_symbols(objects: &[Linked]) -> FxHashSet<Value> {
    let defined = objects.iter().flat_map(|linked| {
        let definitions = &linked.object.definitions;
        definitions.functions.iter().chain(&definitions.variables).map(|&id| linked.value(id))
    });
    defined.collect()
}

/// Each call of a function by name in an object: the constant that names it, and the name of the caller.
pub fn calls(object: &Object) -> impl Iterator<Item = (ConstantId, Option<ConstantId>)> {
    let in_code = object.blocks.iter().flat_map(|block| {
        let (_, caller) = object.split_label(block.references[block.code.functions[0].name.0 as usize]);
        block.code.relocations.iter().filter_map(move |site| match site.target {
            Target::Callee(callee) => Some((block.references[callee.0 as usize], Some(caller))),
            _ => None,
        })
    });
    in_code.chain(object.steps.iter().map(|step| (step.function, None)))
}
