//! Mapping the image of another executable, as the kernel would.

use std::fs::File;
use std::io::{Error, ErrorKind, Result};
use std::os::unix::fs::FileExt;
use std::path::Path;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, ProgramHeader};

use crate::os::{self, PAGE_BYTES};
use funcl_abi::space;

/// Whether a segment of an image can start at that address.
pub fn is_in_image(address: usize) -> bool {
    let spaces = [space::CODE, space::SYMBOLS, space::SIDE_RECORDS, space::CELLS, space::IMAGE_PACK];
    let starts = spaces.map(|space| space.start);
    starts.contains(&address) || space::IMAGE.contains(&address)
}

/// The segments of the file's image. The linker puts all headers in the first page.
fn image_segments(file: &File) -> Result<Vec<ProgramHeader>> {
    let foreign =
        || Error::new(ErrorKind::InvalidData, "it holds no Lisp image; expected an executable that funcl made");
    let size = file.metadata()?.len();
    let mut page = vec![0; PAGE_BYTES.min(size as usize)];
    file.read_exact_at(&mut page, 0)?;
    let header = Elf::parse_header(&page).map_err(|_| foreign())?;
    let elf64 = Ctx::new(Container::Big, Endian::Little);
    let mut segments =
        ProgramHeader::parse(&page, header.e_phoff as usize, header.e_phnum.into(), elf64).map_err(|_| foreign())?;
    segments.retain(|segment| segment.p_type == PT_LOAD && is_in_image(segment.p_vaddr as usize));
    if segments.iter().all(|segment| segment.p_vaddr != space::IMAGE.start as u64) {
        return Err(foreign());
    }
    if segments.iter().any(|segment| segment.p_offset.saturating_add(segment.p_filesz) > size) {
        return Err(Error::other("it is cut short"));
    }
    Ok(segments)
}

/// Whether a file is an executable with an image.
pub fn holds_image(path: &Path) -> Result<bool> {
    match image_segments(&File::open(path)?) {
        Err(error) if error.kind() == ErrorKind::InvalidData => Ok(false),
        segments => segments.map(|_| true),
    }
}

pub(super) fn map(path: &Path) -> Result<()> {
    let file = File::open(path)?;
    os::free_gaps_between_segments();
    for segment in image_segments(&file)? {
        let addresses = segment.p_vaddr as usize..(segment.p_vaddr + segment.p_filesz) as usize;
        os::map_file(&file, segment.p_offset, addresses.clone(), segment.is_executable())?;
        if addresses.start == space::IMAGE_PACK.start {
            // SAFETY: Only the linker puts a segment there. This process has no heap, and needs the pack no longer.
            unsafe {
                os::packed::unpack_whole(addresses.clone());
                os::unmap(addresses);
            }
        }
    }
    Ok(())
}
