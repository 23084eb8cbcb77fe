//! Searches by name that can find only a few symbols, and so keep only those.

use funcl_fco::{Constant, ConstantId};
use funcl_rt::Value;
use funcl_rt::code::Block;

use super::Shaker;
use super::graph::Node;
use super::objects::Linked;

impl Shaker<'_> {
    /// The program can tell whether those names are taken. Loading an object interns names even for the definitions
    /// that are dropped, and only [`Node::AllNames`] keeps that so.
    fn need_found(&mut self, user: Node, records: impl Iterator<Item = Value>) {
        records.for_each(|record| self.need_value(user, record));
        if !self.objects.is_empty() {
            self.graph.need(user, Node::AllNames);
        }
    }

    pub(super) fn need_keywords(&mut self, user: Node) {
        let symbols = self.symbols;
        self.need_found(user, symbols.all.iter().map(|it| it.record).filter(|&record| symbols.is_keyword(record)));
    }

    /// Code that calls a search for a literal name may seek any of its literal strings, in any package.
    pub(super) fn follow_literal_names(&mut self, block: Block) {
        if block.cells().iter().any(|cell| self.rules.literal_lookups.contains(cell)) {
            let (symbols, strings) = (self.symbols, block.cells().iter().filter_map(|cell| cell.as_string()));
            self.need_found(Node::Code(block), strings.flat_map(|it| symbols.named(it.into())).map(|it| it.record));
        }
    }

    /// The same for the constants of a block or a step of an object.
    pub(super) fn follow_literal_names_among(&mut self, user: Node, linked: &Linked, constants: &[ConstantId]) {
        if !constants.iter().any(|&id| self.rules.literal_lookups.contains(&linked.value(id))) {
            return;
        }
        for &id in constants {
            // The library passes only base strings.
            if let Constant::RawVector { length, ref bytes, .. } = linked.object[id]
                && let Some(Ok(name)) = bytes.get(..length as usize).map(str::from_utf8)
            {
                self.need_found(user, self.symbols.named(name.into()).map(|it| it.record));
            }
        }
    }
}
