//! Stopping the world, and sharing out the work that is done meanwhile.
//!
//! A thread sets its activity and then reads `must_stop`; the stopper sets `must_stop` and then reads the activity.
//! Calls of C do their half with plain instructions, so the stopper has the kernel order every thread's accesses. Where
//! the kernel refuses, every return from C takes the slow way through [`Thread::rejoin`], whose instructions keep their
//! order.
//!
//! Where more threads run than there are processors, to wake them all would only mean stopping them all again. So the
//! surplus waits in a queue, and each thread that leaves it lets the next ones go once it has got a processor.

use std::hint::black_box;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::Thread;
use super::futex::{self, Event};
use super::lock::lock;
use crate::heap::{Heap, Member, ThreadId};
use crate::os::processor_count;
use crate::target::Activity;

/// A thread that enters C does not announce that, so the stopper looks again after this time.
const LOOK_AGAIN: Duration = Duration::from_micros(200);
/// A store leaves its processor within a microsecond, and at the latest with the next tick of the kernel's timer.
const LONGEST_STORE: Duration = Duration::from_millis(20);

/// How many threads of the queue each resumed one lets go.
const SUCCESSORS: usize = 2;

/// Whether a thread's roots can have changed since the last collection. A new thread, all zeros, is awake.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Rest {
    /// It runs, or is in C and can come back unseen.
    Awake,
    /// It waits in Rust.
    Resting,
    /// It has done so since before the last collection, so it holds nothing young.
    Undisturbed,
}

/// What the stopper waits for: a thread has stopped, or has finished a task.
static FOR_STOPPER: Event = Event::new();
/// What the stopped threads wait for: there is work, or they can go on.
static FOR_STOPPED: Event = Event::new();

/// Does the tasks that nobody has claimed, starting with that of the given thread.
type Work<'a> = &'a (dyn Fn(ThreadId) + Sync);
static WORK: RwLock<Option<Work>> = RwLock::new(None);
static HAS_WORK: AtomicBool = AtomicBool::new(false);

fn membarrier(command: i32) -> bool {
    // SAFETY: The call touches no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Tells the kernel that the world will be stopped. The first time takes it ten milliseconds, unless the process still
/// has one thread.
pub(crate) fn prepare_to_stop() -> bool {
    membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)
}

/// Makes every thread's earlier stores visible, and makes its later loads see this thread's.
/// It returns false if the kernel refuses.
fn order_all_threads() -> bool {
    let order = || membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    order() || prepare_to_stop() && order()
}

impl Member {
    fn is(self, activity: Activity) -> bool {
        self.get().status.activity.load(SeqCst) == activity as u8
    }
}

impl Thread {
    /// Runs `body`, which must not touch a Lisp object, while other threads are free to collect. Like a call of Lisp,
    /// it keeps only the values that are rooted.
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.rest = Rest::Resting;
        self.leave();
        let result = body();
        self.rejoin();
        self.rest = Rest::Awake;
        result
    }

    pub(crate) fn leave(&mut self) {
        self.unlock();
        // The collector uses the thread through another pointer.
        black_box(&mut *self).status.activity.store(Activity::Outside as u8, SeqCst);
        if self.status.must_stop.load(SeqCst) {
            FOR_STOPPER.announce();
        }
    }

    /// Makes the thread a running one, after any stop that has been asked for.
    pub(crate) fn rejoin(&mut self) {
        self.unlock();
        let (member, id) = (black_box(self.member()), self.id);
        let status = &member.get().status;
        loop {
            status.activity.store(Activity::Running as u8, SeqCst);
            if !status.must_stop.load(SeqCst) {
                break;
            }
            status.activity.store(Activity::Stopped as u8, SeqCst);
            FOR_STOPPER.announce();
            FOR_STOPPED.wait_until(None, &mut || {
                if HAS_WORK.load(SeqCst) {
                    WORK.read().unwrap_or_else(PoisonError::into_inner).inspect(|work| work(id));
                }
                member.is(Activity::Running) || !status.must_stop.load(SeqCst)
            });
            // The stopper has set it running, so that it gets to its next safepoint even if another stop follows.
            if member.is(Activity::Running) {
                break;
            }
        }
        black_box(self);
    }

    /// What a running thread does at a safepoint about any stop that has been asked for.
    pub(crate) fn stop_if_asked(&mut self) {
        if self.status.must_stop.load(SeqCst) && self.lock_heap().is_stopping {
            match self.lock_heap().helpers_wanted.checked_sub(1) {
                Some(fewer) => self.lock_heap_mut().helpers_wanted = fewer,
                None => return self.wait_for_turn(),
            }
        }
        self.rejoin();
    }

    fn wait_for_turn(&mut self) {
        self.rest = Rest::Resting;
        let member = black_box(self.member());
        let status = &member.get().status;
        self.lock_heap_mut().queue.push_back(member);
        status.turn.store(0, SeqCst);
        status.activity.store(Activity::Queued as u8, SeqCst);
        self.unlock();
        FOR_STOPPER.announce();
        while status.turn.load(SeqCst) == 0 {
            futex::wait(&status.turn, 0, None);
        }
        black_box(&mut *self).rest = Rest::Awake;
        self.resume_successors();
    }

    /// A stop that is under way takes that over. The threads are set running under the lock, where a stopper looks.
    fn resume_successors(&mut self) {
        let heap = self.lock_heap_mut();
        let count = if heap.is_stopping { 0 } else { SUCCESSORS.min(heap.queue.len()) };
        for status in heap.queue.drain(..count).map(|next| &next.get().status) {
            status.activity.store(Activity::Running as u8, SeqCst);
            status.turn.store(1, SeqCst);
            futex::wake_all(&status.turn);
        }
    }

    /// Runs `body` while every other thread is stopped. If another thread is stopping the world already, this one
    /// stops instead and returns `None`. Either way it is a safepoint.
    pub(crate) fn with_world_stopped<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
        if self.lock_heap().is_stopping {
            self.stop_if_asked();
            return None;
        }
        if self.is_alone() {
            return Some(body(self));
        }
        self.stop_others();
        let result = body(self);
        self.lock_heap_mut().is_stopping = false;
        for status in self.others().map(|other| &other.get().status) {
            status.must_stop.store(false, SeqCst);
            status.activity.compare_exchange(Activity::Stopped as u8, Activity::Running as u8, SeqCst, SeqCst).ok();
        }
        FOR_STOPPED.announce();
        self.resume_successors();
        Some(result)
    }

    fn others(&self) -> impl Iterator<Item = Member> {
        self.lock_heap().threads.iter().copied().filter(|other| other.get().id != self.id)
    }

    /// The heap is released meanwhile, because a thread may need it to reach a safepoint.
    fn stop_others(&mut self) {
        self.lock_heap_mut().is_stopping = true;
        self.lock_heap_mut().helpers_wanted = processor_count() - 1;
        for other in self.others().map(Member::get) {
            other.status.must_stop.store(true, SeqCst);
            other.request_poll();
        }
        if !self.status.must_fence.load(SeqCst) && !order_all_threads() {
            self.lock_heap().threads.iter().for_each(|thread| thread.get().status.must_fence.store(true, SeqCst));
            // A thread that has just come back from C the fast way may not be seen to be running yet.
            let start = Instant::now();
            while start.elapsed() < LONGEST_STORE {
                futex::wait(&AtomicU32::new(0), 0, Some(LONGEST_STORE));
            }
        }
        FOR_STOPPER.wait_until(Some(LOOK_AGAIN), &mut || {
            let all_have_stopped = !self.others().any(|other| other.is(Activity::Running));
            if !all_have_stopped {
                self.unlock();
            }
            all_have_stopped
        });
    }

    /// Lends `body` the heap and all the threads, this one first. The world must be stopped.
    pub(crate) fn with_all_threads<R>(&mut self, body: impl FnOnce(&mut Heap, &mut [&mut Thread]) -> R) -> R {
        // SAFETY: The others use nothing but their status until the world goes on.
        let others: Vec<_> = self.others().map(|other| unsafe { &mut *other.0.cast::<Thread>() }).collect();
        let mut held = std::mem::take(&mut self.lock);
        let result = body(held.take_mut(), &mut std::iter::once(&mut *self).chain(others).collect::<Vec<_>>());
        self.lock = held;
        result
    }

    /// While the world is stopped, whether the thread would otherwise be running.
    pub(crate) fn is_busy(&self) -> bool {
        self.status.activity.load(SeqCst) != Activity::Outside as u8
    }

    /// Takes the thread out of the heap's list. The last one frees the heap.
    pub(crate) fn leave_list(&mut self) {
        let member = self.member();
        self.lock_heap_mut().threads.retain(|&other| other != member);
        if self.lock_heap().threads.is_empty() {
            self.free_heap();
        }
        self.unlock();
        FOR_STOPPER.announce();
    }
}

/// Lets stopped threads run a closure that holds raw pointers.
struct Shared<T>(T);

// SAFETY: The caller of `in_parallel` answers for that.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    fn get(&self) -> &T {
        &self.0
    }
}

/// Calls `perform` once on each task, with the help of the stopped threads. Each of those starts with the task that
/// bears its name, whose data its processor has at hand, and the caller starts with the first.
///
/// # Safety
/// It must be sound to perform different tasks at once, on any thread.
pub(crate) unsafe fn in_parallel<T>(tasks: &mut [(ThreadId, T)], perform: impl Fn(&mut T)) {
    let (first, unfinished) = (tasks[0].0, AtomicUsize::new(tasks.len()));
    let unclaimed = Mutex::new(tasks.iter_mut().collect::<Vec<_>>());
    let shared = Shared((unclaimed, perform));
    let work = |worker: ThreadId| {
        let (unclaimed, perform) = shared.get();
        let claim = || {
            let mut tasks = lock(unclaimed);
            let own = tasks.iter().position(|task| task.0 == worker);
            own.map(|index| tasks.swap_remove(index)).or_else(|| tasks.pop())
        };
        while let Some((_, task)) = claim() {
            perform(task);
            unfinished.fetch_sub(1, SeqCst);
            FOR_STOPPER.announce();
        }
    };
    let offer = |work: Option<Work<'static>>| {
        HAS_WORK.store(work.is_some(), SeqCst);
        *WORK.write().unwrap_or_else(PoisonError::into_inner) = work;
    };
    // SAFETY: The offer is withdrawn below, which waits for all that have taken it up.
    offer(Some(unsafe { std::mem::transmute::<Work, Work<'static>>(&work) }));
    FOR_STOPPED.announce();
    work(first);
    FOR_STOPPER.wait_until(None, &mut || unfinished.load(SeqCst) == 0);
    offer(None);
}
