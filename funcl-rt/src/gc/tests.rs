use crate::testing::with_thread;
use crate::{Thread, Value, gc};
use funcl_abi::{InstanceShape, Kind, ObjectType, slot};

#[test]
fn a_chain_that_overflows_the_stack_of_the_marker_is_kept_whole() {
    const LINKS: i64 = 700_000;
    with_thread(|thread| {
        let chain = thread.root(Value::NIL);
        for number in 0..LINKS {
            let leaf = if number % 2 == 0 { thread.list(&[Value::fixnum(number)]) } else { thread.integer(1 << 70) };
            let side = if number % 3 == 0 { thread.object(ObjectType::Box, &[leaf]) } else { thread.list(&[leaf]) };
            let link = thread.cons(thread.get(chain), side);
            thread.set(chain, link);
        }
        gc::collect(thread, true);
        super::verify::verify_heap(thread, "after");
        let mut link = thread.get(chain);
        for number in (0..LINKS).rev() {
            let leaf = if number % 3 == 0 { link.cdr().slot(slot::boxed::CONTENTS) } else { link.cdr().car() };
            let found = if number % 2 == 0 { leaf.car() } else { leaf };
            assert_eq!(found.as_i128(), Some(if number % 2 == 0 { number.into() } else { 1 << 70 }));
            link = link.car();
        }
    });
}

#[test]
fn long_lists_and_deep_trees_need_no_stack() {
    with_thread(|thread| {
        let list = (0..1_000_000).fold(Value::NIL, |rest, i| thread.cons(Value::fixnum(i), rest));
        let tree = (0..1_000_000).fold(Value::NIL, |inner, i| thread.cons(inner, Value::fixnum(i)));
        let (list, tree) = (thread.root(list), thread.root(tree));
        for full in [false, true] {
            assert!(gc::collect(thread, full));
            assert!(thread.get(list).items().map(Value::to_fixnum).eq((0..1_000_000).rev()));
            let nodes = std::iter::successors(thread.get(tree).as_cons(), |(inner, _)| inner.as_cons());
            assert!(nodes.map(|(_, number)| number.to_fixnum()).eq((0..1_000_000).rev()));
        }
    });
}

#[test]
fn garbage_is_freed_and_its_room_comes_back_cleared() {
    with_thread(|thread| {
        gc::collect(thread, true);
        let before = thread.heap_usage().bytes_in_use;
        let garbage = thread.vector(Kind::U8, 10 << 20);
        thread.bytes_mut(garbage).fill(0xFF);
        gc::collect(thread, true);
        assert_eq!(thread.heap_usage().bytes_in_use, before);
        let fresh = thread.vector(Kind::U8, 10 << 20);
        assert!(thread.bytes(fresh).iter().all(|&byte| byte == 0));
        assert!(!gc::make_room_for(thread, 1 << 50));
    });
}

#[test]
fn an_instance_keeps_its_layout_and_its_raw_words() {
    with_thread(|thread| {
        let name = thread.string("name");
        let layout = thread.lock().make_layout(name);
        let shape = InstanceShape { length: 3, raw_start: 1, raw_count: 1 };
        let instance = thread.instance(layout, shape);
        [1, 3].into_iter().for_each(|index| thread.store(instance, index, name));
        crate::heap::Place(instance.address()).plus(2).set(name);
        let instance = thread.root(instance);
        gc::collect(thread, true);
        let (instance, moved) = (thread.get(instance), layout.slot(slot::layout::NAME));
        assert!(layout.is(ObjectType::Layout) && !moved.is_young());
        assert_eq!(instance.words().skip(1).collect::<Vec<_>>(), [moved, name, moved].map(Value::bits));
    });
}

/// A graph whose nodes hold their number in their first value, and what each should point to.
struct Model {
    edges: Vec<Vec<Option<usize>>>,
    seed: u64,
}

fn value_slots(node: Value) -> Vec<usize> {
    if node.is_symbol() {
        return vec![slot::symbol::VALUE, slot::symbol::PLIST];
    }
    node.extent().value_slots().collect()
}

fn number(node: Value) -> Option<usize> {
    node.is_pointer().then(|| node.slot(value_slots(node)[0]).to_index())
}

impl Model {
    fn random(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn new_node(&mut self, thread: &mut Thread) -> Value {
        let node = match self.random(200) {
            0 => thread.vector(Kind::T, 1500).value(),
            1..20 => thread.lock().make_symbol(&format!("N{}", self.edges.len())),
            20..30 => thread.old_vector(Kind::T, 3).value(),
            30..100 => thread.vector(Kind::T, 2 + self.random(8)).value(),
            _ => thread.cons(Value::NIL, Value::NIL),
        };
        let slots = value_slots(node);
        node.set_slot(slots[0], Value::from_index(self.edges.len()));
        self.edges.push(vec![None; slots.len() - 1]);
        node
    }

    fn link(&mut self, thread: &mut Thread, from: Value, to: Value) {
        let slots = value_slots(from);
        let edge = self.random(slots.len() - 1);
        thread.store(from, slots[1 + edge], to);
        self.edges[number(from).unwrap()][edge] = number(to);
    }

    fn check(&self, mut pending: Vec<Value>) {
        let mut seen = vec![None; self.edges.len()];
        while let Some(node) = pending.pop() {
            let index = number(node).unwrap();
            if let Some(earlier) = seen[index].replace(node) {
                assert_eq!(earlier.bits(), node.bits(), "node {index} has one address");
                continue;
            }
            assert!(!node.is_young());
            assert!(!node.is_symbol() || node.symbol_name().text() == format!("N{index}"));
            let targets: Vec<Value> = value_slots(node)[1..].iter().map(|&slot| node.slot(slot)).collect();
            assert_eq!(targets.iter().map(|&target| number(target)).collect::<Vec<_>>(), self.edges[index]);
            pending.extend(targets.into_iter().filter(|target| target.is_pointer()));
        }
    }
}

#[test]
fn a_changing_graph_keeps_its_shape() {
    with_thread(|thread| {
        let mut model = Model { edges: Vec::new(), seed: 1 };
        let mut roots = Vec::new();
        for _ in 0..200 {
            let node = model.new_node(thread);
            roots.push((thread.root(node), number(node)));
        }
        for round in 0..100 {
            for _ in 0..150 {
                let (node, replaced) = (model.new_node(thread), model.random(roots.len()));
                let [from, to] = [(); 2].map(|()| thread.get(roots[model.random(roots.len())].0));
                model.link(thread, node, to);
                model.link(thread, from, node);
                thread.set(roots[replaced].0, node);
                roots[replaced].1 = number(node);
            }
            gc::collect(thread, round % 4 == 3);
            assert!(roots.iter().all(|&(root, expected)| number(thread.get(root)) == expected));
            model.check(roots.iter().map(|&(root, _)| thread.get(root)).collect());
        }
    });
}

#[test]
fn a_trial_gives_up_only_while_much_is_alive() {
    with_thread(|thread| {
        let list = (0..100_000).fold(Value::NIL, |rest, number| thread.cons(Value::fixnum(number), rest));
        let list = thread.root(list);
        super::collect(thread, true);
        let (before, trial_bytes) = (thread.lock_heap().old_bytes(), thread.lock_heap().old_bytes() - 800_000);
        thread.with_world_stopped(|thread| super::collect_everything(thread, Some(trial_bytes), 0, false));
        assert_eq!((thread.lock_heap().old_bytes(), thread.get(list).items().count()), (before, 100_000));
        thread.set(list, Value::NIL);
        thread.with_world_stopped(|thread| super::collect_everything(thread, Some(trial_bytes), 0, false));
        assert_eq!(thread.lock_heap().old_bytes(), before - 1_600_000);
    });
}
