//! The passes that keep a cons, a structure or a short vector in variables for as long as nothing else can see it.

pub mod moves;
pub mod parts;

use funcl_abi::{Element, Kind, Routine};

use crate::middle::ast::{Constant, Place, Primitive};
use crate::middle::ir::{Arguments, Function, Op, Repr, ValueId};
use crate::middle::known::Operands;
use crate::middle::types::Type;

const MOST_PARTS: usize = 16;
const ELEMENT: Place = Place::Element { checked: false };

/// The objects that one allocation makes.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    form: Form,
    parts: usize,
    /// What they are known to be.
    ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Cons,
    /// With its layout.
    Instance(funcl_abi::InstanceShape, ValueId),
    Vector(Kind),
}

/// What an instruction does with such an object. The numbers are those of parts.
#[derive(Clone, Copy)]
enum Use {
    Make,
    Read(usize),
    Write(usize, ValueId),
    Length,
    /// A check that it passes.
    Nothing,
}

/// What a new vector of that kind holds, if it is one that is taken apart.
fn zero(kind: Kind) -> Option<Constant> {
    match kind.element() {
        Element::Any | Element::Unsigned(_) | Element::Signed(_) => Some(Constant::Integer(0)),
        Element::Single => Some(Constant::Immediate(funcl_rt::Value::single(0.0).bits())),
        Element::Double => Some(Constant::Double(0)),
        _ => None,
    }
}

impl Shape {
    /// That of the allocation which starts those instructions. The assumptions that follow it say more of its type.
    fn of(function: &Function, insts: &[ValueId]) -> Option<Shape> {
        let (object, inst) = (insts[0], &function.values[insts[0]]);
        let Op::Primitive(primitive) = inst.op else { return None };
        let index = |at: usize| usize::try_from(function.integer(inst.args[at])?).ok();
        let (form, parts) = match primitive {
            Primitive::Cons | Primitive::ListStar if inst.args.len() <= MOST_PARTS => (Form::Cons, 2),
            Primitive::MakeInstance(shape) => (Form::Instance(shape, inst.args[0]), inst.args.len() - 1),
            Primitive::Vector => (Form::Vector(Kind::T), inst.args.len()),
            Primitive::Routine(Routine::MakeVector) => {
                (Form::Vector(Kind::ALL.get(index(0)?).copied().filter(|&kind| zero(kind).is_some())?), index(1)?)
            }
            _ => return None,
        };
        let mut ty = match form {
            Form::Vector(kind) => Type::vectors(1 << kind as u32),
            _ => {
                (primitive.row().result)(&Operands { primitive, first: &Type::ANY, last: &Type::ANY, are_same: false })
            }
        };
        for next in insts[1..].iter().map(|&it| &function.values[it]) {
            let (Op::Assume(assumed), true) = (next.op, next.args[..] == [object]) else { break };
            ty = ty.meet(function.ty(assumed));
        }
        (parts <= MOST_PARTS).then_some(Shape { form, parts, ty })
    }

    /// `None` if the object escapes by being that argument of the instruction.
    fn classify(&self, function: &Function, object: ValueId, user: ValueId, position: usize) -> Option<Use> {
        let inst = &function.values[user];
        let index = |at: usize| function.integer(*inst.args.get(at)?).and_then(|it| usize::try_from(it).ok());
        let part = |place, at| {
            match (self.form, place) {
                (Form::Cons, Place::Car) => Some(0),
                (Form::Cons, Place::Cdr) => Some(1),
                (Form::Instance(..), Place::InstanceSlot | Place::InstanceDouble) => index(at),
                (Form::Vector(_), Place::Element { .. }) => index(at),
                _ => None,
            }
            .filter(|&part| part < self.parts)
        };
        match (inst.op, position) {
            (Op::Assume(_), _) => Some(Use::Nothing),
            (Op::Check(wanted, ..), _) => self.ty.is_subtype_of(function.ty(wanted)).then_some(Use::Nothing),
            (Op::Primitive(Primitive::Get(place)), 0) => part(place, 1).map(Use::Read),
            (Op::Primitive(Primitive::ListCar { .. }), 0) => part(Place::Car, 1).map(Use::Read),
            (Op::Primitive(Primitive::ListCdr { .. }), 0) => part(Place::Cdr, 1).map(Use::Read),
            (Op::Primitive(Primitive::Set(place)), 1) => Some(Use::Write(part(place, 2)?, inst.args[0])),
            (Op::Primitive(Primitive::VectorLength), 0) => matches!(self.form, Form::Vector(_)).then_some(Use::Length),
            (Op::Primitive(Primitive::CheckIndex { .. }), 0) => {
                let is_own_length = function.op(inst.args[2]) == Op::Primitive(Primitive::VectorLength)
                    && function.values[inst.args[2]].args[0] == object;
                part(ELEMENT, 1).filter(|_| is_own_length || index(2) == Some(self.parts)).map(|_| Use::Nothing)
            }
            _ => None,
        }
    }

    /// Adds reads of all the parts to `insts`. They are fit only to be taken apart.
    fn read_parts(&self, function: &mut Function, object: ValueId, insts: &mut Vec<ValueId>) -> Arguments {
        let read = |part: usize| {
            let index = function.constant(Constant::Integer(part as i128));
            let (place, args) = match self.form {
                Form::Cons => ([Place::Car, Place::Cdr][part], &[object][..]),
                Form::Instance(..) => (Place::InstanceSlot, &[object, index][..]),
                Form::Vector(_) => (ELEMENT, &[object, index][..]),
            };
            function.add(Op::Primitive(Primitive::Get(place)), Repr::Tagged, args)
        };
        let parts: Arguments = (0..self.parts).map(read).collect();
        insts.extend(&parts);
        parts
    }

    /// Adds the making of an object with those parts to `insts`, and returns it.
    fn make(&self, function: &mut Function, parts: &[ValueId], insts: &mut Vec<ValueId>) -> ValueId {
        let integer = |function: &mut Function, number: usize| function.constant(Constant::Integer(number as i128));
        let (primitive, args, stored) = match self.form {
            Form::Cons => (Primitive::Cons, parts.to_vec(), &[][..]),
            Form::Instance(shape, layout) => (Primitive::MakeInstance(shape), [&[layout], parts].concat(), &[][..]),
            Form::Vector(Kind::T) => (Primitive::Vector, parts.to_vec(), &[][..]),
            Form::Vector(kind) => {
                let args = vec![integer(function, kind as usize), integer(function, parts.len())];
                (Primitive::Routine(Routine::MakeVector), args, parts)
            }
        };
        let (object, ty) =
            (function.add(Op::Primitive(primitive), Repr::Tagged, &args), function.intern_type(&self.ty));
        insts.extend([object, function.add(Op::Assume(ty), Repr::None, &[object])]);
        for (index, &part) in stored.iter().enumerate() {
            let args = [part, object, integer(function, index)];
            insts.push(function.add(Op::Primitive(Primitive::Set(ELEMENT)), Repr::None, &args));
        }
        object
    }
}
