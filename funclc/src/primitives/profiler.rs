//! The sampling profiler. A sample is the return addresses of a stack, and becomes names before any code can be freed.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use funcl_rt::Value;
use funcl_rt::code::activations::{Activation, Activations};
use funcl_rt::heap::{Event, Heap, Observer};
use funcl_rt::sampling::{self, CodeIndex};
use funcl_rt::target::Context;
use funcl_rt::target::Frame;
use rustc_hash::FxHashMap;

/// The kernel may round it up to its tick.
const INTERVAL: Duration = Duration::from_millis(1);
/// Room for the samples between two collections. It is touched only as far as it is used.
const SAMPLE_WORDS: usize = 1 << 25;
/// A sample holds so many of the innermost frames, where a run of equal ones counts once.
const MOST_FRAMES: usize = 1024;
const LONGEST_WALK: usize = 8 * MOST_FRAMES;

struct Profile {
    code: CodeIndex,
    samples_time: bool,
    is_collecting: bool,
    /// Each sample is its addresses, innermost first, then a zero, and then its weight.
    samples: Vec<usize>,
    in_collector: usize,
    without_room: usize,
    /// The weight of each stack of names, which are outermost first.
    stacks: BTreeMap<Vec<String>, usize>,
}

/// The signal's handler never waits for it.
static PROFILE: Mutex<Option<Profile>> = Mutex::new(None);

fn profile() -> MutexGuard<'static, Option<Profile>> {
    PROFILE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Profile {
    /// `walk` passes addresses to its argument for as long as that returns true. This allocates nothing.
    fn add(&mut self, weight: usize, walk: impl FnOnce(&mut dyn FnMut(usize) -> bool)) {
        let (start, mut steps) = (self.samples.len(), 0);
        if start + MOST_FRAMES + 2 > self.samples.capacity() {
            return self.without_room += weight;
        }
        walk(&mut |address| {
            if self.samples[start..].last() != Some(&address) {
                self.samples.push(address);
            }
            steps += 1;
            self.samples.len() - start < MOST_FRAMES && steps < LONGEST_WALK
        });
        self.samples.extend([0, weight]);
    }

    fn name_samples(&mut self, heap: &Heap) {
        let (mut weights, mut rest) = (FxHashMap::<&[usize], usize>::default(), &self.samples[..]);
        while let Some(end) = rest.iter().position(|&word| word == 0) {
            *weights.entry(&rest[..end]).or_default() += rest[end + 1];
            rest = &rest[end + 2..];
        }
        for (addresses, weight) in weights {
            *self.stacks.entry(stack_names(heap, addresses)).or_default() += weight;
        }
        self.samples.clear();
    }
}

/// The library's frames around the program's are left out, and a recursion counts once.
fn stack_names(heap: &Heap, addresses: &[usize]) -> Vec<String> {
    let mut activations = Activations::default();
    for &return_address in addresses {
        let function = heap.code.function_at(return_address - 1).expect("a sample has code");
        activations.add(Frame::past(return_address), function);
    }
    let is_programs = |activation: &Activation| activation.shares[0].lines.is_some();
    let count = activations.found.iter().rposition(is_programs).map_or(activations.found.len(), |last| last + 1);
    let mut names: Vec<String> = activations.found[..count].iter().rev().map(funcl_ld::activation_name).collect();
    names.dedup();
    if names.is_empty() { vec!["(outside Lisp)".into()] } else { names }
}

extern "C" fn on_tick(_: c_int, _: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    if let Ok(mut guard) = PROFILE.try_lock()
        && let Some(profile) = guard.as_mut().filter(|profile| profile.samples_time)
    {
        if profile.is_collecting {
            return profile.in_collector += 1;
        }
        let code = profile.code;
        profile.add(1, |visit| code.walk_interrupted(context, funcl_ld::open_frame_bytes, visit));
    }
}

fn on_event(context: &Context, heap: &Heap, event: Event) {
    let mut guard = profile();
    let Some(profile) = guard.as_mut() else { return };
    match event {
        Event::Collecting => {
            profile.name_samples(heap);
            profile.is_collecting = true;
        }
        Event::Collected => profile.is_collecting = false,
        Event::Allocating(_) if profile.samples_time || profile.is_collecting => {}
        Event::Allocating(bytes) => profile.add(bytes, |visit| {
            let mut walk = context.walk_stack();
            while let Some(frame) = walk.next_frame().filter(|frame| visit(frame.return_address)) {
                walk.skip(heap.code.function_at(frame.return_address - 1).expect("a frame has code").frame_words());
            }
        }),
    }
}

funcl_rt::primitives! {
    /// Starts to sample allocation or else time. Returns `NIL` if a profile is being taken already.
    "%START-PROFILE" fn start_profile(thread, of_allocation) {
        if thread.lock_heap().observer.is_some() {
            return Ok(Value::NIL);
        }
        // SAFETY: The profile notes each collection, and is dropped before the heap.
        let (code, samples_time) = (unsafe { CodeIndex::new(thread) }, of_allocation.is_nil());
        let (samples, stacks) = (Vec::with_capacity(SAMPLE_WORDS), BTreeMap::new());
        *profile() = Some(Profile { code, samples_time, is_collecting: false, samples, in_collector: 0, without_room: 0, stacks });
        thread.lock_heap_mut().observer = Some(Observer { notify: on_event, samples_allocation: !samples_time });
        if samples_time {
            sampling::set_timer(INTERVAL, on_tick);
        }
        Ok(thread.t())
    }

    /// Returns a `(weight name...)` for each stack, outermost first. A weight counts samples of time, or bytes.
    "%STOP-PROFILE" fn stop_profile(thread) {
        thread.lock_heap_mut().observer = None;
        let Some(mut profile) = profile().take() else { return Ok(Value::NIL) };
        if profile.samples_time {
            sampling::set_timer(Duration::ZERO, on_tick);
        }
        profile.name_samples(thread.lock_heap());
        let others = [("(garbage collector)", profile.in_collector), ("(not recorded)", profile.without_room)];
        let others = others.into_iter().filter(|it| it.1 > 0).map(|(name, weight)| (vec![name.to_owned()], weight));
        let mut rows = Vec::new();
        for (names, weight) in profile.stacks.into_iter().chain(others) {
            let names = names.iter().map(|name| thread.string(name));
            let row: Vec<Value> = [Value::from_index(weight)].into_iter().chain(names).collect();
            rows.push(thread.list(&row));
        }
        Ok(thread.list(&rows))
    }
}
