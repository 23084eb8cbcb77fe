//! Proclaimed result types. A definition checks its results, and so does a caller, since the definition that it gets
//! may have been compiled without the proclamation. Neither check may cost a tail call that the other covers.

use funcl_rt::{Handle, Value};
use rustc_hash::FxHashSet;

use crate::front::expand::diagnostics::Outcome;
use crate::front::expand::expander::Expander;
use crate::front::expand::nodes::assume;
use crate::middle::ast::{Callee, ExitId, FunctionId, Node};

/// What the results of one function's body must be.
#[derive(Clone, Copy)]
pub struct ResultType {
    pub specifier: Handle,
    pub safe: bool,
    /// `None` where the body is inlined.
    pub function: Option<FunctionId>,
}

/// A search for the nodes whose values are a function's result.
#[derive(Default)]
struct Search {
    /// `None` while it only looks for the local functions that have other uses.
    enforced: Option<ResultType>,
    /// The blocks whose values are the result.
    exits: FxHashSet<ExitId>,
    /// The local functions that are used other than by calls whose values are the result, and the rest.
    other_functions: FxHashSet<FunctionId>,
    result_functions: FxHashSet<FunctionId>,
    /// Whether a result is left for another function to check.
    delegates: bool,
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

    /// Enforces a function's result type wherever its body makes a result. A tail call stays one if its callee is to
    /// check as much, but then the function does not ensure its result.
    pub fn enforce_result(&mut self, body: &mut Node, result: ResultType) -> Outcome<()> {
        let mut search = Search::default();
        while search.enforced.is_none() {
            let known = search.other_functions.len();
            self.search_results(body, true, &mut search)?;
            let enforced = (search.other_functions.len() == known).then_some(result);
            search = Search { enforced, other_functions: search.other_functions, ..Search::default() };
        }
        self.search_results(body, true, &mut search)?;
        // What follows an inlined body relies on its result.
        let ensures = !search.delegates || result.function.is_none();
        for function in search.result_functions.into_iter().chain(result.function) {
            self.functions[function].ensures_result = ensures;
        }
        Ok(())
    }

    /// Like `enforce_values`. A check of the whole would come after the calls among its results, which have their own
    /// and may be tail calls, so then each result is checked by itself.
    pub fn enforce_around_calls(&mut self, node: &mut Node, specifier: Handle, safe: bool) -> Outcome<()> {
        self.thread.check_stack()?;
        if callee_of_checked_call(node).is_none() && ends_in_checked_call(node) {
            return branches_of(node).into_iter().try_for_each(|part| self.enforce_around_calls(part, specifier, safe));
        }
        *node = self.enforce_values(std::mem::replace(node, Node::NIL), specifier, safe)?;
        Ok(())
    }

    fn search_results(&mut self, node: &mut Node, is_result: bool, search: &mut Search) -> Outcome<()> {
        self.thread.check_stack()?;
        match node {
            Node::Function(function) => _ = search.other_functions.insert(*function),
            Node::Block(exit, _) if is_result => _ = search.exits.insert(*exit),
            Node::ReturnFrom(exit, value) => return self.search_results(value, search.exits.contains(exit), search),
            Node::Labels(functions, _) => {
                search.result_functions.extend(functions.iter().filter(|it| !search.other_functions.contains(it)));
                for &function in functions.iter() {
                    let gives_result = search.result_functions.contains(&function);
                    let mut body = std::mem::replace(&mut self.functions[function].body, Node::NIL);
                    self.search_results(&mut body, gives_result, search)?;
                    self.functions[function].body = body;
                }
            }
            Node::Call { callee: Callee::Value(callee), arguments, .. }
                if is_result && matches!(**callee, Node::Function(id) if search.result_functions.contains(&id)) =>
            {
                return arguments.iter_mut().try_for_each(|argument| self.search_results(argument, false, search));
            }
            _ => {}
        }
        let (parts, passed_on) = node.parts_mut();
        let (is_leaf, first_passed_on) = (passed_on == 0, parts.len() - passed_on);
        for (index, part) in parts.into_iter().enumerate() {
            self.search_results(part, is_result && index >= first_passed_on, search)?;
        }
        if let Some(result) = search.enforced.filter(|it| is_result && is_leaf && !is_call_of(node, it.function)) {
            *node = self.enforce_values(std::mem::replace(node, Node::NIL), result.specifier, result.safe)?;
            search.delegates |= callee_of_checked_call(node).is_some();
        }
        Ok(())
    }
}

/// The parts that give a node all of its results. A block has others, from its exits.
fn branches_of(node: &mut Node) -> Vec<&mut Node> {
    if matches!(node, Node::Block(..)) {
        return Vec::new();
    }
    let (mut parts, passed_on) = node.parts_mut();
    parts.split_off(parts.len().saturating_sub(passed_on))
}

fn ends_in_checked_call(node: &mut Node) -> bool {
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        if callee_of_checked_call(node).is_some() {
            return true;
        }
        pending.extend(branches_of(node));
    }
    false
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
