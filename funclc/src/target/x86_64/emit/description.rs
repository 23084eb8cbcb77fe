//! Builds the tables by which a block describes itself: its lines, inlined calls, variables and uses of names.

use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use funcl_fco::{Details, Inline, InlineId, LineRow, Lines, Path, Presence, Purpose, ReferenceId, SelfCall, Storage};
use funcl_fco::{SymbolText, Timeline, Use, Variable};
use indexmap::IndexSet;
use regalloc2::RegClass;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::assembler::Position;
use super::{CodeBlock, Emitter};
use crate::middle::ast::{self, Constant, NameId, Notes, SymbolName};
use crate::middle::closures::BodyId;
use crate::middle::ir::{Entry, Op, Origin, ScopeId};
use crate::target::Reference;
use crate::target::x86_64::regalloc::{Place, Sighting};

/// What holds from one point of a function's code on.
pub struct Mark {
    at: Position,
    /// How many bytes before that point it starts.
    lead: usize,
    origin: Origin,
    sightings: Arc<[Sighting]>,
}

/// What the emitter notes of one function.
#[derive(Default)]
pub struct Marks {
    marks: Vec<Mark>,
    pub self_calls: Vec<(Position, BodyId)>,
    inlines: FxHashMap<ScopeId, InlineId>,
}

type VariableKey = (NameId, Option<InlineId>, Purpose, Path);

/// The tables of a block so far.
#[derive(Default)]
pub struct Description {
    rows: Vec<LineRow>,
    forms: Vec<(u32, u32)>,
    inlines: Vec<(Inline, u32)>,
    variables: BTreeMap<VariableKey, Vec<(u32, Presence)>>,
    /// The variables that the latest mark has shown.
    shown: Vec<VariableKey>,
    self_calls: Vec<SelfCall>,
}

impl Emitter<'_> {
    pub(super) fn mark_entry(&mut self, position: ast::Position) {
        if self.unit.notes.is_some() {
            let origin = Origin { position, scope: None };
            self.marks.marks.push(Mark { at: self.asm.position(), lead: 0, origin, sightings: Arc::new([]) });
        }
    }

    fn mark(&mut self, lead: usize, sightings: Arc<[Sighting]>) {
        let (Some(first), Some(last)) = (self.marks.marks.first(), self.marks.marks.last()) else { return };
        let mut origin =
            self.allocated.program.insts[self.inst.index()].map_or(first.origin, |it| self.function.origins[it]);
        if origin.position.line == 0 {
            origin.position = last.origin.position;
        }
        self.marks.marks.push(Mark { at: self.asm.position(), lead, origin, sightings });
    }

    /// An instruction that belongs to no form counts as part of the code before it.
    pub(super) fn mark_start(&mut self) {
        let value = self.allocated.program.insts[self.inst.index()];
        if let Some(sightings) = self.allocated.sightings.before.get(&self.inst) {
            self.mark(0, sightings.clone());
        } else if value.is_none_or(|value| self.function.origins[value].position.line != 0) {
            self.mark(0, Arc::new([]));
        }
    }

    /// Debuggers look a call up by its last byte.
    pub(super) fn mark_call(&mut self) {
        if self.unit.notes.is_some() {
            self.mark(1, self.allocated.sightings.during.get(&self.inst).cloned().unwrap_or_default());
        }
    }

    /// The innermost call around the scope that backtraces show.
    fn inlined_call(&mut self, scope: Option<ScopeId>) -> Option<InlineId> {
        let calls = self.function.scopes.entries(scope).filter_map(|(id, entry)| match *entry {
            Entry::Call(Some(call), position) => Some((id, call, position)),
            _ => None,
        });
        calls.collect::<Vec<_>>().into_iter().rev().fold(None, |caller, (id, call, position)| {
            let name = self.code.reference(Reference::Constant(Constant::Literal(call.name)));
            let inlines = &mut self.code.description.inlines;
            Some(*self.marks.inlines.entry(id).or_insert_with(|| {
                let inline = Inline { name, call_line: position.line, caller, has_lines: call.has_lines };
                inlines.push((inline, position.start));
                InlineId(inlines.len() as u32 - 1)
            }))
        })
    }

    fn storage(&mut self, place: Place) -> Option<Storage> {
        Some(match place {
            Place::Allocated(location) => match location.as_reg() {
                Some(register) if register.class() == RegClass::Int => Storage::Register(register.hw_enc() as u8),
                Some(register) => Storage::FloatRegister(register.hw_enc() as u8),
                None => Storage::Slot(location.as_stack()?.index() as u32),
            },
            Place::Constant(value) => match self.function.op(value) {
                Op::Raw(bits) => Storage::Bits(bits),
                // A literal that the code does not use is not kept for this.
                Op::Constant(constant @ Constant::Literal(_)) => {
                    Storage::Reference(self.code.known_reference(constant)?)
                }
                Op::Constant(constant) => match super::immediate_bits(constant) {
                    Some(bits) => Storage::Bits(bits),
                    None => Storage::Reference(self.code.reference(Reference::Constant(constant))),
                },
                _ => return None,
            },
        })
    }

    fn describe_variable(&mut self, notes: &Notes, sighting: &Sighting) -> Option<(VariableKey, Presence)> {
        let call = self.function.scopes.entries(sighting.call).next();
        let is_hidden_call = matches!(call, Some((_, Entry::Call(None, _))));
        let purpose = if is_hidden_call { Purpose::Local } else { notes.names[sighting.name].purpose };
        let presence = sighting.found.and_then(|(place, form)| Some(Presence::At(self.storage(place)?, form)));
        let presence = presence.or((purpose != Purpose::Local).then_some(Presence::Lost))?;
        Some(((sighting.name, self.inlined_call(sighting.call), purpose, sighting.path), presence))
    }

    /// Adds the function's marks to the tables of its block, once `offset` knows where they are.
    pub(super) fn describe(&mut self, start: u32, offset: impl Fn(Position) -> usize) {
        let Some(notes) = &self.unit.notes else { return };
        let mut latest: Option<Arc<[Sighting]>> = None;
        for Mark { at, lead, origin, sightings } in std::mem::take(&mut self.marks.marks) {
            let offset = (offset(at) - lead) as u32;
            let row = LineRow { offset, line: origin.position.line, inlined: self.inlined_call(origin.scope) };
            self.code.description.add_row(row, origin.position.start, start);
            if latest.as_ref() != Some(&sightings) {
                let variables = sightings.iter().filter_map(|it| self.describe_variable(notes, it)).collect();
                self.code.description.show(offset, variables);
                latest = Some(sightings);
            }
        }
        let self_call = |&(at, body): &(_, BodyId)| SelfCall { offset: offset(at) as u32, callee: body.index() as u32 };
        self.code.description.self_calls.extend(self.marks.self_calls.iter().map(self_call));
    }
}

impl Description {
    /// A line that has no instructions gets no row, unless it is a function's first.
    fn add_row(&mut self, row: LineRow, form: u32, function_start: u32) {
        self.rows.pop_if(|last| last.offset == row.offset);
        if row.offset == function_start
            || self.rows.last().is_none_or(|it| (it.line, it.inlined) != (row.line, row.inlined))
        {
            self.rows.push(row);
        }
        self.forms.push((row.offset, form));
    }

    fn show(&mut self, offset: u32, variables: Vec<(VariableKey, Presence)>) {
        let gone = std::mem::replace(&mut self.shown, variables.iter().map(|it| it.0).collect());
        for (key, presence) in gone.into_iter().map(|key| (key, Presence::Absent)).chain(variables) {
            let changes = self.variables.entry(key).or_default();
            changes.pop_if(|last| last.0 == offset);
            if changes.last().is_none_or(|last| last.1 != presence) {
                changes.push((offset, presence));
            }
        }
    }
}

impl CodeBlock {
    fn known_reference(&self, constant: Constant) -> Option<ReferenceId> {
        self.references.get_index_of(&Reference::Constant(constant)).map(|index| ReferenceId(index as u32))
    }

    pub(super) fn lines(&mut self, notes: &Notes) -> Lines {
        let Description { rows, forms, inlines, variables, self_calls, .. } = std::mem::take(&mut self.description);
        let mut packages = IndexSet::<String, FxBuildHasher>::default();
        let mut text = |symbol: &SymbolName| {
            let package = packages.get_index_of(&symbol.package);
            let package = package.unwrap_or_else(|| packages.insert_full(symbol.package.clone()).0) as u32;
            SymbolText { package, name: symbol.name.clone() }
        };
        let variables = variables.into_iter().map(|((name, inlined, purpose, path), changes)| {
            let (number, name) = (name.as_u32(), text(&notes.names[name].symbol));
            Variable { number, name, purpose, inlined, path, presence: Timeline::new(changes) }
        });
        let variables = variables.collect();
        let uses = notes.uses.iter().map(|it| {
            let user = it.user.and_then(|label| self.known_reference(label));
            Use { kind: it.kind, name: text(&it.symbol), user, position: it.position }
        });
        let (uses, (file, source)) = (uses.collect(), notes.source.clone().unzip());
        let (inlines, inlined_calls) = inlines.into_iter().unzip();
        let (forms, packages) = (Timeline::new(forms), packages.into_iter().collect());
        let details = Details { source, forms, inlined_calls, packages, variables, uses, self_calls };
        Lines { file, rows, inlines, details: details.pack() }
    }
}
