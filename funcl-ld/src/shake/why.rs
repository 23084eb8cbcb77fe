//! `--why`: the chain of needs that keeps a symbol.

use funcl_abi::{ObjectType, slot};
use funcl_fco::Constant;
use funcl_rt::Value;

use super::Shaker;
use super::graph::{Node, Root};
use crate::options::SymbolName;
use crate::pool::name_text;

impl Shaker<'_> {
    /// `lookup` is the chain by which the program can find symbols by name, if that keeps them all.
    pub(super) fn why(&self, symbol: &SymbolName, lookup: Option<&[String]>) -> String {
        let records = self.symbols.meanings(&symbol.package, &symbol.name);
        let kept_as =
            |aspect: fn(Value) -> Node| records.iter().copied().map(aspect).find(|&node| self.graph.has(node));
        let (heading, links) = match kept_as(Node::Value) {
            Some(node) if lookup.is_none() || self.graph.chain(node).all(|link| link != Node::Root(Root::Lookup)) => {
                ("is kept:", self.describe_chain(node))
            }
            Some(_) => ("is kept, because the program can find symbols by name:", lookup.unwrap_or_default().to_vec()),
            None if records.is_empty() => ("is not a symbol of this program.", vec![]),
            None if kept_as(Node::Name).is_some() => ("is dropped but for its name: nothing reaches it.", vec![]),
            None => ("is dropped: nothing reaches it.", vec![]),
        };
        let arrows = [""].into_iter().chain(std::iter::repeat("-> "));
        let lines: String = arrows.zip(links).map(|(arrow, link)| format!("  {arrow}{link}\n")).collect();
        format!("{symbol} {heading}\n{lines}")
    }

    /// How the program can find symbols by name. The compiler is one way.
    pub(super) fn lookup_chain(&self) -> Option<Vec<String>> {
        let by_function = self.lookup.filter(|&(user, _)| self.graph.chain(user).all(|link| link != Node::Compiler));
        let Some((user, function)) = by_function else {
            return self.graph.has(Node::Compiler).then(|| self.describe_chain(Node::Compiler));
        };
        let mut links = self.describe_chain(user);
        links.push(name_text(function));
        links.dedup();
        Some(links)
    }

    /// The links that have names, from the root on.
    fn describe_chain(&self, node: Node) -> Vec<String> {
        let mut links: Vec<String> = self.graph.chain(node).filter_map(|link| self.describe(link)).collect();
        links.reverse();
        links.dedup();
        links
    }

    pub(super) fn describe(&self, node: Node) -> Option<String> {
        let text = match node {
            Node::Root(Root::Runtime) => "the runtime",
            Node::Root(Root::TopLevel) => "the top-level forms",
            Node::Root(Root::Entry) => "--entry",
            Node::Root(Root::Keep) => "--keep",
            Node::Root(Root::Library) => "a name that the library can come upon, as in ~/NAME/",
            Node::AllNames => "a check of whether a name is taken",
            Node::Root(Root::Lookup) => "a search by name",
            Node::Compiler => "the compiler",
            _ => return self.name_of(node),
        };
        Some(text.to_owned())
    }

    fn name_of(&self, node: Node) -> Option<String> {
        match node {
            Node::Value(value) | Node::Name(value) if value.is(ObjectType::Symbol) => Some(name_text(value)),
            Node::Value(value) if value.is(ObjectType::Layout) => {
                Some(format!("the class {}", name_text(value.slot(slot::layout::NAME))))
            }
            Node::Code(block) => {
                let mut names =
                    block.functions().map(|function| function.name()).filter(|name| !name.is_nil()).map(name_text);
                names.find(|name| name != "COMMON-LISP::LAMBDA")
            }
            Node::Step(id, index) => {
                let linked = &self.objects[id.0 as usize];
                let step = &linked.object.steps[index as usize];
                let defined = linked
                    .defined_symbol(step)
                    .filter(|_| self.rules.definers.contains_key(&linked.value(step.function)));
                Some(defined.map_or_else(|| linked.name.clone(), name_text))
            }
            Node::Constant(id, constant) => {
                let linked = &self.objects[id.0 as usize];
                matches!(linked.object[constant], Constant::Symbol { .. })
                    .then(|| name_text(linked.value(constant).record()))
            }
            _ => None,
        }
    }
}
