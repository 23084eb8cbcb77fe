//! The elements that a kernel reads and writes, and which of them may be the same ones.

use funcl_abi::Kind;
use funcl_abi::target::VECTOR_BYTES;

use super::entrance::Requirement;
use super::linear::Linear;
use crate::middle::ir::ValueId;
use crate::middle::ir::kernel::Stream;
use crate::middle::types::Range;

const LONGEST_STRIDE: u32 = 4;
const FARTHEST_OFFSET: u32 = 1 << 24;

#[derive(Clone, PartialEq, Eq)]
pub struct Element {
    pub vector: ValueId,
    pub index: Linear,
}

pub struct Access {
    pub element: Element,
    pub kind: Kind,
    pub writes: bool,
    pub is_in_every_round: bool,
}

/// How the rounds of a loop lie in the lanes.
#[derive(Clone, Copy)]
pub struct Order {
    pub rounds: i32,
    /// What each adds to the counter.
    pub step: i32,
    /// Whether the first lane has the last round.
    pub is_reversed: bool,
}

impl Order {
    /// How much more than in the first round something of that slope is in the first lane, and how much more than that
    /// in the second.
    pub fn spread(self, slope: i32) -> Option<(i32, i32)> {
        let change = slope.checked_mul(self.step).filter(|it| it.unsigned_abs() <= FARTHEST_OFFSET)?;
        Some(if self.is_reversed { (change * (self.rounds - 1), -change) } else { (0, change) })
    }
}

#[derive(Default)]
pub struct Streams {
    pub streams: Vec<Stream>,
    /// What each of the kernel's addresses is of.
    pub addresses: Vec<Element>,
    accesses: Vec<Access>,
}

fn place_of<T: PartialEq>(items: &mut Vec<T>, item: T) -> Option<u8> {
    let place = items.iter().position(|it| *it == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    });
    place.try_into().ok()
}

impl Streams {
    /// Notes the next access of a round, and returns the number of its stream unless a kernel cannot make it.
    pub fn access(&mut self, access: Access, order: Order) -> Option<u8> {
        let Access { element: Element { vector, ref index }, kind, .. } = access;
        let ((ahead, stride), bytes) = (order.spread(index.slope)?, kind.element_bits() / 8);
        let span = bytes * (stride.unsigned_abs() as usize * (order.rounds as usize - 1) + 1);
        // Whole halves of vectors are read. Words that lie apart are no quicker that way than one by one.
        let can_gather =
            span >= VECTOR_BYTES / 2 && stride.unsigned_abs() <= if bytes == 8 { 1 } else { LONGEST_STRIDE };
        let is_possible = stride == 1 || !access.writes && (stride == 0 || can_gather);
        (is_possible && index.constant.unsigned_abs() <= FARTHEST_OFFSET).then_some(())?;
        let address = place_of(&mut self.addresses, Element { vector, index: index.base() })?;
        let stream = Stream { kind, address, slope: index.slope, offset: index.constant + ahead, stride };
        self.accesses.push(access);
        place_of(&mut self.streams, stream)
    }

    /// What must hold for the kernel to do as the loop does, or `None` if that never can. `may_stop` says that only a
    /// test in the body may keep the loop from going beyond an array.
    pub fn requirements(&self, order: Order, may_stop: bool) -> Option<Vec<Requirement>> {
        let mut all = Vec::new();
        for (place, access) in self.accesses.iter().enumerate() {
            // A load has no mask.
            let vouches = |other: &Access| other.element == access.element && other.is_in_every_round && !may_stop;
            if !access.writes && !self.accesses.iter().any(vouches) {
                all.push(Requirement::Valid(access.element.clone()));
            }
            for earlier in self.accesses[..place].iter().filter(|it| it.kind == access.kind) {
                match (earlier.writes, access.writes) {
                    (_, true) => all.extend(independence(&access.element, &earlier.element, 1, order)?),
                    (true, false) => all.extend(independence(&earlier.element, &access.element, 0, order)?),
                    (false, false) => {}
                }
            }
        }
        Some(all)
    }
}

/// The kernel makes the `other` access for all its rounds before it writes. So that must not come to what has been
/// written at least `nearest` rounds earlier. The inner `None` says that it never does.
fn independence(written: &Element, other: &Element, nearest: i32, order: Order) -> Option<Option<Requirement>> {
    let vectors = [written.vector, other.vector];
    if written.index.slope != other.index.slope {
        return Some(Some(Requirement::Disjoint([written.clone(), other.clone()])));
    }
    // What is written goes by one element in each round.
    let lead =
        Linear::default().plus(&written.index.clone().plus(&other.index, -1)?, written.index.slope * order.step)?;
    let harmful = Range::new(nearest.into(), (order.rounds - 1).into());
    match lead.as_constant() {
        Some(lead) if !harmful.contains(lead.into()) => Some(None),
        Some(_) if vectors[0] == vectors[1] => None,
        _ => Some(Some(Requirement::Apart { vectors, lead, harmful })),
    }
}
