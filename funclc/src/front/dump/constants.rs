//! Copies literal objects into the object's graph of constants. Unless it fails, it calls no Lisp.

use funcl_abi::{Kind, ObjectType, slot, symbol_flag};
use funcl_fco::{Constant, ConstantId, Name};
use funcl_rt::value::Vector;
use funcl_rt::{Thread, Unwind, Value};

use super::Dumper;
use crate::front::toplevel::syntax;

/// The objects that have an id, and whose contents are still to be copied.
type Unfilled = Vec<(Value, ConstantId)>;

impl Dumper {
    pub(super) fn constant(&mut self, thread: &mut Thread, value: Value) -> Result<ConstantId, Unwind> {
        let mut unfilled = Vec::new();
        let root = self.identify(thread, value, &mut unfilled);
        while let Some((value, id)) = unfilled.pop() {
            self.object.constants[id.0 as usize] = self.contents(thread, value, &mut unfilled)?;
        }
        Ok(root)
    }

    pub(super) fn setf_record(&mut self, thread: &mut Thread, name: Value) -> Result<ConstantId, Unwind> {
        let name = self.constant(thread, name)?;
        Ok(self.shared(Constant::SetfRecord(name)))
    }

    pub(super) fn shared(&mut self, constant: Constant) -> ConstantId {
        *self.by_contents.entry(constant).or_insert_with_key(|constant| self.object.add_constant(constant.clone()))
    }

    fn identify(&mut self, thread: &mut Thread, value: Value, unfilled: &mut Unfilled) -> ConstantId {
        if let Some(constant) = self.number_or_name(thread, value, unfilled) {
            return self.shared(constant);
        }
        if let Some(id) = self.by_identity.get(thread, value) {
            return id;
        }
        let id = self.object.add_constant(Constant::Result);
        self.by_identity.insert(thread, value, id);
        match value.object_type() {
            None | Some(ObjectType::Symbol | ObjectType::Vector | ObjectType::ArrayHeader) => {
                unfilled.push((value, id))
            }
            _ => self.instances.unexamined.push((id, thread.root(value))),
        }
        id
    }

    fn number_or_name(&mut self, thread: &mut Thread, value: Value, unfilled: &mut Unfilled) -> Option<Constant> {
        if !value.is_pointer() {
            return Some(Constant::Immediate(value.bits()));
        }
        let mut part = |index| self.identify(thread, value.slot(index), unfilled);
        Some(match value.object_type()? {
            ObjectType::Bignum => {
                let (negative, magnitude) = thread.bignum(value)?;
                Constant::Bignum { negative, magnitude: magnitude.to_vec() }
            }
            ObjectType::BoxedDouble => Constant::Double(value.as_double()?.to_bits()),
            ObjectType::Ratio => {
                Constant::Ratio { numerator: part(slot::ratio::NUMERATOR), denominator: part(slot::ratio::DENOMINATOR) }
            }
            ObjectType::Complex => {
                Constant::Complex { real: part(slot::complex::REAL), imaginary: part(slot::complex::IMAGINARY) }
            }
            ObjectType::Symbol if value == Value::NIL.record() => Constant::Immediate(Value::NIL.bits()),
            ObjectType::Symbol if syntax::has_flag(value, symbol_flag::SETF_RECORD) => {
                Constant::SetfRecord(part(slot::symbol::VALUE))
            }
            ObjectType::Symbol => {
                let package = self.object.add_package(package_name(value.slot(slot::symbol::PACKAGE))?);
                Constant::Symbol { package, name: symbol_name(value) }
            }
            ObjectType::Package => Constant::Package(self.object.add_package(package_name(value)?)),
            _ => return None,
        })
    }

    fn contents(&mut self, thread: &mut Thread, value: Value, unfilled: &mut Unfilled) -> Result<Constant, Unwind> {
        if let Some((car, cdr)) = value.as_cons() {
            let (car, cdr) = (self.identify(thread, car, unfilled), self.identify(thread, cdr, unfilled));
            Ok(Constant::Cons { car, cdr })
        } else if value.is_symbol() {
            Ok(Constant::Uninterned(symbol_name(value)))
        } else if let Some(vector) = value.as_vector() {
            Ok(self.elements(thread, vector, 0, vector.length(), unfilled))
        } else {
            self.array(thread, value, unfilled)
        }
    }

    /// The simple array that is similar to an array header.
    fn array(&mut self, thread: &mut Thread, array: Value, unfilled: &mut Unfilled) -> Result<Constant, Unwind> {
        let fill_pointer = array.slot(slot::array::FILL_POINTER);
        let count = if fill_pointer.is_nil() { array.slot(slot::array::TOTAL_SIZE) } else { fill_pointer }.to_index();
        let (storage, start) = storage(array);
        if start + count > storage.length() {
            return Err(thread.error("a literal array is displaced to one that has since become too small"));
        }
        let data = self.elements(thread, storage, start, count, unfilled);
        Ok(match usize::from((array.header() >> 16) as u8) {
            1 => data,
            rank => Constant::Array {
                dimensions: (0..rank)
                    .map(|axis| array.slot(slot::array::DIMENSIONS + axis).to_index() as u64)
                    .collect(),
                data: self.object.add_constant(data),
            },
        })
    }

    fn elements(
        &mut self,
        thread: &mut Thread,
        vector: Vector,
        start: usize,
        count: usize,
        unfilled: &mut Unfilled,
    ) -> Constant {
        let kind = vector.kind();
        let bytes = match kind {
            Kind::T => {
                let elements = (start..start + count).map(|index| vector.get(index));
                return Constant::Vector(elements.map(|item| self.identify(thread, item, unfilled)).collect());
            }
            Kind::Character => return Constant::String(Name(thread.codes(vector)[start..][..count].to_vec())),
            Kind::Bit => bits(thread.bytes(vector), start, count),
            _ => thread.bytes(vector)[start * kind.element_bits() / 8..][..count * kind.element_bits() / 8].to_vec(),
        };
        Constant::RawVector { kind: kind as u8, length: count as u64, bytes }
    }
}

/// The simple vector that holds the elements of an array header, and the index of the first.
fn storage(mut array: Value) -> (Vector, usize) {
    let mut start = 0;
    loop {
        start += array.slot(slot::array::OFFSET).to_index();
        if let Some(data) = array.slot(slot::array::DATA).as_vector() {
            return (data, start);
        }
        array = array.slot(slot::array::DISPLACED_TO);
    }
}

fn bits(storage: &[u8], start: usize, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count.div_ceil(8)];
    for (to, from) in (start..start + count).enumerate() {
        bytes[to / 8] |= (storage[from / 8] >> (from % 8) & 1) << (to % 8);
    }
    bytes
}

pub(super) fn symbol_name(symbol: Value) -> Name {
    symbol.symbol_name().characters().collect()
}

/// `None` for a deleted package, and for the home of an uninterned symbol.
pub(super) fn package_name(package: Value) -> Option<Name> {
    let name = package.is(ObjectType::Package).then(|| package.slot(slot::package::NAME))?;
    Some(name.as_string()?.characters().collect())
}
