//! Gathers the functions of a unit into one block of code.

use cranelift_entity::EntityRef;
use funcl_fco::{Code, FunctionInfo, ReferenceId, Relocation, Role, Safepoint};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Emitter;
use super::description::Description;
use crate::middle::ast::Notes;
use crate::middle::closures::{Body, BodyId, Source};
use crate::target::Reference;

/// One of the entry points of a body.
#[derive(Clone, Copy)]
pub struct Link {
    pub body: BodyId,
    pub is_direct: bool,
}

/// The bodies are added in the order of their ids.
#[derive(Default)]
pub struct CodeBlock {
    code: Code,
    pub(super) references: IndexSet<Reference, FxBuildHasher>,
    direct_entries: Vec<usize>,
    links: Vec<(usize, Link)>,
    pub(super) description: Description,
}

impl CodeBlock {
    pub(super) fn reference(&mut self, reference: Reference) -> ReferenceId {
        ReferenceId(self.references.insert_full(reference).0 as u32)
    }

    pub fn finish(mut self, notes: Option<&Notes>) -> (Code, Vec<Reference>) {
        for (at, Link { body, is_direct }) in std::mem::take(&mut self.links) {
            let checked = self.code.functions[body.index()].offset as usize;
            let entry = if is_direct { self.direct_entries[body.index()] } else { checked };
            self.code.bytes[at..at + 4].copy_from_slice(&(entry as i32 - at as i32 - 4).to_le_bytes());
        }
        self.code.lines = notes.map(|notes| self.lines(notes).pack());
        (self.code, self.references.into_iter().collect())
    }
}

impl Emitter<'_> {
    pub(super) fn finish(mut self, body: &Body) {
        let name = self.code.reference(Reference::Constant(self.unit.functions[body.function].name));
        let role = match body.source {
            Source::Guarded(_) => Role::Part,
            _ => self.function.arity.map_or(Role::Local, Role::Callable),
        };
        let relocations = std::mem::take(&mut self.asm.relocations);
        let (assembled, code) = (std::mem::take(&mut self.asm).finish(), &mut self.code.code);
        let start = code.bytes.len().next_multiple_of(16);
        code.bytes.resize(start, 0xCC);
        code.bytes.extend(&assembled.bytes);
        let size = assembled.bytes.len() as u32;
        code.functions.push(FunctionInfo { offset: start as u32, size, frame_words: self.frame_words, name, role });
        let offset = |position| start + assembled.offset(position);
        code.relocations
            .extend(relocations.into_iter().map(|(at, target)| Relocation { offset: offset(at) as u32, target }));
        let safepoints = self.safepoints.drain(..).map(|(at, live)| Safepoint {
            offset: offset(at) as u32,
            registers: live.registers(),
            slots: live.slots(),
        });
        code.safepoints.extend(safepoints.filter(|it| it.registers != 0 || !it.slots.is_empty()));
        self.describe(start as u32, offset);
        self.code.direct_entries.push(offset(self.direct_entry));
        self.code.links.extend(self.links.into_iter().map(|(at, link)| (offset(at), link)));
    }
}
