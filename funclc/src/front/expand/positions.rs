//! Where forms are in the file that is being compiled or loaded. The library's reader has recorded that.

use funcl_fco::SourceHash;
use funcl_rt::{Handle, Unwind};

use super::expander::Expander;
use crate::middle::ast::{Node, Position};

impl Expander<'_> {
    /// `None` unless the form is a list that was read as part of the current top-level form.
    pub fn locate(&mut self, form: Handle) -> Result<Option<Position>, Unwind> {
        if !self.has_source || !self.get(form).is_cons() {
            return Ok(None);
        }
        let Some(line) = self.thread.call(self.words.form_position, &[self.get(form)])?.as_fixnum() else {
            return Ok(None);
        };
        let [start, end] = [1, 2].map(|index| self.thread.nth_value(index).to_fixnum() as u32);
        Ok(Some(Position { line: line as u32, start, end, ..self.position }))
    }

    /// Starts at the innermost form around the unit that has a position, and notes its file.
    pub fn locate_unit(&mut self) -> Result<(), Unwind> {
        for &form in self.outer_forms.clone().iter() {
            if let Some(position) = self.locate(form)? {
                self.position = position;
                if let Some(notes) = &mut self.notes {
                    let name = self.thread.call(self.words.recorded_source, &[])?.to_vector().text();
                    notes.source = Some((name, SourceHash(self.thread.nth_value(1).to_fixnum())));
                }
                break;
            }
        }
        Ok(())
    }
}

/// The node with its position, unless it has no code of its own.
pub fn at(position: Option<Position>, node: Node) -> Node {
    match (position, &node) {
        (None, _) | (_, Node::Constant(_) | Node::Local(_) | Node::Function(_) | Node::At(..)) => node,
        (Some(position), _) => Node::At(position, Box::new(node)),
    }
}
