//! Constructors of nodes that leave out what has no effect.

use crate::middle::ast::{Constant, Node, Primitive, VariableId};
use crate::middle::types::Type;

pub fn integer(number: i128) -> Node {
    Node::Constant(Constant::Integer(number))
}

pub fn primitive<const N: usize>(primitive: Primitive, operands: [Node; N]) -> Node {
    Node::Primitive(primitive, operands.into())
}

pub fn progn(mut nodes: Vec<Node>) -> Node {
    let last = nodes.pop().unwrap_or(Node::NIL);
    nodes.retain(|node| !matches!(node, Node::Constant(_) | Node::Local(_)));
    if nodes.is_empty() {
        return last;
    }
    nodes.push(last);
    Node::Progn(nodes)
}

pub fn branch(test: Node, then: Node, otherwise: Node) -> Node {
    match test {
        Node::Constant(Constant::NIL) => otherwise,
        Node::Constant(Constant::True) => then,
        _ => Node::If(Box::new([test, then, otherwise])),
    }
}

pub fn not(test: Node) -> Node {
    branch(test, Node::NIL, Node::TRUE)
}

/// The conjunction of tests that each give `T` or `NIL`.
pub fn all(tests: Vec<Node>) -> Node {
    tests.into_iter().rev().reduce(|rest, test| branch(test, rest, Node::NIL)).unwrap_or(Node::TRUE)
}

/// The disjunction of tests that each give `T` or `NIL`.
pub fn any(tests: Vec<Node>) -> Node {
    tests.into_iter().rev().reduce(|rest, test| branch(test, Node::TRUE, rest)).unwrap_or(Node::NIL)
}

pub fn bind(bindings: Vec<(VariableId, Node)>, body: Node) -> Node {
    if bindings.is_empty() { body } else { Node::Let(bindings, Box::new(body)) }
}

pub fn assume(mut types: Vec<Type>, value: Node) -> Node {
    while types.last() == Some(&Type::ANY) {
        types.pop();
    }
    if types.is_empty() { value } else { Node::Assume(types, Box::new(value)) }
}

/// Whether the node plainly has exactly one value.
pub fn has_one_value(node: &Node) -> bool {
    match node {
        Node::Check { value, .. } | Node::Assume(_, value) | Node::At(_, value) => has_one_value(value),
        Node::Values(values) => values.len() == 1,
        Node::Constant(_) | Node::Local(_) | Node::Special(..) | Node::Primitive(..) | Node::Is(..) => true,
        _ => false,
    }
}

pub fn first_value(node: Node) -> Node {
    if has_one_value(&node) { node } else { Node::Values(vec![node]) }
}
