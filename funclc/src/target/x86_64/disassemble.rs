//! Machine code as text, with the targets of its relocations named.

use std::fmt::Write;

use funcl_abi::slot;
use funcl_fco::{Code, FunctionInfo, ReferenceId, Target};
use funcl_rt::{Thread, Value};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

/// Lists a function of this process, with the others of its block.
pub fn function(thread: &Thread, function: Value) -> String {
    let Some(block) = thread.lock_heap().code.block_at(function.entry()) else {
        return format!("; {:?} is a primitive of the runtime\n", function.slot(slot::primitive::NAME));
    };
    let mut references: Vec<String> = block.cells().iter().map(|value| format!("{value:?}")).collect();
    let mut functions = Vec::new();
    for function in block.functions() {
        functions.push(FunctionInfo {
            offset: function.offset() as u32,
            size: function.bytes().len() as u32,
            frame_words: function.frame_words() as u32,
            name: ReferenceId(references.len() as u32),
            role: function.role(),
        });
        references.push(format!("{:?}", function.name()));
    }
    let bytes = block.bytes()[block.code_address() - block.address()..].to_vec();
    listing(&Code { bytes, functions, relocations: block.relocations().collect(), ..Code::default() }, &references)
}

/// Lists every function of a block. `references` holds the printed form of each of the block's references.
pub fn listing(code: &Code, references: &[String]) -> String {
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_branch_leading_zeros(false);
    style.set_space_after_operand_separator(true);
    let mut relocations = code.relocations.clone();
    relocations.sort_by_key(|relocation| relocation.offset);
    let mut relocations = relocations.into_iter().peekable();
    let mut out = String::new();
    for function in &code.functions {
        let bytes = &code.bytes[function.offset as usize..][..function.size as usize];
        writeln!(out, "; {}", references[function.name.0 as usize]).expect("a string takes any text");
        for instruction in Decoder::with_ip(64, bytes, function.offset.into(), DecoderOptions::NONE) {
            let mut line = format!("{:6x}  ", instruction.ip());
            formatter.format(&instruction, &mut line);
            while let Some(site) = relocations.next_if(|site| u64::from(site.offset) < instruction.next_ip()) {
                line = format!("{line:48} ; {}", target_text(code, references, site.target).replace('\n', "\\n"));
            }
            writeln!(out, "{line}").expect("a string takes any text");
        }
    }
    out
}

fn target_text(code: &Code, references: &[String], target: Target) -> String {
    let text = |reference: ReferenceId| &references[reference.0 as usize];
    match target {
        Target::Symbol(reference) | Target::Callee(reference) | Target::Layout(reference) | Target::Cell(reference) => {
            text(reference).clone()
        }
        Target::ValueCell(reference) => format!("value of {}", text(reference)),
        Target::Binding(reference) => format!("binding of {}", text(reference)),
        Target::Function(index) => format!("function {}", text(code.functions[index as usize].name)),
    }
}
