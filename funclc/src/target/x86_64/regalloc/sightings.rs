//! Finds where the user's variables are at each instruction, by following values through the allocated code.
//!
//! A value stays where it is until that is overwritten, also after its last use. But the collector updates only what
//! is in a safepoint's map. So a safepoint on the usual path loses the dead values, and one that is reached only by an
//! error or a slow path has them added to its map.

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use funcl_fco::{Form, Path};
use regalloc2::{Allocation, Block, Edit, Function as _, Inst, InstOrEdit, OperandKind, Output};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Locations, Program, constraints};
use crate::middle::ast::{IfUnbound, NameId};
use crate::middle::ir::{Callee, Entry, Function, Holder, Holders, Op, Repr, ScopeId, Test, ValueId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Allocated(Allocation),
    Constant(ValueId),
}

/// A variable that is in scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    pub name: NameId,
    pub path: Path,
    /// The innermost inlined call that binds it.
    pub call: Option<ScopeId>,
    pub found: Option<(Place, Form)>,
}

/// An instruction that belongs to no form has none.
#[derive(Default)]
pub struct Sightings {
    pub before: FxHashMap<Inst, Arc<[Sighting]>>,
    /// While it calls something.
    pub during: FxHashMap<Inst, Arc<[Sighting]>>,
}

/// Which values are in which locations.
type Contents = Vec<(Allocation, ValueId)>;

/// Whether it calls Lisp only to report an error or for a rare case, and with all registers saved.
fn is_rare(op: Op) -> bool {
    matches!(
        op,
        Op::Call(Callee::Keeping(_), _)
            | Op::Generic(..)
            | Op::Routine(_)
            | Op::GlobalFunction(_)
            | Op::Special { if_unbound: IfUnbound::Ask, .. }
            | Op::Branch(Test::Numbers(..))
    )
}

fn may_trap(op: Op) -> bool {
    matches!(
        op,
        Op::Check(..)
            | Op::CheckIndex(_)
            | Op::Trap(_)
            | Op::ListPart { checked: true, .. }
            | Op::Special { if_unbound: IfUnbound::Trap, .. }
    )
}

struct Search<'a> {
    function: &'a Function,
    program: &'a Program,
    output: &'a Output,
    /// The values of variables, and what becomes one by a jump.
    is_followed: SecondaryMap<ValueId, bool>,
}

pub fn find(
    function: &Function,
    program: &Program,
    output: &Output,
    safepoints: &mut FxHashMap<Inst, Locations>,
) -> Sightings {
    let mut sightings = Sightings::default();
    if function.scopes.is_empty() {
        return sightings;
    }
    let search = Search { function, program, output, is_followed: followed_values(function, program) };
    let mut additions = Vec::new();
    for (block, start) in search.contents_at_starts(safepoints).into_iter().enumerate() {
        let mut contents = start.expect("every block is reached");
        search.pass_block(block, &mut contents, safepoints, |inst, value, contents, is_during| {
            let (op, scope) = (function.op(value), function.origins[value].scope);
            if !is_during {
                sightings.before.extend(scope.map(|_| (inst, search.sight(scope, contents))));
                return;
            }
            if is_rare(op) || may_trap(op) {
                additions.extend(contents.iter().filter(|it| search.is_tagged(it.1)).map(|it| (inst, it.0)));
            }
            if may_trap(op) || safepoints.contains_key(&inst) {
                sightings.during.insert(inst, search.sight(scope, contents));
            }
        });
    }
    for (inst, location) in additions {
        safepoints.entry(inst).or_insert_with(|| Locations::none(output)).set(location, true);
    }
    sightings
}

fn followed_values(function: &Function, program: &Program) -> SecondaryMap<ValueId, bool> {
    let mut sources: SecondaryMap<ValueId, Vec<ValueId>> = SecondaryMap::new();
    for &block in &program.order {
        if let [target] = function.blocks[block].targets[..] {
            let passed = function.blocks[target].params.iter().zip(&function.values[function.terminator(block)].args);
            passed.for_each(|(&param, &argument)| sources[param].push(argument));
        }
    }
    let (mut is_followed, mut pending) = (SecondaryMap::new(), Vec::from_iter(function.scopes.held_values()));
    while let Some(value) = pending.pop() {
        is_followed[value] = true;
        pending.append(&mut sources[value]);
    }
    is_followed
}

impl Search<'_> {
    fn is_tagged(&self, value: ValueId) -> bool {
        self.function.values[value].repr == Repr::Tagged
    }

    /// What holds on every way into each block.
    fn contents_at_starts(&self, safepoints: &FxHashMap<Inst, Locations>) -> Vec<Option<Contents>> {
        let count = self.program.blocks.len();
        let (mut starts, mut is_stale) = (vec![None; count], vec![false; count]);
        (starts[0], is_stale[0]) = (Some(Contents::new()), true);
        while is_stale.contains(&true) {
            for (index, block) in self.program.blocks.iter().enumerate() {
                let Some(mut contents) = std::mem::take(&mut is_stale[index]).then(|| starts[index].clone()).flatten()
                else {
                    continue;
                };
                self.pass_block(index, &mut contents, safepoints, |_, _, _, _| {});
                contents.sort_unstable();
                for next in block.successors.iter().map(|it| it.index()) {
                    let known = starts[next].as_ref().map(Vec::len);
                    let common = starts[next].get_or_insert_with(|| contents.clone());
                    common.retain(|item| contents.binary_search(item).is_ok());
                    is_stale[next] |= known != Some(common.len());
                }
            }
        }
        starts
    }

    /// Tells `note` the contents before each instruction, and then those during it.
    fn pass_block(
        &self,
        block: usize,
        contents: &mut Contents,
        safepoints: &FxHashMap<Inst, Locations>,
        mut note: impl FnMut(Inst, ValueId, &Contents, bool),
    ) {
        for step in self.output.block_insts_and_edits(self.program, Block::new(block)) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    let moved: Contents = contents.iter().filter(|it| it.0 == from).map(|it| (to, it.1)).collect();
                    contents.retain(|it| it.0 != to);
                    contents.extend(moved);
                }
                InstOrEdit::Inst(inst) => {
                    contents.retain(|it| !it.0.as_reg().is_some_and(constraints::is_scratch));
                    if let Some(value) = self.program.insts[inst.index()] {
                        note(inst, value, contents, false);
                        self.lose_what_is_disturbed(inst, self.function.op(value), contents, safepoints.get(&inst));
                        note(inst, value, contents, true);
                    }
                    for (location, value) in self.operands(inst, OperandKind::Def) {
                        contents.retain(|it| it.0 != location);
                        contents.extend(self.is_followed[value].then_some((location, value)));
                    }
                }
            }
        }
        self.pass_arguments(block, contents);
    }

    fn operands(&self, inst: Inst, kind: OperandKind) -> impl Iterator<Item = (Allocation, ValueId)> {
        let all = self.program.inst_operands(inst).iter().zip(self.output.inst_allocs(inst));
        all.filter(move |it| it.0.kind() == kind).map(|(operand, &at)| (at, ValueId::new(operand.vreg().vreg())))
    }

    /// An instruction that fails or takes its slow path still has its operands, even where its result is to go.
    fn lose_what_is_disturbed(&self, inst: Inst, op: Op, contents: &mut Contents, live: Option<&Locations>) {
        let (clobbers, live) = (self.program.inst_clobbers(inst), live.filter(|_| !is_rare(op)));
        let has = |kind, location| self.operands(inst, kind).any(|it| it.0 == location);
        let keeps_operands = is_rare(op) || may_trap(op);
        contents.retain(|&(location, value)| {
            !(location.as_reg().is_some_and(|register| clobbers.contains(register))
                || has(OperandKind::Def, location) && !(keeps_operands && has(OperandKind::Use, location))
                || self.is_tagged(value) && live.is_some_and(|live| !live.contains(location)))
        });
    }

    fn pass_arguments(&self, block: usize, contents: &mut Contents) {
        let block = self.program.order[block];
        let [target] = self.function.blocks[block].targets[..] else { return };
        let (params, jump) = (&self.function.blocks[target].params, self.function.terminator(block));
        let mut passed = Contents::new();
        for (&param, &argument) in params.iter().zip(&self.function.values[jump].args) {
            if self.is_followed[param] {
                passed.extend(contents.iter().filter(|it| it.1 == argument).map(|it| (it.0, param)));
            }
        }
        contents.retain(|it| !params.contains(&it.1));
        contents.extend(passed);
    }

    fn sight(&self, scope: Option<ScopeId>, contents: &Contents) -> Arc<[Sighting]> {
        // A slot outlasts a register, so the tables change less often if it is preferred.
        let mut locations: FxHashMap<ValueId, Allocation> = FxHashMap::default();
        for &(location, value) in contents {
            locations.entry(value).and_modify(|other| *other = location.max(*other)).or_insert(location);
        }
        let locate = |&Holder { value, form }: &Holder| match self.function.op(value).is_constant() {
            true => Some((Place::Constant(value), form)),
            false => Some((Place::Allocated(*locations.get(&value)?), form)),
        };
        let (mut sightings, mut claimed) = (Vec::<Sighting>::new(), 0);
        let (mut assigned, mut seen) = (FxHashMap::<NameId, &Holders>::default(), FxHashSet::default());
        for (id, entry) in self.function.scopes.entries(scope) {
            match *entry {
                Entry::Assigned(name, ref holders) => _ = assigned.insert(name, holders),
                Entry::Variable(name, path, ref holders) if seen.insert(name) => {
                    let found = assigned.get(&name).unwrap_or(&holders).iter().find_map(locate);
                    sightings.push(Sighting { name, path, call: None, found });
                }
                Entry::Call(..) => {
                    sightings[claimed..].iter_mut().for_each(|sighting| sighting.call = Some(id));
                    claimed = sightings.len();
                }
                Entry::Start => claimed = sightings.len(),
                Entry::Variable(..) => {}
            }
        }
        sightings.into()
    }
}
