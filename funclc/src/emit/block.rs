//! Gathers the functions of a unit into one block of code.

use cranelift_entity::EntityRef;
use funcl_fco::{Code, FunctionInfo, ReferenceId, Relocation, Safepoint};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Emitter;
use crate::ast::Constant;
use crate::backend::Reference;
use crate::closures::BodyId;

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
    references: IndexSet<Reference, FxBuildHasher>,
    direct_entries: Vec<usize>,
    links: Vec<(usize, Link)>,
}

impl CodeBlock {
    pub(super) fn reference(&mut self, reference: Reference) -> ReferenceId {
        ReferenceId(self.references.insert_full(reference).0 as u32)
    }

    pub fn finish(mut self) -> (Code, Vec<Reference>) {
        for (at, Link { body, is_direct }) in self.links {
            let checked = self.code.functions[body.index()].offset as usize;
            let entry = if is_direct { self.direct_entries[body.index()] } else { checked };
            self.code.bytes[at..at + 4].copy_from_slice(&(entry as i32 - at as i32 - 4).to_le_bytes());
        }
        (self.code, self.references.into_iter().collect())
    }
}

impl Emitter<'_> {
    pub(super) fn finish(mut self, name: Constant) {
        let name = self.code.reference(Reference::Constant(name));
        let relocations = std::mem::take(&mut self.asm.relocations);
        let (assembled, code) = (self.asm.finish(), &mut self.code.code);
        let start = code.bytes.len().next_multiple_of(16);
        code.bytes.resize(start, 0xCC);
        code.bytes.extend(&assembled.bytes);
        let size = assembled.bytes.len() as u32;
        code.functions.push(FunctionInfo { offset: start as u32, size, frame_words: self.frame_words, name });
        let offset = |position| start + assembled.offset(position);
        code.relocations
            .extend(relocations.into_iter().map(|(at, target)| Relocation { offset: offset(at) as u32, target }));
        let safepoints = self.safepoints.into_iter().map(|(at, live)| Safepoint {
            offset: offset(at) as u32,
            registers: live.registers(),
            slots: live.slots(),
        });
        code.safepoints.extend(safepoints.filter(|it| it.registers != 0 || !it.slots.is_empty()));
        self.code.direct_entries.push(offset(self.direct_entry));
        self.code.links.extend(self.links.into_iter().map(|(at, link)| (offset(at), link)));
    }
}
