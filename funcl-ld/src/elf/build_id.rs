//! The GNU build ID of an output. Profilers and debuggers cache symbols under it, so no two programs may share one.

use std::borrow::Cow;

use goblin::elf::ProgramHeader;
use xxhash_rust::xxh3::Xxh3;

use super::Segment;
use super::runtime::Runtime;

const SECTION: &[u8] = b".note.gnu.build-id";
/// The note starts with two sizes, a type and the name `GNU`.
const NOTE_HEADER_SIZE: u64 = 16;

/// The bytes of the runtime's segments. In place of its own ID they have a hash of the rest and of `segments`.
pub(super) fn identified_loads<'a>(runtime: &Runtime<'a>, segments: &[&Segment]) -> Vec<Cow<'a, [u8]>> {
    let mut loads: Vec<Cow<[u8]>> = runtime.loads.iter().map(|&(_, bytes)| bytes.into()).collect();
    let Some(note) = runtime.sections.iter().find(|section| section.name == SECTION) else { return loads };
    let place = |(index, (load, bytes)): (usize, &(ProgramHeader, &[u8]))| {
        let start = note.header.sh_addr.checked_sub(load.p_vaddr)?;
        let id = (start + NOTE_HEADER_SIZE) as usize..(start + note.header.sh_size) as usize;
        bytes.get(id.clone()).map(|_| (index, id))
    };
    let Some((index, id)) = runtime.loads.iter().enumerate().find_map(place) else { return loads };
    loads[index].to_mut()[id.clone()].fill(0);
    let mut hasher = Xxh3::new();
    loads.iter().for_each(|bytes| hasher.update(bytes));
    segments.iter().for_each(|segment| hasher.update(&segment.bytes));
    let digest = hasher.digest128().to_le_bytes();
    loads[index].to_mut()[id].iter_mut().zip(digest.iter().cycle()).for_each(|(to, byte)| *to = *byte);
    loads
}
