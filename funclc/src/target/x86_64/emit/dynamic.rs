//! The operations on the thread: its buffer, its special bindings and its chain of records.

use funcl_abi::Stub;
use funcl_abi::Trap;
use funcl_abi::{immediate, slot};
use funcl_fco::Target;
use funcl_rt::target::RECORD_WORDS;
use funcl_rt::target::field;

use super::assembler::Alu;
use super::memory::object_word;
use super::{Emitter, Reg};
use crate::middle::ast::{Constant, IfUnbound, LiteralId};
use crate::middle::ir::Op;
use crate::target::Reference;
use crate::target::x86_64::operand::{Condition, Memory, Operand};

pub fn buffer(index: u32) -> Operand {
    Reg::THREAD.at(field::BUFFER + 8 * index as i32)
}

/// The high half of a symbol's header.
fn binding_index(record: Reg) -> Operand {
    record.at(4 - funcl_abi::tag::OBJECT as i32)
}

impl Emitter<'_> {
    pub(super) fn thread_operation(&mut self, op: Op, result: Reg, args: &[Operand]) {
        match op {
            Op::Buffer(index) => {
                let offset = field::BUFFER + 8 * index as i32;
                self.asm.mov(result, args.first().map_or(buffer(index), |it| Reg::THREAD.indexed(it.reg(), 4, offset)));
            }
            Op::BufferOr(index, default) => {
                self.asm.alu(Alu::Cmp, args[0], u64::from(index));
                self.asm.mov(result, default);
                self.asm.move_if(Condition::Above, result, buffer(index));
            }
            Op::SetBuffer(index) => self.asm.mov(buffer(index), args[0]),
            Op::Listify(start) => {
                let done = self.asm.label();
                self.asm.mov(Reg::R10, args[0]);
                self.asm.alu(Alu::Cmp, Reg::R10, u64::from(start));
                self.asm.mov(Reg::R11, immediate::NIL);
                self.asm.jump_if(Condition::BelowOrEqual, done);
                self.asm.mov(Reg::R11, Reg::R10);
                self.asm.mov(Reg::R10, u64::from(start));
                self.call_collecting_stub(Stub::Listify);
                self.asm.bind(done);
                self.asm.mov(result, Reg::R11);
            }
            Op::Spread(start) => {
                self.asm.mov(Reg::R10, args[0]);
                self.asm.mov(Reg::R11, u64::from(start));
                let done = self.asm.label();
                self.asm.cmp(Reg::R10, immediate::NIL);
                self.asm.jump_if(Condition::Equal, done);
                self.asm.call_stub(Stub::Spread);
                self.asm.bind(done);
                self.asm.mov(result, Reg::R11);
            }
            Op::Special { symbol, if_unbound } => self.special(symbol, if_unbound, result, args),
            Op::SetSpecial(symbol) => self.set_special(symbol, args),
            Op::Bind(symbol, record) => self.bind(symbol, record, args),
            Op::Unbind(record) => {
                let [previous, offset, old] = self.record_words(record);
                self.asm.mov(Reg::R11, offset);
                self.asm.mov(Reg::THREAD.indexed(Reg::R11, 1, 0), old);
                self.asm.mov(Reg::THREAD.at(field::CHAIN), previous);
            }
            Op::GlobalFunction(symbol) => self.global_function(symbol, result),
            Op::Poll => {
                let (wanted, done) = self.detour(|emitter| emitter.call_collecting_stub(Stub::Poll));
                self.asm.cmp(Reg::RSP, Reg::THREAD.at(field::STACK_LIMIT));
                self.asm.jump_if(Condition::Below, wanted);
                self.asm.bind(done);
            }
            Op::ThreadWord(offset) => self.asm.mov(result, Reg::THREAD.at(offset)),
            Op::NewExitTag => {
                self.asm.mov(result, Reg::THREAD.at(field::EXIT_COUNTER));
                self.asm.alu(Alu::Add, Reg::THREAD.at(field::EXIT_COUNTER), 2);
            }
            Op::TakeUnwindTarget => {
                self.asm.mov(result, Reg::THREAD.at(field::UNWIND_TARGET));
                self.asm.mov(Reg::THREAD.at(field::UNWIND_TARGET), 0);
            }
            Op::Leave(stub) => {
                [Reg::R10, Reg::RSI].into_iter().zip(&args[2..]).for_each(|(to, &from)| self.asm.mov(to, from));
                [Reg::RAX, Reg::RDX].into_iter().zip(args).for_each(|(to, &from)| self.asm.mov(to, from));
                self.asm.call_stub(stub);
                self.mark_call();
            }
            _ => unreachable!("{op:?} is gone after specialisation"),
        }
    }

    fn record_words(&self, record: u32) -> [Operand; RECORD_WORDS] {
        let start = self.allocated.output.num_spillslots + RECORD_WORDS * record as usize;
        std::array::from_fn(|index| Reg::RSP.at(8 * (start + index) as i32))
    }

    /// The thread's binding and the global cell of a literal symbol or of a record. The first may depend on `r11`.
    fn cells(&mut self, symbol: Option<LiteralId>, record: Option<&Operand>) -> [Operand; 2] {
        if let Some(symbol) = symbol {
            let id = self.code.reference(Reference::Constant(Constant::Literal(symbol)));
            return [Memory::Binding(Target::Binding(id)), Memory::Absolute(Target::ValueCell(id))]
                .map(Operand::Memory);
        }
        let record = record.expect("a symbol is a literal or an operand").reg();
        self.asm.load(4, false, Reg::R11, binding_index(record));
        [Reg::THREAD.indexed(Reg::R11, 8, field::BINDINGS), object_word(record, slot::symbol::VALUE)]
    }

    fn special(&mut self, symbol: Option<LiteralId>, if_unbound: IfUnbound, result: Reg, args: &[Operand]) {
        let [binding, global] = self.cells(symbol, args.first());
        let value = if symbol.is_some() { result } else { Reg::R11 };
        self.asm.mov(value, binding);
        self.asm.cmp(value, immediate::NO_BINDING);
        self.asm.move_if(Condition::Equal, value, global);
        self.asm.mov(result, value);
        let Some(symbol) = symbol.filter(|_| if_unbound != IfUnbound::Marker) else { return };
        let name = self.constant(Constant::Literal(symbol));
        self.asm.cmp(result, immediate::UNBOUND);
        if if_unbound == IfUnbound::Trap {
            let unbound = self.trap(Trap::UnboundVariable, [Reg::RAX; 2], Some(name));
            self.asm.jump_if(Condition::Equal, unbound);
        } else {
            self.ask_library_if_equal("%ASK-FOR-VARIABLE-VALUE", name, result);
        }
    }

    fn set_special(&mut self, symbol: Option<LiteralId>, args: &[Operand]) {
        let [binding, global] = self.cells(symbol, args.get(1));
        let (is_bound, done) = (self.asm.label(), self.asm.label());
        self.asm.cmp(binding, immediate::NO_BINDING);
        self.asm.jump_if(Condition::NotEqual, is_bound);
        self.remember_if_young(global, args[0]);
        self.asm.mov(global, args[0]);
        self.asm.jump(done);
        self.asm.bind(is_bound);
        self.asm.mov(binding, args[0]);
        self.asm.bind(done);
    }

    fn bind(&mut self, symbol: Option<LiteralId>, record: u32, args: &[Operand]) {
        let [previous, offset, old] = self.record_words(record);
        let [binding, _] = self.cells(symbol, args.get(1));
        if let Operand::Memory(Memory::Binding(target)) = binding {
            self.asm.mov(offset, Operand::Relocated(target));
        } else {
            let symbol = args[1];
            let (assign, assigned) = self.detour(move |emitter| {
                emitter.asm.mov(Reg::R10, symbol);
                emitter.asm.call_stub(Stub::BindingIndex);
            });
            self.asm.cmp(Reg::R11, 0);
            self.asm.jump_if(Condition::Equal, assign);
            self.asm.bind(assigned);
            self.asm.lea(Reg::R10, binding);
            self.asm.alu(Alu::Sub, Reg::R10, Reg::THREAD);
            self.asm.mov(offset, Reg::R10);
        }
        self.asm.mov(old, binding);
        self.asm.mov(previous, Reg::THREAD.at(field::CHAIN));
        self.asm.lea(Reg::R10, previous);
        self.asm.mov(Reg::THREAD.at(field::CHAIN), Reg::R10);
        self.asm.mov(binding, args[0]);
    }

    fn global_function(&mut self, symbol: LiteralId, result: Reg) {
        let symbol = self.symbol(Reference::Constant(Constant::Literal(symbol)));
        self.asm.mov(result, symbol);
        self.asm.mov(result, object_word(result, slot::symbol::FUNCTION));
        self.asm.cmp(result, immediate::UNBOUND);
        self.ask_library_if_equal("%UNDEFINED-FUNCTION-ERROR", symbol, result);
    }

    /// If the last comparison found a cell of `symbol` empty, has the library's `function` supply `result`.
    fn ask_library_if_equal(&mut self, function: &'static str, symbol: Operand, result: Reg) {
        let (empty, filled) = self.detour(move |emitter| {
            emitter.asm.mov(buffer(0), symbol);
            emitter.asm.mov(Reg::R11, 1);
            emitter.slow_call(function);
            emitter.asm.mov(result, Reg::R11);
        });
        self.asm.jump_if(Condition::Equal, empty);
        self.asm.bind(filled);
    }

    /// Calls the library on `r11` words of the buffer, keeping all registers. The value is in `r11`.
    pub(super) fn slow_call(&mut self, name: &'static str) {
        let symbol = self.symbol(Reference::Library(name));
        self.asm.mov(Reg::R10, symbol);
        self.call_collecting_stub(self.keeping_stub);
    }
}
