//! The cheapest test that gives the same answer.

use smallvec::smallvec;

use super::Specializer;
use crate::middle::ast::Constant;
use crate::middle::ir::{Arguments, Comparison, Repr, Test, ValueId};
use crate::middle::types::{Range, Type, class};

/// The objects that can be `eql` without being `eq`.
const BOXED_NUMBERS: u32 = class::DOUBLE | class::RATIO | class::COMPLEX;

impl Specializer<'_> {
    pub(super) fn test(&mut self, test: Test, args: &[ValueId]) -> (Test, Arguments) {
        let both = |ty: &Type| args.iter().all(|&it| self.is(it, ty));
        match test {
            Test::Is(ty, _) => {
                let known = self.new.intern_type(self.facts.ty(args[0]));
                (Test::Is(ty, known), self.all_tagged(args))
            }
            Test::Eq | Test::Eql if both(&Type::CHARACTER) && self.are_untagged(args) => {
                (Test::Signed(Comparison::Equal), args.iter().map(|&it| self.word(it)).collect())
            }
            Test::Eq if both(&Type::FIXNUM) => self.compare(Comparison::Equal, args),
            Test::Eql if both(&Type::INTEGER) => self.compare(Comparison::Equal, args),
            Test::Eq | Test::Eql => {
                let is_eq = test == Test::Eq || args.iter().any(|&it| self.is_unique(it));
                (if is_eq { Test::Signed(Comparison::Equal) } else { Test::Eql }, self.all_tagged(args))
            }
            Test::Numbers(comparison, _) => self.compare(comparison, args),
            _ => (test, self.all_tagged(args)),
        }
    }

    /// Whether only the value itself is `eql` to it.
    fn is_unique(&self, value: ValueId) -> bool {
        let ty = self.facts.ty(value);
        match self.known_constant(value) {
            Some(Constant::Double(bits)) => funcl_rt::Value::immediate_double(f64::from_bits(bits)).is_some(),
            _ => ty.classes & BOXED_NUMBERS == 0 && ty.integers.is_within(Range::FIXNUM),
        }
    }

    fn compare(&mut self, comparison: Comparison, args: &[ValueId]) -> (Test, Arguments) {
        let both = self.facts.ty(args[0]).join(self.facts.ty(args[1]));
        match both.as_range() {
            Some(range) if range.is_within(Range::FIXNUM) && !self.are_untagged(args) => {
                return (Test::Signed(comparison), self.all_tagged(args));
            }
            Some(range) if range.fits_word() => {
                let test = if range.is_within(Range::SIGNED_WORD) { Test::Signed } else { Test::Unsigned };
                return (test(comparison), smallvec![self.word(args[0]), self.word(args[1])]);
            }
            _ => {}
        }
        // Each operand must convert exactly.
        let formats: [(Repr, u32, &[Type]); 2] =
            [(Repr::Single, 25, &[Type::SINGLE]), (Repr::Double, 54, &[Type::SINGLE, Type::DOUBLE])];
        for (repr, bits, floats) in formats {
            let is_exact =
                |it| self.is(it, &Type::integers(Range::signed(bits))) || floats.iter().any(|ty| self.is(it, ty));
            if args.iter().all(|&it| is_exact(it)) {
                return (Test::Floats(comparison), args.iter().map(|&it| self.coerced(it, repr)).collect());
            }
        }
        let known = [args[0], args[1]].map(|it| self.fixnum_knowledge(it));
        // A fixnum is = to another integer only if it is that.
        if comparison == Comparison::Equal
            && both.as_range().is_some()
            && known.contains(&crate::middle::ir::Fixnum::Always)
        {
            return (Test::Signed(comparison), self.all_tagged(args));
        }
        (Test::Numbers(comparison, known), self.all_tagged(args))
    }
}
