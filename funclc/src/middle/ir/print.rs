//! The SSA form as text.

use std::fmt::{self, Formatter};

use super::{Function, Graph, Op, Repr, Test, ValueId};

impl Function {
    fn operand_text(&self, value: ValueId) -> String {
        match self.op(value) {
            Op::Constant(constant) => format!("{constant:?}"),
            Op::Raw(bits) => format!("{bits:#x}"),
            Op::Function(body) => body.to_string(),
            _ => value.to_string(),
        }
    }

    fn definition_text(&self, value: ValueId) -> String {
        match self.values[value].repr {
            Repr::Tagged => value.to_string(),
            repr => format!("{value}:{repr:?}"),
        }
    }

    fn op_text(&self, op: Op) -> String {
        match op {
            Op::Primitive(primitive) => format!("{primitive:?}"),
            Op::Assume(ty) => format!("Assume({})", self.ty(ty)),
            Op::Check(ty, ..) => format!("Check({})", self.ty(ty)),
            Op::Branch(Test::Is(ty, _)) => format!("Branch(Is({}))", self.ty(ty)),
            Op::Generic(generic, known) => format!("Generic({:?}, {known:?})", generic.primitive),
            Op::Load { address, .. } => format!("Load{}({}, *{})", address.bytes, address.offset, address.scale),
            Op::Store { address, barrier } => {
                let barrier = if barrier { ", barrier" } else { "" };
                format!("Store{}({}, *{}{barrier})", address.bytes, address.offset, address.scale)
            }
            op => format!("{op:?}"),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut order = Graph::new(self).order;
        order.sort_by_key(|&block| self.blocks[block].rank);
        for id in order {
            let block = &self.blocks[id];
            let params: Vec<_> = block.params.iter().map(|&param| self.definition_text(param)).collect();
            write!(out, "{id}({}):", params.join(", "))?;
            for &value in &block.insts {
                let inst = &self.values[value];
                out.write_str("\n    ")?;
                if inst.repr != Repr::None {
                    write!(out, "{} = ", self.definition_text(value))?;
                }
                out.write_str(&self.op_text(inst.op))?;
                for (index, &argument) in inst.args.iter().enumerate() {
                    write!(out, "{} {}", if index == 0 { "" } else { "," }, self.operand_text(argument))?;
                }
            }
            block.targets.iter().try_for_each(|target| write!(out, " -> {target}"))?;
            writeln!(out)?;
        }
        Ok(())
    }
}
