//! Making the constants that each step reaches, and running the steps.

use funcl_fco::{BlockId, Constant, ConstantId, Object, Step};
use smallvec::SmallVec;

use super::data;
use super::names::{Absent, Names, is_name};
use crate::code::Block;
use crate::{Handle, Thread, Unwind, Value};
use funcl_abi::{BUFFER_WORDS, Kind, ObjectType, slot};

/// So many bytes of code are installed ahead of the steps that need them, to share one change of protection.
const BYTES_AHEAD: usize = 64 << 10;
const MALFORMED: &str = "is damaged: a constant is malformed. Recompile its source.";

pub(super) struct Loader<'a> {
    object: &'a Object,
    names: Names<'a>,
    /// The blocks that the linker has installed, or that have been installed ahead.
    placed: Vec<Option<Block>>,
    values: Vec<Option<Handle>>,
    /// For each constant, the number of the last step that reached it, counting from 1.
    reached_by: Vec<u32>,
}

impl<'a> Loader<'a> {
    pub fn new(object: &'a Object, placed: Vec<Option<Block>>) -> Self {
        let count = object.constants.len();
        Loader { object, names: Names::new(object), placed, values: vec![None; count], reached_by: vec![0; count] }
    }

    pub fn run(mut self, thread: &mut Thread, name: &str) -> Result<(), Unwind> {
        for (number, step) in (1..).zip(&self.object.steps) {
            self.prepare(thread, step, number).map_err(|complaint| thread.error(&format!("{name} {complaint}")))?;
            let arguments = self.values(thread, &step.arguments);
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
        self.names = Names::new(self.object);
        let wanted = self.wanted_by(step, number);
        // What is made of other constants comes after them. One kind of sort serves the whole runtime, to save room.
        let rank = |id: ConstantId| match self.object[id] {
            Constant::Function(block) => 4 + block.0 as usize,
            Constant::Tree { .. } => 3,
            Constant::Structure { .. } => 2,
            Constant::SetfRecord(_) | Constant::Layout { .. } | Constant::Array { .. } => 1,
            _ => 0,
        };
        let mut order: Vec<usize> = wanted.iter().enumerate().map(|(place, &id)| rank(id) << 32 | place).collect();
        order.sort_unstable();
        for id in order.into_iter().map(|key| wanted[key as u32 as usize]) {
            let value = self.make(thread, id)?;
            self.set(thread, id, value);
        }
        wanted.iter().try_for_each(|&id| self.fill(thread, id)).ok_or(MALFORMED)?;
        // Only now do the labels of the functions hold their names.
        for id in wanted {
            if let Constant::Function(block) = self.object[id] {
                thread.lock_heap().code.report_to_perf(self.placed[block.0 as usize]);
            }
        }
        Ok(())
    }

    /// The constants that a step reaches and that must be made or looked up.
    fn wanted_by(&mut self, step: &Step, number: u32) -> Vec<ConstantId> {
        let (mut pending, mut wanted) = (Vec::with_capacity(32), Vec::with_capacity(32));
        pending.extend(step.arguments.iter().rev().copied().chain([step.function]));
        while let Some(id) = pending.pop() {
            let is_new = std::mem::replace(&mut self.reached_by[id.0 as usize], number) != number;
            if is_new && (self.values[id.0 as usize].is_none() || is_name(&self.object[id])) {
                wanted.push(id);
                pending.extend(self.object.parts(id).rev());
            }
        }
        wanted
    }

    fn make(&mut self, thread: &mut Thread, id: ConstantId) -> Result<Value, String> {
        let pair = |thread: &mut Thread, kind: ObjectType| Some(thread.object(kind, &[Value::NIL; 2]));
        let value = match self.object[id] {
            Constant::Immediate(bits) => Value::immediate(bits),
            Constant::Bignum { negative, ref magnitude } => Some(thread.integer_from_words(negative, magnitude)),
            Constant::Double(bits) => Some(thread.double(f64::from_bits(bits))),
            Constant::Ratio { .. } => pair(thread, ObjectType::Ratio),
            Constant::Complex { .. } => pair(thread, ObjectType::Complex),
            Constant::Symbol { .. } | Constant::Package(_) => {
                return self.names.look_up(thread, id, Value::NIL, Absent::Intern);
            }
            Constant::SetfRecord(name) | Constant::Layout { name, .. } => {
                return self.names.look_up(thread, id, self.value(thread, name), Absent::Intern);
            }
            Constant::Uninterned(ref name) => Some(thread.lock().make_symbol(name.0.as_slice())),
            Constant::Cons { .. } => Some(thread.cons(Value::NIL, Value::NIL)),
            Constant::Vector(ref elements) => Some(thread.vector(Kind::T, elements.len()).value()),
            Constant::String(ref text) => {
                let mut codes = text.0.iter().copied();
                data::string(thread, codes.len(), || codes.next())
            }
            Constant::RawVector { kind, length, ref bytes } => data::raw_vector(thread, kind, length, bytes),
            Constant::Array { ref dimensions, data } => {
                let dimensions: Vec<Value> = dimensions.iter().map(|&size| Value::fixnum(size as i64)).collect();
                data::simple_array(thread, &dimensions, self.value(thread, data))
            }
            Constant::Structure { ref parts, raw_start, raw_count } => {
                self.require_layouts(thread, &parts[..1])?;
                data::structure(thread, self.value(thread, parts[0]), parts.len() - 1, [raw_start, raw_count])
            }
            Constant::Tree { ref parts, ref items } => {
                self.require_layouts(thread, parts)?;
                data::tree(thread, &self.values(thread, parts), items)
            }
            Constant::Function(block) => Some(self.install(thread, block)),
            Constant::Result => return Err("is damaged: it uses a value before computing it.".to_owned()),
        };
        Ok(value.ok_or(MALFORMED)?)
    }

    fn values(&self, thread: &Thread, ids: &[ConstantId]) -> Vec<Value> {
        ids.iter().map(|&id| self.value(thread, id)).collect()
    }

    fn require_layouts(&self, thread: &Thread, ids: &[ConstantId]) -> Result<(), String> {
        ids.iter().try_for_each(|&id| match self.object[id] {
            Constant::Layout { name, .. } if !data::is_defined(self.value(thread, id)) => Err(format!(
                "has a literal {}, but the definition of that structure which it was compiled against is not loaded.",
                self.object.symbol_text(name)
            )),
            _ => Ok(()),
        })
    }

    fn fill(&self, thread: &mut Thread, id: ConstantId) -> Option<()> {
        let (first_slot, skipped) = match self.object[id] {
            Constant::Cons { .. } => (slot::cons::CAR, 0),
            Constant::Ratio { .. } => (slot::ratio::NUMERATOR, 0),
            Constant::Complex { .. } => (slot::complex::REAL, 0),
            Constant::Vector(_) => (slot::vector::DATA, 0),
            Constant::Structure { .. } => (slot::instance::SLOTS, 1),
            _ => return Some(()),
        };
        let parts: SmallVec<[Value; 8]> = self.object.parts(id).map(|part| self.value(thread, part)).collect();
        data::fill(thread, self.value(thread, id), first_slot, parts[skipped..].iter().copied())
    }

    fn install(&mut self, thread: &mut Thread, id: BlockId) -> Value {
        let (object, first) = (self.object, id.0 as usize);
        let values = self.values(thread, &object[id].references);
        if let Some(placed) = self.placed[first] {
            thread.lock().rebind_references(placed, &values);
        } else {
            let (mut run, mut bytes) = (vec![(&object[id].code, values)], 0);
            for (later, block) in object.blocks.iter().enumerate().skip(first + 1) {
                bytes += block.code.bytes.len();
                let foreseen = (bytes <= BYTES_AHEAD && self.placed[later].is_none())
                    .then(|| block.references.iter().map(|&reference| self.foresee(thread, reference)).collect());
                let Some(Some(values)) = foreseen else { break };
                run.push((&block.code, values));
            }
            let blocks = thread.lock().install_blocks(&run);
            for (place, block) in self.placed[first..].iter_mut().zip(blocks) {
                thread.root(block.function());
                *place = Some(block);
            }
        }
        self.placed[first].expect("it has just been placed").function()
    }

    /// What a name will mean unless a step changes that, or `NIL` for a constant that no instruction holds. It is
    /// `None` if a step has yet to make the name's package.
    fn foresee(&mut self, thread: &mut Thread, id: ConstantId) -> Option<Value> {
        let symbol = match self.object[id] {
            Constant::Symbol { .. } => Value::NIL,
            Constant::SetfRecord(name) | Constant::Layout { name, .. } => self.foresee(thread, name)?,
            Constant::Uninterned(_) if self.values[id.0 as usize].is_some() => return Some(self.value(thread, id)),
            Constant::Uninterned(_) => return self.make(thread, id).ok().inspect(|&it| self.set(thread, id, it)),
            _ => return Some(Value::NIL),
        };
        self.names.look_up(thread, id, symbol, Absent::ReserveSymbol).ok()
    }
}
