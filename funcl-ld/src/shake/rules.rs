//! What the library tells the linker about itself. `stdlib/linking/rules.lisp` explains each kind of rule.

use anyhow::{Result, anyhow, bail};
use funcl_abi::{ObjectType, slot};
use funcl_rt::code::Block;
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Node, RuleId};
use crate::LibraryNames;

/// A kind of fact that is kept only if one of its readers is.
#[derive(Clone, Copy)]
pub struct Fact {
    pub rule: Node,
    /// What the others find in its place.
    pub stand_in: Value,
}

/// What a function that calls a lookup lets the program learn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disclosure {
    /// The symbols that it finds. It is itself a lookup.
    Symbols,
    /// Whether a name is taken.
    Names,
    /// Any keyword.
    Keywords,
    /// Nothing but symbols that the linker keeps anyway.
    Nothing,
}

#[derive(Default)]
pub struct Rules {
    /// For each rule, the symbols of which any one opens it.
    pub readers: Vec<Value>,
    pub facts: FxHashMap<Value, Fact>,
    /// The rule without which functions lose their documentation strings.
    pub documentation: Option<Node>,
    /// By the first cons, the rule without which a list does not keep its elements.
    pub weak_lists: FxHashMap<Value, Node>,
    /// The rules of the weak lists that have no reader. The library uses whatever is left in those.
    pub unconditional_lists: Vec<Node>,
    /// For such a list, a list of the objects that keep its elements there all the same. `NIL` keeps none.
    pub keys: FxHashMap<Value, Value>,
    /// The functions that define their first argument, and do nothing else that a program can notice. With each come
    /// the keys of the facts that its further arguments become, or `NIL`s.
    pub definers: FxHashMap<Value, Value>,
    /// Functions that have no effect but their value.
    pub pure: FxHashSet<Value>,
    /// The pairs of a function and the head of its argument that make a call of use to the compiler alone.
    pub hints: FxHashSet<(Value, Value)>,
    /// Functions that return the symbols that they find by name.
    pub lookups: FxHashSet<Value>,
    /// Functions that seek only a base string that is a literal of their caller.
    pub literal_lookups: FxHashSet<Value>,
    /// The library's code that calls a lookup.
    pub disclosures: FxHashMap<Block, Disclosure>,
    /// The symbols that the library can come upon without a reference.
    pub roots: Vec<Value>,
    /// `~/NAME/` can call any function of the program's that takes so many arguments which are no keywords.
    pub format_argument_count: usize,
    /// The functions that most runs call, if the program has them.
    pub usual: FxHashSet<Value>,
    /// The objects that lead to much more than a run uses.
    pub seldom: FxHashSet<Value>,
    /// The functions that a program names if it means to use the compiler.
    pub compiling: Vec<Value>,
    /// The functions that open shared libraries.
    pub opening: Vec<Value>,
    /// The keys of the facts that most runs read.
    pub usual_facts: Vec<Value>,
}

impl Rules {
    /// Runs Lisp, so objects may move until it returns.
    pub fn of_library(thread: &mut Thread) -> Result<Rules> {
        let listed = thread.call_library("%LINK-RULES", &[]).map_err(|_| anyhow!("the library gave no rules"))?;
        let mut rules = Rules::default();
        for rule in listed.items() {
            rules.add(thread, &rule.car().symbol_name().text(), rule.cdr())?;
        }
        Ok(rules)
    }

    fn add(&mut self, thread: &Thread, kind: &str, arguments: Value) -> Result<()> {
        let (first, rest) = (arguments.car(), arguments.cdr());
        let mut disclose = |disclosure| {
            self.disclosures.extend(arguments.items().filter_map(|name| Some((code_of(thread, name)?, disclosure))));
        };
        match kind {
            "LOOKUPS" => {
                disclose(Disclosure::Symbols);
                self.lookups.extend(arguments.items());
            }
            "NAME-CHECKS" => disclose(Disclosure::Names),
            "NARROW-LOOKUPS" => disclose(Disclosure::Nothing),
            "KEYWORD-LOOKUPS" => disclose(Disclosure::Keywords),
            "LITERAL-LOOKUPS" => {
                disclose(Disclosure::Nothing);
                self.literal_lookups.extend(arguments.items());
            }
            "FACTS" => {
                let fact = Fact { rule: self.add_readers(first), stand_in: rest.car() };
                self.facts.extend(rest.cdr().items().map(|key| (key, fact)));
            }
            "WEAK-LISTS" => {
                let rule = self.add_readers(first);
                self.weak_lists.extend(rest.items().map(|list| (list, rule)));
                self.unconditional_lists.extend(first.is_nil().then_some(rule));
            }
            "KEYS" => self.keys.extend(arguments.items().map(|entry| (entry.car(), entry.cdr()))),
            "DEFINERS" => self.definers.extend(arguments.items().map(|entry| (entry.car(), entry.cdr()))),
            "DOCUMENTATION" => self.documentation = Some(self.add_readers(first)),
            "PURE" => self.pure.extend(arguments.items()),
            "HINTS" => self.hints.extend(rest.items().map(|head| (first, head))),
            "ROOTS" => self.roots.extend(arguments.items()),
            "USUAL" => self.usual.extend(arguments.items()),
            "SELDOM" => self.seldom.extend(arguments.items()),
            "COMPILING" => self.compiling.extend(arguments.items()),
            "OPENING" => self.opening.extend(arguments.items()),
            "USUAL-FACTS" => self.usual_facts.extend(arguments.items()),
            "FORMAT-ARGUMENT-COUNT" => self.format_argument_count = first.to_index(),
            _ => bail!("the library has a rule of the unknown kind {kind}"),
        }
        Ok(())
    }

    fn add_readers(&mut self, readers: Value) -> Node {
        self.readers.push(readers);
        Node::Rule(RuleId(self.readers.len() as u32 - 1))
    }
}

fn code_of(thread: &Thread, name: Value) -> Option<Block> {
    let function = Some(name.slot(slot::symbol::FUNCTION)).filter(|function| function.is(ObjectType::Function))?;
    thread.lock_heap().code.block_at(function.entry())
}
