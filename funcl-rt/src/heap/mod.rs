//! All that threads share: the spaces, and what is known of them. `crate::gc` collects it.

mod headroom;
mod members;
mod nursery;
mod pages;
mod place;
mod policy;
mod records;
mod remembered;
mod trials;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use funcl_abi::space;

pub(crate) use self::headroom::AMPLE_BYTES;
pub(crate) use self::members::Member;
pub use self::members::{Event, Observer, ThreadId};
pub(crate) use self::nursery::{GRANULE, LARGE_BYTES, Nursery, SLACK};
pub use self::pages::append_page_index;
pub(crate) use self::place::{Place, PlainInstance};
use self::policy::Policy;
use self::records::Records;
pub(crate) use self::remembered::{Remembered, word_index};
use self::trials::Trials;
use crate::code::CodeSpace;
use crate::os::Region;
use crate::value::Value;

/// The elements of `Heap::globals`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    T,
    /// The registered packages, latest first.
    Packages,
    /// A vector of lists. A registered package is in the list that the hash of each of its names chooses.
    PackageIndex,
    /// The packages that wait for `make_package` to adopt them.
    ReservedPackages,
    KeywordPackage,
    InternalPackage,
    /// The keywords for each [`crate::symbols::Accessibility`].
    Internal,
    External,
    Inherited,
    /// A vector of raw record numbers. An image holds what `name_pool_for` makes instead.
    NamePool,
    /// The loader's list of the objects that the program is to run.
    LinkedObjects,
    /// `NIL`, or a vector whose elements are pinned.
    StaticVectors,
    /// A vector of the function of each [`funcl_abi::Routine`], or `NIL` where the library has none.
    Routines,
}

impl Global {
    pub const COUNT: usize = Global::Routines as usize + 1;
}

/// The spaces have fixed addresses, so a process has one heap at a time.
static SPACES: Mutex<()> = Mutex::new(());

/// What an image holds besides its spaces and `globals`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counters {
    /// The indices among the bindings that have been handed out, counting 0.
    pub binding_count: usize,
    pub pooled_names: usize,
    pub package_names: usize,
    pub layouts_made: usize,
    pub symbols_made: usize,
    pub collections: usize,
    pub full_collections: usize,
}

/// Where the contents of the executable's spaces end. It maps whole pages, and as many side records as symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Mapped {
    pub code_end: usize,
    pub cells_end: usize,
    pub symbols_end: usize,
    pub image_end: usize,
    /// What [`append_page_index`] returned.
    pub page_index: usize,
    /// Just before that is a 32-bit address for each of so many blocks of code, padded to a whole word.
    pub block_count: usize,
}

impl Mapped {
    fn blocks(self) -> &'static [u32] {
        let start = self.page_index - 4 * self.block_count.next_multiple_of(2);
        // SAFETY: The image has them, and stays mapped for as long as its heap is there.
        unsafe { std::slice::from_raw_parts(start as *const u32, self.block_count) }
    }
}

/// What `room` and `time` report.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub bytes_in_use: usize,
    pub bytes_allocated: usize,
    pub collection_time: Duration,
    pub longest_pause: Duration,
}

/// A table of a fixed size that is nearly full. Its last part is for the handlers, and for Rust between safepoints.
#[derive(Clone, Copy)]
pub(crate) enum Shortage {
    Symbols,
    Bindings,
    Code,
}

impl Shortage {
    /// What the library calls it.
    pub fn name(self) -> &'static str {
        ["SYMBOLS", "BINDINGS", "CODE"][self as usize]
    }
}

pub struct Heap {
    /// A simple vector of all that the runtime itself keeps alive. See [`Global`].
    pub(crate) globals: Value,
    pub counters: Counters,
    /// The remembered sets of the threads that have ended.
    pub(crate) remembered: Remembered,
    /// Oldest first.
    pub(crate) threads: Vec<Member>,
    pub(crate) threads_made: usize,
    /// Whether a thread has asked the others to stop.
    pub(crate) is_stopping: bool,
    /// How many more of the running threads are to stay at hand when they stop for it.
    pub(crate) helpers_wanted: usize,
    /// The others, in the order in which they go on.
    pub(crate) queue: VecDeque<Member>,
    pub code: CodeSpace,
    pub observer: Option<Observer>,
    pub(crate) records: Records,
    pub(crate) nursery: Nursery,
    pub(crate) old: Region,
    pub(crate) old_top: usize,
    /// The mapped words beyond both this and `old_top` are zero.
    pub(crate) dirty_end: usize,
    /// The bytes below it that the last compaction had to leave empty, in front of pinned vectors.
    pub(crate) gap_bytes: usize,
    /// Whether the next vector to be pinned should first have the gaps closed.
    pub(crate) should_close_gaps: bool,
    pub(crate) image_end: usize,
    pub(crate) page_index: usize,
    pub(crate) policy: Policy,
    pub(crate) trials: Trials,
    /// So little spare room calls for a full collection. See [`headroom`].
    pub(crate) scant_bytes: usize,
    /// What the next safepoint is to signal.
    pub(crate) shortage: Option<Shortage>,
    pub(crate) full_collection_requested: bool,
    /// Not counting what is in the nursery now.
    pub(crate) bytes_allocated: usize,
    pub(crate) collection_time: Duration,
    pub(crate) longest_pause: Duration,
    /// Last, so that it is released after the regions.
    _spaces: MutexGuard<'static, ()>,
}

// SAFETY: On Linux any thread can release the guard of a mutex.
unsafe impl Send for Heap {}

impl Default for Heap {
    fn default() -> Heap {
        Heap::new()
    }
}

impl Heap {
    /// A heap without objects. `initialize_empty_heap` comes next.
    pub fn new() -> Heap {
        let mapped = Mapped {
            code_end: space::CODE.start,
            cells_end: space::CELLS.start,
            symbols_end: space::SYMBOLS.start,
            image_end: space::IMAGE.start,
            page_index: space::IMAGE.start,
            block_count: 0,
        };
        Heap::over(Value::NIL, Counters { binding_count: 1, ..Counters::default() }, mapped)
    }

    /// The heap of an image that is mapped. It counts as a full collection, since every address has changed.
    pub fn restored(globals: Value, mut counters: Counters, mapped: Mapped) -> Heap {
        counters.collections += 1;
        counters.full_collections += 1;
        let heap = Heap::over(globals, counters, mapped);
        heap.code.report_static_blocks();
        heap
    }

    fn over(globals: Value, counters: Counters, mapped: Mapped) -> Heap {
        let spaces = SPACES.lock().unwrap_or_else(PoisonError::into_inner);
        crate::os::free_gaps_between_segments();
        let policy = Policy::new();
        Heap {
            globals,
            counters,
            remembered: Remembered::default(),
            threads: Vec::new(),
            threads_made: 0,
            is_stopping: false,
            helpers_wanted: 0,
            queue: VecDeque::new(),
            code: CodeSpace::new(mapped.code_end, mapped.cells_end, mapped.blocks()),
            observer: None,
            records: Records::new(mapped.symbols_end),
            nursery: Nursery::new(policy.nursery_bytes()),
            old: Region::data(space::OLD, space::OLD.start),
            old_top: space::OLD.start,
            dirty_end: space::OLD.start,
            gap_bytes: 0,
            should_close_gaps: false,
            image_end: mapped.image_end,
            page_index: mapped.page_index,
            policy,
            trials: Trials::default(),
            scant_bytes: headroom::SCANT_BYTES,
            shortage: None,
            full_collection_requested: false,
            bytes_allocated: 0,
            collection_time: Duration::ZERO,
            longest_pause: Duration::ZERO,
            _spaces: spaces,
        }
    }

    /// Shrinks the old space after a full collection. What it will fill again before the next one is cheaper to keep
    /// than to have the system clear, unless the program wants `all` of it given back.
    pub(crate) fn give_back_memory(&mut self, all: bool) {
        let reused = if all { 0 } else { self.policy.bytes_before_trigger(self.old_bytes()) };
        self.dirty_end = self.dirty_end.min(self.old.shrink(self.old_top + reused));
        if all {
            self.records.give_back_memory();
        }
    }

    pub(crate) fn old_bytes(&self) -> usize {
        self.old_top - space::OLD.start - self.gap_bytes
    }

    /// The bytes of everything but the nursery and the old space.
    pub(crate) fn other_bytes(&self) -> usize {
        self.image_end - space::IMAGE.start + self.records.bytes_in_use() + self.code.bytes_in_use()
    }

    /// How far it is from the limit, not counting the nursery.
    pub(crate) fn room(&self) -> usize {
        self.policy.limit().saturating_sub(self.old_bytes() + self.other_bytes())
    }

    /// Every record of the symbol space, the free ones too, in address order.
    pub fn records(&self) -> impl Iterator<Item = Value> {
        (0..self.records.count).map(|index| self.records.at(index))
    }

    pub fn globals(&self) -> Value {
        self.globals
    }

    #[inline]
    pub fn global(&self, global: Global) -> Value {
        self.globals.to_vector().get(global as usize)
    }

    /// Whether the first poll after each allocation is to collect. Otherwise only other threads test their frame maps.
    pub(crate) fn stresses_polls(&self) -> bool {
        self.policy.stresses_polls()
    }
}
