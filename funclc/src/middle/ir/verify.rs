//! Checks the rules of the SSA form:
//!
//! - A block ends in a terminator with the right number of targets, and has no other.
//! - A jump passes what its target's parameters hold. The targets of a branch have one predecessor and no parameters.
//! - Each operation belongs to the phase of the function, and has the representations that it takes and gives.
//! - Each argument is a constant, or a result whose definition dominates the use.

use cranelift_entity::SecondaryMap;
use funcl_abi::target::REGISTER_ARGUMENTS;

use super::{BlockId, Callee, Conversion, Function, Graph, Op, Passing, Phase, Repr, Test, ValueId, Visit};

impl Function {
    pub fn verify(&self) -> Result<(), String> {
        let graph = Graph::new(self);
        let mut defined: SecondaryMap<ValueId, bool> = SecondaryMap::new();
        let mut open = Vec::new();
        for visit in graph.dominator_walk() {
            let Visit::Enter(id) = visit else {
                let block = &self.blocks[open.pop().expect("the walk is balanced")];
                block.params.iter().chain(&block.insts).for_each(|&value| defined[value] = false);
                continue;
            };
            open.push(id);
            self.blocks[id].params.iter().for_each(|&param| defined[param] = true);
            for &value in &self.blocks[id].insts {
                let inst = &self.values[value];
                if let Some(unknown) = inst.args.iter().find(|&&it| !defined[it] && !self.op(it).is_constant()) {
                    return Err(format!("{value} uses {unknown}, whose definition does not dominate it"));
                }
                if inst.op.phase().is_some_and(|phase| phase != self.phase) {
                    return Err(format!("{value} is no operation of the phase {:?}", self.phase));
                }
                if !self.has_right_reprs(value) {
                    return Err(format!("{value} takes or gives the wrong representation"));
                }
                defined[value] = inst.repr != Repr::None;
            }
            self.verify_edges(&graph, id).map_err(|problem| format!("{id} {problem}"))?;
        }
        Ok(())
    }

    fn has_right_reprs(&self, value: ValueId) -> bool {
        use Repr::{Double, Single, Tagged, Word};
        let inst = &self.values[value];
        let (args, result): (Vec<Repr>, _) = (inst.args.iter().map(|&it| self.values[it].repr).collect(), inst.repr);
        let are = |reprs: &[Repr], allowed: &[Repr]| reprs.iter().all(|repr| allowed.contains(repr));
        let (tagged, general) = (|reprs: &[Repr]| are(reprs, &[Tagged]), |reprs: &[Repr]| are(reprs, &[Tagged, Word]));
        let is_place = |reprs: &[Repr]| matches!(reprs, [Tagged] | [Tagged, Tagged | Word]);
        if self.phase == Phase::Lisp {
            return tagged(&args) && are(&[result], &[Tagged, Repr::None]);
        }
        match inst.op {
            Op::Jump | Op::Keep | Op::Copy | Op::Foreign(_) | Op::SetScalar(_) => true,
            Op::Kernel(_) => are(&args, &[Word]) && result == Word,
            Op::Select(Test::Floats(_)) => are(&args[..2], &[Single, Double]) && are(&args[2..], &[Tagged, Word]),
            Op::Binary(_) | Op::Shift { .. } | Op::Divide(_) | Op::Select(_) | Op::MultiplyHigh | Op::AddBelow => {
                general(&args) && general(&[result])
            }
            Op::DivideWide | Op::WordLength | Op::Population | Op::TrailingZeros => {
                are(&args, &[Word]) && result == Word
            }
            Op::Float(_) | Op::Math(_) => matches!(result, Single | Double) && are(&args, &[result]),
            Op::Convert(conversion) => matches!(
                (conversion, &args[..], result),
                (Conversion::BoxSigned | Conversion::BoxUnsigned, [Word], Tagged)
                    | (Conversion::LowWord, [Tagged], Word)
                    | (Conversion::BoxDouble, [Double], Tagged)
                    | (Conversion::UnboxDouble, [Tagged], Double)
                    | (Conversion::ToFloat, [Word | Single | Double], Single | Double)
                    | (Conversion::Truncate | Conversion::Round | Conversion::Bits, [Single | Double], Word)
                    | (Conversion::Bits, [Word], Single | Double)
            ),
            Op::Load { .. } => is_place(&args),
            Op::Store { barrier, .. } => is_place(&args[1..]) && (!barrier || args[0] == Tagged),
            Op::CompareAndSwap { .. } => args[..2] == [result; 2] && is_place(&args[2..]),
            Op::Allocate(_) => are(&args, &[Tagged, Double]) && result == Tagged,
            Op::StringCode => args == [Tagged, Word],
            Op::SetStringElement => args == [Word, Tagged, Word],
            Op::BufferOr(..) | Op::Listify(_) | Op::AllocateWords => args == [Word] && result == Tagged,
            Op::Branch(Test::Floats(_)) => matches!(args[..], [Single, Single] | [Double, Double]),
            Op::Branch(Test::Signed(_) | Test::Unsigned(_) | Test::NoCommonBits | Test::BitIsClear) | Op::Switch(_) => {
                general(&args)
            }
            Op::Call(_, Passing::Spread) | Op::TailCall(_, Passing::Spread) => {
                args.split_last().is_some_and(|(&count, others)| count == Word && tagged(others))
            }
            Op::TailCall(callee, _) if callee.result() != self.result => false,
            Op::Call(callee, _) if callee.result() != result => false,
            Op::Call(callee, Passing::Fixed(count)) | Op::TailCall(callee, Passing::Fixed(count))
                if let Callee::Direct { words, .. } = callee =>
            {
                let (general, floats) = args[callee.operands()..].split_at(REGISTER_ARGUMENTS.min(count as usize));
                general.iter().enumerate().all(|(at, &it)| it == if words >> at & 1 == 1 { Word } else { Tagged })
                    && are(floats, &[Single, Double])
            }
            Op::Return if self.result != Tagged => args == [self.result],
            Op::Return | Op::Leave(_) => {
                args.iter().enumerate().all(|(at, &it)| it == if at == 1 { Word } else { Tagged })
            }
            _ => tagged(&args),
        }
    }

    fn verify_edges(&self, graph: &Graph, id: BlockId) -> Result<(), &'static str> {
        let target_count = |value: &ValueId| match self.op(*value) {
            Op::Jump => Some(1),
            Op::Branch(_) => Some(2),
            Op::Switch(table) => self.tables[table].entries.iter().max().map(|&last| last as usize + 1),
            Op::Return | Op::TailCall(..) | Op::Leave(_) | Op::Trap(_) | Op::Decline => Some(0),
            _ => None,
        };
        let block = &self.blocks[id];
        let (last, rest) = block.insts.split_last().ok_or("is empty")?;
        if target_count(last) != Some(block.targets.len()) || rest.iter().any(|it| target_count(it).is_some()) {
            return Err("does not end in its one terminator");
        }
        let reprs = |values: &[ValueId]| values.iter().map(|&it| self.values[it].repr).collect::<Vec<_>>();
        let is_private = |target: &BlockId| graph.predecessors[*target].len() == 1;
        match block.targets[..] {
            [target] if reprs(&self.blocks[target].params) != reprs(&self.values[*last].args) => {
                Err("passes arguments that do not fit")
            }
            [_, _, ..] if !block.targets.iter().all(|it| is_private(it) && self.blocks[*it].params.is_empty()) => {
                Err("branches to a block that is shared or has parameters")
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_damage_is_found() {
        let complaint = |phase, text: &str| Function::parse(&text.replace("; ", "\n"), phase).unwrap().verify().err();
        let says = |phase, text, words| assert!(complaint(phase, text).is_some_and(|it| it.contains(words)), "{text}");
        let sum = "b0():; v0 = Argument(0); v1 = %Add v0, 1; Return v1";
        assert_eq!(complaint(Phase::Lisp, sum), None);
        says(Phase::Machine, sum, "no operation of the phase");
        says(Phase::Machine, "b0():; v0:Word = ArgumentCount; Return v0", "wrong representation");
        says(
            Phase::Machine,
            "b0():; v0:Double = Float(Add) double:1.0, single:1.0; Return nil",
            "wrong representation",
        );
        says(Phase::Lisp, "b0():; v0 = %Add v1, 1; v1 = Argument(0); Return v0", "does not dominate");
        says(Phase::Lisp, "b0():; Jump -> b1; b1(v0):; Return v0", "do not fit");
        says(Phase::Lisp, "b0():; v0 = Argument(0)", "terminator");
    }
}
