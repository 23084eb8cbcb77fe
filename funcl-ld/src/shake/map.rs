//! `--map`: how much room each definition takes, with what it was the first to need.

use std::fmt::Write;

use funcl_abi::{ObjectType, RECORD_BYTES};
use funcl_fco::Constant;
use funcl_rt::Value;
use rustc_hash::FxHashMap;

use super::Shaker;
use super::graph::Node;

#[derive(Clone, Copy, Default)]
struct Size {
    code: usize,
    data: usize,
}

fn object_bytes(value: Value) -> usize {
    8 * value.extent().words
}

impl Shaker<'_> {
    pub(super) fn map(&self) -> String {
        let (mut owners, mut definitions) = (FxHashMap::default(), FxHashMap::<String, Size>::default());
        for node in self.graph.nodes() {
            let size = self.size(node);
            if size.code + size.data > 0 {
                add(&mut definitions, self.owner(node, &mut owners), size);
            }
        }
        let mut packages = FxHashMap::default();
        for (name, &size) in &definitions {
            let package = name.rsplit_once("::").and_then(|(start, _)| start.rsplit([' ', '(']).next());
            add(&mut packages, package.unwrap_or("(none)").to_owned(), size);
        }
        table("package", packages) + &table("definition", definitions)
    }

    /// The nearest thing with a name among the node and what needs it.
    fn owner(&self, node: Node, known: &mut FxHashMap<Node, String>) -> String {
        let mut unnamed = Vec::new();
        let owner = self.graph.chain(node).find_map(|link| {
            unnamed.push(link);
            known.get(&link).cloned().or_else(|| self.describe(link))
        });
        let owner = owner.expect("a root has a name");
        known.extend(unnamed.into_iter().map(|link| (link, owner.clone())));
        owner
    }

    fn size(&self, node: Node) -> Size {
        let data = match node {
            Node::Code(block) => return Size { code: block.bytes().len(), data: size_of_val(block.cells()) },
            Node::Name(symbol) if symbol.is(ObjectType::Symbol) => {
                2 * RECORD_BYTES + object_bytes(symbol.symbol_name().value())
            }
            Node::Value(layout) if layout.is(ObjectType::Layout) => 2 * RECORD_BYTES,
            Node::Value(value) if !value.is(ObjectType::Symbol) => object_bytes(value),
            Node::Constant(id, constant) => {
                let object = &self.objects[id.0 as usize].object;
                match &object[constant] {
                    &Constant::Function(block) => {
                        return Size { code: object[block].code.bytes.len(), data: 8 * object[block].references.len() };
                    }
                    Constant::RawVector { bytes, .. } => bytes.len(),
                    Constant::String(text) => text.0.len(),
                    Constant::Tree { parts, items } => 2 * parts.len() + items.len(),
                    _ => 2 * (1 + object.parts(constant).count()),
                }
            }
            _ => 0,
        };
        Size { code: 0, data }
    }
}

fn add(sizes: &mut FxHashMap<String, Size>, name: String, size: Size) {
    let total = sizes.entry(name).or_default();
    *total = Size { code: total.code + size.code, data: total.data + size.data };
}

/// Largest first.
fn table(heading: &str, sizes: FxHashMap<String, Size>) -> String {
    let mut rows: Vec<_> = sizes.into_iter().collect();
    rows.sort_by(|(left, a), (right, b)| (b.code + b.data).cmp(&(a.code + a.data)).then_with(|| left.cmp(right)));
    let mut text = format!("\n{:>10}{:>10}  {heading}\n", "code", "data");
    for (name, Size { code, data }) in rows {
        writeln!(text, "{code:>10}{data:>10}  {name}").expect("a string takes any text");
    }
    text
}
