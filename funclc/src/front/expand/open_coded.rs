//! The standard functions and the primitives whose calls become primitive operations.

use funcl_abi::InstanceShape;
use funcl_rt::Value;

use super::LiteralSource;
use super::calls::MOST_DIRECT_ARGUMENTS;
use super::diagnostics::Outcome;
use super::expander::Expander;
use super::nodes::{all, assume, bind, first_value, integer, not, primitive, progn};
use super::scope::{FunctionName, Scope};
use super::vocabulary::{Operator, Standard};
use crate::middle::ast::{Constant, Node, Place, Primitive};
use crate::middle::known::{Accessor, Syntax};
use crate::middle::types::{Type, class};

pub fn list_of(mut elements: Vec<Node>) -> Node {
    if elements.is_empty() {
        return Node::NIL;
    }
    elements.push(Node::NIL);
    Node::Primitive(Primitive::ListStar, elements)
}

fn access(row: &Accessor, setf: bool, arguments: &mut Vec<Node>, checked: bool) -> Option<Node> {
    if arguments.len() != row.arity + usize::from(setf) || setf && !row.writable {
        return None;
    }
    let operands = std::mem::take(arguments);
    Some(match row.place {
        Place::Element { .. } if setf => Node::Primitive(Primitive::Set(Place::Element { checked }), operands),
        place if setf => Node::Primitive(Primitive::Set(place), operands),
        place => assume(vec![row.result], Node::Primitive(Primitive::Get(place), operands)),
    })
}

impl Expander<'_> {
    /// The code for a call, which takes the arguments; or `None` if the function must be called.
    pub fn open_code(&mut self, name: FunctionName, arguments: &mut Vec<Node>, scope: &Scope) -> Outcome<Option<Node>> {
        let safe = self.is_safe(scope);
        match self.vocabulary.operator(name.symbol) {
            Some(Operator::Accessor(row)) => Ok(access(row, name.setf, arguments, safe)),
            Some(&Operator::Primitive(operation, syntax)) if !name.setf => {
                Ok(self.primitive_call(operation, syntax, arguments, safe))
            }
            Some(&Operator::Standard(function)) if !name.setf => self.standard_call(function, arguments, safe),
            _ => Ok(None),
        }
    }

    fn primitive_call(
        &mut self,
        operation: Primitive,
        syntax: Syntax,
        arguments: &mut Vec<Node>,
        safe: bool,
    ) -> Option<Node> {
        let operation = match operation {
            Primitive::ListCar { .. } => Primitive::ListCar { checked: safe },
            Primitive::ListCdr { .. } => Primitive::ListCdr { checked: safe },
            Primitive::CheckIndex { .. } => Primitive::CheckIndex { checked: safe },
            other => other,
        };
        let count = arguments.len();
        let mut take = || std::mem::take(arguments);
        Some(match (syntax, count) {
            _ if count > MOST_DIRECT_ARGUMENTS => return None,
            (Syntax::Takes(arity), _) if arity == count => Node::Primitive(operation, take()),
            (Syntax::Combines(identity), 0) => integer(identity),
            (Syntax::Combines(_), 1) => self.operand(operation, take().remove(0), safe),
            (Syntax::Inverts, 1) if operation == Primitive::Subtract => Node::Primitive(Primitive::Negate, take()),
            (Syntax::Inverts, 1) => primitive(operation, [integer(1), take().remove(0)]),
            (Syntax::Combines(_) | Syntax::Inverts, 2..) => {
                let mut operands = take();
                // A step may signal, so none is taken until every operand has been evaluated.
                let temporaries = if count > 2 { self.evaluate_first(&mut operands) } else { Vec::new() };
                let first = operands.remove(0);
                bind(temporaries, operands.into_iter().fold(first, |left, right| primitive(operation, [left, right])))
            }
            (Syntax::Compares, 2) => Node::Primitive(operation, take()),
            (Syntax::Compares, 1..) => self.chained_comparison(operation, take(), safe),
            _ => return None,
        })
    }

    fn standard_call(&mut self, function: Standard, arguments: &mut Vec<Node>, safe: bool) -> Outcome<Option<Node>> {
        let count = arguments.len();
        let mut take = || std::mem::take(arguments);
        Ok(Some(match (function, count) {
            (Standard::Typep, 2) => return self.typep_call(arguments),
            (Standard::MakeInstance, 3..) => return Ok(self.make_instance(arguments)),
            (Standard::Foreign(operator), _) => return Ok(super::foreign::open_code(operator, arguments)),
            _ if count > MOST_DIRECT_ARGUMENTS => return Ok(None),
            (Standard::TypeError, 2) => self.type_error(take()),
            (Standard::Unbound, 0) => Node::Constant(Constant::UNBOUND),
            (Standard::Not, 1) => not(take().remove(0)),
            (Standard::NotEqual, 2) => not(Node::Primitive(Primitive::NumberEqual, take())),
            (Standard::Lognot, 1) => primitive(Primitive::Logxor, [take().remove(0), integer(-1)]),
            (Standard::Vector, _) => Node::Primitive(Primitive::Vector, take()),
            (Standard::List, _) => list_of(take()),
            (Standard::ListStar | Standard::Values, 1) => first_value(take().remove(0)),
            (Standard::ListStar, 2..) => Node::Primitive(Primitive::ListStar, take()),
            (Standard::Values, _) => Node::Values(take()),
            (Standard::ValuesList, 1) => Node::ValuesList(Box::new(take().remove(0))),
            (Standard::Replace(place), 2) => self.replace(place, take(), safe),
            _ => return Ok(None),
        }))
    }

    /// Reports that the first operand is not of the type that the second gives.
    pub(super) fn type_error(&mut self, mut operands: Vec<Node>) -> Node {
        operands.pop_if(|ty| self.constant_symbol(ty.bare()) == Some(self.words.list));
        Node::Primitive(Primitive::TypeError, operands)
    }

    /// The first value of a node, which must be of the type that the symbol `specifier` names.
    fn require(&mut self, ty: Type, specifier: Value, node: Node, safe: bool) -> Node {
        let value = first_value(node);
        if !safe {
            return assume(vec![ty], value);
        }
        Node::Check { ty, specifier: self.constant(specifier), value: Box::new(value) }
    }

    /// An operand that the operation itself may not get to check.
    fn operand(&mut self, operation: Primitive, node: Node, safe: bool) -> Node {
        let (ty, words) = (operation.row().operands, self.words);
        let specifier = if ty == Type::NUMBER {
            words.number
        } else if ty == Type::REAL {
            words.real
        } else {
            words.integer
        };
        self.require(ty, specifier, node, safe)
    }

    fn chained_comparison(&mut self, operation: Primitive, mut operands: Vec<Node>, safe: bool) -> Node {
        let temporaries = self.evaluate_first(&mut operands);
        let unchecked = if operands.len() == 1 { &operands[..] } else { &operands[2..] };
        let mut steps: Vec<_> = unchecked.iter().map(|node| self.operand(operation, node.clone(), safe)).collect();
        steps.push(all(operands.windows(2).map(|pair| Node::Primitive(operation, pair.to_vec())).collect()));
        bind(temporaries, progn(steps))
    }

    fn replace(&mut self, place: Place, mut arguments: Vec<Node>, safe: bool) -> Node {
        let temporaries = self.evaluate_first(&mut arguments);
        let cons = self.require(Type::CONS, self.words.cons, arguments[0].clone(), safe);
        let store = primitive(Primitive::Set(place), [arguments.remove(1), cons]);
        bind(temporaries, progn(vec![store, arguments.remove(0)]))
    }

    fn make_instance(&mut self, arguments: &mut Vec<Node>) -> Option<Node> {
        let count = |node: &Node| match *node {
            Node::Constant(Constant::Integer(count @ 0..64)) => Some(count as u32),
            _ => None,
        };
        let length = u32::try_from(arguments.len() - 3).ok().filter(|&length| length < 4096)?;
        let shape = InstanceShape { length, raw_start: count(&arguments[1])?, raw_count: count(&arguments[2])? };
        arguments.drain(1..3);
        let ty = self.instances_of(&arguments[0]).unwrap_or(Type::of(class::INSTANCE));
        Some(assume(vec![ty], Node::Primitive(Primitive::MakeInstance(shape), std::mem::take(arguments))))
    }

    /// The type of the instances of a constant layout, if it belongs to the current definition of a structure.
    fn instances_of(&mut self, layout: &Node) -> Option<Type> {
        let Node::Constant(Constant::Literal(literal)) = *layout else { return None };
        let LiteralSource::Layout { name, .. } = self.literals.sources[literal] else { return None };
        let lineage = self.lineage(self.get(name))?;
        (lineage.layout() == Some(literal)).then_some(Type::structure(lineage))
    }
}
