//! Encodes x86-64 instructions in their shortest forms, and shortens jumps.
//!
//! `dynasm` writes the instructions whose operands are fixed. It gives every dynamic register a prefix and an index
//! byte and never shortens a jump, so the rest are encoded here.

use dynasmrt::{AssemblyOffset, DynasmApi};
use funcl_fco::Target;

use crate::target::x86_64::operand::{Condition, Memory, Operand, Reg};

const ALIGNMENT: usize = 16;
/// One of each length.
const NO_OPERATIONS: [&[u8]; 9] = [
    b"",
    b"\x90",
    b"\x66\x90",
    b"\x0F\x1F\x00",
    b"\x0F\x1F\x40\x00",
    b"\x0F\x1F\x44\x00\x00",
    b"\x66\x0F\x1F\x44\x00\x00",
    b"\x0F\x1F\x80\x00\x00\x00\x00",
    b"\x0F\x1F\x84\x00\x00\x00\x00\x00",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(usize);

/// A point in the code, before the jumps have their sizes.
#[derive(Clone, Copy)]
pub struct Position {
    bytes: usize,
    jumps: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Half,
    Double,
    Quad,
}

/// The operations that share one family of encodings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    AddWithCarry = 2,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// The numbers of an instruction's prefix (none, 66, F3, F2) and of its map (0F, 0F38, 0F3A from 1), and its opcode.
#[derive(Clone, Copy)]
pub struct Vex(pub u8, pub u8, pub u8);

/// Those of the register or the base, and of the index.
fn register_numbers(operand: Operand) -> (u8, u8) {
    match operand {
        Operand::Reg(other) | Operand::Xmm(other) => (other.0, 0),
        Operand::Memory(Memory::Based { base, index, .. }) => (base.0, index.map_or(0, |(index, _)| index.0)),
        Operand::Memory(Memory::Binding(_)) => (Reg::THREAD.0, 0),
        _ => (0, 0),
    }
}

struct Jump {
    at: usize,
    condition: Option<Condition>,
    /// `None` for the padding that aligns a loop.
    target: Option<Label>,
}

/// A word or a vector.
type Pooled = smallvec::SmallVec<[u8; 8]>;

#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    jumps: Vec<Jump>,
    labels: Vec<Option<Position>>,
    /// The constants that follow the code, and the displacements that refer to them.
    pool: Vec<(Position, Pooled)>,
    /// The same for the tables of distances to labels.
    tables: Vec<(Position, Vec<Label>)>,
    displacements: Vec<(Position, Label)>,
    pub relocations: Vec<(Position, Target)>,
}

/// Finished code.
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The total size of the first so many jumps.
    jump_bytes: Vec<usize>,
}

impl Assembled {
    pub fn offset(&self, position: Position) -> usize {
        position.bytes + self.jump_bytes[position.jumps]
    }
}

impl Assembler {
    pub fn position(&self) -> Position {
        Position { bytes: self.bytes.len(), jumps: self.jumps.len() }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.position());
    }

    pub fn jump(&mut self, target: Label) {
        self.jumps.push(Jump { at: self.bytes.len(), condition: None, target: Some(target) });
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        match condition {
            Condition::Never => {}
            Condition::Always => self.jump(target),
            _ => self.jumps.push(Jump { at: self.bytes.len(), condition: Some(condition), target: Some(target) }),
        }
    }

    /// Pads the code up to a multiple of the alignment of functions.
    pub fn align_loop(&mut self) {
        self.jumps.push(Jump { at: self.bytes.len(), condition: None, target: None });
    }

    pub fn relocation(&mut self, target: Target) {
        self.relocations.push((self.position(), target));
        self.push_i32(0);
    }

    /// An opcode, and four bytes that would make a jump go to the label.
    pub fn with_displacement(&mut self, opcode: u8, target: Label) {
        self.push(opcode);
        self.displacements.push((self.position(), target));
        self.push_i32(0);
    }

    /// Loads `r10` with the address of a table of the 32-bit distances from there to the labels.
    pub fn table_address(&mut self, labels: Vec<Label>) {
        // lea r10, [rip + table]
        self.extend([0x4C, 0x8D, 0x15]);
        self.tables.push((self.position(), labels));
        self.push_i32(0);
    }

    /// An instruction with a register or an opcode extension, and a register or memory operand.
    pub fn instruction(&mut self, size: Size, opcode: &[u8], reg: Reg, operand: Operand) {
        if size == Size::Half {
            self.push(0x66);
        }
        let (base, index) = register_numbers(operand);
        let prefix = u8::from(size == Size::Quad) << 3 | (reg.0 >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        let names_low_byte =
            size == Size::Byte && if let Operand::Reg(_) = operand { base >= 4 } else { opcode == [0x88] };
        if prefix != 0 || names_low_byte {
            self.push(0x40 | prefix);
        }
        self.extend(opcode);
        self.operands(reg, operand);
    }

    /// An instruction of AVX, with a second source. It works on all 32 bytes if `is_wide`, and otherwise on 16.
    pub fn vex(&mut self, Vex(prefix, map, opcode): Vex, is_wide: bool, reg: Reg, source: Reg, operand: Operand) {
        let (base, index) = register_numbers(operand);
        let last = (!source.0 & 15) << 3 | u8::from(is_wide) << 2 | prefix;
        let high_bits = !((reg.0 >> 3) << 7 | (index >> 3) << 6 | (base >> 3) << 5) & 0xE0;
        if map == 1 && high_bits & 0x60 == 0x60 {
            self.extend([0xC5, high_bits & 0x80 | last, opcode]);
        } else {
            self.extend([0xC4, high_bits | map, last, opcode]);
        }
        self.operands(reg, operand);
    }

    /// The same on a whole vector, with a constant one as the last operand.
    pub fn vex_with_constant(&mut self, instruction: Vex, reg: Reg, source: Reg, bytes: &[u8]) {
        self.vex(instruction, true, reg, source, Operand::Memory(Memory::Pool(0)));
        self.pool.last_mut().expect("the operand is there").1 = bytes.into();
    }

    fn operands(&mut self, reg: Reg, operand: Operand) {
        let reg = (reg.0 & 7) << 3;
        match operand {
            Operand::Reg(other) | Operand::Xmm(other) => self.push(0xC0 | reg | other.0 & 7),
            Operand::Memory(memory) => self.memory(reg, memory),
            _ => unreachable!("an immediate is not a register or memory"),
        }
    }

    fn memory(&mut self, reg: u8, memory: Memory) {
        match memory {
            Memory::Absolute(target) => {
                self.extend([reg | 4, 0x25]);
                self.relocation(target);
            }
            Memory::Binding(target) => {
                self.push(0x80 | reg | Reg::THREAD.0 & 7);
                self.relocation(target);
            }
            Memory::Pool(bits) => {
                self.push(reg | 5);
                self.pool.push((self.position(), bits.to_le_bytes().into()));
                self.push_i32(0);
            }
            Memory::Based { base, index, offset } => {
                let mode = match offset {
                    0 if base.0 & 7 != 5 => 0,
                    -128..128 => 0x40,
                    _ => 0x80,
                };
                match index {
                    Some((index, scale)) => {
                        self.extend([mode | reg | 4, (scale.ilog2() as u8) << 6 | (index.0 & 7) << 3 | base.0 & 7]);
                    }
                    None if base.0 & 7 == 4 => self.extend([mode | reg | 4, 0x24]),
                    None => self.push(mode | reg | base.0 & 7),
                }
                match mode {
                    0x40 => self.push_i8(offset as i8),
                    0x80 => self.push_i32(offset),
                    _ => {}
                }
            }
        }
    }

    pub fn finish(self) -> Assembled {
        let mut sizes = vec![2; self.jumps.len()];
        let mut code = Assembled { bytes: Vec::new(), jump_bytes: vec![0; self.jumps.len() + 1] };
        let distance = |code: &Assembled, index: usize| {
            let jump = &self.jumps[index];
            let target = jump.target.map(|it| self.labels[it.0].expect("every label is bound"));
            target.map_or(0, |target| code.offset(target) as isize - (jump.at + code.jump_bytes[index + 1]) as isize)
        };
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for (index, jump) in self.jumps.iter().enumerate() {
                let start = jump.at + code.jump_bytes[index];
                let size = if jump.target.is_some() { sizes[index] } else { start.next_multiple_of(ALIGNMENT) - start };
                code.jump_bytes[index + 1] = code.jump_bytes[index] + size;
            }
            for (index, size) in sizes.iter_mut().enumerate() {
                if *size == 2 && i8::try_from(distance(&code, index)).is_err() {
                    (*size, grew) = (5 + usize::from(self.jumps[index].condition.is_some()), true);
                }
            }
        }
        let mut copied = 0;
        for (index, jump) in self.jumps.iter().enumerate() {
            code.bytes.extend(&self.bytes[std::mem::replace(&mut copied, jump.at)..jump.at]);
            if jump.target.is_none() {
                let padding = code.jump_bytes[index + 1] - code.jump_bytes[index];
                code.bytes.extend([NO_OPERATIONS[padding / 8 * 8], NO_OPERATIONS[padding % 8]].concat());
                continue;
            }
            let displacement = (distance(&code, index) as i32).to_le_bytes();
            match (sizes[index], jump.condition) {
                (2, None) => code.bytes.push(0xEB),
                (2, Some(condition)) => code.bytes.push(0x70 | condition as u8),
                (_, None) => code.bytes.push(0xE9),
                (_, Some(condition)) => code.bytes.extend([0x0F, 0x80 | condition as u8]),
            }
            code.bytes.extend(&displacement[..if sizes[index] == 2 { 1 } else { 4 }]);
        }
        code.bytes.extend(&self.bytes[copied..]);
        for &(position, label) in &self.displacements {
            code.point(position, code.offset(self.labels[label.0].expect("every label is bound")));
        }
        code.append_pool(&self.pool);
        for (position, labels) in &self.tables {
            code.append_table(*position, labels.iter().map(|it| self.labels[it.0].expect("every label is bound")));
        }
        code
    }
}

impl Assembled {
    fn append_pool(&mut self, uses: &[(Position, Pooled)]) {
        let mut offsets = rustc_hash::FxHashMap::default();
        for &(position, ref bytes) in uses {
            let constant = *offsets.entry(bytes).or_insert_with(|| {
                self.bytes.resize(self.bytes.len().next_multiple_of(8), 0xCC);
                self.bytes.extend(bytes);
                self.bytes.len() - bytes.len()
            });
            self.point(position, constant);
        }
    }

    fn append_table(&mut self, position: Position, targets: impl Iterator<Item = Position>) {
        let start = self.bytes.len().next_multiple_of(4);
        self.bytes.resize(start, 0xCC);
        for target in targets {
            self.bytes.extend((self.offset(target) as i32 - start as i32).to_le_bytes());
        }
        self.point(position, start);
    }

    /// Fills in the displacement that ends an instruction.
    fn point(&mut self, position: Position, offset: usize) {
        let at = self.offset(position);
        self.bytes[at..at + 4].copy_from_slice(&(offset as i32 - at as i32 - 4).to_le_bytes());
    }
}

impl<T> Extend<T> for Assembler
where
    Vec<u8>: Extend<T>,
{
    fn extend<I: IntoIterator<Item = T>>(&mut self, bytes: I) {
        self.bytes.extend(bytes);
    }
}

impl DynasmApi for Assembler {
    fn offset(&self) -> AssemblyOffset {
        AssemblyOffset(self.bytes.len())
    }

    fn push(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn align(&mut self, _: usize, _: u8) {
        unreachable!("offsets are not final until the jumps are sized")
    }
}
