//! Gives a loop a second copy for when its sums have become floats.
//!
//! A sum that starts as `0` and has doubles added to it is an integer or a double, and so must stay tagged. Each round
//! ends by testing for the double, and then goes on in the copy, where inference finds that it is always one.

use crate::middle::ir::{Function, Loop, Op};
use crate::middle::passes::Work;
use crate::middle::passes::duplicate::Duplicate;
use crate::middle::types::{Type, class};

/// The most instructions of a loop that is copied.
const LARGEST_LOOP: usize = 400;

/// The formats that need no box, widest first.
const FORMATS: [Type; 4] = [Type::DOUBLE_COMPLEX, Type::SINGLE_COMPLEX, Type::DOUBLE, Type::SINGLE];

/// The format of a variable whose other values look like the one that it starts with.
fn settled_format(ty: &Type) -> Option<Type> {
    let format = FORMATS.into_iter().find(|format| ty.overlaps(format))?;
    let start = ty.without(&format);
    let others =
        Type { integers: start.integers, ..Type::of(class::NIL | class::UNBOUND | class::SINGLE | class::DOUBLE) };
    let has_few_integers = start.integers.is_empty() || start.integers.single().is_some();
    (!start.is_empty() && start.is_subtype_of(&others) && has_few_integers).then_some(format)
}

pub fn run(work: &mut Work) -> bool {
    super::transform(
        work,
        |function, it| it.size(function) <= LARGEST_LOOP,
        |function, _, it, facts| {
            let computes_with = |sum| {
                it.instructions(function)
                    .map(|it| &function.values[it])
                    .any(|it| it.op != Op::Jump && it.args.contains(&sum))
            };
            let params = function.blocks[it.head].params.iter().copied().enumerate();
            let sums = params.filter_map(|(index, param)| Some((index, param, settled_format(facts.ty(param))?)));
            Some(sums.filter(|it| computes_with(it.1)).map(|it| (it.0, it.2)).collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        },
        copy_loop,
    )
}

/// `sums` are the places of parameters of the head, with their formats.
fn copy_loop(function: &mut Function, it: &Loop, sums: Vec<(usize, Type)>) {
    let copy = Duplicate::new(function, it);
    let chooser = function.add_block_beside(it.head);
    for block in function.blocks.values_mut().filter(|block| block.targets[..] == [it.head]) {
        block.targets[0] = chooser;
    }
    let params: Vec<_> = (0..function.blocks[it.head].params.len()).map(|_| function.add_param(chooser)).collect();
    let settled = sums.iter().fold(chooser, |block, (index, format)| {
        let condition = function.is(params[*index], format);
        function.require(block, &condition, it.head, &params)
    });
    function.append_jump(settled, copy.block(it.head), &params);
    copy.finish(function, &[]);
}
