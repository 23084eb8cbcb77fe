//! Leaves out what a program cannot reach.
//!
//! The search starts from the runtime, the top-level forms and the entry, and follows every reference. A symbol that is
//! reached in any way keeps all that hangs from it. Packages keep nothing, unless the program can find symbols by name.
//! The library's [`rules`] name its few weak references. What was not found is then cut out of the heap and the objects.

mod graph;
mod heap;
mod lookups;
mod map;
mod objects;
mod prune;
mod rules;
mod symbols;
mod undefined;
mod usage;
mod why;

use anyhow::Result;
use funcl_abi::{ObjectType, slot};
use funcl_fco::Object;
use funcl_rt::heap::Global;
use funcl_rt::load::{link_objects, reserve_names};
use funcl_rt::symbols::Status;
use funcl_rt::{Hook, Thread, Value};

use self::graph::{Graph, Node, ObjectId, Root, RuleId};
use self::heap::Place;
use self::objects::Linked;
use self::prune::Pruner;
use self::rules::Rules;
use self::symbols::Symbols;
use crate::image::Usage;
use crate::options::{Keep, LinkOptions, SymbolName};

pub struct Shaken {
    pub needs_compiler: bool,
    pub usage: Usage,
    /// What `--why` has to say.
    pub explanations: String,
    pub map: String,
}

/// A heap, and the objects that are to run in it. No Lisp may run while this lives.
pub struct Program {
    rules: Rules,
    objects: Vec<Linked>,
    symbols: Symbols,
    hooks: Vec<Value>,
}

struct Shaker<'a> {
    thread: &'a Thread,
    rules: &'a Rules,
    objects: &'a [Linked],
    symbols: &'a Symbols,
    /// The primitives from this index on are not in the slim runtime.
    slim_primitives: usize,
    /// Whether reaching one of those leads on to all that the compiler can read.
    follows_compiler: bool,
    graph: Graph,
    weak_places: Vec<Place>,
    /// The first use that was found of a function that finds symbols by name, and that function's name.
    lookup: Option<(Node, Value)>,
}

impl Program {
    pub fn new(thread: &mut Thread, objects: Vec<(String, Object)>) -> Result<Program> {
        let rules = Rules::of_library(thread)?;
        let objects = objects.into_iter().map(|(name, object)| Linked::new(thread, name, object)).collect();
        let hooks = Hook::ALL.iter().map(|&hook| thread.lock().hook(hook)).collect();
        Ok(Program { rules, objects, symbols: Symbols::of(thread), hooks })
    }

    /// Warnings of the functions that are called and that nothing defines.
    pub fn undefined_functions(&self, thread: &Thread) -> Vec<String> {
        undefined::warnings(thread, &self.objects)
    }

    /// Warnings of the `--keep` options that match nothing.
    pub fn unmatched_keeps(&self, options: &LinkOptions) -> Vec<String> {
        let unmatched = options.keep.iter().filter(|keep| self.kept_by(keep).is_empty());
        unmatched.map(|keep| format!("--keep {keep} matches no symbol of this program")).collect()
    }

    fn kept_by(&self, keep: &Keep) -> Vec<Value> {
        match keep {
            Keep::Symbol(symbol) => self.symbols.meanings(&symbol.package, &symbol.name),
            Keep::Package(name) => {
                let package = self.symbols.package(name);
                self.symbols.all.iter().filter(|it| Some(it.package) == package).map(|it| it.record).collect()
            }
        }
    }

    /// What the program reaches by references alone, and not through the compiler, a rule or a search by name.
    fn plain_references(&self, thread: &Thread, options: &LinkOptions) -> (Graph, Vec<Place>) {
        let mut shaker = Shaker { follows_compiler: false, ..self.shaker(thread, options) };
        let root = shaker.graph.add_root(Root::Runtime);
        self.rules.unconditional_lists.iter().chain([&Node::Compiler]).for_each(|&node| shaker.graph.need(root, node));
        shaker.follow_all(true);
        (shaker.graph, shaker.weak_places)
    }

    /// Cuts out what is not needed, and links what is left of the objects into the heap.
    pub fn shake(self, thread: &mut Thread, options: &LinkOptions) -> Shaken {
        let mut shaker = self.search(thread, options);
        let lookup = shaker.lookup_chain().filter(|_| !options.shake);
        if lookup.is_some() && (options.map || !options.why.is_empty()) {
            shaker.keep_all();
        }
        let explanations = options.why.iter().map(|symbol| shaker.why(symbol, lookup.as_deref())).collect();
        let map = if options.map { shaker.map() } else { String::new() };
        let Shaker { graph, weak_places, .. } = shaker;
        let needs_compiler = lookup.is_some() || graph.has(Node::Compiler);
        let plain = needs_compiler.then(|| self.plain_references(thread, options));
        let is_kept = |&it: &Value| it.is(ObjectType::Symbol) && (lookup.is_some() || graph.has(Node::Name(it)));
        let symbols = thread.lock_heap().records().filter(is_kept).collect();
        let entry = options.entry.iter().flat_map(|symbol| self.symbols.meanings(&symbol.package, &symbol.name));
        let mut named: Vec<Value> = entry.collect();

        let objects: Vec<_> = if lookup.is_some() {
            self.objects.into_iter().map(|linked| (linked.name, linked.object)).collect()
        } else {
            Pruner { graph: &graph, rules: &self.rules }.prune(thread, &self.symbols.packages, &weak_places);
            let pruned = |(linked, index): (Linked, u32)| linked.into_pruned(ObjectId(index), &graph, &self.rules);
            self.objects.into_iter().zip(0..).map(pruned).collect()
        };
        named.extend(objects.iter().flat_map(|(_, object)| reserve_names(thread, object)));
        link_objects(thread, objects);
        let (graph, weak_places) = plain.unwrap_or((graph, weak_places));
        let mut usage = Usage { symbols, ..usage::reached(&graph, &weak_places) };
        usage::add_usual(thread, &self.rules, &self.hooks, &named, &mut usage);
        Shaken { needs_compiler, usage, explanations, map }
    }

    /// A search that has yet to follow its roots.
    fn shaker<'a>(&'a self, thread: &'a Thread, options: &LinkOptions) -> Shaker<'a> {
        let mut shaker = Shaker {
            thread,
            rules: &self.rules,
            objects: &self.objects,
            symbols: &self.symbols,
            slim_primitives: funcl_rt::primitives::ALL.len(),
            follows_compiler: true,
            graph: Graph::default(),
            weak_places: Vec::new(),
            lookup: None,
        };
        let meanings = |symbol: &SymbolName| self.symbols.meanings(&symbol.package, &symbol.name);
        (0..self.objects.len() as u32).for_each(|index| shaker.add_steps(ObjectId(index)));
        shaker.add_roots(Root::Entry, options.entry.iter().flat_map(meanings));
        shaker.add_roots(Root::Keep, options.keep.iter().flat_map(|keep| self.kept_by(keep)));
        shaker.add_runtime(&self.hooks);
        shaker
    }

    fn search<'a>(&'a self, thread: &'a Thread, options: &LinkOptions) -> Shaker<'a> {
        let mut shaker = self.shaker(thread, options);
        shaker.add_rules();
        shaker.follow_all(options.shake);
        if options.shake {
            shaker.keep_external_names();
        } else {
            shaker.add_roots(Root::Library, self.found_by_the_library());
        }
        shaker.follow_all(options.shake);
        shaker
    }

    /// What the narrow lookups can find, other than the entry and the symbols that the program has already.
    fn found_by_the_library(&self) -> impl Iterator<Item = Value> {
        let has_contents = |record: &Value| {
            record.slot(slot::symbol::FUNCTION) != Value::UNBOUND
                || [slot::symbol::PLIST, slot::symbol::INFO].iter().any(|&index| !record.slot(index).is_nil())
        };
        let keywords = self.symbols.all.iter().map(|it| it.record).filter(|&record| self.symbols.is_keyword(record));
        let defined_later = self.objects.iter().flat_map(|linked| linked.format_functions(&self.rules));
        self.rules.roots.iter().copied().chain(keywords.filter(has_contents)).chain(defined_later)
    }
}

impl Shaker<'_> {
    /// The compiler reads everything.
    fn add_rules(&mut self) {
        let root = self.graph.add_root(Root::Runtime);
        for (readers, index) in self.rules.readers.iter().zip(0..) {
            for reader in readers.items().map(Node::Value).chain([Node::Compiler]) {
                self.graph.need_when(root, [reader], Node::Rule(RuleId(index)));
            }
        }
    }

    fn add_roots(&mut self, root: Root, values: impl Iterator<Item = Value>) {
        let root = self.graph.add_root(root);
        values.for_each(|value| self.need_value(root, value));
    }

    fn add_runtime(&mut self, hooks: &[Value]) {
        let (globals, name_pool) =
            (self.thread.lock_heap().globals().to_vector().values(), self.thread.lock_heap().global(Global::NamePool));
        let values = [Value::NIL.record()].into_iter().chain(hooks.iter().copied().chain(globals));
        self.add_roots(Root::Runtime, values.filter(|&value| value != name_pool));
    }

    /// Lets a program that `--shake` has cut down still read the public symbols, and so learn what to `--keep`.
    fn keep_external_names(&mut self) {
        if self.lookup.is_some() {
            let root = self.graph.add_root(Root::Lookup);
            let external = self.symbols.all.iter().filter(|it| it.status == Status::External);
            external
                .filter(|it| !self.symbols.is_keyword(it.record))
                .for_each(|it| self.graph.need(root, Node::Name(it.record)));
        }
    }

    fn keep_all(&mut self) {
        self.add_roots(Root::Lookup, self.symbols.all.iter().map(|presence| presence.record));
        self.follow_all(true);
    }

    /// The compiler finds the library's macros and functions by name.
    fn follow_compiler(&mut self) {
        let library = self.symbols.all.iter().filter(|presence| self.symbols.is_library_package(presence.package));
        library.for_each(|presence| self.need_value(Node::Compiler, presence.record));
    }

    /// Once symbols can be found by name the rest is kept anyway, so the compiler is followed only if it must be.
    fn follow_all(&mut self, is_exhaustive: bool) {
        while let Some(node) = self.graph.next_pending() {
            match node {
                Node::Value(value) => self.follow_value(value),
                Node::Name(record) => self.follow_name(record),
                Node::AllNames => self.symbols.all.iter().for_each(|it| self.graph.need(node, Node::Name(it.record))),
                Node::Code(block) => self.follow_code(block),
                Node::Step(object, index) => self.follow_step(object, index),
                Node::Constant(object, constant) => self.follow_constant(object, constant),
                Node::Compiler if self.follows_compiler => self.follow_compiler(),
                Node::Compiler | Node::Root(_) | Node::Rule(_) => {}
            }
            if !is_exhaustive && self.lookup.is_some() && self.graph.has(Node::Compiler) {
                return;
            }
        }
    }
}
