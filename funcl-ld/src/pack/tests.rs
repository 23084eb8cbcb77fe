//! The runtime's decoders against the crates' encoders.

use funcl_abi::space;
use funcl_rt::os::packed::{Access, Chunk, Codec, Content, Decoder};

use super::streams::{Effort, Method, Part};
use crate::elf::Segment;

const ADDRESS: usize = space::IMAGE.start + (1 << 20);

/// Machine code and tables, noise, a long run, pointers into an image, and sizes that are no whole words.
fn samples() -> Vec<Vec<u8>> {
    let program = std::fs::read("/proc/self/exe").unwrap();
    let scrambled = |index: u64| xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes());
    let noise: Vec<u8> = (0..2000).map(scrambled).flat_map(u64::to_le_bytes).collect();
    let pointers = (0..3000).flat_map(|index| (ADDRESS as u64 + scrambled(index) % 5000 * 8 + 3).to_le_bytes());
    let with_opcode = |opcode: u8| {
        let transfer = |four: &[u8]| {
            let sign = [[four[2], 7], [four[2], 8], [0, 0], [0xFF, 0xFF]][four[3] as usize % 4];
            [opcode, four[0], four[1], sign[0], sign[1]]
        };
        noise.chunks(4).flat_map(transfer).collect()
    };
    let (pointers, calls, jumps) = (pointers.collect(), with_opcode(0xE8), with_opcode(0xE9));
    let middle = program[program.len() / 8..][..70_001].to_vec();
    vec![middle, [&noise[..], &[0; 9000], &noise].concat(), pointers, calls, jumps, vec![0xE8], vec![7; 13]]
}

fn compressed(bytes: &[u8], content: Content, codec: Codec, effort: Effort) -> (Chunk, Vec<u8>) {
    let method = Method { codec, chunk_bytes: bytes.len(), effort };
    let part = Part { segment: Segment::new("", ADDRESS, Access::Read, Vec::new()), content, method };
    (Chunk::new(ADDRESS..ADDRESS + bytes.len(), Access::Read, codec, content), part.compress(ADDRESS, bytes))
}

fn decoded(chunk: Chunk, stream: &[u8]) -> Option<Vec<u8>> {
    let (mut decoder, mut bytes) = (Decoder::UNUSED, vec![0; chunk.bytes as usize]);
    decoder.decode(chunk, stream, &mut bytes).map(|()| bytes)
}

#[test]
fn every_method_gives_the_bytes_back() {
    for (index, bytes) in samples().into_iter().enumerate() {
        for (codec, effort) in
            [(Codec::Deflate, Effort::Fair), (Codec::Lzma, Effort::Fair), (Codec::Lzma, Effort::Thorough)]
        {
            for content in Content::ALL {
                let (chunk, stream) = compressed(&bytes, content, codec, effort);
                assert!(decoded(chunk, &stream).as_ref() == Some(&bytes), "sample {index}, {codec:?}, {content:?}");
            }
        }
    }
}

#[test]
fn a_damaged_lzma_stream_is_refused() {
    let (chunk, stream) = compressed(&include_bytes!("mod.rs")[..], Content::Bytes, Codec::Lzma, Effort::Thorough);
    for place in (0..stream.len()).step_by(7) {
        let mut changed = stream.clone();
        changed[place] ^= 0x10;
        assert_eq!(decoded(chunk, &changed), None, "byte {place} is changed");
        assert_eq!(decoded(chunk, &stream[..place]), None, "it ends at byte {place}");
    }
}
