//! Folds the parts of an object's graph that nothing shares into trees, which are small and quick to load.

use std::collections::HashMap;

use crate::tree::write_number;
use crate::{Constant, ConstantId, Item, Object};

/// Fewer nodes than this are not worth a tree.
const SMALLEST_TREE: usize = 6;
/// So many conses stay at the head of a list that a step or a block names, since the linker reads them.
const VISIBLE_CONSES: usize = 3;

/// Also drops the constants that nothing reaches, and numbers the rest afresh.
pub fn pack(object: &mut Object) {
    let mut roots = Vec::new();
    for_each_root(object, &mut |id| roots.push(*id));
    let mut packer = Packer::new(object, &roots);
    roots.iter().for_each(|&root| packer.keep(root));
    let mut constants = Vec::new();
    while let Some(&id) = packer.kept.get(constants.len()) {
        let mut constant = if packer.is_worth_a_tree(id) { packer.tree(id) } else { packer.object[id].clone() };
        for_each_part(&mut constant, &mut |part| {
            packer.keep(*part);
            *part = packer.new_id(*part);
        });
        constants.push(constant);
    }
    let new_ids = packer.new_ids;
    for_each_root(object, &mut |id| *id = new_ids[id.0 as usize].expect("every root is kept"));
    object.constants = constants;
}

fn for_each_root(object: &mut Object, visit: &mut dyn FnMut(&mut ConstantId)) {
    for step in &mut object.steps {
        [&mut step.function].into_iter().chain(&mut step.arguments).chain(&mut step.result).for_each(&mut *visit);
    }
    object.blocks.iter_mut().flat_map(|block| &mut block.references).for_each(&mut *visit);
    object.definitions.functions.iter_mut().chain(&mut object.definitions.variables).for_each(visit);
}

/// As [`Object::parts`], except that the references of a function are roots.
fn for_each_part(constant: &mut Constant, visit: &mut dyn FnMut(&mut ConstantId)) {
    match constant {
        Constant::Ratio { numerator: first, denominator: second }
        | Constant::Complex { real: first, imaginary: second }
        | Constant::Cons { car: first, cdr: second } => [first, second].into_iter().for_each(visit),
        Constant::SetfRecord(part) | Constant::Array { data: part, .. } | Constant::Layout { name: part, .. } => {
            visit(part);
        }
        Constant::Vector(parts) | Constant::Structure { parts, .. } => parts.iter_mut().for_each(visit),
        Constant::Tree { parts, .. } => parts.iter_mut().for_each(visit),
        _ => {}
    }
}

struct Packer<'a> {
    object: &'a Object,
    /// How often each constant is named. One that must stay as it is counts as shared.
    uses: Vec<u8>,
    /// The constants that stay or become trees, in their new order.
    kept: Vec<ConstantId>,
    new_ids: Vec<Option<ConstantId>>,
}

/// What the writer of a tree has yet to do.
enum Task<'a> {
    Descend(ConstantId),
    Write(Item<'a>),
}

impl<'a> Packer<'a> {
    fn new(object: &'a Object, roots: &[ConstantId]) -> Self {
        let count = object.constants.len();
        let mut uses = vec![0u8; count];
        let ids = (0..count as u32).map(ConstantId).filter(|&id| !matches!(object[id], Constant::Function(_)));
        for part in ids.flat_map(|id| object.parts(id)).chain(roots.iter().copied()) {
            uses[part.0 as usize] = uses[part.0 as usize].saturating_add(1);
        }
        for mut id in roots.iter().copied() {
            for _ in 0..VISIBLE_CONSES {
                let Constant::Cons { cdr, .. } = object[id] else { break };
                uses[std::mem::replace(&mut id, cdr).0 as usize] = u8::MAX;
            }
        }
        Packer { object, uses, kept: Vec::new(), new_ids: vec![None; count] }
    }

    fn keep(&mut self, id: ConstantId) {
        if self.new_ids[id.0 as usize].is_none() {
            self.new_ids[id.0 as usize] = Some(ConstantId(self.kept.len() as u32));
            self.kept.push(id);
        }
    }

    fn new_id(&self, id: ConstantId) -> ConstantId {
        self.new_ids[id.0 as usize].expect("it is kept")
    }

    /// Whether it can lie inside a tree.
    fn is_branch(&self, id: ConstantId) -> bool {
        use Constant::{Array, Cons, RawVector, String, Structure, Vector};
        self.uses[id.0 as usize] == 1
            && matches!(
                self.object[id],
                Cons { .. } | Vector(_) | String(_) | RawVector { .. } | Array { .. } | Structure { .. }
            )
    }

    /// If an array is not, its elements are not either, since the array is made from them.
    fn is_worth_a_tree(&mut self, id: ConstantId) -> bool {
        let (mut nodes, mut next) = (vec![id], 0);
        while next < nodes.len() && nodes.len() < SMALLEST_TREE {
            if self.is_branch(nodes[next]) {
                nodes.extend(self.object.parts(nodes[next]).take(SMALLEST_TREE));
            }
            next += 1;
        }
        if let (Constant::Array { data, .. }, ..SMALLEST_TREE) = (&self.object[id], nodes.len()) {
            self.uses[data.0 as usize] = u8::MAX;
        }
        nodes.len() >= SMALLEST_TREE
    }

    fn tree(&self, root: ConstantId) -> Constant {
        let (mut items, mut parts, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        let mut tasks = vec![Task::Descend(root)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Write(item) => item.write(&mut items),
                Task::Descend(id) if self.is_branch(id) => self.open(id, &mut tasks, &mut items),
                Task::Descend(id) => match self.object[id] {
                    Constant::Immediate(bits) => Item::Immediate(bits).write(&mut items),
                    _ => {
                        let place = places.entry(id).or_insert_with(|| {
                            parts.push(id);
                            parts.len() - 1
                        });
                        Item::Part(*place).write(&mut items);
                    }
                },
            }
        }
        Constant::Tree { parts: parts.into(), items: items.into() }
    }

    /// Writes what comes before the parts of a branch, and adds the tasks for the rest.
    fn open(&self, id: ConstantId, tasks: &mut Vec<Task<'a>>, items: &mut Vec<u8>) {
        let mut parts: Vec<ConstantId> = self.object.parts(id).collect();
        let last = match self.object[id] {
            Constant::Cons { .. } => {
                while let Some(tail) =
                    parts.pop_if(|&mut it| self.is_branch(it) && matches!(self.object[it], Constant::Cons { .. }))
                {
                    parts.extend(self.object.parts(tail));
                }
                Item::List(parts.len() - 1)
            }
            Constant::String(ref text) => {
                Item::String(text.0.len()).write(items);
                return text.0.iter().for_each(|&code| write_number(code.into(), items));
            }
            Constant::RawVector { kind, length, ref bytes } => Item::RawVector { kind, length, bytes },
            Constant::Array { ref dimensions, .. } => {
                dimensions.iter().for_each(|size| Item::Immediate(size << 1).write(items));
                Item::Array(dimensions.len())
            }
            Constant::Structure { raw_start, raw_count, .. } => {
                Item::Structure { slots: parts.len() - 1, raw_start, raw_count }
            }
            _ => Item::Vector(parts.len()),
        };
        tasks.push(Task::Write(last));
        tasks.extend(parts.into_iter().rev().map(Task::Descend));
    }
}
