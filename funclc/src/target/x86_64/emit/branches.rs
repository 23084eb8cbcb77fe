//! Branches and choices. A test may jump to either target, and otherwise leaves a condition that holds for "yes".

use dynasmrt::dynasm;
use funcl_abi::Stub;
use funcl_abi::target::IDLE_OPCODE;
use funcl_abi::{immediate, slot, tag};

use super::assembler::{Alu, Label, Shift, Size};
use super::instructions::in_memory;
use super::{Emitter, Reg};
use crate::middle::ast::{Constant, Primitive};
use crate::middle::ir::{Comparison, Fixnum, JumpTable, Repr, Test};
use crate::target::Reference;
use crate::target::x86_64::operand::{Condition, Operand};

fn condition(comparison: Comparison, signed: bool) -> Condition {
    match (comparison, signed) {
        (Comparison::Equal, _) => Condition::Equal,
        (Comparison::Less, true) => Condition::Less,
        (Comparison::LessOrEqual, true) => Condition::LessOrEqual,
        (Comparison::Less, false) => Condition::Below,
        (Comparison::LessOrEqual, false) => Condition::BelowOrEqual,
    }
}

impl Emitter<'_> {
    pub(super) fn branch(
        &mut self,
        test: Test,
        repr: Repr,
        args: &[Operand],
        [yes, no]: [Label; 2],
        next: Option<Label>,
    ) {
        let holds = match test {
            Test::Signed(_) | Test::Unsigned(_) | Test::NoCommonBits | Test::BitIsClear => self.test_words(test, args),
            Test::Floats(comparison) => {
                let holds = self.compare_floats(comparison, repr, args);
                if comparison == Comparison::Equal {
                    self.asm.jump_if(Condition::Parity, no);
                }
                holds
            }
            Test::Numbers(comparison, known) => self.compare_numbers(comparison, known, args, [yes, no]),
            Test::Is(ty, known) => self.test_type(args[0].reg(), [ty, known], false, [yes, no]),
            Test::Eql => self.eql(args[0].reg(), args[1], [yes, no]),
            Test::IsYoung => {
                self.asm.test_byte(args[0], 1);
                self.asm.jump_if(Condition::Equal, no);
                self.asm.test_byte(args[0], 4);
                self.asm.jump_if(Condition::NotEqual, no);
                self.compare_with_nursery(args[0]);
                Condition::Below
            }
            Test::IsCurrent(name, function) => {
                let symbol = self.symbol(Reference::Constant(Constant::Literal(name)));
                let function = self.constant(Constant::Literal(function));
                self.asm.mov(Reg::R11, symbol);
                self.asm.mov(Reg::R11, super::memory::object_word(Reg::R11, slot::symbol::FUNCTION));
                self.asm.cmp(Reg::R11, function);
                Condition::Equal
            }
            Test::IsTraced(body) => {
                self.marks.self_calls.push((self.asm.position(), body));
                self.asm.with_displacement(IDLE_OPCODE, yes);
                Condition::Never
            }
            Test::Eq | Test::IsKnown(_) => unreachable!("{test:?} is gone after specialisation"),
        };
        if next == Some(yes) {
            self.asm.jump_if(!holds, no);
        } else {
            self.asm.jump_if(holds, yes);
            self.jump_unless_next(no, next);
        }
    }

    /// A test that only sets the flags.
    fn test_words(&mut self, test: Test, args: &[Operand]) -> Condition {
        match test {
            Test::Signed(comparison) => self.compare(condition(comparison, true), args),
            Test::Unsigned(comparison) => self.compare(condition(comparison, false), args),
            Test::BitIsClear => {
                self.asm.instruction(Size::Quad, &[0x0F, 0xA3], args[1].reg(), args[0]);
                Condition::AboveOrEqual
            }
            _ => {
                match args[1] {
                    Operand::Bits(mask @ ..0x100) => self.asm.test_byte(args[0], mask as u8),
                    mask => self.asm.instruction(Size::Quad, &[0x85], args[0].reg(), in_memory(mask)),
                }
                Condition::Equal
            }
        }
    }

    pub(super) fn select(&mut self, test: Test, repr: Repr, result: Reg, args: &[Operand]) {
        let holds = match test {
            Test::Floats(comparison) => self.compare_floats(comparison, repr, args),
            _ => self.test_words(test, args),
        };
        let (condition, moved, kept) =
            if args[2] == result.into() { (!holds, args[3], args[2]) } else { (holds, args[2], args[3]) };
        let is_constant = matches!(moved, Operand::Bits(_) | Operand::Relocated(_));
        let source = if is_constant { Reg::R11.into() } else { moved };
        self.asm.mov(source, moved);
        self.asm.mov(result, kept);
        self.asm.move_if(condition, result, source);
    }

    /// Rotating turns a wrong tag into an index past the table.
    pub(super) fn switch(&mut self, table: &JumpTable, value: Reg, targets: &[Label]) {
        self.asm.mov(Reg::R11, value);
        if table.low != 0 {
            self.asm.alu(Alu::Sub, Reg::R11, table.low);
        }
        if table.tag_bits != 0 {
            self.asm.shift(Shift::Ror, Reg::R11, u64::from(table.tag_bits));
        }
        self.asm.cmp(Reg::R11, table.entries.len() as u64);
        self.asm.jump_if(Condition::AboveOrEqual, targets[0]);
        self.asm.table_address(table.entries.iter().map(|&entry| targets[entry as usize]).collect());
        dynasm!(self.asm; .arch x64; movsxd r11, DWORD [r10 + r11 * 4]; add r11, r10; jmp r11);
    }

    fn compare(&mut self, condition: Condition, args: &[Operand]) -> Condition {
        match (args[0], args[1]) {
            (left @ Operand::Reg(_), right) => self.asm.cmp(left, right),
            (left, right @ Operand::Reg(_)) => {
                self.asm.cmp(right, left);
                return condition.mirrored();
            }
            (left, right) => {
                self.asm.mov(Reg::R11, left);
                self.asm.cmp(Reg::R11, right);
            }
        }
        condition
    }

    /// Compares the other way round, so that a NaN makes every order false.
    fn compare_floats(&mut self, comparison: Comparison, repr: Repr, args: &[Operand]) -> Condition {
        let right = if let Operand::Xmm(register) = args[1] { register } else { self.float_scratch() };
        self.asm.mov(Operand::Xmm(right), args[1]);
        self.compare_quietly(repr, right, args[0]);
        condition(comparison, false).mirrored()
    }

    fn compare_numbers(
        &mut self,
        comparison: Comparison,
        known: [Fixnum; 2],
        args: &[Operand],
        targets: [Label; 2],
    ) -> Condition {
        let operands = [args[0], args[1]];
        let slow_test = move |emitter: &mut Emitter| {
            let primitive = match comparison {
                Comparison::Equal => Primitive::NumberEqual,
                Comparison::Less => Primitive::Less,
                Comparison::LessOrEqual => Primitive::LessOrEqual,
            };
            emitter.out_of_line(primitive, operands);
            emitter.asm.cmp(Reg::R11, immediate::NIL);
        };
        if known.contains(&Fixnum::Never) {
            slow_test(self);
            return Condition::NotEqual;
        }
        let slow = self.defer(move |emitter| {
            slow_test(emitter);
            emitter.asm.jump_if(Condition::NotEqual, targets[0]);
            emitter.asm.jump(targets[1]);
        });
        self.unless_fixnums(known, operands, slow);
        self.compare(condition(comparison, true), args)
    }

    fn eql(&mut self, left: Reg, right: Operand, [yes, no]: [Label; 2]) -> Condition {
        self.asm.cmp(left, right);
        self.asm.jump_if(Condition::Equal, yes);
        self.asm.test_tag(left, tag::OBJECT);
        self.asm.jump_if(Condition::NotEqual, no);
        self.asm.cmp_byte(super::memory::header_byte(left, 0), funcl_abi::ObjectType::Symbol as u8);
        self.asm.jump_if(Condition::Equal, no);
        self.asm.mov(Reg::R10, left);
        self.asm.mov(Reg::R11, right);
        self.asm.call_stub(Stub::Eql);
        Condition::Equal
    }
}
