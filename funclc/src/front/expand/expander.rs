//! The state of one expansion, and its access to the Lisp heap.

use cranelift_entity::{EntitySet, PrimaryMap};
use funcl_abi::slot;
use funcl_rt::{Handle, Thread, Unwind, Value};
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::diagnostics::Outcome;
use super::known::Knowledge;
use super::literals::Literals;
use super::scope::{Chain, FunctionName, Scope};
use super::types::TypeCache;
use super::vocabulary::{Vocabulary, Words};
use super::{Expanded, LiteralSource, Options};
use crate::middle::ast::{
    Conflict, Constant, ExitId, FunctionId, Lambda, LiteralId, Node, Notes, Position, Unit, VariableId,
};
use crate::middle::types::Type;

pub struct Expander<'a> {
    pub thread: &'a mut Thread,
    pub options: Options,
    pub vocabulary: &'static Vocabulary,
    pub words: &'static Words,
    /// Whether the proclaimed `safety` is positive.
    globally_safe: bool,
    /// The proclaimed level of `debug`.
    pub global_debug: i64,
    pub notes: Option<Notes>,
    /// The label of the outermost named function around this point.
    pub user: Option<Constant>,
    /// Whether a file is being read, so that forms may have positions.
    pub has_source: bool,
    /// Whether this is part of a compilation, which warns of more than `eval` does.
    pub warns: bool,
    pub conflicts: Vec<Conflict>,
    /// That of the innermost form that has one.
    pub position: Position,
    /// Whether the proclaimed `funcl:optimizer` is positive.
    pub optimizes: bool,
    pub not_inlined: Option<FxHashSet<LiteralId>>,
    /// The forms around the unit.
    pub outer_forms: Chain<Handle>,
    /// The forms being expanded, outermost first.
    pub forms: Vec<Handle>,
    pub functions: PrimaryMap<FunctionId, Lambda>,
    pub variables: PrimaryMap<VariableId, Type>,
    pub exits: PrimaryMap<ExitId, Constant>,
    pub used_functions: EntitySet<FunctionId>,
    pub used_variables: EntitySet<VariableId>,
    pub used_exits: EntitySet<ExitId>,
    pub literals: Literals,
    pub types: TypeCache,
    pub knowledge: Knowledge,
    pub noted_functions: FxHashSet<FunctionName>,
    pub undefined: Vec<Handle>,
    /// How many expansions of the program's macros and types enclose this point.
    pub macro_depth: usize,
    /// The keys and the names that [`Expander::note_assumption`] has had.
    assumptions: FxHashSet<(Value, Value)>,
}

impl<'a> Expander<'a> {
    pub fn new(thread: &'a mut Thread, outer_forms: Chain<Handle>, options: Options) -> Self {
        let vocabulary = Vocabulary::get(thread);
        let words = &vocabulary.words;
        let is_set = |name| !options.minimal && ![Value::NIL, Value::UNBOUND].contains(&thread.symbol_value(name));
        let policy = thread.symbol_value(words.policy);
        let level = |quality| {
            let entry = policy.items().find(|entry| entry.car() == quality);
            limited_level(thread, words, quality, entry.and_then(|entry| entry.cdr().as_fixnum()).unwrap_or(1))
        };
        let [safety, optimizer, debug] = [words.safety, words.optimizer, words.debug].map(level);
        Expander {
            has_source: is_set(words.source_text),
            warns: is_set(words.compilation),
            notes: is_set(words.describing_code).then(Notes::default),
            user: None,
            position: Position::default(),
            thread,
            options,
            vocabulary,
            words,
            globally_safe: safety > 0,
            optimizes: optimizer > 0,
            not_inlined: Some(FxHashSet::default()),
            global_debug: debug,
            outer_forms,
            forms: Vec::new(),
            functions: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            exits: PrimaryMap::new(),
            used_functions: EntitySet::new(),
            used_variables: EntitySet::new(),
            used_exits: EntitySet::new(),
            literals: Literals::default(),
            types: TypeCache::default(),
            knowledge: Knowledge::default(),
            noted_functions: FxHashSet::default(),
            undefined: Vec::new(),
            conflicts: Vec::new(),
            macro_depth: 0,
            assumptions: FxHashSet::default(),
        }
    }

    /// Makes the unit whose root `define` fills in. If an assignment refutes what was taken for the value of a
    /// variable, it starts again and takes nothing for granted.
    pub fn run(
        thread: &mut Thread,
        outer_forms: &Chain<Handle>,
        options: Options,
        define: impl Fn(&mut Expander, FunctionId) -> Outcome<()>,
    ) -> Result<Expanded, Unwind> {
        let mut knowledge = Knowledge::default();
        loop {
            let mut expander = Expander { knowledge, ..Expander::new(thread, outer_forms.clone(), options) };
            expander.locate_unit()?;
            expander.note_enclosing_macros();
            let root = expander.new_function();
            if let Err(failure) = define(&mut expander, root) {
                expander.functions[root].body = expander.recover(failure)?;
                expander.functions[root].rest = Some(expander.temporary());
            }
            if !expander.knowledge.is_refuted() {
                return Ok(expander.finish(root));
            }
            knowledge = Knowledge::disabled();
        }
    }

    fn finish(self, root: FunctionId) -> Expanded {
        let structure_name = |(id, source): (_, &LiteralSource)| match *source {
            LiteralSource::Layout { name, .. } => Some((id, format!("{:?}", self.get(name)))),
            _ => None,
        };
        let structure_names = self.warns.then(|| self.literals.sources.iter().filter_map(structure_name).collect());
        let Expander { functions, variables, exits, literals, undefined, options, optimizes, notes, conflicts, .. } =
            self;
        let unit = Unit {
            functions,
            variables,
            literals: literals.table,
            exits,
            root,
            runs_once: options.runs_once,
            is_routine: false,
            not_inlined: self.not_inlined,
            likely_float: literals.widest_float,
            notes,
            structure_names,
            conflicts,
            optimizes,
        };
        Expanded { unit, literals: literals.sources, undefined }
    }

    /// A nameless function of no arguments, to be filled in.
    pub fn new_function(&mut self) -> FunctionId {
        let (required, optional, position) = (Vec::new(), Vec::new(), self.position);
        self.functions.push(Lambda {
            name: Constant::NIL,
            position,
            required,
            optional,
            rest: None,
            keys: None,
            ensures_result: false,
            inlined: None,
            tracer: None,
            stays_apart: false,
            body: Node::NIL,
        })
    }

    pub fn temporary(&mut self) -> VariableId {
        self.variables.push(Type::ANY)
    }

    pub fn is_safe(&self, scope: &Scope) -> bool {
        scope.safe.unwrap_or(self.globally_safe)
    }

    pub fn debug_level(&self, declarations: &Declarations, scope: &Scope) -> i64 {
        declarations.debug.or(scope.debug).unwrap_or(self.global_debug)
    }

    pub fn get(&self, handle: Handle) -> Value {
        self.thread.get(handle)
    }

    pub fn root(&mut self, value: Value) -> Handle {
        self.thread.root(value)
    }

    /// The elements of a proper list.
    pub fn elements(&mut self, list: Value) -> Option<Vec<Handle>> {
        let mut handles = Vec::with_capacity(list.proper_length()?);
        handles.extend(list.items().map(|item| self.thread.root(item)));
        Some(handles)
    }

    /// A new list of `head` and then `tail`.
    pub fn make_form(&mut self, head: &[Value], tail: &[Handle]) -> Handle {
        let items: Vec<Value> = head.iter().copied().chain(tail.iter().map(|&item| self.get(item))).collect();
        let form = self.thread.list(&items);
        self.root(form)
    }

    /// The `x` of `(operator x)`.
    pub fn sole_argument(&self, form: Value, operator: Value) -> Option<Value> {
        let (argument, rest) = form.cdr().as_cons()?;
        (form.car() == operator && rest.is_nil()).then_some(argument)
    }

    pub fn function_name(&self, name: Value) -> Option<FunctionName> {
        if name.is_symbol() {
            return Some(FunctionName::plain(name));
        }
        let symbol = self.sole_argument(name, self.words.setf).filter(|symbol| symbol.is_symbol())?;
        Some(FunctionName { symbol, setf: true })
    }

    /// The symbol or the list that `name` stands for.
    pub fn name_object(&mut self, name: FunctionName) -> Value {
        if name.setf { self.thread.list(&[self.words.setf, name.symbol]) } else { name.symbol }
    }

    /// The symbol that holds the cell and the facts of a global function.
    pub fn record(&mut self, name: FunctionName) -> Value {
        if name.setf { self.thread.lock().setf_record(name.symbol) } else { name.symbol }
    }

    pub fn fact(&self, symbol: Value, key: Value) -> Option<Value> {
        Some(self.thread.lock_heap().info(symbol, key)).filter(|fact| !fact.is_nil())
    }

    pub fn function_fact(&mut self, name: FunctionName, key: Value) -> Option<Value> {
        let record = self.record(name);
        self.fact(record, key)
    }

    /// Has the object that is being compiled list the fingerprint that the symbol has under `key`. It calls no Lisp.
    pub fn note_assumption(&mut self, key: Value, symbol: Value) {
        let noted = self.thread.symbol_value(self.words.unit_definitions);
        if self.warns
            && (noted.is_nil() || noted.is_cons())
            && let Some(fingerprint) = self.fact(symbol, key)
            && self.assumptions.insert((key, symbol))
        {
            let entry = self.thread.dotted_list(&[self.words.assumption, key, symbol], fingerprint);
            let noted = self.thread.cons(entry, noted);
            self.thread.set_symbol_value(self.words.unit_definitions, noted);
        }
    }

    pub fn is_keyword(&self, symbol: Value) -> bool {
        home(symbol) == home(self.words.allow_other_keys)
    }

    /// Whether the symbol belongs to the library, whose proclamations are trusted and whose functions never change.
    pub fn is_library_symbol(&self, symbol: Value) -> bool {
        [self.words.setf, self.words.named_lambda].map(home).contains(&home(symbol))
    }

    pub fn environment_list(&self, scope: &Scope) -> Value {
        scope.list.map_or(Value::NIL, |list| self.get(list))
    }

    /// Adds `(kind name . datum)` to the environment that macros see.
    pub fn publish(&mut self, scope: &mut Scope, kind: Value, name: Value, datum: Value) {
        let entry = self.thread.dotted_list(&[kind, name], datum);
        let list = self.thread.cons(entry, self.environment_list(scope));
        scope.list = Some(self.root(list));
    }
}

/// The level of an optimisation quality, within what `*policy-limits*` allows: each entry is `(quality least . most)`.
pub fn limited_level(thread: &Thread, words: &Words, quality: Value, level: i64) -> i64 {
    let limits = thread.symbol_value(words.policy_limits).items().find(|entry| entry.car() == quality);
    limits.map_or(level, |entry| level.max(entry.cdr().car().to_fixnum()).min(entry.cdr().cdr().to_fixnum()))
}

pub fn home(symbol: Value) -> Value {
    symbol.record().slot(slot::symbol::PACKAGE)
}

pub fn has_flag(symbol: Value, flag: i64) -> bool {
    symbol.record().slot(slot::symbol::FLAGS).to_fixnum() & flag != 0
}

pub fn has_function(symbol: Value) -> bool {
    symbol.record().slot(slot::symbol::FUNCTION) != Value::UNBOUND
}
