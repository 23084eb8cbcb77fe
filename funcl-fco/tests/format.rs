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
        let symbol =
            object.add_constant(Constant::Symbol { package: "P".into(), name: format!("S{index}\0").as_str().into() });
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
        assert!(read(&write(&object)) == Ok(object), "{blocks} blocks");
    }
}

#[test]
fn symbol_sites_are_elf_relocations() {
    let file = write(&object(1));
    let elf = Elf::parse(&file).unwrap();
    let relocations = elf.shdr_relocs.iter().flat_map(|(_, section)| section.iter());
    let found: Vec<_> = relocations
        .map(|site| (&elf.strtab[elf.syms.get(site.r_sym).unwrap().st_name], site.r_offset, site.r_addend))
        .collect();
    assert_eq!(found, [("P::S0\\u{0}", 4, Some(3)), ("P::S0\\u{0}", 4, Some(24))]);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let file = write(&object(2));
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
