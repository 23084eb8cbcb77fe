//! The calls of the foreign interface's primitives. Their first arguments are literal numbers.

use funcl_abi::Kind;

use crate::middle::ast::{Constant, Node, Primitive};
use crate::middle::foreign::{Access, Foreign, Signature};

#[derive(Clone, Copy)]
pub enum ForeignOperator {
    Load,
    Store,
    Call,
}

/// The code for a call, which takes the arguments; or `None` if they do not fit.
pub fn open_code(operator: ForeignOperator, arguments: &mut Vec<Node>) -> Option<Node> {
    let literal = |index: usize| match *arguments.get(index)? {
        Node::Constant(Constant::Integer(number)) => u8::try_from(number).ok(),
        _ => None,
    };
    let kind = *Kind::ALL.get(usize::from(literal(0)?))?;
    let (operation, literals) = match (operator, arguments.len()) {
        (ForeignOperator::Load, 3) => (Foreign::Load(Access { kind, scale: 1 }), 1),
        (ForeignOperator::Store, 4) => (Foreign::Store(Access { kind, scale: 1 }), 1),
        (ForeignOperator::Call, 5..) => {
            let signature =
                Signature { result: kind, integers: literal(1)?, floats: literal(2)?, singles: literal(3)? };
            (Foreign::Call(signature), 4)
        }
        _ => return None,
    };
    Some(Node::Primitive(Primitive::Foreign(operation), arguments.split_off(literals)))
}
