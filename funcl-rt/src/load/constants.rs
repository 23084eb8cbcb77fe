//! Making the constants that each step reaches, and running the steps.

use funcl_fco::{BlockId, Constant, ConstantId, Object, Step};

use super::names::{Absent, is_name, look_up};
use crate::code::Block;
use crate::{Handle, Thread, Unwind, Value};
use funcl_abi::{BUFFER_WORDS, Kind, ObjectType, slot};

pub(super) struct Loader<'a> {
    object: &'a Object,
    /// The object's blocks, if the linker has installed them.
    placed: Vec<Block>,
    values: Vec<Option<Handle>>,
    /// For each constant, the number of the last step that reached it, counting from 1.
    reached_by: Vec<u32>,
}

impl<'a> Loader<'a> {
    pub fn new(object: &'a Object, placed: Vec<Block>) -> Self {
        let count = object.constants.len();
        Loader { object, placed, values: vec![None; count], reached_by: vec![0; count] }
    }

    pub fn run(mut self, thread: &mut Thread, name: &str) -> Result<(), Unwind> {
        for (number, step) in (1..).zip(&self.object.steps) {
            self.prepare(thread, step, number).map_err(|complaint| thread.error(&format!("{name} {complaint}")))?;
            let arguments: Vec<_> = step.arguments.iter().map(|&argument| self.value(thread, argument)).collect();
            let result = thread.call(self.value(thread, step.function), &arguments)?;
            if let Some(id) = step.result {
                self.set(thread, id, result);
            }
        }
        Ok(())
    }

    fn value(&self, thread: &Thread, id: ConstantId) -> Value {
        thread.get(self.values[id.0 as usize].expect("a constant is made before it is used"))
    }

    fn set(&mut self, thread: &mut Thread, id: ConstantId, value: Value) {
        match self.values[id.0 as usize] {
            Some(handle) if thread.get(handle) == value => {}
            Some(handle) => thread.set(handle, value),
            None => self.values[id.0 as usize] = Some(thread.root(value)),
        }
    }

    /// Gives a value to all that a step reaches. Containers are filled last, since they can form cycles.
    fn prepare(&mut self, thread: &mut Thread, step: &Step, number: u32) -> Result<(), String> {
        if step.arguments.len() >= BUFFER_WORDS {
            return Err("makes a call with more arguments than CALL-ARGUMENTS-LIMIT allows.".to_owned());
        }
        let wanted = self.wanted_by(step, number);
        // What is made of other constants comes after them. One kind of sort serves the whole runtime, to save room.
        let rank = |id: ConstantId| match self.object[id] {
            Constant::Function(block) => 2 + block.0 as usize,
            Constant::SetfRecord(_) | Constant::Layout { .. } | Constant::Array { .. } => 1,
            _ => 0,
        };
        let mut order: Vec<usize> = wanted.iter().enumerate().map(|(place, &id)| rank(id) << 32 | place).collect();
        order.sort_unstable();
        for id in order.into_iter().map(|key| wanted[key as u32 as usize]) {
            let value = self.make(thread, id)?;
            self.set(thread, id, value);
        }
        wanted.into_iter().for_each(|id| self.fill(thread, id));
        Ok(())
    }

    /// The constants that a step reaches and that must be made or looked up.
    fn wanted_by(&mut self, step: &Step, number: u32) -> Vec<ConstantId> {
        let mut pending: Vec<_> = step.arguments.iter().rev().copied().chain([step.function]).collect();
        let mut wanted = Vec::new();
        while let Some(id) = pending.pop() {
            let is_new = std::mem::replace(&mut self.reached_by[id.0 as usize], number) != number;
            if is_new && (self.values[id.0 as usize].is_none() || is_name(&self.object[id])) {
                wanted.push(id);
                pending.extend(self.object.parts(id).rev());
            }
        }
        wanted
    }

    fn make(&self, thread: &mut Thread, id: ConstantId) -> Result<Value, String> {
        let pair = |thread: &mut Thread, kind: ObjectType| thread.object(kind, &[Value::NIL; 2]);
        Ok(match self.object[id] {
            Constant::Immediate(bits) => Value::immediate(bits).ok_or("is damaged: a constant is malformed.")?,
            Constant::Bignum { negative, ref magnitude } => thread.integer_from_words(negative, magnitude),
            Constant::Double(bits) => thread.double(f64::from_bits(bits)),
            Constant::Ratio { .. } => pair(thread, ObjectType::Ratio),
            Constant::Complex { .. } => pair(thread, ObjectType::Complex),
            Constant::Symbol { .. } | Constant::Package(_) => {
                look_up(thread, self.object, id, Value::NIL, Absent::Intern)?
            }
            Constant::SetfRecord(name) | Constant::Layout { name, .. } => {
                look_up(thread, self.object, id, self.value(thread, name), Absent::Intern)?
            }
            Constant::Uninterned(ref name) => thread.lock().make_symbol(name.0.as_slice()),
            Constant::Cons { .. } => thread.cons(Value::NIL, Value::NIL),
            Constant::Vector(ref elements) => thread.vector(Kind::T, elements.len()).value(),
            Constant::RawVector { kind, length, ref bytes } => {
                let vector = thread.vector(Kind::ALL[usize::from(kind)], length as usize);
                thread.bytes_mut(vector).copy_from_slice(bytes);
                vector.value()
            }
            Constant::Array { ref dimensions, data } => simple_array(thread, dimensions, self.value(thread, data)),
            Constant::Function(block) => self.install(thread, block),
            Constant::Result => return Err("is damaged: it uses a value before computing it.".to_owned()),
        })
    }

    fn fill(&self, thread: &mut Thread, id: ConstantId) {
        let first_slot = match self.object[id] {
            Constant::Cons { .. } => slot::cons::CAR,
            Constant::Ratio { .. } => slot::ratio::NUMERATOR,
            Constant::Complex { .. } => slot::complex::REAL,
            Constant::Vector(_) => slot::vector::DATA,
            _ => return,
        };
        let container = self.value(thread, id);
        for (index, part) in (first_slot..).zip(self.object.parts(id)) {
            thread.store(container, index, self.value(thread, part));
        }
    }

    fn install(&self, thread: &mut Thread, id: BlockId) -> Value {
        let block = &self.object[id];
        let values: Vec<_> = block.references.iter().map(|&reference| self.value(thread, reference)).collect();
        match self.placed.get(id.0 as usize) {
            Some(&placed) => {
                thread.lock().rebind_references(placed, &values);
                placed.function()
            }
            None => thread.lock().install_code(&block.code, &values),
        }
    }
}

fn simple_array(thread: &mut Thread, dimensions: &[u64], data: Value) -> Value {
    let storage = data.to_vector();
    let array = thread.array_header(storage.kind(), dimensions.len() as u8, true);
    thread.store(array, slot::array::DATA, data);
    array.set_slot(slot::array::OFFSET, Value::fixnum(0));
    array.set_slot(slot::array::TOTAL_SIZE, Value::from_index(storage.length()));
    (slot::array::DIMENSIONS..).zip(dimensions).for_each(|(at, &size)| array.set_slot(at, Value::fixnum(size as i64)));
    array
}
