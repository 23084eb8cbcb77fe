//! The loads and stores of kernels.

use dynasmrt::DynasmApi;
use funcl_abi::target::VECTOR_BYTES;
use funcl_abi::{Element, slot, tag};

use super::{LOAD, NONE, Places, STORE_WORD, broadcast, vector};
use crate::middle::ir::kernel::{Lane, Slot, Stream};
use crate::target::x86_64::emit::assembler::Vex;
use crate::target::x86_64::emit::{Emitter, Reg};
use crate::target::x86_64::operand::{Condition, Operand, vector_register};

/// A shuffle moves bytes only within each half of a vector.
const HALF_BYTES: i32 = VECTOR_BYTES as i32 / 2;

/// A stream in the present rounds.
struct Elements {
    stream: Stream,
    /// The bytes of one, and of the lane that it is loaded into.
    bytes: i32,
    lane_bytes: i32,
    base: Reg,
    index: Option<(Reg, u8)>,
}

impl Elements {
    /// So many bytes beyond the element of the first lane.
    fn at(&self, distance: i32) -> Operand {
        let offset = 8 * slot::vector::DATA as i32 - tag::OBJECT as i32 + self.stream.offset * self.bytes + distance;
        self.index.map_or(self.base.at(offset), |(index, scale)| self.base.indexed(index, scale, offset))
    }
}

impl Emitter<'_> {
    fn elements(&mut self, stream: u8, places: &Places) -> Elements {
        let stream = places.kernel.streams[usize::from(stream)];
        let lane = places.kernel.width.lane_for(stream.kind).expect("its elements fit");
        let bytes = stream.kind.element_bits() as i32 / 8;
        let index = match stream.slope * bytes {
            0 => None,
            scale @ (1 | 2 | 4 | 8) => Some((places.counter, scale as u8)),
            scale => {
                self.asm.multiply(Reg::R11, places.counter, scale.into());
                Some((Reg::R11, 1))
            }
        };
        let base = places.addresses[usize::from(stream.address)].reg();
        Elements { stream, bytes, lane_bytes: lane.bytes().into(), base, index }
    }

    pub(super) fn load_stream(&mut self, to: Slot, stream: u8, places: &Places) {
        let elements = self.elements(stream, places);
        let (Elements { stream, bytes, lane_bytes, .. }, mut source) = (&elements, elements.at(0));
        if stream.stride == 0 {
            self.unary(broadcast(Lane::Bytes(*bytes as u8)), to, source);
            source = vector(to);
        }
        let first = if matches!(stream.kind.element(), Element::Signed(_)) { 0x20 } else { 0x30 };
        let instruction = match (bytes.ilog2() as u8, lane_bytes.ilog2() as u8) {
            (own, lane) if own == lane => LOAD,
            (0, lane) => Vex(1, 2, first + lane - 1),
            (own, lane) => Vex(1, 2, first + own + lane),
        };
        self.asm.vex(instruction, *lane_bytes == i32::from(places.kernel.width.0), vector_register(to), NONE, source);
    }

    /// Each half of the vector is put together from the blocks of memory that hold its elements. No block reaches
    /// beyond the first element or the last.
    pub(super) fn gather(&mut self, to: Slot, spare: Slot, stream: u8, places: &Places) {
        const NO_BYTE: u8 = 0x80;
        let elements = self.elements(stream, places);
        let Elements { stream, bytes, lane_bytes, .. } = elements;
        let distances: Vec<i32> =
            (0..places.kernel.width.rounds().into()).map(|it| it * stream.stride * bytes).collect();
        let extent = |lanes: &[i32]| lanes[0].min(lanes[lanes.len() - 1])..lanes[0].max(lanes[lanes.len() - 1]) + bytes;
        let halves: Vec<_> = distances.chunks((HALF_BYTES / lane_bytes) as usize).collect();
        for ahead in (0..extent(halves[0]).len() as i32).step_by(HALF_BYTES as usize) {
            let (block, mut shuffle) = (if ahead == 0 { to } else { spare }, [NO_BYTE; VECTOR_BYTES]);
            let register = vector_register(block);
            for (half, (lanes, shuffle)) in halves.iter().zip(shuffle.chunks_mut(HALF_BYTES as usize)).enumerate() {
                let wanted = extent(lanes).start + ahead..extent(lanes).start + ahead + HALF_BYTES;
                let start = wanted.start.min(extent(&distances).end - HALF_BYTES);
                if half == 0 {
                    self.asm.vex(LOAD, false, register, NONE, elements.at(start));
                } else {
                    self.asm.vex(Vex(1, 3, 0x38), true, register, register, elements.at(start));
                    self.asm.push(1);
                }
                let sources = lanes.iter().zip(shuffle.chunks_mut(lane_bytes as usize));
                for (distance, sources) in sources.filter(|(distance, _)| wanted.contains(distance)) {
                    (0..bytes).for_each(|byte| sources[byte as usize] = (distance - start + byte) as u8);
                }
            }
            self.asm.vex_with_constant(Vex(1, 2, 0), register, register, &shuffle);
            if block != to {
                self.wide(Vex(1, 1, 0xEB), to, to, block);
            }
        }
    }

    pub(super) fn store_stream(&mut self, from: Slot, stream: u8, places: &Places) {
        let elements = self.elements(stream, places);
        let bytes = elements.bytes as usize * usize::from(places.kernel.width.rounds());
        let instruction = match bytes {
            4 => Vex(2, 1, 0x11),
            8 => STORE_WORD,
            _ => Vex(0, 1, 0x11),
        };
        self.asm.vex(instruction, bytes == VECTOR_BYTES, vector_register(from), NONE, elements.at(0));
    }

    /// Some processors take long over it, even if the mask has no lanes.
    pub(super) fn store_lanes(&mut self, from: Slot, mask: Slot, stream: u8, places: &Places) {
        let done = self.asm.label();
        self.jump_if_common_bits(mask, mask, Condition::Equal, done);
        let place = self.elements(stream, places).at(0);
        self.asm.vex(Vex(1, 2, 0x2E), true, vector_register(from), vector_register(mask), place);
        self.asm.bind(done);
    }
}
