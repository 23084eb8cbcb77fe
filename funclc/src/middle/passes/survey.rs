//! What a function hands to the other bodies of its unit, as far as inference can tell before it is optimised.

use super::{infer, numbering, simplify};
use crate::middle::ast::{IfUnbound, Unit, VariableId};
use crate::middle::closures::BodyId;
use crate::middle::ir::{Callee, Function, Op};
use crate::middle::types::{Range, Type};

#[derive(Clone, Default)]
pub struct Survey {
    /// The direct calls that it reaches, with the types of their arguments.
    pub calls: Vec<(BodyId, Vec<Type>)>,
    /// The callees of those that it does not. The optimiser may take another way, where both give the same values.
    pub other_callees: Vec<BodyId>,
    /// The type of the first value wherever it returns, and whether there is no other.
    pub returns: Vec<(Type, bool)>,
    /// The bodies that return for it.
    pub tail_callees: Vec<BodyId>,
    /// Whether it reaches anything but direct calls that may redefine a function.
    pub is_open: bool,
    pub shared: Vec<(VariableId, Type)>,
}

pub fn survey(unit: &Unit, mut function: Function) -> Survey {
    simplify::simplify(&mut function);
    numbering::number_values(&mut function);
    let (mut inferred, mut survey, mut reached) = (infer::infer(unit, &function), Survey::default(), Vec::new());
    inferred.visit_instructions(&function, |value, facts| {
        let inst = &function.values[value];
        let types = || inst.args.iter().map(|&it| *facts.ty(it));
        let is_direct = matches!(inst.op, Op::Call(Callee::Direct { .. }, _) | Op::TailCall(Callee::Direct { .. }, _));
        survey.is_open |=
            !is_direct && inst.op.may_redefine() || matches!(inst.op, Op::Special { if_unbound: IfUnbound::Ask, .. });
        match inst.op {
            Op::Call(Callee::Direct { body, .. }, _) | Op::TailCall(Callee::Direct { body, .. }, _) => {
                reached.push(value);
                survey.calls.push((body, types().collect()));
                survey.tail_callees.extend(matches!(inst.op, Op::TailCall(..)).then_some(body));
            }
            Op::TailCall(..) => survey.returns.push((Type::ANY, false)),
            Op::Return => {
                let has_one_value = types().nth(1).is_none_or(|count| count.integers == Range::only(1));
                survey.returns.push((*facts.ty(inst.args[0]), has_one_value));
            }
            Op::Share(variable) => survey.shared.push((variable, *facts.ty(inst.args[0]))),
            _ => {}
        }
    });
    for &value in inferred.graph.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        if let Op::Call(Callee::Direct { body, .. }, _) | Op::TailCall(Callee::Direct { body, .. }, _) =
            function.op(value)
            && !reached.contains(&value)
        {
            survey.other_callees.push(body);
        }
    }
    survey
}
