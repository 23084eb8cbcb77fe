//! The code that checks every value of a `the` form against a `values` type.

use funcl_rt::Handle;

use crate::front::expand::diagnostics::Outcome;
use crate::front::expand::expander::Expander;
use crate::front::expand::nodes::{bind, branch, has_one_value, primitive, progn};
use crate::middle::ast::{Constant, Node, Primitive, VariableId};

struct ValueTypes {
    /// A missing value counts as `nil` for these.
    required: Vec<Handle>,
    optional: Vec<Handle>,
    rest: Option<Handle>,
}

impl Expander<'_> {
    /// Like `enforce_values`, but safe code checks the values after the first wherever they come from.
    pub fn enforce_all_values(&mut self, mut value: Node, specifier: Handle, safe: bool) -> Outcome<Node> {
        let (required, (optional, rest)) = (self.value_types(specifier), self.later_value_types(specifier));
        let mut later = required.iter().skip(1).chain(&optional).chain(&rest);
        if !safe || later.all(|&ty| self.get(ty) == self.words.t) {
            self.enforce_around_calls(&mut value, specifier, safe)?;
            return Ok(value);
        }
        self.check_branches(&mut value, &ValueTypes { required, optional, rest })?;
        Ok(value)
    }

    /// Values that are written out need no list, so this looks for them in each branch.
    fn check_branches(&mut self, node: &mut Node, types: &ValueTypes) -> Outcome<()> {
        match node {
            Node::Let(_, inner) | Node::Labels(_, inner) | Node::Assume(_, inner) | Node::At(_, inner) => {
                self.check_branches(inner, types)
            }
            Node::Progn(nodes) => nodes.last_mut().map_or(Ok(()), |last| self.check_branches(last, types)),
            Node::MultipleValueBind(_, parts) => self.check_branches(&mut parts[1], types),
            Node::If(parts) => parts[1..].iter_mut().try_for_each(|part| self.check_branches(part, types)),
            _ => {
                *node = match std::mem::replace(node, Node::NIL) {
                    Node::Values(values) => self.check_written(values, types)?,
                    value if has_one_value(&value) => self.check_written(vec![value], types)?,
                    values => self.check_listed(values, types)?,
                };
                Ok(())
            }
        }
    }

    fn check_written(&mut self, mut values: Vec<Node>, types: &ValueTypes) -> Outcome<Node> {
        let temporaries = self.evaluate_first(&mut values);
        let mut steps = Vec::new();
        let all_types = types.required.iter().chain(&types.optional).chain(types.rest.iter().cycle());
        for (index, &ty) in all_types.take(values.len().max(types.required.len())).enumerate() {
            steps.push(self.enforce(values.get(index).cloned().unwrap_or(Node::NIL), ty, true)?);
        }
        steps.push(Node::Values(values));
        Ok(bind(temporaries, progn(steps)))
    }

    fn check_listed(&mut self, values: Node, types: &ValueTypes) -> Outcome<Node> {
        let (list, tail) = (self.temporary(), self.temporary());
        let mut steps = Vec::new();
        for &ty in &types.required {
            steps.push(self.check_next(tail, ty)?);
        }
        for &ty in &types.optional {
            steps.push(branch(Node::Local(tail), self.check_next(tail, ty)?, Node::NIL));
        }
        if let Some(ty) = types.rest {
            let exit = self.exits.push(Constant::NIL);
            let again = progn(vec![self.check_next(tail, ty)?, Node::Go(exit, 1)]);
            steps.push(Node::Tagbody(exit, vec![Node::NIL, branch(Node::Local(tail), again, Node::NIL)]));
        }
        steps.push(Node::ValuesList(Box::new(Node::Local(list))));
        Ok(bind(vec![(list, Node::MultipleValueList(Box::new(values))), (tail, Node::Local(list))], progn(steps)))
    }

    /// Checks the first element of the list in `tail`, and pops it.
    fn check_next(&mut self, tail: VariableId, ty: Handle) -> Outcome<Node> {
        let check = self.enforce(primitive(Primitive::ListCar { checked: false }, [Node::Local(tail)]), ty, true)?;
        let rest = primitive(Primitive::ListCdr { checked: false }, [Node::Local(tail)]);
        Ok(progn(vec![check, Node::SetLocal(tail, Box::new(rest))]))
    }
}
