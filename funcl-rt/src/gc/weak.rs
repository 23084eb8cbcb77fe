//! Weak vectors, of which weak pointers, weak hash tables and finalizers are made.
//!
//! A weak vector is a simple vector of pairs, each a key and a value. A full collection keeps a pair only while its
//! [`Weakness`] holds, and otherwise puts the unbound marker in both places. A minor collection keeps every pair.
//! A vector of one pair is a weak pointer, whose breaking the program may be waiting for.
//!
//! A guard is a pair that hands its key back instead: once nothing else leads to the key, the value becomes
//! [`DROPPED`]. That is how the library gets to write out and close a stream that the program has lost.

use crate::heap::{Heap, Place};
use crate::value::{Value, Vector};
use funcl_abi::{Weakness, slot};

const DROPPED: Value = Value::fixnum(1);

/// What a full collection has met that the library must hear of.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    pub has_weak_pointers: bool,
    pub has_dropped_keys: bool,
}

/// What weak vectors need of a marker.
pub(super) trait Tracer {
    /// Whether the value cannot die, or has been traced.
    fn is_live(&self, value: Value) -> bool;
    /// Traces all that a word of a live weak vector leads to. It may meet more weak vectors.
    fn keep(&mut self, word: Place);
    /// The weak vectors that have been met since the last call.
    fn take_weak_vectors(&mut self) -> Vec<Place>;
}

fn pairs(vector: Place) -> impl ExactSizeIterator<Item = (Weakness, Place)> {
    let weakness = Weakness::of_header(vector.get().bits()).expect("the vector is weak");
    let length = vector.plus(slot::vector::LENGTH).get().to_index();
    (0..length / 2).map(move |pair| (weakness, vector.plus(slot::vector::DATA + 2 * pair)))
}

fn is_weak_pointer(vector: Place) -> bool {
    pairs(vector).len() == 1 && Weakness::of_header(vector.get().bits()) != Some(Weakness::Guard)
}

/// Settles the weak vectors, once all else is traced. No weak reference leads to a key that a guard hands back.
pub(super) fn settle(tracer: &mut impl Tracer) -> Findings {
    let mut findings = Findings::default();
    loop {
        let mut dropped = lost_pairs(tracer, &mut findings);
        dropped.retain(|&(weakness, key)| {
            if weakness != Weakness::Guard {
                key.set(Value::UNBOUND);
                key.plus(1).set(Value::UNBOUND);
            }
            weakness == Weakness::Guard
        });
        if dropped.is_empty() {
            return findings;
        }
        findings.has_dropped_keys = true;
        for (_, key) in dropped {
            key.plus(1).set(DROPPED);
            tracer.keep(key);
        }
    }
}

/// Keeps the pairs that stay, and returns the rest. Keeping one pair can save another, so it goes round until none is
/// saved, in each direction by turns, which settles a chain of either order in two rounds.
fn lost_pairs(tracer: &mut impl Tracer, findings: &mut Findings) -> Vec<(Weakness, Place)> {
    let mut doubtful = Vec::new();
    loop {
        for vector in tracer.take_weak_vectors() {
            findings.has_weak_pointers |= is_weak_pointer(vector);
            doubtful.extend(pairs(vector));
        }
        let before = doubtful.len();
        doubtful.retain(|&(weakness, key)| {
            let stays = weakness.keeps(tracer.is_live(key.get()), tracer.is_live(key.plus(1).get()));
            if stays {
                tracer.keep(key);
                tracer.keep(key.plus(1));
            }
            !stays
        });
        if doubtful.len() == before {
            return doubtful;
        }
        doubtful.reverse();
    }
}

/// Makes a new simple vector of even length weak. `weakness` is the number of a [`Weakness`].
pub(crate) fn weaken(heap: &mut Heap, vector: Vector, weakness: usize) {
    let start = Place(vector.value().address());
    start.set_bits(vector.value().header() | (weakness as u64) << 32);
    heap.policy.has_weak_pointers |= is_weak_pointer(start);
}
