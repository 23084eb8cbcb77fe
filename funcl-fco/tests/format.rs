//! Objects survive being written and read, and no damage to a file goes unnoticed.
#![cfg(feature = "write")]

use funcl_fco::{
    Block, Code, Constant, ConstantId, Error, FunctionInfo, Object, ReferenceId, Relocation, Step, Target, read, write,
};
use goblin::elf::Elf;

/// An object of that many blocks. Each has two functions, and names a symbol of its own in both kinds of relocation.
fn object(blocks: u32) -> Object {
    let mut object = Object::default();
    let cycle = object.add_constant(Constant::Cons { car: ConstantId(0), cdr: ConstantId(0) });
    for index in 0..blocks {
        let symbol = object.add_symbol("P".into(), format!("S{index}\0").as_str().into());
        let name = ReferenceId(0);
        let code = Code {
            lines: None,
            bytes: [[index as u8; 4], [0; 4], [0xC3; 4], [0xCC; 4]].concat().repeat(2),
            functions: [0, 16]
                .map(|offset| FunctionInfo { offset, size: 12, frame_words: 1, name, role: funcl_fco::Role::Local })
                .into(),
            safepoints: vec![],
            relocations: vec![
                Relocation { offset: 4, target: Target::Symbol(name) },
                Relocation { offset: 20, target: Target::ValueCell(name) },
            ],
        };
        let block = object.add_block(Block { code, references: vec![symbol], function_names: vec!["F".into(); 2] });
        let function = object.add_constant(Constant::Function(block));
        object.steps.push(Step { function, arguments: vec![cycle], result: None });
    }
    object
}

#[test]
fn reading_gives_back_what_was_written() {
    for blocks in [0, 1, 300, 20_000] {
        let object = object(blocks);
        assert!(read(&write(object.clone())) == Ok(object), "{blocks} blocks");
    }
}

#[test]
fn symbol_sites_are_elf_relocations() {
    let file = write(object(1));
    let elf = Elf::parse(&file).unwrap();
    let relocations = elf.shdr_relocs.iter().flat_map(|(_, section)| section.iter());
    let found: Vec<_> = relocations
        .map(|site| (&elf.strtab[elf.syms.get(site.r_sym).unwrap().st_name], site.r_offset, site.r_addend))
        .collect();
    assert_eq!(found, [("P::S0\\u{0}", 4, Some(3)), ("P::S0\\u{0}", 4, Some(24))]);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let file = write(object(2));
    for index in 0..file.len() {
        assert_eq!(read(&file[..index]), Err(Error::CutShort), "cut at {index}");
        let mut changed = file.clone();
        changed[index] ^= 0x81;
        assert!(read(&changed).is_err(), "byte {index}");
    }
}

#[test]
fn source_text_is_foreign() {
    assert_eq!(read(b"(defun f ())"), Err(Error::Foreign));
}

/// Changes the metadata, and then gives the file the checksum that it would have had if it had been written so.
fn with_metadata_changed(file: &[u8], change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let elf = Elf::parse(file).unwrap();
    let section = elf.section_headers.iter().find(|section| &elf.shdr_strtab[section.sh_name] == ".funcl.meta");
    let range = section.unwrap().file_range().unwrap();
    let (checksum, mut file) = (range.start..range.start + 4, file.to_vec());
    change(&mut file[checksum.end..range.end]);
    let sum = crc32fast::hash(&[&file[..checksum.start], &file[checksum.end..]].concat());
    file[checksum].copy_from_slice(&sum.to_le_bytes());
    file
}

#[test]
fn an_object_of_another_build_says_to_recompile() {
    let file = with_metadata_changed(&write(object(1)), |metadata| metadata[1..6].copy_from_slice(b"other"));
    let message = read(&file).unwrap_err().to_string();
    assert!(message.starts_with("was written by other") && message.contains("Recompile"), "{message}");
}

/// The checksum keeps nearly all damage from the decoder, so this goes round it. The large octets start long numbers.
#[test]
fn the_decoder_survives_any_metadata() {
    let (file, mut state, mut refused) = (write(object(3)), 1u64, 0);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for _ in 0..20_000 {
        let changed = with_metadata_changed(&file, |metadata| {
            for _ in 0..=below(3) {
                metadata[below(metadata.len())] = [below(256), below(8), 251 + below(5)][below(3)] as u8;
            }
        });
        match read(&changed) {
            Ok(object) => (0..object.constants.len() as u32).for_each(|id| _ = object.symbol_text(ConstantId(id))),
            Err(error) => refused += usize::from(error != Error::Damaged("its checksum is wrong")),
        }
    }
    assert!(refused > 10_000, "the decoder refused only {refused}");
}
