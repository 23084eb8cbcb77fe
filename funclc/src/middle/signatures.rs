//! Infers types across the bodies of a unit, and chooses which arguments and results pass between them without a box.
//!
//! It starts from no body being called or returning, and surveys them in turn until what they pass settles.

use cranelift_entity::SecondaryMap;
use funcl_abi::target::{FLOAT_ARGUMENTS, REGISTER_ARGUMENTS};

use super::ast::Unit;
use super::closures::{BodyId, Passed, Plan, SharedTypes, Signature, Signatures, Source};
use super::lower::lower;
use super::passes::{Survey, survey, widen};
use super::repr::Repr;
use super::types::Type;

/// Each round lowers every body, so a unit that is larger or slower to settle gets no signatures.
const MOST_BODIES: usize = 48;
const MOST_ROUNDS: usize = 16;
/// So many rounds may extend a range by just what they find.
const EXACT_ROUNDS: usize = 2;

struct Inference<'a> {
    unit: &'a Unit,
    plan: &'a Plan<'a>,
    signatures: Signatures,
    /// The latest of each body.
    surveys: SecondaryMap<BodyId, Survey>,
    round: usize,
}

/// Only numeric code gains enough to repay the time.
pub fn infer(unit: &Unit, plan: &Plan) -> Signatures {
    let is_wanted = unit.optimizes && !unit.runs_once && unit.not_inlined.is_some();
    if is_wanted && plan.bodies.len() <= MOST_BODIES && plan.has_direct_calls() && unit.is_numeric() {
        let mut inference = Inference::new(unit, plan);
        if inference.settle() {
            inference.unbox_arguments();
            inference.unbox_results();
            return inference.signatures;
        }
    }
    Signatures::new()
}

impl<'a> Inference<'a> {
    fn new(unit: &'a Unit, plan: &'a Plan<'a>) -> Self {
        let mut signatures = Signatures::new();
        for (id, body) in &plan.bodies {
            let count = match body.source {
                Source::Lifted(function) => unit.functions[function].required.len() + body.free.len(),
                Source::Closure(function) if plan.usage.functions[function].is_called => 0,
                Source::Closure(_) | Source::Guarded(_) => continue,
            };
            let arguments = vec![Passed::NOTHING; count];
            signatures[id] =
                Some(Signature { arguments, result: Passed::NOTHING, has_one_value: true, is_closed: true });
        }
        Inference { unit, plan, signatures, surveys: SecondaryMap::new(), round: 0 }
    }

    /// Returns whether a round has confirmed the signatures.
    fn settle(&mut self) -> bool {
        while self.round < MOST_ROUNDS {
            let before = self.signatures.clone();
            self.survey_all();
            self.round += 1;
            if self.signatures == before {
                self.open_to_other_callers();
            }
            if self.signatures == before {
                return true;
            }
        }
        false
    }

    fn survey_all(&mut self) {
        let mut shared = SharedTypes::default();
        for id in self.plan.bodies.keys() {
            let found = survey(self.unit, lower(self.unit, self.plan, &shared, &self.signatures, id));
            for (variable, ty) in &found.shared {
                shared.entry(*variable).and_modify(|old| *old = old.join(ty)).or_insert(*ty);
            }
            found.calls.iter().for_each(|(callee, types)| self.note_call(*callee, types.iter()));
            let results = found.tail_callees.iter().flat_map(|&callee| &self.signatures[callee]);
            let delegated: Vec<_> = results.map(|it| (it.result.ty, it.has_one_value)).collect();
            let is_closed =
                |(callee, _): &(BodyId, _)| self.signatures[*callee].as_ref().is_some_and(|it| it.is_closed);
            let is_closed = !found.is_open && found.calls.iter().all(is_closed);
            if let Some(signature) = &mut self.signatures[id] {
                signature.is_closed &= is_closed;
                for (ty, has_one_value) in found.returns.iter().chain(&delegated) {
                    extend(&mut signature.result, ty, self.round);
                    signature.has_one_value &= has_one_value;
                }
            }
            self.surveys[id] = found;
        }
    }

    fn note_call<'t>(&mut self, callee: BodyId, types: impl Iterator<Item = &'t Type>) {
        let arguments = self.signatures[callee].iter_mut().flat_map(|it| &mut it.arguments);
        arguments.zip(types).for_each(|(argument, ty)| extend(argument, ty, self.round));
    }

    fn open_to_other_callers(&mut self) {
        let callees: Vec<_> = self.surveys.values().flat_map(|it| it.other_callees.clone()).collect();
        callees.into_iter().for_each(|callee| self.note_call(callee, std::iter::repeat(&Type::ANY)));
    }

    fn unbox_arguments(&mut self) {
        for signature in self.signatures.values_mut().flatten() {
            let (mut general, mut floats) = (0, 0);
            for argument in &mut signature.arguments {
                argument.repr = match best_repr(&argument.ty) {
                    repr if repr.is_float() && floats < FLOAT_ARGUMENTS => repr,
                    Repr::Word if general < REGISTER_ARGUMENTS => Repr::Word,
                    _ => Repr::Tagged,
                };
                *(if argument.repr.is_float() { &mut floats } else { &mut general }) += 1;
            }
        }
    }

    /// A body returns without a box only if those that return for it do so too, so its tail calls stay tail calls.
    fn unbox_results(&mut self) {
        let mut reprs: SecondaryMap<BodyId, Repr> = SecondaryMap::new();
        for (id, body) in &self.plan.bodies {
            if let (Source::Lifted(_), Some(signature)) = (body.source, &self.signatures[id])
                && signature.has_one_value
            {
                reprs[id] = best_repr(&signature.result.ty);
            }
        }
        let is_mixed = |reprs: &SecondaryMap<_, _>, id| {
            self.surveys[id].tail_callees.iter().any(|&callee| reprs[callee] != reprs[id])
        };
        while let Some(id) = self.plan.bodies.keys().find(|&id| reprs[id] != Repr::Tagged && is_mixed(&reprs, id)) {
            reprs[id] = Repr::Tagged;
        }
        for (id, signature) in self.signatures.iter_mut() {
            signature.iter_mut().for_each(|it| it.result.repr = reprs[id]);
        }
    }
}

fn best_repr(ty: &Type) -> Repr {
    if ty.is_empty() { Repr::Tagged } else { ty.best_repr() }
}

fn extend(passed: &mut Passed, ty: &Type, round: usize) {
    let mut joined = passed.ty.join(ty);
    if round >= EXACT_ROUNDS {
        joined.integers = widen(passed.ty.integers, joined.integers);
    }
    passed.ty = joined;
}
