//! Gives the vectors of a kernel their places.

use funcl_abi::target::VECTOR_SLOTS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::middle::ir::kernel::{Kernel, Slot, Step};

/// Drops the steps whose results are not among those `read`, to which it adds what the others read.
fn drop_unused(steps: &mut Vec<Step>, read: &mut FxHashSet<Slot>) {
    for index in (0..steps.len()).rev() {
        let is_fold = matches!(steps[index], Step::Fold { .. });
        let (results, operands) = steps[index].slots_mut();
        if is_fold || results.first().is_none_or(|it| read.contains(it)) {
            read.extend(operands.into_iter().map(|it| *it));
        } else {
            steps.remove(index);
        }
    }
}

/// What is made once for the repeated steps keeps its slot, and any other vector gives its own up after its last use.
/// No result shares a slot with its operands.
pub fn assign(Kernel { first, repeated, .. }: &mut Kernel) -> Option<()> {
    let mut read = FxHashSet::default();
    drop_unused(repeated, &mut read);
    drop_unused(first, &mut read);
    let (start, mut uses) = (first.len(), FxHashMap::default());
    for (index, step) in first.iter_mut().chain(&mut *repeated).enumerate() {
        let (written, read) = step.slots_mut();
        for vector in written.into_iter().chain(read) {
            let (made, last) = uses.entry(*vector).or_insert((index, index));
            *last = if *made < start && index >= start { usize::MAX } else { index };
        }
    }
    let mut holders: Vec<Option<Slot>> = vec![None; VECTOR_SLOTS.into()];
    for (index, step) in first.iter_mut().chain(repeated).enumerate() {
        holders.iter_mut().for_each(|holder| _ = holder.take_if(|vector| uses[vector].1 < index));
        let (written, read) = step.slots_mut();
        for vector in read.into_iter().chain(written) {
            let slot =
                holders.iter().position(|&it| it == Some(*vector)).or(holders.iter().position(Option::is_none))?;
            holders[slot] = Some(*vector);
            *vector = slot as Slot;
        }
    }
    Some(())
}
