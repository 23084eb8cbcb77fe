//! What the library tells the linker about itself. `stdlib/linking/rules.lisp` explains each kind of rule.

use anyhow::{Result, anyhow, bail};
use funcl_rt::code::Block;
use funcl_rt::layout::{ObjectType, slot};
use funcl_rt::{Thread, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Node;

/// Something that is kept only if a rule's node is needed.
#[derive(Clone, Copy)]
pub struct Optional {
    pub rule: Node,
    pub stand_in: Value,
}

/// A list whose elements are kept one by one, or all if the rule's node is needed.
pub struct Sieve {
    pub rule: Node,
    /// For each element, a list of the objects that must all be needed for it to be.
    pub keys: Value,
}

/// A slot that needs less than its contents, unless the rule's node is needed.
#[derive(Clone, Copy)]
pub struct Field {
    pub rule: Node,
    /// Whether it stays, with symbols that are only names. Otherwise it becomes `NIL`.
    pub stays: bool,
}

/// A function that defines its first argument, and does nothing else that a program can notice.
pub struct Definer {
    /// If this is needed, so is every definition.
    pub rule: Node,
    /// For each further argument, the key of the fact that it becomes, or `NIL`.
    pub facts: Value,
}

#[derive(Default)]
pub struct Rules {
    /// For each rule, the nodes of which any one opens it.
    pub conditions: Vec<Vec<Node>>,
    pub objects: FxHashMap<Value, Optional>,
    pub facts: FxHashMap<Value, Optional>,
    /// By the first cons.
    pub sieves: FxHashMap<Value, Sieve>,
    pub definers: FxHashMap<Value, Definer>,
    /// Functions that have no effect but their value.
    pub pure: FxHashSet<Value>,
    /// The pairs of a function and the head of its argument that make a call of use to the compiler alone.
    pub hints: FxHashSet<(Value, Value)>,
    /// Functions that return the symbols that they find by name.
    pub lookups: FxHashSet<Value>,
    /// The code that may call those, since it only passes the symbols on or does not use their definitions.
    pub contained: FxHashSet<Block>,
    /// By the object and the index of the word.
    pub fields: FxHashMap<(Value, usize), Field>,
    /// The symbols that the library has as data and never calls as such.
    pub uncalled: FxHashSet<Value>,
    /// Objects whose contents are the library's, even if the program holds them.
    pub opaque: FxHashSet<Value>,
    /// The names of the generic functions that `~/NAME/` could call.
    pub format_callables: Vec<Value>,
    /// The key of the facts without which the labels of functions lose their documentation strings.
    pub documentation: Option<Value>,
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
        match kind {
            "OPTIONAL" | "FACTS" => {
                let optional =
                    Optional { rule: self.add_conditions(first, Some(Node::Compiler)), stand_in: rest.car() };
                let table = if kind == "FACTS" { &mut self.facts } else { &mut self.objects };
                table.extend(rest.cdr().items().map(|subject| (subject, optional)));
            }
            "SIEVES" => {
                let rule = self.add_conditions(first, Some(Node::Compiler));
                self.sieves.extend(rest.items().map(|pair| (pair.car(), Sieve { rule, keys: pair.cdr() })));
            }
            "DEFINERS" => {
                let rule = self.add_conditions(first, None);
                self.definers.extend(rest.items().map(|entry| (entry.car(), Definer { rule, facts: entry.cdr() })));
            }
            "PURE" => self.pure.extend(arguments.items()),
            "NAMES" | "CLEARED" => {
                let field = Field { rule: self.add_conditions(first, Some(Node::Compiler)), stays: kind == "NAMES" };
                let start = |holder: Value| {
                    if holder.is(ObjectType::Vector) { slot::vector::DATA } else { slot::instance::SLOTS }
                };
                self.fields.extend(rest.items().map(|it| ((it.car(), start(it.car()) + it.cdr().to_index()), field)));
            }
            "DOCUMENTATION" => self.documentation = Some(first),
            "UNCALLED" => self.uncalled.extend(arguments.items()),
            "OPAQUE" => self.opaque.extend(arguments.items()),
            "FORMAT-CALLABLES" => self.format_callables.extend(arguments.items()),
            "HINTS" => self.hints.extend(rest.items().map(|head| (first, head))),
            "LOOKUPS" | "CONTAINED" => {
                self.contained.extend(arguments.items().filter_map(|name| code_of(thread, name)));
                self.lookups.extend(arguments.items().filter(|_| kind == "LOOKUPS"));
            }
            _ => bail!("the library has a rule of the unknown kind {kind}"),
        }
        Ok(())
    }

    fn add_conditions(&mut self, conditions: Value, implied: Option<Node>) -> Node {
        let mut nodes = Vec::from_iter(implied);
        for condition in conditions.items() {
            let node: fn(Value) -> Node = match condition.car().symbol_name().text().as_str() {
                "CALLED" => Node::Function,
                "FACT" => Node::Fact,
                "DIRECTIVES" => |character| Node::Directive(character.as_character().unwrap_or_default()),
                _ => Node::Mention,
            };
            nodes.extend(condition.cdr().items().map(node));
        }
        self.conditions.push(nodes);
        Node::Rule(self.conditions.len() as u32 - 1)
    }
}

fn code_of(thread: &Thread, name: Value) -> Option<Block> {
    let function = Some(name.slot(slot::symbol::FUNCTION)).filter(|function| function.is(ObjectType::Function))?;
    thread.heap.code.block_at(function.slot(slot::function::ENTRY).bits() as usize)
}
