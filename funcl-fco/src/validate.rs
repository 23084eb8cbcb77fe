//! The rules of a well-formed object, on which the loader and the linker rely.

use crate::{Block, BlockId, Constant, ConstantId, Object, ReferenceId, Target};

type Verdict = Result<(), &'static str>;

fn require(truth: bool, complaint: &'static str) -> Verdict {
    if truth { Ok(()) } else { Err(complaint) }
}

pub(crate) fn validate(object: &Object) -> Verdict {
    validate_indices(object)?;
    object.constants.iter().try_for_each(|constant| validate_constant(object, constant))?;
    (0..).map(BlockId).zip(&object.blocks).try_for_each(|(id, block)| validate_block(object, id, block))?;
    let mut results = object.steps.iter().filter_map(|step| step.result);
    require(results.all(|result| object[result] == Constant::Result), "a step overwrites a constant")
}

fn validate_indices(object: &Object) -> Verdict {
    let has_block = |constant: &Constant| match constant {
        Constant::Function(block) => (block.0 as usize) < object.blocks.len(),
        _ => true,
    };
    require(object.constants.iter().all(has_block), "it names code that it does not hold")?;
    let count = object.constants.len() as u32;
    let parts = (0..count).flat_map(|index| object.parts(ConstantId(index)));
    let references = object.blocks.iter().flat_map(|block| &block.references);
    let operands =
        object.steps.iter().flat_map(|step| step.arguments.iter().chain([&step.function]).chain(&step.result));
    let defined = object.definitions.functions.iter().chain(&object.definitions.variables);
    let mut all = references.chain(operands).chain(defined).copied().chain(parts);
    require(all.all(|id| id.0 < count), "it names a constant that it does not hold")
}

/// The only immediate that is a symbol is `NIL`, whose bits the loader checks.
fn may_be_symbol(constant: &Constant) -> bool {
    matches!(constant, Constant::Symbol { .. } | Constant::Uninterned(_) | Constant::Immediate(_))
}

fn validate_constant(object: &Object, constant: &Constant) -> Verdict {
    match *constant {
        Constant::SetfRecord(name) | Constant::Layout { name, .. } => {
            require(may_be_symbol(&object[name]), "a name is not a symbol")
        }
        Constant::Symbol { package, .. } | Constant::Package(package) => {
            require((package.0 as usize) < object.packages.len(), "it names a package that it does not list")
        }
        Constant::Structure { ref parts, .. } => require(
            parts.first().is_some_and(|&layout| matches!(object[layout], Constant::Layout { .. })),
            "a structure has no layout",
        ),
        Constant::Tree { ref parts, .. } => require(
            !parts.iter().any(|&part| matches!(object[part], Constant::Tree { .. } | Constant::Function(_))),
            "a tree has a part that is made after it",
        ),
        Constant::Array { ref dimensions, data } => {
            let length = match object[data] {
                Constant::Vector(ref elements) => elements.len() as u64,
                Constant::String(ref text) => text.0.len() as u64,
                Constant::RawVector { length, .. } => length,
                _ => return Err("the elements of an array are not a vector"),
            };
            let size = dimensions.iter().fold(1, |size: u64, &dimension| size.saturating_mul(dimension));
            require(size == length && dimensions.len() <= u8::MAX.into(), "an array does not match its dimensions")
        }
        _ => Ok(()),
    }
}

fn validate_block(object: &Object, id: BlockId, block: &Block) -> Verdict {
    let code = &block.code;
    let fits = |offset: u32, size: u32| offset as usize + size as usize <= code.bytes.len();
    let exists = |reference: ReferenceId| (reference.0 as usize) < block.references.len();
    require(
        !code.functions.is_empty()
            && code.functions.len() == block.function_names.len()
            && code.functions.is_sorted_by_key(|function| function.offset)
            && code.functions.iter().all(|function| fits(function.offset, function.size) && exists(function.name)),
        "a table of functions does not match its code",
    )?;
    require(code.safepoints.iter().all(|point| fits(point.offset, 0)), "a safepoint lies outside its code")?;
    for relocation in &code.relocations {
        require(fits(relocation.offset, 4), "a relocation lies outside its code")?;
        let has_target = match relocation.target {
            Target::Symbol(reference)
            | Target::Callee(reference)
            | Target::ValueCell(reference)
            | Target::Binding(reference)
            | Target::Layout(reference)
            | Target::Cell(reference) => exists(reference),
            Target::Function(index) => (index as usize) < code.functions.len(),
        };
        require(has_target, "a relocation has no target")?;
    }
    let is_later = |&reference: &ConstantId| matches!(object[reference], Constant::Function(other) if other >= id);
    require(!block.references.iter().any(is_later), "code refers to later code")
}
