//! Proclaimed result types. A definition checks its results, and so does a caller, since the definition that it gets
//! may have been compiled without the proclamation. Neither check may cost a tail call that the other covers.

use funcl_rt::{Handle, Value};

use crate::ast::{Callee, FunctionId, Node};
use crate::expand::diagnostics::Outcome;
use crate::expand::expander::Expander;
use crate::expand::nodes::assume;

/// What the results of one function's body must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResultType {
    pub specifier: Handle,
    pub safe: bool,
    /// `None` where the body is inlined.
    pub function: Option<FunctionId>,
}

/// So deep two type specifiers are compared.
const DEEPEST_SPECIFIER: usize = 64;

fn is_same_tree(left: Value, right: Value, depth: usize) -> bool {
    let same = |part: fn(Value) -> Value| is_same_tree(part(left), part(right), depth - 1);
    left == right || depth > 0 && left.is_cons() && right.is_cons() && same(Value::car) && same(Value::cdr)
}

impl Expander<'_> {
    /// A call of a function of the program, with the check of its proclaimed result type.
    pub fn checked_call(&mut self, call: Node, result: Handle) -> Outcome<Node> {
        let checked = self.enforce_values(call, result, true)?;
        let mut bounds = self.value_bounds(result)?;
        bounds.truncate(1);
        Ok(match checked {
            Node::Call { .. } => checked,
            _ if bounds.iter().any(|bound| bound.is_empty()) => checked,
            _ => assume(bounds, Node::ResultCheck(Box::new(checked))),
        })
    }

    /// Whether the node is a [`Self::checked_call`] whose first value needs no further check to be of the type.
    pub(super) fn is_checked_result(&mut self, node: &Node, specifier: Handle) -> Outcome<bool> {
        let name = match callee_of_checked_call(node) {
            Some(&Callee::Global(record)) => self.literal_name(record),
            _ => None,
        };
        let result = name.and_then(|name| self.signature(name)?.result);
        let Some(&first) = result.map(|result| self.value_types(result)).unwrap_or_default().first() else {
            return Ok(false);
        };
        let bound = self.upper_bound(first)?;
        Ok(self.parsed_type(specifier)?.predicate.covers(&bound)
            || is_same_tree(self.get(first), self.get(specifier), DEEPEST_SPECIFIER))
    }

    /// Enforces a function's result type in each branch of its body. A tail call stays one if its callee is to check
    /// as much, but then the function no longer ensures its result.
    pub fn enforce_result(&mut self, body: &mut Node, result: ResultType) -> Outcome<()> {
        match body {
            Node::Let(_, inner) | Node::Labels(_, inner) | Node::At(_, inner) => self.enforce_result(inner, result),
            Node::Block(exit, inner) if self.result_blocks.get(exit) == Some(&result) => {
                self.enforce_result(inner, result)
            }
            Node::Progn(nodes) => nodes.last_mut().map_or(Ok(()), |last| self.enforce_result(last, result)),
            Node::MultipleValueBind(_, parts) => self.enforce_result(&mut parts[1], result),
            Node::If(parts) => parts[1..].iter_mut().try_for_each(|part| self.enforce_result(part, result)),
            _ if is_call_of(body, result.function) => Ok(()),
            _ => {
                *body = self.enforce_values(std::mem::replace(body, Node::NIL), result.specifier, result.safe)?;
                if let (Some(function), Some(_)) = (result.function, callee_of_checked_call(body)) {
                    self.functions[function].ensures_result = false;
                }
                Ok(())
            }
        }
    }
}

fn callee_of_checked_call(node: &Node) -> Option<&Callee> {
    match node {
        Node::At(_, inner) | Node::Assume(_, inner) => callee_of_checked_call(inner),
        Node::ResultCheck(checked) => match checked.unchecked() {
            Node::Call { callee, .. } => Some(callee),
            _ => None,
        },
        _ => None,
    }
}

fn is_call_of(node: &Node, function: Option<FunctionId>) -> bool {
    let Some(Callee::Value(callee)) = callee_of_checked_call(node) else { return false };
    matches!(**callee, Node::Function(id) if Some(id) == function)
}
