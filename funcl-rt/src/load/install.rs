//! Putting machine code into the code space, and changing it there.

use funcl_abi::{ObjectType, space};
use funcl_fco::{Code, Target};

use crate::code::{Block, encode, relocate};
use crate::{Locked, Value};

impl Locked<'_> {
    /// Installs code whose references stand for `values`, and returns the function object of its first function.
    pub fn install_code(&mut self, code: &Code, values: &[Value]) -> Value {
        self.install_block(code, values).function()
    }

    /// The same, returning the block. A value that is not known yet can be `UNBOUND` until it is rebound.
    pub fn install_block(&mut self, code: &Code, values: &[Value]) -> Block {
        let block = self.install_blocks(&[(code, values.to_vec())])[0];
        self.heap().code.report_to_perf(Some(block));
        block
    }

    /// Installs several blocks side by side, in one write.
    pub(super) fn install_blocks(&mut self, run: &[(&Code, Vec<Value>)]) -> Vec<Block> {
        let mut bytes = Vec::new();
        for (code, values) in run {
            let start = bytes.len();
            encode(code, values.len(), &mut bytes);
            let cells = self.heap().code.allocate_cells(values.len() + code.functions.len());
            self.relocate_for(&mut bytes[start..], cells, values);
        }
        let is_alone = self.is_alone();
        let blocks = self.heap().code.add(&bytes, is_alone);
        blocks.iter().zip(run).for_each(|(&block, (code, values))| self.fill_cells(block, code, values));
        if self.heap().code.wants_sweep() {
            self.request_full_collection();
        }
        blocks
    }

    fn fill_cells(&mut self, block: Block, code: &Code, values: &[Value]) {
        let unset = std::iter::repeat_n(&Value::NIL, code.functions.len());
        for (index, &value) in values.iter().chain(unset).enumerate() {
            self.set_cell(block, index, value);
        }
        let named = code.relocations.iter().filter_map(|site| match site.target {
            Target::Function(index) => Some(index as usize),
            _ => None,
        });
        for index in named.chain([0]) {
            if block.cells()[values.len() + index].is_nil() {
                let entry = block.code_address() as u64 + u64::from(code.functions[index].offset);
                // SAFETY: The function has just its entry point, which is that of code that captures nothing.
                let function = unsafe { self.raw_object(ObjectType::Function.header(0, 1), &[entry]) };
                self.set_cell(block, values.len() + index, function);
            }
        }
    }

    /// Makes a block's references stand for `values`. It writes to no page whose contents stay the same.
    pub fn rebind_references(&mut self, block: Block, values: &[Value]) {
        assert_eq!(values.len(), block.reference_count());
        let mut changed = false;
        for (index, &value) in values.iter().enumerate() {
            if block.cells()[index] != value {
                self.set_cell(block, index, value);
                // An instruction holds nothing but records.
                changed |= value.is_nil() || value.is_object() && space::SYMBOLS.contains(&value.address());
            }
        }
        if changed {
            let mut bytes = block.bytes().to_vec();
            self.relocate_for(&mut bytes, block.cells_address(), values);
            if bytes != block.bytes() {
                let is_alone = self.is_alone();
                self.heap().code.write(block.address(), &bytes, is_alone);
            }
        }
    }

    /// Changes one byte of a block's code, which other threads may be running.
    pub fn patch_code(&mut self, block: Block, offset: usize, byte: u8) {
        assert!(block.code_address() + offset < block.address() + block.bytes().len());
        self.heap().code.write(block.code_address() + offset, &[byte], false);
    }

    pub fn set_cell(&mut self, block: Block, index: usize, value: Value) {
        assert!(index < block.cells().len());
        // SAFETY: The block has that cell.
        unsafe { self.store_at((block.cells_address() as *mut Value).add(index), value) };
    }

    fn relocate_for(&mut self, bytes: &mut [u8], cells: usize, values: &[Value]) {
        let binding_index =
            |index: usize| if values[index] == Value::UNBOUND { 0 } else { self.binding_index(values[index]) };
        relocate(bytes, cells, |index| values[index].bits(), binding_index);
    }
}
