//! From the bytes of a file to a checked [`Object`].

use crate::container::Sections;
use crate::encoding::{Error, STAMP, decode};
use crate::validate::validate;
use crate::{Fingerprints, Object, SourceHash};

/// The sections and the metadata of a file that is whole and of this version.
fn open(file: &[u8]) -> Result<(Sections, &[u8]), Error> {
    let sections = Sections::find(file)?;
    if file[sections.checksum_range()] != sections.checksum(file) {
        return Err(Error::Damaged("its checksum is wrong"));
    }
    let mut metadata = &file[sections.checksum_range().end..sections.metadata.end];
    let stamp: String = decode(&mut metadata)?;
    if stamp != STAMP {
        return Err(Error::Stale { found: stamp });
    }
    Ok((sections, metadata))
}

/// Decodes only as far as the first field of the object.
pub fn read_source_hash(file: &[u8]) -> Result<SourceHash, Error> {
    let (_, _, hash): (Vec<usize>, Fingerprints, _) = decode(&mut open(file)?.1)?;
    Ok(hash)
}

/// Reads an object. Every index in the result is in range.
pub fn read(file: &[u8]) -> Result<Object, Error> {
    let (sections, mut metadata) = open(file)?;
    let (sizes, fingerprints, mut object): (Vec<usize>, _, Object) = decode(&mut metadata)?;
    object.fingerprints = fingerprints;
    let mut rest = &file[sections.text];
    for (block, &size) in object.blocks.iter_mut().zip(&sizes) {
        block.code.bytes = rest.split_off(..size).ok_or(Error::Damaged("some of its code is missing"))?.to_vec();
    }
    if !metadata.is_empty() || !rest.is_empty() {
        return Err(Error::Damaged("it holds bytes that nothing describes"));
    }
    validate(&object).map_err(Error::Damaged)?;
    Ok(object)
}
