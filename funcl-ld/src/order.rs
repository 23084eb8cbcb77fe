//! The order in which linked objects run.
//!
//! An object follows its recorded predecessors, then the definers of the packages that it names, then the definers
//! of the functions and variables that it names. Where these form a cycle, the weakest kind gives way within that
//! cycle. Ties keep the order given.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use funcl_fco::{Constant, ConstantId, Name, Object, SourceHash};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// Something that one object provides and another needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need<'a> {
    Source(SourceHash),
    Package(&'a Name),
    Symbol { package: &'a Name, name: &'a Name, is_setf: bool },
}

impl<'a> Need<'a> {
    const STRONGEST: u8 = 2;

    fn strength(self) -> u8 {
        match self {
            Need::Source(_) => Self::STRONGEST,
            Need::Package(_) => 1,
            Need::Symbol { .. } => 0,
        }
    }

    fn of_symbol(object: &'a Object, id: ConstantId) -> Option<Self> {
        let (id, is_setf) = if let Constant::SetfRecord(symbol) = object[id] { (symbol, true) } else { (id, false) };
        let Constant::Symbol { package, name } = &object[id] else { return None };
        Some(Need::Symbol { package: &object[*package], name, is_setf })
    }
}

fn provided(object: &Object) -> impl Iterator<Item = Need<'_>> {
    let defined = &object.definitions;
    let symbols = defined.functions.iter().chain(&defined.variables).filter_map(|&id| Need::of_symbol(object, id));
    symbols.chain(defined.packages.iter().map(Need::Package)).chain([Need::Source(object.source_hash)])
}

fn needed(object: &Object) -> impl Iterator<Item = Need<'_>> {
    let symbols = (0..object.constants.len() as u32).filter_map(|index| Need::of_symbol(object, ConstantId(index)));
    symbols.chain(object.packages.iter().map(Need::Package))
}

/// Leaves out those that the last one in the link follows too. Each file of a series records all before it, which would
/// make a quadratic number of edges.
fn direct_predecessors<'a>(object: &'a Object, find: impl Fn(SourceHash) -> Option<&'a Object>) -> &'a [SourceHash] {
    let all = &object.predecessors;
    let last = all.iter().enumerate().rev().find_map(|(index, &hash)| Some((&all[..index], find(hash)?)));
    let implied =
        last.map_or(0, |(earlier, last)| earlier.iter().zip(&last.predecessors).take_while(|(a, b)| a == b).count());
    &all[implied..]
}

/// An edge goes from the object that runs earlier, and has the strength of the strongest need between the two.
type Graph = DiGraphMap<usize, u8>;

/// Returns the indices of `objects` in the order that they run in.
pub fn link_order(objects: &[Object]) -> Vec<usize> {
    // A later definition is a redefinition, which the users of the first need not wait for.
    let mut providers = FxHashMap::default();
    for (index, object) in objects.iter().enumerate() {
        for need in provided(object) {
            providers.entry(need).or_insert(index);
        }
    }
    let mut graph = Graph::new();
    for (index, object) in objects.iter().enumerate() {
        let find = |hash| providers.get(&Need::Source(hash)).filter(|&&other| other != index).map(|&it| &objects[it]);
        for need in needed(object).chain(direct_predecessors(object, find).iter().copied().map(Need::Source)) {
            if let Some(&provider) = providers.get(&need).filter(|&&provider| provider != index) {
                let known = graph.edge_weight(provider, index).copied().unwrap_or(0);
                graph.add_edge(provider, index, known.max(need.strength()));
            }
        }
    }
    sort(&graph, (0..objects.len()).collect(), 0)
}

/// Orders `members`, which ascend, by the edges among them that have at least that strength.
fn sort(whole: &Graph, members: Vec<usize>, strength: u8) -> Vec<usize> {
    if members.len() == 1 || strength > Need::STRONGEST {
        return members;
    }
    let graph = subgraph(whole, &members, strength);
    let mut cycles = kosaraju_scc(&graph);
    cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
    cycles.sort_unstable();
    let cycle_of: FxHashMap<usize, usize> =
        cycles.iter().enumerate().flat_map(|(index, cycle)| cycle.iter().map(move |&member| (member, index))).collect();

    let mut followers = vec![Vec::new(); cycles.len()];
    let mut waiting = vec![0; cycles.len()];
    for (earlier, later, _) in graph.all_edges().filter(|(from, to, _)| cycle_of[from] != cycle_of[to]) {
        followers[cycle_of[&earlier]].push(cycle_of[&later]);
        waiting[cycle_of[&later]] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..cycles.len()).filter(|&cycle| waiting[cycle] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(cycle)) = ready.pop() {
        order.extend(sort(whole, std::mem::take(&mut cycles[cycle]), strength + 1));
        for &follower in &followers[cycle] {
            waiting[follower] -= 1;
            if waiting[follower] == 0 {
                ready.push(Reverse(follower));
            }
        }
    }
    order
}

fn subgraph(whole: &Graph, members: &[usize], strength: u8) -> Graph {
    let included: FxHashSet<_> = members.iter().collect();
    let edges = members.iter().flat_map(|&member| whole.edges(member));
    let mut graph = Graph::from_edges(edges.filter(|(_, to, weight)| **weight >= strength && included.contains(to)));
    for &member in members {
        graph.add_node(member);
    }
    graph
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An object whose source hash is `hash`. It defines and names functions, each called by one letter.
    fn object(hash: i64, predecessors: &[i64], defines: &str, names: &str) -> Object {
        let predecessors = predecessors.iter().copied().map(SourceHash).collect();
        let mut object = Object { source_hash: SourceHash(hash), predecessors, ..Object::default() };
        for letter in defines.chars().chain(names.chars()) {
            let symbol = object.add_symbol("P".into(), Name(vec![letter.into()]));
            if defines.contains(letter) {
                object.definitions.functions.push(symbol);
            }
        }
        object
    }

    #[test]
    fn a_definer_goes_before_its_users_and_ties_stay() {
        let objects = [object(0, &[], "", "f"), object(1, &[], "g", ""), object(2, &[], "f", "")];
        assert_eq!(link_order(&objects), [1, 2, 0]);
    }

    #[test]
    fn a_cycle_keeps_the_order_given() {
        let objects = [object(0, &[], "", "g"), object(1, &[], "f", "g"), object(2, &[], "g", "f")];
        assert_eq!(link_order(&objects), [1, 2, 0]);
    }

    #[test]
    fn a_predecessor_outranks_a_definition() {
        assert_eq!(link_order(&[object(0, &[1], "f", ""), object(1, &[], "", "f")]), [1, 0]);
    }

    #[test]
    fn a_series_keeps_its_order_without_one_of_its_files() {
        let objects =
            [object(4, &[0, 1, 2, 3], "", ""), object(2, &[0], "", ""), object(1, &[], "", ""), object(0, &[], "", "")];
        assert_eq!(link_order(&objects), [2, 3, 1, 0]);
    }

    #[test]
    fn a_package_outranks_a_definition() {
        let mut objects = [object(0, &[], "f", ""), object(1, &[], "", "f")];
        objects[1].definitions.packages.push("P".into());
        assert_eq!(link_order(&objects), [1, 0]);
    }

    #[test]
    fn a_redefinition_stays_after_the_users_of_the_first() {
        let objects = [object(0, &[], "f", ""), object(1, &[], "", "f"), object(2, &[], "f", "")];
        assert_eq!(link_order(&objects), [0, 1, 2]);
    }
}
