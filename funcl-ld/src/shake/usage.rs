//! Working out a program's [`Usage`].
//!
//! Any function of the library leads to most of the others, by way of errors and rare arguments. So what counts as
//! usual is the program's own code, the library's within a few calls of that, and what the library declares.

use std::collections::VecDeque;

use funcl_abi::{ObjectType, slot};
use funcl_rt::code::Block;
use funcl_rt::heap::Global;
use funcl_rt::target::trampolines;
use funcl_rt::{Thread, Value};

use super::graph::{Graph, Node};
use super::heap::{Place, facts, live_start};
use super::rules::Rules;
use crate::address_map::AddressMap;
use crate::image::{Demand, Usage};

/// How many calls into the library the program's own code is expected to go.
const USUAL_CALLS: u8 = 3;

/// What a search has found by following references alone, and not the compiler or a search by name. The heap has been
/// pruned, if it is to be.
pub(super) fn reached(graph: &Graph, weak_places: &[Place]) -> Usage {
    let mut usage = Usage::default();
    for node in graph.depth_first() {
        match node {
            Node::Value(value) if value.is(ObjectType::Symbol) => {
                usage.occasional_objects.extend([value, value.slot(slot::symbol::INFO)]);
            }
            Node::Value(value) => usage.occasional_objects.push(value),
            Node::Code(block) => _ = usage.blocks.insert(block, Demand::Occasional),
            _ => {}
        }
    }
    usage.occasional_objects.extend(weak_places.iter().map(|place| place.holder.slot(place.index)));
    usage
}

struct Walk<'a> {
    thread: &'a Thread,
    rules: &'a Rules,
    usage: &'a mut Usage,
    /// For each object, one more than the most calls that were left when it was followed.
    seen: AddressMap,
    pending: VecDeque<(Value, u8)>,
}

/// Adds what is usual to what was [`reached`]. The objects have been linked, and the program seeks the symbols in
/// `named` as it starts. The runtime seeks its `hooks` by name too.
pub(super) fn add_usual(thread: &Thread, rules: &Rules, hooks: &[Value], named: &[Value], usage: &mut Usage) {
    let heap = thread.lock_heap();
    let is_own = |value: &Value| code_of(thread, *value).is_some_and(|block| !block.is_library());
    let own: Vec<Value> = usage.occasional_objects.iter().copied().filter(is_own).collect();
    let declared: Vec<Value> = usage.occasional_objects.iter().copied().filter(|it| rules.usual.contains(it)).collect();
    usage.opens_libraries = rules.opening.iter().any(|name| usage.occasional_objects.contains(name));
    let named = || named.iter().filter(|value| value.is_symbol()).map(|symbol| symbol.record());
    let mut walk = Walk { thread, rules, usage, seen: AddressMap::default(), pending: VecDeque::new() };
    walk.seen.set(heap.global(Global::NamePool).address(), u32::MAX);
    walk.follow([heap.globals()], 0);
    walk.follow(named().chain(hooks.iter().copied()).map(|record| record.symbol_name().value()), 0);
    walk.follow(declared, 1);
    walk.follow([heap.global(Global::Routines)], 1);
    let common = walk.usage.usual_objects.len();
    walk.follow(named().chain([heap.global(Global::LinkedObjects)]).chain(own), USUAL_CALLS);
    // The search's order keeps together what is used together.
    let (seen, found) = (walk.seen, usage.usual_objects.split_off(common));
    usage
        .usual_objects
        .extend(usage.occasional_objects.iter().filter(|it| seen.get(it.address()).is_some()).chain(&found));
    // A search by name reads a package's table, and few of the symbols in it.
    for package in heap.packages() {
        usage.usual_objects.extend(package.extent().value_slots().map(|index| package.slot(index)));
    }
}

fn code_of(thread: &Thread, value: Value) -> Option<Block> {
    let entry = value.is(ObjectType::Function).then(|| value.entry()).filter(|&it| it != trampolines::PRIMITIVE)?;
    thread.lock_heap().code.block_at(entry)
}

impl Walk<'_> {
    fn follow(&mut self, roots: impl IntoIterator<Item = Value>, calls: u8) {
        for root in roots {
            self.follow_name_or_value(root, calls);
            while let Some((value, calls)) = self.pending.pop_front() {
                self.follow_value(value, calls);
            }
        }
    }

    fn need(&mut self, value: Value, calls: u8) {
        let is_new = value.is_pointer() && self.seen.get(value.address()).is_none_or(|seen| seen <= calls.into());
        if is_new && !self.rules.seldom.contains(&value) {
            self.seen.set(value.address(), u32::from(calls) + 1);
            self.pending.push_back((value, calls));
        }
    }

    /// Code uses the definitions of the symbols that it names. Data that holds a symbol seldom does.
    fn follow_name_or_value(&mut self, value: Value, calls: u8) {
        if !value.is(ObjectType::Symbol) {
            return self.need(value, calls);
        }
        self.usage.compiles |= calls == USUAL_CALLS && self.rules.compiling.contains(&value);
        for index in [slot::symbol::FUNCTION, slot::symbol::VALUE] {
            self.need(value.slot(index), calls);
        }
    }

    fn follow_value(&mut self, value: Value, calls: u8) {
        match value.object_type() {
            // Code compares layouts without reading what they describe.
            Some(ObjectType::Layout) => {}
            Some(ObjectType::Symbol) => {
                for (_, fact) in facts(value).filter(|(key, _)| self.rules.usual_facts.contains(key)) {
                    self.usage.usual_objects.push(value.slot(slot::symbol::INFO));
                    self.need(fact, calls.max(1));
                }
            }
            Some(ObjectType::Package) => {
                self.usage.usual_objects.push(value);
                (1..slot::package::PRIVATE).for_each(|index| self.need(value.slot(index), 0));
            }
            Some(ObjectType::Function) if value.entry() != trampolines::PRIMITIVE => {
                self.usage.usual_objects.push(value);
                if calls > 0 {
                    code_of(self.thread, value).inspect(|&block| self.follow_code(block, calls));
                    value.extent().value_slots().for_each(|index| self.need(value.slot(index), calls - 1));
                }
            }
            _ => {
                self.usage.usual_objects.push(value);
                value.extent().value_slots().for_each(|index| self.need(value.slot(index), calls));
            }
        }
    }

    fn follow_code(&mut self, block: Block, calls: u8) {
        let (demand, calls) = if block.is_library() { (Demand::Usual, calls - 1) } else { (Demand::Own, USUAL_CALLS) };
        if self.usage.blocks.insert(block, demand) != Some(Demand::Own) {
            let live_start = live_start(block);
            for site in block.relocations().filter(|site| site.offset as usize >= live_start) {
                self.follow_name_or_value(block.target_value(site.target), calls);
            }
        }
    }
}
