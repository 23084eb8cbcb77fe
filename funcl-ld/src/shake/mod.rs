//! Leaves out what a program cannot reach.
//!
//! The search starts from the runtime, the top-level forms and the entry, and follows references. Packages keep nothing,
//! unless the program can find symbols by name. The library's [`rules`] say where a reference needs less than it seems
//! to. What was not found is then cut out of the heap and the objects.

mod format_calls;
mod graph;
mod heap;
mod map;
mod objects;
mod prune;
mod rules;
mod symbols;
mod undefined;
mod why;

use anyhow::Result;
use funcl_fco::Object;
use funcl_rt::symbols::{Global, Status};
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashSet;

use self::graph::{Graph, Node, ObjectId, Root};
use self::heap::Place;
use self::objects::Linked;
use self::prune::Pruner;
use self::rules::Rules;
use self::symbols::Symbols;
use crate::options::{Keep, LinkOptions, SymbolName};

pub struct Shaken {
    pub objects: Vec<(String, Object)>,
    pub needs_compiler: bool,
    /// What `--why` has to say.
    pub explanations: String,
    pub map: String,
}

/// A heap, and the objects that are to run in it. No Lisp may run while this lives.
pub struct Program {
    rules: Rules,
    objects: Vec<Linked>,
    symbols: Symbols,
    runtime_names: Vec<Value>,
    keyword_check: Value,
}

struct Shaker<'a> {
    thread: &'a Thread,
    rules: &'a Rules,
    objects: &'a [Linked],
    symbols: &'a Symbols,
    defined: FxHashSet<Value>,
    /// The primitives from this index on are not in the slim runtime.
    slim_primitives: usize,
    /// `:ALLOW-OTHER-KEYS`, which the code of a function that checks its keywords refers to.
    keyword_check: Value,
    graph: Graph,
    replaceable: Vec<(Place, Value)>,
    /// The first use that was found of a function that finds symbols by name, and that function's name.
    lookup: Option<(Node, Value)>,
    format_callables: Vec<Value>,
}

impl Program {
    pub fn new(thread: &mut Thread, objects: Vec<(String, Object)>) -> Result<Program> {
        let rules = Rules::of_library(thread)?;
        let objects = objects.into_iter().map(|(name, object)| Linked::new(thread, name, object)).collect();
        let runtime_names = funcl_rt::image::NAMES_IN_RUNTIME.iter().map(|name| thread.internal_symbol(name)).collect();
        let keyword_check = thread.keyword("ALLOW-OTHER-KEYS");
        Ok(Program { keyword_check, rules, objects, symbols: Symbols::of(thread), runtime_names })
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

    /// Cuts out what is not needed.
    pub fn shake(self, thread: &mut Thread, options: &LinkOptions) -> Shaken {
        let mut shaker = self.search(thread, options);
        let lookup = shaker.lookup_chain().filter(|_| !options.shake);
        if lookup.is_some() && (options.map || !options.why.is_empty()) {
            shaker.keep_all();
        }
        let explanations = options.why.iter().map(|symbol| shaker.why(symbol, lookup.as_deref())).collect();
        let map = if options.map { shaker.map() } else { String::new() };
        if lookup.is_some() {
            let objects = self.objects.into_iter().map(|linked| (linked.name, linked.object)).collect();
            return Shaken { objects, needs_compiler: true, explanations, map };
        }
        let Shaker { graph, replaceable, .. } = shaker;
        Pruner { graph: &graph, rules: &self.rules }.prune(thread, &self.symbols.packages, &replaceable);
        let pruned = |(linked, index): (Linked, u32)| linked.into_pruned(ObjectId(index), &graph, &self.rules);
        Shaken {
            objects: self.objects.into_iter().zip(0..).map(pruned).collect(),
            needs_compiler: graph.has(Node::Compiler),
            explanations,
            map,
        }
    }

    fn search<'a>(&'a self, thread: &'a Thread, options: &LinkOptions) -> Shaker<'a> {
        let mut shaker = Shaker {
            thread,
            rules: &self.rules,
            objects: &self.objects,
            symbols: &self.symbols,
            defined: objects::defined_symbols(&self.objects),
            slim_primitives: funcl_rt::primitives::all().len(),
            keyword_check: self.keyword_check,
            graph: Graph::default(),
            replaceable: Vec::new(),
            lookup: None,
            format_callables: Vec::new(),
        };
        let meanings = |symbol: &SymbolName| self.symbols.meanings(&symbol.package, &symbol.name);
        shaker.add_rules();
        (0..self.objects.len() as u32).for_each(|index| shaker.add_steps(ObjectId(index)));
        shaker.add_mentions(Root::Entry, options.entry.iter().flat_map(meanings));
        shaker.add_mentions(Root::Keep, options.keep.iter().flat_map(|keep| self.kept_by(keep)));
        shaker.add_runtime(&self.runtime_names);
        shaker.follow_all(options.shake);
        if options.shake {
            shaker.keep_external_names();
        } else {
            shaker.add_format_callables();
        }
        shaker.follow_all(options.shake);
        shaker
    }
}

impl Shaker<'_> {
    fn add_rules(&mut self) {
        let root = self.graph.add_root(Root::Runtime);
        for (conditions, index) in self.rules.conditions.iter().zip(0..) {
            conditions.iter().for_each(|&condition| self.graph.need_when(root, [condition], Node::Rule(index)));
        }
        for (&key, optional) in &self.rules.facts {
            self.graph.need_when(root, [optional.rule], Node::Fact(key));
        }
    }

    fn add_mentions(&mut self, root: Root, records: impl Iterator<Item = Value>) {
        let root = self.graph.add_root(root);
        records.for_each(|record| self.graph.need(root, Node::Mention(record)));
    }

    fn add_runtime(&mut self, names: &[Value]) {
        let root = self.graph.add_root(Root::Runtime);
        let (globals, name_pool) =
            (self.thread.heap.globals.to_vector().values(), self.thread.global(Global::NamePool));
        for &value in [Value::NIL.record()].iter().chain(names).chain(globals).filter(|&&value| value != name_pool) {
            self.need_value(root, value);
        }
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

    fn need_whole(&mut self, parent: Node, record: Value) {
        self.need_value(parent, record);
        self.graph.need(parent, Node::Function(record));
    }

    fn keep_all(&mut self) {
        let root = self.graph.add_root(Root::Lookup);
        self.symbols.all.iter().for_each(|presence| self.need_whole(root, presence.record));
        self.follow_all(true);
    }

    /// The compiler finds the library's macros and functions by name.
    fn follow_compiler(&mut self) {
        let library = self.symbols.all.iter().filter(|presence| self.symbols.is_library_package(presence.package));
        library.for_each(|presence| self.need_whole(Node::Compiler, presence.record));
    }

    /// Once symbols can be found by name the rest is kept anyway, so the compiler is followed only if it must be.
    fn follow_all(&mut self, is_exhaustive: bool) {
        while let Some(node) = self.graph.next_pending() {
            match node {
                Node::Value(value) => self.follow_value(value),
                Node::Name(name) => self.follow_name(name),
                Node::Function(record) => self.follow_function_cell(record),
                Node::Variable(record) => self.follow_value_cell(record),
                Node::Code(block) => self.follow_code(block),
                Node::Mention(record) => self.follow_mention(record),
                Node::Quoted(value) => self.follow_quoted(value),
                Node::Step(object, index) => self.follow_step(object, index),
                Node::Constant(object, constant) => self.follow_constant(object, constant),
                Node::ConstantName(object, constant) => self.follow_constant_name(object, constant),
                Node::Fact(key) => self.need_value(node, key),
                Node::Compiler => self.follow_compiler(),
                Node::Root(_) | Node::Rule(_) | Node::Directive(_) => {}
            }
            if !is_exhaustive && self.lookup.is_some() && self.graph.has(Node::Compiler) {
                return;
            }
        }
    }
}
