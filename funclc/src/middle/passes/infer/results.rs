//! The type of each operation's result.

use funcl_abi::BUFFER_WORDS;

use super::Facts;
use crate::middle::ast::{Constant, Unit};
use crate::middle::ir::kernel::Lane;
use crate::middle::ir::{Function, Object, Op, ValueId};
use crate::middle::known::Operands;
use crate::middle::types::{Range, Type, class};

pub fn constant_type(unit: &Unit, constant: Constant) -> Type {
    match constant {
        Constant::Immediate(bits) => Type::of_immediate(bits),
        Constant::True => Type::of(class::SYMBOL),
        Constant::Integer(number) => Type::integers(Range::only(number)),
        Constant::Double(bits) if f64::from_bits(bits) < 0.0 => Type::of(class::NEGATIVE_DOUBLE),
        Constant::Double(_) => Type::of(class::OTHER_DOUBLE),
        Constant::Literal(literal) => unit.literals[literal].ty,
    }
}

fn between(low: i128, high: i128) -> Type {
    Type::integers(Range::new(low, high))
}

pub fn result_type(facts: &Facts, function: &Function, value: ValueId) -> Type {
    let inst = &function.values[value];
    match inst.op {
        Op::Primitive(primitive) => {
            let [first, last] =
                [inst.args.first(), inst.args.last()].map(|it| it.map_or(&Type::ANY, |&it| facts.ty(it)));
            (primitive.row().result)(&Operands {
                primitive,
                first,
                last,
                are_same: inst.args.first() == inst.args.last(),
            })
        }
        Op::ArgumentCount | Op::ValueCount | Op::Spread(_) => between(0, BUFFER_WORDS as i128),
        Op::Listify(start) if facts.ty(inst.args[0]).integers.high <= start.into() => Type::NULL,
        Op::Listify(_) => Type::LIST,
        Op::BufferOr(index, default) if facts.ty(inst.args[0]).integers.high <= index.into() => {
            Type::of_immediate(default)
        }
        Op::GlobalFunction(_) | Op::Closure | Op::Allocate(Object::Closure(_)) => Type::FUNCTION,
        Op::KernelFold(lane, _) => match lane {
            Lane::Double => Type::DOUBLE,
            Lane::Single => Type::SINGLE,
            Lane::Bytes(_) => Type::integers(Range::signed(lane.bits())),
        },
        Op::Kernel(_) | Op::NewExitTag | Op::TakeUnwindTarget => Type::FIXNUM,
        _ => Type::ANY,
    }
}
