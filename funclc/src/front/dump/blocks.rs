//! The blocks of an object: their literals when they are expanded, and their code at the end of the file.

use std::io::Write;

use cranelift_entity::{EntityRef, PrimaryMap};
use funcl_fco::{Block, BlockId, Constant, ConstantId, Step};
use funcl_rt::code::split_label;
use funcl_rt::{Thread, Unwind};
use rustc_hash::FxHashSet;

use super::{Dumper, LISTING, Listing};
use crate::backend::{self, Compiled};
use crate::front::expand::{Expanded, LiteralSource};
use crate::front::toplevel::{Scope, install, syntax};
use crate::middle::ast::{self, LiteralId, Unit};
use crate::target::disassemble;

pub struct PendingBlock {
    id: BlockId,
    /// The printed form of each literal that names a function, and of every literal if there is to be a listing.
    texts: PrimaryMap<LiteralId, String>,
}

impl Dumper {
    /// The constant for the function of a unit. The steps of its `load-time-value` forms are appended.
    pub(super) fn function(
        &mut self,
        thread: &mut Thread,
        expanded: Expanded,
        steps: &mut Vec<Step>,
    ) -> Result<ConstantId, Unwind> {
        let names: FxHashSet<ast::Constant> = expanded.unit.functions.values().map(|lambda| lambda.name).collect();
        let (mut references, mut texts) = (Vec::new(), PrimaryMap::new());
        for (id, &source) in &expanded.literals {
            references.push(self.literal(thread, source, steps)?);
            texts.push(match source {
                LiteralSource::Object(label) if names.contains(&ast::Constant::Literal(id)) => {
                    format!("{:?}", split_label(thread.get(label)).1)
                }
                _ if LISTING.get().is_some() => literal_text(thread, source),
                _ => String::new(),
            });
        }
        let name = self.global_name(thread, &expanded)?;
        let block = self.object.add_block(Block::default());
        let (mut unit, function) = (expanded.unit, self.object.add_constant(Constant::Function(block)));
        self.likely_float = self.likely_float.max(unit.likely_float);
        unit.likely_float = self.likely_float;
        let unfinished = self.inliner.inline_calls(&mut unit, &mut references, Default::default(), &|_| true);
        if let (Some(name), ast::Constant::Literal(label)) = (name, unit.functions[unit.root].name) {
            self.inliner.define(name, function, &mut unit, &mut references);
            self.labels.insert(references[label.index()], texts[label].clone());
        }
        self.object.blocks[block.0 as usize].references = references;
        let pending = PendingBlock { id: block, texts };
        match unfinished.filter(|_| name.is_some()) {
            Some(unfinished) => self.waiting.add(block, unit, pending, unfinished),
            None => self.start_block(unit, pending),
        }
        Ok(function)
    }

    /// Hands a unit that has all its copies to the back end.
    pub(super) fn start_block(&mut self, unit: Unit, mut pending: PendingBlock) {
        for id in &self.object[pending.id].references[pending.texts.len()..] {
            pending.texts.push(self.labels.get(id).cloned().unwrap_or_else(|| format!("constant {}", id.0)));
        }
        self.units.add(unit.functions.len(), move || backend::compile(unit, LISTING.get() == Some(&Listing::Ir)));
        self.pending.push(pending);
    }

    /// The constant for the symbol or the `setf` record that a unit's function is named for. A function that evaluates
    /// a form when it is loaded has none, since no caller may be given it before that.
    fn global_name(&mut self, thread: &mut Thread, expanded: &Expanded) -> Result<Option<ConstantId>, Unwind> {
        let ast::Constant::Literal(label) = expanded.unit.functions[expanded.unit.root].name else { return Ok(None) };
        let is_evaluated = |source: &LiteralSource| matches!(source, LiteralSource::LoadTimeValue(_));
        let (LiteralSource::Object(label), false) =
            (expanded.literals[label], expanded.literals.values().any(is_evaluated))
        else {
            return Ok(None);
        };
        let name = split_label(thread.get(label)).1;
        match name.as_cons() {
            None => name.is_symbol().then(|| self.constant(thread, name)).transpose(),
            Some((_, rest)) if syntax::starts_with(thread, name, "SETF") && rest.car().is_symbol() => {
                self.setf_record(thread, rest.car()).map(Some)
            }
            Some(_) => Ok(None),
        }
    }

    fn literal(
        &mut self,
        thread: &mut Thread,
        source: LiteralSource,
        steps: &mut Vec<Step>,
    ) -> Result<ConstantId, Unwind> {
        match source {
            LiteralSource::Object(object) => self.constant(thread, thread.get(object)),
            LiteralSource::SetfRecord(name) => self.setf_record(thread, thread.get(name)),
            LiteralSource::Layout { name, fingerprint } => {
                let name = self.constant(thread, thread.get(name))?;
                Ok(self.shared(Constant::Layout { name, fingerprint }))
            }
            LiteralSource::LoadTimeValue(form) => self.value(thread, form, &Scope::default(), steps),
        }
    }

    pub(super) fn finish_blocks(&mut self, thread: &mut Thread) -> Result<(), Unwind> {
        let listing = LISTING.get().copied();
        let units = std::mem::take(&mut self.units);
        let compiled = thread.blocking(|| units.finish());
        let mut blocks: Vec<_> = compiled.into_iter().zip(std::mem::take(&mut self.pending)).collect();
        blocks.sort_by_key(|(_, pending)| pending.id);
        for (index, (compiled, pending)) in blocks.into_iter().enumerate() {
            install::report_mismatches(thread, &compiled)?;
            let mut text = |reference: usize| match install::referent(thread, compiled.references[reference]) {
                Ok(value) => format!("{value:?}"),
                Err(literal) => pending.texts[literal].clone(),
            };
            let names = compiled.code.functions.iter().map(|function| text(function.name.0 as usize));
            let function_names: Vec<String> = names.collect();
            if let Some(listing) = listing {
                let text = match listing {
                    Listing::Ir => ir_listing(&function_names[0], &compiled, &pending),
                    Listing::Asm => {
                        let references: Vec<String> = (0..compiled.references.len()).map(text).collect();
                        disassemble::listing(&compiled.code, &references)
                    }
                };
                writeln!(std::io::stdout(), "{text}")
                    .map_err(|error| thread.error(&format!("cannot write the listing: {error}")))?;
            }
            let mut references = Vec::new();
            for &reference in &compiled.references {
                references.push(match install::referent(thread, reference) {
                    Ok(value) => self.constant(thread, value)?,
                    Err(literal) => self.object.blocks[index].references[literal.index()],
                });
            }
            self.object.blocks[index] = Block { code: compiled.code, references, function_names };
        }
        Ok(())
    }
}

fn literal_text(thread: &Thread, source: LiteralSource) -> String {
    match source {
        LiteralSource::Object(object) => format!("{:?}", thread.get(object)),
        LiteralSource::SetfRecord(name) => format!("(SETF {:?})", thread.get(name)),
        LiteralSource::Layout { name, .. } => format!("#<layout {:?}>", thread.get(name)),
        LiteralSource::LoadTimeValue(form) => format!("(LOAD-TIME-VALUE {:?})", thread.get(form)),
    }
}

fn ir_listing(name: &str, compiled: &Compiled, pending: &PendingBlock) -> String {
    let legend = pending.texts.iter().map(|(id, text)| format!("; {id} = {}\n", text.replace('\n', "\\n")));
    format!("; {name}\n{}{}", legend.collect::<String>(), compiled.ir)
}
