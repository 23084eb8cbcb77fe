//! Copies small global functions into their callers in the same file, behind a test that the name still has that
//! function. It works on expanded trees, so no macro runs again, and a definition keeps the policy that it was given.
//!
//! A **key** names the object of a literal in a way that holds for all the units of a file.

mod import;
mod measure;

use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use self::import::{Import, Inlined};
use self::measure::{Heat, Measure};
use crate::middle::ast::{
    Callee, Constant, ExitId, FunctionId, Lambda, Literal, LiteralId, LiteralKind, NameId, Node, Position,
};
use crate::middle::ast::{Primitive, Unit, VariableId, VariableName};
use crate::middle::types::Type;

/// The greatest weight of a function that is copied into itself.
const HEAVIEST_RECURSION: usize = 32;
/// How deep the calls in copies are replaced in turn.
const DEEPEST_COPY: usize = 3;
/// What the copies in one unit may cost together.
const BUDGET: usize = 320;
/// Types number layouts in 16 bits.
const MOST_LITERALS: usize = 30_000;

/// A function that can be copied, with what it needs of its unit.
struct Definition<K> {
    lambda: Lambda,
    measure: Measure,
    /// The functions that it declares `notinline`.
    not_inlined: FxHashSet<LiteralId>,
    variables: PrimaryMap<VariableId, Type>,
    exits: PrimaryMap<ExitId, Constant>,
    literals: Vec<(Literal, K)>,
    names: PrimaryMap<NameId, VariableName>,
    names_of_variables: SecondaryMap<VariableId, Option<NameId>>,
}

/// The definitions of a file so far, by the keys of their names. One that can be copied has its function's key too.
pub struct Inliner<K>(FxHashMap<K, Option<(Definition<K>, K)>>);

/// What is left of a unit's budget, if it has calls that a later definition would be worth copying to.
#[derive(Clone, Copy)]
pub struct Unfinished(usize);

impl Default for Unfinished {
    fn default() -> Self {
        Unfinished(BUDGET)
    }
}

impl<K> Default for Inliner<K> {
    fn default() -> Self {
        Inliner(FxHashMap::default())
    }
}

impl<K: Copy> Definition<K> {
    fn of(unit: &Unit, keys: &[K], measure: Measure) -> Option<Self> {
        let notes = unit.notes.as_ref()?;
        let mut lambda = unit.functions[unit.root].clone();
        lambda.inlined.iter_mut().for_each(|call| call.has_lines |= lambda.position.line != 0);
        Some(Definition {
            lambda,
            measure,
            not_inlined: unit.not_inlined.clone()?,
            variables: unit.variables.clone(),
            exits: unit.exits.clone(),
            literals: unit.literals.values().cloned().zip(keys.iter().copied()).collect(),
            names: notes.names.clone(),
            names_of_variables: notes.variables.clone(),
        })
    }
}

/// Where a node is.
#[derive(Clone, Copy)]
struct Site {
    position: Position,
    heat: Heat,
    /// Whether its values may be those of its function.
    is_last: bool,
}

/// Offers `replace` each call with its site, after the calls in its arguments.
fn replace_calls(body: &mut Node, position: Position, heat: Heat, mut replace: impl FnMut(&mut Node, Site)) {
    fn walk(node: &mut Node, mut site: Site, depth: usize, replace: &mut impl FnMut(&mut Node, Site)) {
        const DEEPEST: usize = 100;
        // A check of a proclaimed result may be left out, in whichever of these shapes it comes.
        let passes_on =
            matches!(node, Node::Check { .. } | Node::Assume(..) | Node::ResultCheck(_) | Node::KeepValues(..));
        match node {
            _ if depth > DEEPEST => return,
            Node::At(position, _) => site.position = *position,
            Node::Tagbody(..) => site.heat = Heat::Hot,
            _ => {}
        }
        let returns = matches!(node, Node::ReturnFrom(..));
        let (parts, passed_on) = node.parts_mut();
        let first_last = if passes_on { 0 } else { parts.len() - passed_on };
        for (index, part) in parts.into_iter().enumerate() {
            walk(part, Site { is_last: returns || site.is_last && index >= first_last, ..site }, depth + 1, replace);
        }
        if matches!(node, Node::Call { spread: false, .. }) {
            replace(node, site);
        }
    }
    walk(body, Site { position, heat, is_last: true }, 0, &mut replace);
}

fn heat_of(unit: &Unit, function: FunctionId) -> Heat {
    if function != unit.root || unit.functions[function].tracer.is_some() { Heat::Warm } else { Heat::Cold }
}

fn takes_part(unit: &Unit) -> bool {
    unit.optimizes
        && !unit.runs_once
        && unit.notes.is_some()
        && unit.not_inlined.is_some()
        && unit.literals.len() < MOST_LITERALS
}

/// A unit that is being given copies.
struct Caller<'a, K> {
    unit: &'a mut Unit,
    keys: &'a mut Vec<K>,
    budget: usize,
    /// The definitions that it has as local functions, by the keys of their functions.
    locals: Vec<(K, FunctionId)>,
    /// Whether it may name the function that has a key.
    may_name: &'a dyn Fn(K) -> bool,
    awaits_definition: bool,
}

impl<'a, K: Copy + Eq> Caller<'a, K> {
    fn new(unit: &'a mut Unit, keys: &'a mut Vec<K>) -> Self {
        Caller { unit, keys, budget: BUDGET, locals: Vec::new(), may_name: &|_| true, awaits_definition: false }
    }

    fn replace_calls_in(
        &mut self,
        function: FunctionId,
        heat: Heat,
        mut replace: impl FnMut(&mut Self, &mut Node, Site),
    ) {
        let lambda = &mut self.unit.functions[function];
        let (mut body, position) = (std::mem::replace(&mut lambda.body, Node::NIL), lambda.position);
        replace_calls(&mut body, position, heat, |call, site| replace(self, call, site));
        self.unit.functions[function].body = body;
    }

    fn copy_in_place(&mut self, definition: &Definition<K>, call: &mut Node, site: Site) -> Option<Inlined> {
        let left = self.budget.checked_sub(definition.measure.cost())?;
        let inlined = Import::new(definition, self.unit, self.keys).call(call, site.position)?;
        self.budget = left;
        Some(inlined)
    }

    /// All calls share one local copy, to which they can pass floats and words as they are.
    fn call_local_copy(&mut self, definition: &Definition<K>, key: K, call: &mut Node) -> Option<Inlined> {
        let fits = matches!(call, Node::Call { arguments, .. } if definition.lambda.takes_exactly(arguments.len()));
        if !(fits && definition.measure.takes_unboxed) {
            return None;
        }
        if !self.locals.iter().any(|it| it.0 == key) {
            self.budget = self.budget.checked_sub(definition.measure.cost())?;
            self.locals.push((key, Import::new(definition, self.unit, self.keys).local_function()));
        }
        Some(Inlined::local_call(self.unit, call, self.locals.iter().find(|it| it.0 == key)?.1))
    }

    /// Brings the local copies into scope.
    fn finish(self) {
        if !self.locals.is_empty() {
            let body = &mut self.unit.functions[self.unit.root].body;
            let inner = Box::new(std::mem::replace(body, Node::NIL));
            *body = Node::Labels(self.locals.iter().map(|it| it.1).collect(), inner);
        }
    }

    /// Gives each call that the root makes of itself, other than as its last act, to `copy`.
    fn replace_own_calls(&mut self, mut copy: impl FnMut(&mut Self, &mut Node, Site) -> Option<Inlined>) {
        let root = self.unit.root;
        self.replace_calls_in(root, Heat::Warm, |caller, call, site| {
            if let Node::Call { callee: Callee::Value(callee), .. } = call
                && matches!(**callee, Node::Function(function) if function == root)
                && !site.is_last
                && let Some(mut inlined) = copy(caller, call, site)
            {
                let traced = inlined.call_of(Callee::Value(Box::new(Node::Function(root))));
                *call = inlined.guarded(Primitive::IsTraced, |body| [traced, body]);
            }
        });
    }
}

impl<K: Copy + Eq + Hash> Inliner<K> {
    /// Inlines the calls of a unit whose literals have those keys, and adds the keys of the literals that it gains.
    pub fn inline_calls(
        &self,
        unit: &mut Unit,
        keys: &mut Vec<K>,
        Unfinished(budget): Unfinished,
        may_name: &dyn Fn(K) -> bool,
    ) -> Option<Unfinished> {
        if !takes_part(unit) {
            return None;
        }
        let mut caller = Caller { budget, may_name, ..Caller::new(unit, keys) };
        for function in caller.unit.functions.keys() {
            let heat = heat_of(caller.unit, function);
            caller.replace_calls_in(function, heat, |caller, call, site| self.inline_call(caller, call, site, 0));
        }
        let unfinished = caller.awaits_definition.then_some(Unfinished(caller.budget));
        caller.finish();
        unfinished
    }

    /// `depth` is that of the copies around the call.
    fn inline_call(&self, caller: &mut Caller<K>, call: &mut Node, site: Site, depth: usize) {
        let Node::Call { callee: Callee::Global(name), .. } = *call else { return };
        if caller.unit.not_inlined.iter().any(|it| it.contains(&name)) {
            return;
        }
        let Some(known) = self.0.get(&caller.keys[name.index()]) else {
            let is_worth_waiting = || site.heat == Heat::Hot || caller.unit.is_numeric();
            return caller.awaits_definition |= caller.unit.literals[name].is_definable && is_worth_waiting();
        };
        let Some((definition, function)) = known.as_ref().filter(|it| (caller.may_name)(it.1)) else { return };
        let copy = match definition.measure {
            measure if measure.self_references == 0 && measure.repays(site.heat) => {
                caller.copy_in_place(definition, call, site)
            }
            measure if measure.self_references == 0 && site.heat == Heat::Hot && !site.is_last => {
                caller.call_local_copy(definition, *function, call)
            }
            _ => None,
        };
        let Some(mut inlined) = copy else { return };
        let literal = Literal::new(LiteralKind::Object, Type::FUNCTION);
        let function = Import::new(definition, caller.unit, caller.keys).literal_for(literal, *function);
        if depth < DEEPEST_COPY {
            let inline = |call: &mut Node, site| self.inline_call(caller, call, site, depth + 1);
            replace_calls(&mut inlined.body, site.position, site.heat, inline);
        }
        let replaced = inlined.call_of(Callee::Replaced(name));
        *call = inlined.guarded(Primitive::IsCurrent(name, function), |body| [body, replaced]);
    }

    /// Notes that a unit's function, which has the key `function`, is meant for the name, and returns whether other
    /// units may copy it. If it calls itself, a small one gets a copy of itself in place of those calls, and one that
    /// takes floats or words leaves them to a local copy.
    pub fn define(&mut self, name: K, function: K, unit: &mut Unit, keys: &mut Vec<K>) -> bool {
        self.0.insert(name, None);
        let measure = takes_part(unit).then(|| Measure::of(unit)).flatten();
        let Some(definition) = measure.and_then(|it| Definition::of(unit, keys, it)) else { return false };
        let (measure, root) = (definition.measure, unit.root);
        if measure.self_references == 0 {
            self.0.insert(name, Some((definition, function)));
            return true;
        }
        let mut caller = Caller::new(unit, keys);
        if measure.weight <= HEAVIEST_RECURSION && measure.self_references == measure.calls {
            caller.replace_own_calls(|caller, call, site| caller.copy_in_place(&definition, call, site));
        }
        if let Some(unrolled) = Definition::of(caller.unit, caller.keys, measure).filter(|_| measure.takes_unboxed) {
            caller.unit.functions[root] = definition.lambda;
            caller.replace_own_calls(|caller, call, _| caller.call_local_copy(&unrolled, function, call));
            caller.finish();
        }
        false
    }
}
