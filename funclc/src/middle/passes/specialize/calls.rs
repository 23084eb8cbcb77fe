//! The arguments of calls.

use funcl_abi::target::REGISTER_ARGUMENTS;

use super::Specializer;
use crate::middle::ir::{Arguments, Callee, Conversion, Op, Passing, Repr, ValueId};
use crate::middle::types::Type;

impl Specializer<'_> {
    pub(super) fn fill_buffer(&mut self, values: &[ValueId], start: usize) {
        for (index, &value) in values.iter().enumerate().skip(start) {
            self.effect(Op::SetBuffer(index as u32), &[value]);
        }
    }

    /// Keeps so many values in a list while the block's instructions from `start` on run, if those can collect.
    pub(super) fn shield_buffer(&mut self, start: usize, count: ValueId) {
        use Conversion::{BoxDouble, BoxSigned, BoxUnsigned};
        let collects = |&it: &ValueId| {
            matches!(self.new.op(it), Op::Allocate(_) | Op::Convert(BoxSigned | BoxUnsigned | BoxDouble))
        };
        if self.new.blocks[self.block].insts[start..].iter().any(collects) {
            let boxing = self.new.blocks[self.block].insts.split_off(start);
            let count = self.word(count);
            let others = self.emit(Op::Listify(1), Repr::Tagged, &[count]);
            self.new.blocks[self.block].insts.extend(boxing);
            self.emit(Op::Spread(1), Repr::Word, &[others]);
        }
    }

    /// Everything is boxed before the buffer is filled, since the collector does not see the buffer.
    pub(super) fn call_operands(
        &mut self,
        mut callee: Callee,
        passing: Passing,
        args: &[ValueId],
    ) -> (Callee, Arguments) {
        if let Callee::Value { is_function } = &mut callee {
            *is_function = self.is(args[0], &Type::FUNCTION);
        }
        let own = callee.operands();
        let Passing::Fixed(count) = passing else {
            let mut args = self.all_tagged(args);
            let list = args.pop().expect("a spread call has a list");
            self.fill_buffer(&args[own..], 0);
            let count = self.emit(Op::Spread((args.len() - own) as u32), Repr::Word, &[list]);
            args.truncate(own);
            args.push(count);
            return (callee, args);
        };
        let (general, floats) = args.split_at(own + count as usize);
        let words = if let Callee::Direct { words, .. } = callee { usize::from(words) << own } else { 0 };
        let is_word = |index| index < own + REGISTER_ARGUMENTS && words >> index & 1 == 1;
        let view = |(index, &it)| if is_word(index) { self.word(it) } else { self.tagged(it) };
        let mut args: Arguments = general.iter().enumerate().map(view).collect();
        let floats: Arguments = floats.iter().map(|&it| self.float(it, self.facts.ty(it).best_repr())).collect();
        self.fill_buffer(&args[own..], REGISTER_ARGUMENTS);
        args.truncate(own + REGISTER_ARGUMENTS);
        args.extend(floats);
        (callee, args)
    }
}
