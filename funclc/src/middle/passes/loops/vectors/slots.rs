//! Gives the vectors of a kernel their places.

use funcl_abi::target::VECTOR_SLOTS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::middle::ir::kernel::{Slot, Step};

/// Drops the steps whose results nothing reads.
fn drop_unused(steps: &mut Vec<Step>) {
    let mut read = FxHashSet::<Slot>::default();
    for index in (0..steps.len()).rev() {
        let is_fold = matches!(steps[index], Step::Fold(..));
        let (results, operands) = steps[index].slots_mut();
        if is_fold || results.iter().all(|it| read.contains(it)) {
            read.extend(operands.into_iter().map(|it| *it));
        } else {
            steps.remove(index);
        }
    }
}

/// What is made once keeps its slot, and any other vector gives its own up after its last use. No result shares a slot
/// with its operands.
pub fn assign(mut steps: Vec<Step>) -> Option<Vec<Step>> {
    drop_unused(&mut steps);
    let lasting = steps.iter().take_while(|step| step.is_done_once()).count();
    let mut last_uses = FxHashMap::default();
    for (index, step) in steps.iter_mut().enumerate() {
        let (written, read) = step.slots_mut();
        for vector in written.into_iter().chain(read) {
            let last = last_uses.entry(*vector).or_insert(if index < lasting { usize::MAX } else { index });
            *last = index.max(*last);
        }
    }
    let mut holders: Vec<Option<Slot>> = vec![None; VECTOR_SLOTS.into()];
    for (index, step) in steps.iter_mut().enumerate() {
        holders.iter_mut().for_each(|holder| _ = holder.take_if(|vector| last_uses[vector] < index));
        let (written, read) = step.slots_mut();
        for vector in read.into_iter().chain(written) {
            let slot =
                holders.iter().position(|&it| it == Some(*vector)).or(holders.iter().position(Option::is_none))?;
            holders[slot] = Some(*vector);
            *vector = slot as Slot;
        }
    }
    Some(steps)
}
