//! An installed block of code. It describes itself, and names no address but that of its cells.
//!
//! A block is a header, the machine code, and tables of functions, safepoints, relocations, long frame maps and
//! source lines. Its cells hold the values of its references, and then a function object or `NIL` for each of its functions.
//! In a program, the relocations and the lines may be in an [`annex`] instead.

pub mod annex;
pub(super) mod copy;

use funcl_fco::{Arity, Code, Lines, ReferenceId, Relocation, Role, Safepoint, Target};

use crate::Value;
use crate::target::field;
use funcl_abi::{NIL_RECORD, ObjectType, immediate, slot, tag};

/// Blocks start and end at multiples of this.
pub const BLOCK_ALIGNMENT: usize = 16;

/// The 32-bit words of the header.
mod header {
    pub const BLOCK_BYTES: usize = 0;
    pub const CELLS: usize = 1;
    pub const REFERENCES: usize = 2;
    pub const CODE_BYTES: usize = 3;
    pub const FUNCTIONS: usize = 4;
    pub const SAFEPOINTS: usize = 5;
    /// Their number, or `ANNEXED` and the distance from the block to its annex.
    pub const RELOCATIONS: usize = 6;
    pub const ANNEXED: usize = 1 << 31;
    /// Where the packed source lines start, or 0 if there are none, or `LIBRARY`.
    pub const LINES: usize = 7;
    /// The block is part of the library, which has no source lines.
    pub const LIBRARY: usize = 1;
    pub const BYTES: usize = 32;
}

const FUNCTION_BYTES: usize = 16;
/// A function's third word has the size of its frame in so many bits, and then the two halves of its role.
const FRAME_BITS: u32 = 20;
const COUNT_BITS: u32 = 6;
/// In place of a count of arguments: one that has no limit, or is too large to keep.
const NO_COUNT: u32 = (1 << COUNT_BITS) - 1;
/// In place of the greatest count, this plus the place where keyword arguments start.
const KEYWORDS: u32 = 48;
/// The size of a safepoint and of a relocation: an offset, and a word that describes what is there.
const ROW_BYTES: usize = 8;
/// A relocation's word has its kind from this bit up.
const KIND_SHIFT: u32 = 28;
/// A safepoint's word has a bit for each of so many registers, and then one for each of the first slots.
const REGISTER_BITS: u32 = funcl_abi::target::VALUE_REGISTERS;
/// Otherwise it has this bit and the place of a long frame map: the registers, a count, and the slots.
const LONG_MAP: u32 = 1 << 31;

#[inline]
fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(bytes[offset..offset + 4].try_into().expect("four bytes"))
}

fn set_word(bytes: &mut [u8], offset: usize, value: u32) {
    bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
}

fn lines_of(block: &[u8]) -> Option<Lines> {
    let start = word(block, 4 * header::LINES) as usize;
    if start < header::BYTES { None } else { Lines::unpack(&block[start..], word(block, 4 * header::REFERENCES)) }
}

/// Where the tables start, from the start of the block.
struct Tables {
    functions: usize,
    safepoints: usize,
    relocations: usize,
    long_maps: usize,
}

impl Tables {
    #[inline]
    fn of(block: &[u8]) -> Tables {
        let count = |index| word(block, 4 * index) as usize;
        let functions = header::BYTES + count(header::CODE_BYTES).next_multiple_of(4);
        let safepoints = functions + FUNCTION_BYTES * count(header::FUNCTIONS);
        let relocations = safepoints + ROW_BYTES * count(header::SAFEPOINTS);
        let sites = Some(count(header::RELOCATIONS)).filter(|&sites| sites < header::ANNEXED).unwrap_or(0);
        Tables { functions, safepoints, relocations, long_maps: relocations + ROW_BYTES * sites }
    }
}

fn encode_role(role: Role) -> u32 {
    let (least, most) = match role {
        Role::Callable(Arity { least, most, keywords_from }) => {
            let most = most.filter(|&most| most < KEYWORDS).or(keywords_from.map(|start| KEYWORDS + start));
            (least.min(NO_COUNT - 1), most.unwrap_or(NO_COUNT).min(NO_COUNT))
        }
        Role::Local => (NO_COUNT, 0),
        Role::Part => (NO_COUNT, 1),
    };
    least | most << COUNT_BITS
}

fn decode_role(bits: u32) -> Role {
    match (bits & NO_COUNT, bits >> COUNT_BITS) {
        (NO_COUNT, 0) => Role::Local,
        (NO_COUNT, _) => Role::Part,
        (least, most) => Role::Callable(Arity {
            least,
            most: (most < KEYWORDS).then_some(most),
            keywords_from: most.checked_sub(KEYWORDS).filter(|_| most != NO_COUNT),
        }),
    }
}

fn encode_target(target: Target) -> u32 {
    let (kind, index) = match target {
        Target::Symbol(ReferenceId(index)) => (1, index),
        Target::ValueCell(ReferenceId(index)) => (2, index),
        Target::Binding(ReferenceId(index)) => (3, index),
        Target::Layout(ReferenceId(index)) => (4, index),
        Target::Cell(ReferenceId(index)) => (5, index),
        Target::Function(index) => (6, index),
        Target::Callee(ReferenceId(index)) => (7, index),
    };
    kind << KIND_SHIFT | index
}

fn relocation_at(block: &[u8], row: usize) -> Relocation {
    let index = word(block, row + 4) & ((1 << KIND_SHIFT) - 1);
    let target = match word(block, row + 4) >> KIND_SHIFT {
        1 => Target::Symbol(ReferenceId(index)),
        2 => Target::ValueCell(ReferenceId(index)),
        3 => Target::Binding(ReferenceId(index)),
        4 => Target::Layout(ReferenceId(index)),
        5 => Target::Cell(ReferenceId(index)),
        6 => Target::Function(index),
        _ => Target::Callee(ReferenceId(index)),
    };
    Relocation { offset: word(block, row), target }
}

fn encode_frame_map(safepoint: &Safepoint, long_maps: &mut Vec<u32>) -> u32 {
    let registers = u32::from(safepoint.registers);
    assert!(registers >> REGISTER_BITS == 0, "the other registers hold no values");
    if safepoint.slots.iter().all(|&slot| slot < 31 - REGISTER_BITS) {
        return safepoint.slots.iter().fold(registers, |map, slot| map | 1 << (REGISTER_BITS + slot));
    }
    let place = long_maps.len() as u32;
    long_maps.extend([registers, safepoint.slots.len() as u32]);
    long_maps.extend(&safepoint.slots);
    LONG_MAP | place
}

/// Appends the bytes of a block, as they are before [`relocate`] has seen them.
pub(crate) fn encode(code: &Code, reference_count: usize, out: &mut Vec<u8>) {
    let (start, mut long_maps, mut safepoint_count) = (out.len(), Vec::new(), 0);
    let append = |out: &mut Vec<u8>, words: &[u32]| words.iter().for_each(|word| out.extend(word.to_le_bytes()));
    out.extend([0; header::BYTES]);
    out.extend(&code.bytes);
    out.resize(out.len().next_multiple_of(4), 0);
    for function in &code.functions {
        assert!(function.frame_words >> FRAME_BITS == 0, "a frame is smaller than the stack");
        let frame_and_role = function.frame_words | encode_role(function.role) << FRAME_BITS;
        append(out, &[function.offset, function.size, frame_and_role, function.name.0]);
    }
    for safepoint in &code.safepoints {
        let map = encode_frame_map(safepoint, &mut long_maps);
        if map != 0 {
            append(out, &[safepoint.offset, map]);
            safepoint_count += 1;
        }
    }
    code.relocations.iter().for_each(|site| append(out, &[site.offset, encode_target(site.target)]));
    append(out, &long_maps);
    let lines = if code.lines.is_some() { out.len() - start } else { 0 };
    out.extend(code.lines.as_ref().map_or(&[][..], |lines| &lines.0));
    out.resize(out.len().next_multiple_of(BLOCK_ALIGNMENT), 0);
    let block = &mut out[start..];
    for (index, count) in [
        (header::BLOCK_BYTES, block.len()),
        (header::REFERENCES, reference_count),
        (header::CODE_BYTES, code.bytes.len()),
        (header::FUNCTIONS, code.functions.len()),
        (header::SAFEPOINTS, safepoint_count),
        (header::RELOCATIONS, code.relocations.len()),
        (header::LINES, lines),
    ] {
        set_word(block, 4 * index, count as u32);
    }
}

/// Resolves every site in a copy of a block's bytes, for the linker, `load` and `eval` alike.
///
/// Its cells are to be at `cells`. Given the index of a reference, `value` returns the bits that its cell is to hold, and
/// `binding_index` returns that symbol's index among the bindings.
pub fn relocate(
    block: &mut [u8],
    cells: usize,
    mut value: impl FnMut(usize) -> u64,
    mut binding_index: impl FnMut(usize) -> usize,
) {
    assert!((word(block, 4 * header::RELOCATIONS) as usize) < header::ANNEXED, "the block has its sites");
    set_word(block, 4 * header::CELLS, cells as u32);
    let (tables, references) = (Tables::of(block), word(block, 4 * header::REFERENCES) as usize);
    let mut record = |id: ReferenceId| match value(id.0 as usize) {
        immediate::NIL => NIL_RECORD as usize,
        bits => bits as usize,
    };
    for row in (tables.relocations..tables.long_maps).step_by(ROW_BYTES) {
        let site = relocation_at(block, row);
        let resolved = match site.target {
            Target::Symbol(id) | Target::Callee(id) | Target::Layout(id) => record(id),
            Target::ValueCell(id) => record(id) - tag::OBJECT as usize + 8 * slot::symbol::VALUE,
            Target::Binding(id) => field::BINDINGS as usize + 8 * binding_index(id.0 as usize),
            Target::Cell(id) => cells + 8 * id.0 as usize,
            Target::Function(index) => cells + 8 * (references + index as usize),
        };
        let resolved = i32::try_from(resolved).expect("a site names something below 2 GiB");
        set_word(block, header::BYTES + site.offset as usize, resolved as u32);
    }
}

/// Which registers and which words of a frame hold values.
#[derive(Clone, Copy, Default)]
pub struct FrameMap {
    pub frame_words: u32,
    pub registers: u32,
    /// A bit for each of the first words.
    pub near_slots: u32,
    pub listed_slots: &'static [u32],
}

/// A block in the code space. It is valid as long as something keeps one of its functions alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub(super) usize);

impl Block {
    /// The block of that [`Block::code_address`].
    pub(crate) fn with_code_at(address: usize) -> Block {
        Block(address - header::BYTES)
    }

    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    fn field(self, index: usize) -> usize {
        // SAFETY: A block starts with its header.
        unsafe { (self.0 as *const u32).add(index).read() as usize }
    }

    /// All of it but an annex, from the header to the padding.
    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: The header has the block's size, and the code space is readable.
        unsafe { std::slice::from_raw_parts(self.0 as *const u8, self.field(header::BLOCK_BYTES)) }
    }

    /// Where the offsets of functions, safepoints and relocations count from.
    pub fn code_address(self) -> usize {
        self.0 + header::BYTES
    }

    pub fn cells_address(self) -> usize {
        self.field(header::CELLS)
    }

    pub fn reference_count(self) -> usize {
        self.field(header::REFERENCES)
    }

    pub fn cells(self) -> &'static [Value] {
        let count = self.reference_count() + self.field(header::FUNCTIONS);
        // SAFETY: So many cells were allocated with the block.
        unsafe { std::slice::from_raw_parts(self.cells_address() as *const Value, count) }
    }

    /// The function object of its top-level lambda.
    pub fn function(self) -> Value {
        self.cells()[self.reference_count()]
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        let tables = Tables::of(self.bytes());
        (tables.functions..tables.safepoints).step_by(FUNCTION_BYTES).map(move |row| Function { block: self, row })
    }

    pub fn relocations(self) -> impl Iterator<Item = Relocation> {
        let whole = self.whole();
        let tables = Tables::of(&whole);
        (tables.relocations..tables.long_maps).step_by(ROW_BYTES).map(move |row| relocation_at(&whole, row))
    }

    pub fn is_library(self) -> bool {
        self.field(header::LINES) == header::LIBRARY
    }

    pub fn lines(self) -> Option<Lines> {
        lines_of(&self.whole())
    }

    /// What a reference stands for.
    pub fn referent(self, id: ReferenceId) -> Value {
        self.cells()[id.0 as usize]
    }

    /// The value that a site stands for.
    pub fn target_value(self, target: Target) -> Value {
        use Target::{Binding, Callee, Cell, Layout, Symbol, ValueCell};
        match target {
            Symbol(id) | Callee(id) | ValueCell(id) | Binding(id) | Layout(id) | Cell(id) => self.referent(id),
            Target::Function(index) => self.cells()[self.reference_count() + index as usize],
        }
    }

    /// The last function that starts at or before the address.
    pub(super) fn function_at(self, address: usize) -> Option<Function> {
        let (offset, tables) = (address.checked_sub(self.code_address())?, Tables::of(self.bytes()));
        let rows = self.bytes()[tables.functions..tables.safepoints].as_chunks::<FUNCTION_BYTES>().0;
        let index = rows.partition_point(|row| word(row, 0) as usize <= offset).checked_sub(1)?;
        Some(Function { block: self, row: tables.functions + FUNCTION_BYTES * index })
    }
}

/// The documentation string and the name in the label of a function. See [`funcl_fco::FunctionInfo::name`].
pub fn split_label(label: Value) -> (Option<Value>, Value) {
    match label.as_cons() {
        Some((text, name)) if text.is(ObjectType::Vector) || text.is(ObjectType::ArrayHeader) => (Some(text), name),
        _ => (None, label),
    }
}

/// One of the functions of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    block: Block,
    row: usize,
}

impl Function {
    fn field(self, index: usize) -> usize {
        word(self.block.bytes(), self.row + 4 * index) as usize
    }

    pub fn block(self) -> Block {
        self.block
    }

    /// Where it starts in its block's code.
    pub fn offset(self) -> usize {
        self.field(0)
    }

    pub fn entry(self) -> usize {
        self.block.code_address() + self.offset()
    }

    pub fn bytes(self) -> &'static [u8] {
        &self.block.bytes()[header::BYTES + self.offset()..][..self.field(1)]
    }

    pub fn frame_words(self) -> usize {
        self.field(2) & ((1 << FRAME_BITS) - 1)
    }

    pub fn role(self) -> Role {
        decode_role(self.field(2) as u32 >> FRAME_BITS)
    }

    /// The index of the cell that holds its label.
    pub fn label_cell(self) -> usize {
        self.field(3)
    }

    pub fn name(self) -> Value {
        split_label(self.block.cells()[self.label_cell()]).1
    }

    pub fn documentation(self) -> Option<Value> {
        split_label(self.block.cells()[self.label_cell()]).0
    }

    /// Its sites, with offsets from its entry.
    pub fn relocations(self) -> impl Iterator<Item = Relocation> {
        let (start, end) = (self.offset() as u32, (self.offset() + self.bytes().len()) as u32);
        let sites = self.block.relocations().filter(move |site| (start..end).contains(&site.offset));
        sites.map(move |site| Relocation { offset: site.offset - start, ..site })
    }

    pub fn frame_map(self, return_address: usize) -> FrameMap {
        let (block, offset) = (self.block.bytes(), (return_address - self.block.code_address()) as u32);
        let tables = Tables::of(block);
        let rows = block[tables.safepoints..tables.relocations].as_chunks::<ROW_BYTES>().0;
        let map = rows.binary_search_by_key(&offset, |row| word(row, 0)).map_or(0, |index| word(&rows[index], 4));
        let frame_words = self.frame_words() as u32;
        if map & LONG_MAP == 0 {
            let (registers, near_slots) = (map & ((1 << REGISTER_BITS) - 1), map >> REGISTER_BITS);
            return FrameMap { frame_words, registers, near_slots, listed_slots: &[] };
        }
        // SAFETY: Any bytes are valid as words. The tables are aligned, so no bytes come before the words.
        let words = unsafe { block[tables.long_maps + 4 * (map & !LONG_MAP) as usize..].align_to::<u32>().1 };
        FrameMap { frame_words, registers: words[0], near_slots: 0, listed_slots: &words[2..][..words[1] as usize] }
    }
}
