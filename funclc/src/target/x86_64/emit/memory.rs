//! Loads, stores and allocation.

use dynasmrt::DynasmApi;
use funcl_abi::Stub;
use funcl_abi::Trap;
use funcl_abi::{Kind, NIL_RECORD, ObjectType, immediate, slot, space, tag};
use funcl_rt::Value;
use funcl_rt::target::field;

use super::assembler::{Alu, Shift, Size};
use super::{Emitter, Reg};
use crate::middle::ir::{Address, Fixnum, Object, Repr};
use crate::target::x86_64::operand::{Condition, Operand};

pub fn object_word(object: Reg, index: usize) -> Operand {
    object.at(8 * index as i32 - tag::OBJECT as i32)
}

pub fn header_byte(object: Reg, index: i32) -> Operand {
    object.at(index - tag::OBJECT as i32)
}

fn place(address: Address, operands: &[Operand]) -> Operand {
    let base = operands[0].reg();
    operands.get(1).map_or(base.at(address.offset), |index| base.indexed(index.reg(), address.scale, address.offset))
}

fn string_element(string: Reg, index: Reg, bytes: u8) -> Operand {
    string.indexed(index, bytes, 8 * slot::vector::DATA as i32 - tag::OBJECT as i32)
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, address: Address, repr: Repr, result: Reg, args: &[Operand]) {
        match repr {
            Repr::Double => self.asm.mov(Operand::Xmm(result), place(address, args)),
            Repr::Single => self.asm.sse(0xF3, Size::Double, 0x10, result, place(address, args)),
            _ => self.asm.load(address.bytes, address.signed, result, place(address, args)),
        }
    }

    pub(super) fn store(&mut self, address: Address, barrier: bool, args: &[Operand]) {
        let (value, place) = (args[0], place(address, &args[1..]));
        if barrier && !matches!(value, Operand::Bits(_) | Operand::Relocated(_)) {
            self.write_barrier(args[1], place, value);
        }
        match (address.bytes, value) {
            (8, _) => self.asm.mov(place, value),
            (4, Operand::Xmm(float)) => self.asm.sse(0xF3, Size::Double, 0x11, float, place),
            (4, _) => self.asm.store(Size::Double, place, value),
            (2, _) => self.asm.store(Size::Half, place, value),
            _ => self.asm.store(Size::Byte, place, value),
        }
    }

    fn write_barrier(&mut self, object: Operand, place: Operand, value: Operand) {
        let (old, noted) = self.detour(move |emitter| emitter.remember_if_young(place, value));
        self.asm.cmp(object, space::NURSERY.end as u64);
        self.asm.jump_if(Condition::AboveOrEqual, old);
        self.asm.bind(noted);
    }

    pub(super) fn compare_and_swap(&mut self, address: Address, barrier: bool, args: &[Operand]) {
        const LOCK: u8 = 0xF0;
        let (new, place) = (args[1], place(address, &args[2..]));
        if barrier {
            self.write_barrier(args[2], place, new);
        }
        self.asm.mov(Reg::RAX, args[0]);
        self.asm.push(LOCK);
        self.asm.instruction(Size::Quad, &[0x0F, 0xB1], new.reg(), place);
    }

    /// Sets the flags to `Below` if the value looks like an address in the nursery.
    pub(super) fn compare_with_nursery(&mut self, value: Operand) {
        self.asm.mov(Reg::R11, value);
        self.asm.alu(Alu::Sub, Reg::R11, space::NURSERY.start as u64);
        self.asm.cmp(Reg::R11, space::NURSERY.len() as u64);
    }

    pub(super) fn remember_if_young(&mut self, place: Operand, value: Operand) {
        let done = self.asm.label();
        self.compare_with_nursery(value);
        self.asm.jump_if(Condition::AboveOrEqual, done);
        self.asm.lea(Reg::R11, place);
        self.asm.call_stub(Stub::Remember);
        self.asm.bind(done);
    }

    pub(super) fn allocate(&mut self, object: Object, result: Reg, args: &[Operand]) {
        let words = match object {
            Object::List => 2 * (args.len() - 1),
            Object::Header(_) => 1 + args.len(),
            Object::Instance(_) => args.len(),
            Object::Closure(_) => slot::function::CAPTURED + args.len(),
        };
        let bytes = 8 * words as i32;
        let (full, retry) = self.detour(move |emitter| {
            if emitter.unit.is_routine {
                return emitter.decline_allocation(bytes);
            }
            emitter.asm.mov(Reg::R11, bytes);
            emitter.call_collecting_stub(Stub::Collect);
        });
        self.asm.bind(retry);
        self.asm.alu(Alu::Add, Reg::HEAP, bytes);
        self.asm.cmp(Reg::HEAP, Reg::THREAD.at(field::ALLOCATION_LIMIT));
        self.asm.jump_if(Condition::Above, full);
        let byte = |offset: usize| Reg::HEAP.at(offset as i32 - bytes);
        let fields = match object {
            Object::List => {
                for (index, &item) in args[..args.len() - 1].iter().enumerate() {
                    if index > 0 {
                        self.asm.lea(Reg::R10, byte(16 * index + tag::CONS as usize));
                        self.asm.mov(byte(16 * index - 8), Reg::R10);
                    }
                    self.asm.mov(byte(16 * index), item);
                }
                &args[args.len() - 1..]
            }
            Object::Header(header) => {
                self.asm.mov(byte(0), header);
                args
            }
            Object::Instance(shape) => {
                self.asm.store(Size::Double, byte(0), (shape.bits() as i32).into());
                self.asm.store(Size::Double, byte(4), args[0]);
                &args[1..]
            }
            Object::Closure(body) => {
                self.asm.mov(byte(0), ObjectType::Function.header(0, words - 1));
                self.entry_address(body);
                self.asm.mov(byte(8 * slot::function::ENTRY), Reg::R10);
                args
            }
        };
        (words - fields.len()..).zip(fields).for_each(|(index, &value)| self.asm.mov(byte(8 * index), value));
        self.asm.lea(result, byte(if object == Object::List { tag::CONS } else { tag::OBJECT } as usize));
    }

    pub(super) fn list_part(&mut self, slot: u8, checked: bool, result: Reg, list: Reg) {
        let (atom, done) = self.detour(move |emitter| {
            if checked {
                let wrong = emitter.trap(Trap::NotList, [list, Reg::RAX], None);
                emitter.asm.cmp(list, immediate::NIL);
                emitter.asm.jump_if(Condition::NotEqual, wrong);
            }
            emitter.asm.mov(result, list);
        });
        if checked {
            self.asm.test_tag(list, tag::CONS);
            self.asm.jump_if(Condition::NotEqual, atom);
        } else {
            self.asm.cmp(list, immediate::NIL);
            self.asm.jump_if(Condition::Equal, atom);
        }
        self.asm.mov(result, list.at(8 * i32::from(slot) - tag::CONS as i32));
        self.asm.bind(done);
    }

    pub(super) fn record(&mut self, result: Reg, symbol: Reg) {
        self.asm.mov(Reg::R11, NIL_RECORD);
        self.asm.cmp(symbol, immediate::NIL);
        self.asm.mov(result, symbol);
        self.asm.move_if(Condition::Equal, result, Reg::R11);
    }

    pub(super) fn string_code(&mut self, result: Reg, string: Reg, index: Reg) {
        let (narrow, done) = self.detour(move |it| it.asm.load(1, false, result, string_element(string, index, 1)));
        self.asm.cmp_byte(header_byte(string, 1), Kind::Character as u8);
        self.asm.jump_if(Condition::NotEqual, narrow);
        self.asm.load(4, false, result, string_element(string, index, 4));
        self.asm.bind(done);
    }

    pub(super) fn set_string_element(&mut self, code: Reg, string: Reg, index: Reg) {
        let (narrow, done) = self.detour(move |emitter| {
            let too_wide = emitter.defer(move |emitter| {
                emitter.asm.shift(Shift::Shl, code, 8);
                emitter.asm.alu(Alu::Or, code, immediate::CHARACTER);
                let kind = Value::fixnum(Kind::BaseChar as i64).bits();
                emitter.raise(Trap::Element.descriptor(code.0, 0), Some(kind.into()));
            });
            emitter.asm.cmp(code, 127);
            emitter.asm.jump_if(Condition::Above, too_wide);
            emitter.asm.store(Size::Byte, string_element(string, index, 1), code.into());
        });
        self.asm.cmp_byte(header_byte(string, 1), Kind::Character as u8);
        self.asm.jump_if(Condition::NotEqual, narrow);
        self.asm.store(Size::Double, string_element(string, index, 4), code.into());
        self.asm.bind(done);
    }

    pub(super) fn check_index(&mut self, known: Fixnum, array: Reg, index: Reg, bound: Operand) {
        let wrong = self.trap(Trap::Index, [array, index], None);
        if known != Fixnum::Always {
            self.asm.test_byte(index, 1);
            self.asm.jump_if(Condition::NotEqual, wrong);
        }
        self.asm.cmp(index, bound);
        self.asm.jump_if(Condition::AboveOrEqual, wrong);
    }
}
