//! The elements that a kernel reads and writes, and which of them may be the same ones.

use funcl_abi::Kind;

use crate::middle::ir::ValueId;
use crate::middle::ir::kernel::Hazard;

struct Access {
    stream: u8,
    writes: bool,
    is_in_every_round: bool,
}

#[derive(Default)]
pub struct Streams {
    /// The vector and the index of each.
    pub places: Vec<(ValueId, ValueId)>,
    pub kinds: Vec<Kind>,
    pub hazards: Vec<Hazard>,
    accesses: Vec<Access>,
}

impl Streams {
    /// Notes the next access of a round, and returns its stream unless a kernel cannot make it.
    pub fn access(
        &mut self,
        place: (ValueId, ValueId),
        kind: Kind,
        writes: bool,
        is_in_every_round: bool,
    ) -> Option<u8> {
        let stream = self.places.iter().position(|&it| it == place).unwrap_or_else(|| {
            self.places.push(place);
            self.kinds.push(kind);
            self.places.len() - 1
        });
        let stream = u8::try_from(stream).ok()?;
        // A load has no mask, so it must not reach beyond what every round does.
        let is_safe = |other: &Access| other.stream == stream && other.is_in_every_round;
        (writes || is_in_every_round || self.accesses.iter().any(is_safe)).then_some(())?;
        for other in
            self.accesses.iter().filter(|it| self.kinds[usize::from(it.stream)] == kind && (it.writes || writes))
        {
            match (other.stream == stream, other.writes) {
                (true, _) => writes.then_some(())?,
                (false, true) => self.hazards.push((other.stream, stream, true)),
                (false, false) => self.hazards.push((stream, other.stream, false)),
            }
        }
        self.hazards.dedup();
        self.accesses.push(Access { stream, writes, is_in_every_round });
        Some(stream)
    }
}
