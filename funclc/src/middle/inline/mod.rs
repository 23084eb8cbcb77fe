//! Copies small global functions into their callers in the same file, behind a test that the name still has that
//! function. It works on expanded trees, so no macro runs again, and a definition keeps the policy that it was given.
//!
//! A **key** names the object of a literal in a way that holds for all the units of a file.

mod import;
mod measure;

use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use self::import::Import;
use self::measure::{Heat, Measure};
use crate::middle::ast::{Callee, Constant, ExitId, Lambda, Literal, LiteralKind, NameId, Node, Position};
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
    /// Whether it declares nothing `notinline`.
    lets_calls_be_inlined: bool,
    variables: PrimaryMap<VariableId, Type>,
    exits: PrimaryMap<ExitId, Constant>,
    literals: Vec<(Literal, K)>,
    names: PrimaryMap<NameId, VariableName>,
    names_of_variables: SecondaryMap<VariableId, Option<NameId>>,
}

/// The definitions of a file so far, by the keys of their names. With each is the key of its function.
pub struct Inliner<K>(FxHashMap<K, (Definition<K>, K)>);

impl<K> Default for Inliner<K> {
    fn default() -> Self {
        Inliner(FxHashMap::default())
    }
}

impl<K: Copy> Definition<K> {
    fn of(unit: &Unit, keys: &[K], measure: Measure) -> Option<Self> {
        let notes = unit.notes.as_ref()?;
        Some(Definition {
            lambda: unit.functions[unit.root].clone(),
            measure,
            lets_calls_be_inlined: unit.not_inlined.as_ref()?.is_empty(),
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
        let passes_on = matches!(node, Node::Check { .. } | Node::Assume(..) | Node::ResultCheck(_));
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

fn takes_part(unit: &Unit) -> bool {
    unit.optimizes
        && !unit.runs_once
        && unit.notes.is_some()
        && unit.not_inlined.is_some()
        && unit.literals.len() < MOST_LITERALS
}

impl<K: Copy + Eq + Hash> Inliner<K> {
    /// Inlines the calls of a unit whose literals have those keys, and adds the keys of the literals that it gains.
    pub fn inline_calls(&self, unit: &mut Unit, keys: &mut Vec<K>) {
        if self.0.is_empty() || !takes_part(unit) {
            return;
        }
        let mut budget = BUDGET;
        for function in unit.functions.keys() {
            let mut body = std::mem::replace(&mut unit.functions[function].body, Node::NIL);
            let lambda = &unit.functions[function];
            let heat = if function != unit.root || lambda.tracer.is_some() { Heat::Warm } else { Heat::Cold };
            replace_calls(&mut body, lambda.position, heat, |call, site| {
                self.inline_call(unit, keys, &mut budget, call, site, 0)
            });
            unit.functions[function].body = body;
        }
    }

    /// `depth` is that of the copies around the call.
    fn inline_call(
        &self,
        unit: &mut Unit,
        keys: &mut Vec<K>,
        budget: &mut usize,
        call: &mut Node,
        site: Site,
        depth: usize,
    ) {
        let Node::Call { callee: Callee::Global(name), .. } = *call else { return };
        let Some((definition, function)) = self.0.get(&keys[name.index()]) else { return };
        let is_wanted = definition.measure.repays(site.heat) && !unit.not_inlined.iter().any(|it| it.contains(&name));
        let Some(left) = budget.checked_sub(definition.measure.cost()).filter(|_| is_wanted) else { return };
        let mut import = Import::new(definition, unit, keys);
        let Some(mut inlined) = import.call(call, site.position) else { return };
        let function = import.literal_for(Literal { kind: LiteralKind::Object, ty: Type::FUNCTION }, *function);
        *budget = left;
        if depth < DEEPEST_COPY && definition.lets_calls_be_inlined {
            let inline = |call: &mut Node, site| self.inline_call(unit, keys, budget, call, site, depth + 1);
            replace_calls(&mut inlined.body, site.position, site.heat, inline);
        }
        let replaced = inlined.call_of(Callee::Replaced(name));
        *call = inlined.guarded(Primitive::IsCurrent(name, function), |body| [body, replaced]);
    }

    /// Notes that a unit's function, which has the key `function`, is meant for the name.
    /// A small one that calls itself gets a copy of itself for each call that is not its last act.
    pub fn define(&mut self, name: K, function: K, unit: &mut Unit, keys: &mut Vec<K>) {
        self.0.remove(&name);
        let root = unit.root;
        let measure = takes_part(unit).then(|| Measure::of(unit)).flatten();
        let Some((definition, measure)) = measure.and_then(|it| Some((Definition::of(unit, keys, it)?, it))) else {
            return;
        };
        if measure.self_references == 0 {
            self.0.insert(name, (definition, function));
        } else if measure.weight <= HEAVIEST_RECURSION && measure.self_references == measure.calls {
            let mut body = std::mem::replace(&mut unit.functions[root].body, Node::NIL);
            replace_calls(&mut body, definition.lambda.position, Heat::Warm, |call, site| {
                let is_own =
                    matches!(call, Node::Call { callee: Callee::Value(it), .. } if matches!(**it, Node::Function(_)));
                if is_own
                    && !site.is_last
                    && let Some(mut inlined) = Import::new(&definition, unit, keys).call(call, site.position)
                {
                    let traced = inlined.call_of(Callee::Value(Box::new(Node::Function(root))));
                    *call = inlined.guarded(Primitive::IsTraced, |body| [traced, body]);
                }
            });
            unit.functions[root].body = body;
        }
    }
}
