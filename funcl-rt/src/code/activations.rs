//! The calls that are under way, as the source has them. One frame may hold several, where the compiler has inlined,
//! and one call may have several frames, where a form runs under a record on the stack.

use std::rc::Rc;

use funcl_fco::{InlineId, Lines, Role};

use super::{Block, CodeSpace, Function};
use crate::target::{Frame, StackWalk};
use crate::value::Value;

/// The share of one frame in a call.
#[derive(Clone)]
pub struct Share {
    pub frame: Frame,
    pub function: Function,
    pub lines: Option<Rc<Lines>>,
    /// The inlined call that it is, and the one that it is making.
    pub inlined: Option<InlineId>,
    pub callee: Option<InlineId>,
    pub line: u32,
}

pub struct Activation {
    pub name: Value,
    /// Innermost first, so the first tells where the call has got to.
    pub shares: Vec<Share>,
    has_lines: bool,
}

impl Share {
    /// The offset in its block of a byte of the instruction that it is at.
    pub fn offset(&self) -> u32 {
        (self.frame.return_address - 1 - self.function.block().code_address()) as u32
    }
}

impl Activation {
    pub fn file_and_line(&self) -> Option<(&str, u32)> {
        let share = &self.shares[0];
        Some((share.lines.as_ref()?.file.as_deref()?, share.line)).filter(|_| self.has_lines)
    }
}

/// Makes activations of frames, which it is given from the innermost outwards.
#[derive(Default)]
pub struct Activations {
    pub found: Vec<Activation>,
    /// Those of the call whose outermost frame is yet to come.
    shares: Vec<Share>,
    latest: Option<(Block, Option<Rc<Lines>>)>,
}

impl Activations {
    pub fn add(&mut self, frame: Frame, function: Function) {
        let block = function.block();
        self.latest.take_if(|(other, _)| *other != block);
        let lines = self.latest.get_or_insert_with(|| (block, block.lines().map(Rc::new))).1.clone();
        let mut share = Share { frame, function, lines: lines.clone(), inlined: None, callee: None, line: 0 };
        if let Some(lines) = lines {
            let row = lines.row_at(share.offset());
            (share.inlined, share.line) = (row.inlined, row.line);
            while let Some(inline) = share.inlined.map(|id| lines.inline(id)) {
                self.shares.push(share.clone());
                self.finish(block.referent(inline.name), inline.has_lines);
                (share.callee, share.inlined, share.line) = (share.inlined, inline.caller, inline.call_line);
            }
        }
        self.shares.push(share);
        if function.role() != Role::Part {
            self.finish(function.name(), true);
        }
    }

    fn finish(&mut self, name: Value, has_lines: bool) {
        self.found.push(Activation { name, shares: std::mem::take(&mut self.shares), has_lines });
    }
}

impl CodeSpace {
    /// The innermost calls of a walk. They are valid until Lisp runs again.
    pub fn activations(&self, mut walk: StackWalk, limit: usize) -> Vec<Activation> {
        let mut activations = Activations::default();
        while activations.found.len() < limit
            && let Some(frame) = walk.next_frame()
        {
            let function = self.function_at(frame.return_address - 1).expect("a frame has code");
            activations.add(frame, function);
            walk.skip(function.frame_words());
        }
        activations.found.truncate(limit);
        activations.found
    }
}
