//! Memory that an executable holds compressed.
//!
//! A **pack** is a segment: the number of its [`Chunk`]s, those in address order, and a compressed stream for each. No
//! segment maps a chunk's own addresses, so its first use is a fault, whose handler unpacks it. The bytes are written
//! to pages at a fixed distance, and those are then moved into place in one step. So no thread sees half a chunk, and
//! unpacking takes no address space that the process does not have already.
//!
//! A system call does not fault, and a thread may be unable to take the signal. Whatever could lead to either unpacks
//! in advance: see `entries/packed.rs`.

mod chunk;
mod deflate;
mod lzma;

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

pub use self::chunk::{Access, Chunk, Codec, Content, Decoder};
pub use self::deflate::WINDOW_BITS;
use super::code_pages::{map_code_through_file, move_pages, protect};
use super::errno::keeping_errno;
use super::mapping::{PAGE_BYTES, READ_EXECUTE, READ_WRITE, is_mapped, map, refused, unmap};
use super::signals::with_all_blocked;

struct Pack {
    bytes: &'static [u8],
    chunks: &'static [Chunk],
    is_unpacked: Vec<AtomicBool>,
}

fn damaged() -> ! {
    eprintln!("funcl: fatal error: a compressed part of the executable is damaged");
    std::process::exit(1)
}

impl Pack {
    /// # Safety
    /// The range must be a pack that stays mapped, and nothing else may use the addresses of its chunks.
    unsafe fn open(range: Range<usize>) -> Pack {
        // SAFETY: The caller promises the range, and any bytes are valid as chunks.
        let (bytes, rows) = unsafe {
            let bytes = std::slice::from_raw_parts(range.start as *const u8, range.len());
            (bytes, bytes[size_of::<usize>().min(bytes.len())..].align_to::<Chunk>().1)
        };
        let chunks = bytes.first_chunk().and_then(|&count| rows.get(..usize::from_le_bytes(count)));
        let chunks = chunks.unwrap_or_else(|| damaged());
        for run in chunks.chunk_by(|chunk, next| chunk.pages().end == next.address) {
            let pages = run[0].address..run[run.len() - 1].pages().end;
            if map(run[0].staging().start, pages.len(), READ_WRITE).is_none() {
                refused("memory for the compressed part of the executable");
            }
            // SAFETY: The caller promises that. An emulator may have reserved the gap between two segments.
            unsafe { unmap(pages) };
        }
        Pack { bytes, chunks, is_unpacked: chunks.iter().map(|_| AtomicBool::new(false)).collect() }
    }

    /// The indices of the chunks that have some of those addresses.
    fn overlapping(&self, addresses: &Range<usize>) -> Range<usize> {
        let first = self.chunks.partition_point(|chunk| chunk.pages().end <= addresses.start);
        first..self.chunks.partition_point(|chunk| chunk.address < addresses.end)
    }

    /// No other thread may be unpacking.
    fn unpack(&self, index: usize, decoder: &mut Decoder) {
        let chunk = self.chunks[index];
        // The flag alone would not do: a fork can come between the move and the store.
        if is_mapped(chunk.staging().start) {
            let staging = chunk.staging();
            // SAFETY: The pages are mapped, and only this function uses them. Older kernels refuse the advice.
            let room = unsafe {
                libc::madvise(staging.start as *mut _, staging.len(), libc::MADV_POPULATE_WRITE);
                std::slice::from_raw_parts_mut(staging.start as *mut u8, staging.len())
            };
            decoder.decode(chunk, self.bytes, room).unwrap_or_else(|| damaged());
            // SAFETY: Nothing is mapped at the chunk's address, and the staging pages have served.
            unsafe {
                let is_ready = chunk.protection() == READ_WRITE || protect(staging.clone(), chunk.protection());
                if !is_ready || !move_pages(staging.clone(), chunk.address) {
                    if chunk.protection() != READ_EXECUTE || !map_code_through_file(chunk.address, room) {
                        refused("a compressed part of the executable");
                    }
                    unmap(staging);
                }
            }
        }
        self.is_unpacked[index].store(true, Release);
    }
}

/// The packs of the running executable. Signal handlers use them, so once they are open nothing allocates.
static OWN: OnceLock<Vec<Pack>> = OnceLock::new();
static HAS_PACKED: AtomicBool = AtomicBool::new(false);

struct Unpacker {
    /// Its holder has every signal blocked, and waits for nothing.
    lock: AtomicBool,
    decoder: UnsafeCell<Decoder>,
}

// SAFETY: Only the holder of the lock uses the decoder.
unsafe impl Sync for Unpacker {}

static UNPACKER: Unpacker = Unpacker { lock: AtomicBool::new(false), decoder: UnsafeCell::new(Decoder::UNUSED) };

impl Unpacker {
    fn unpack(&self, pack: &Pack, index: usize) {
        while self.lock.swap(true, Acquire) {
            std::thread::sleep(Duration::from_micros(20));
        }
        // SAFETY: This thread holds the lock.
        pack.unpack(index, unsafe { &mut *self.decoder.get() });
        self.lock.store(false, Release);
    }
}

/// The thread that held the lock is not in the child, which does that chunk afresh.
extern "C" fn after_fork() {
    UNPACKER.lock.store(false, Release);
}

fn own_chunks() -> impl Iterator<Item = &'static Chunk> {
    OWN.get().into_iter().flatten().flat_map(|pack| pack.chunks)
}

/// Starts to serve the packs of the running executable.
///
/// # Safety
/// They must be that, and no chunk may be used until [`serve_fault`] is called for faults.
pub unsafe fn open(packs: impl Iterator<Item = Range<usize>>) {
    // SAFETY: The caller promises that.
    let packs = packs.map(|range| unsafe { Pack::open(range) }).collect();
    OWN.get_or_init(|| packs);
    HAS_PACKED.store(true, Release);
    // SAFETY: The function only stores a flag.
    unsafe { libc::pthread_atfork(None, None, Some(after_fork)) };
}

/// Unpacks all of another executable's pack.
///
/// # Safety
/// The range must be a pack, and nothing else may use the addresses of its chunks.
pub unsafe fn unpack_whole(range: Range<usize>) {
    // SAFETY: The caller promises that. The pack is not used after this call.
    let pack = unsafe { Pack::open(range) };
    (0..pack.chunks.len()).for_each(|index| with_all_blocked(|| UNPACKER.unpack(&pack, index)));
}

/// Whether the process may still fault on a chunk.
#[inline]
pub fn has_packed() -> bool {
    HAS_PACKED.load(Acquire)
}

/// For a handler that has every signal blocked, and an address that was not mapped. Returns whether it is a chunk's,
/// and is mapped now.
pub fn serve_fault(address: usize) -> bool {
    let Some(own) = OWN.get() else { return false };
    let holder = |pack| Some((pack, Pack::overlapping(pack, &(address..address.saturating_add(1))).next()?));
    own.iter().find_map(holder).is_some_and(|(pack, index)| {
        keeping_errno(|| {
            let was_packed = !pack.is_unpacked[index].load(Acquire);
            UNPACKER.unpack(pack, index);
            was_packed || is_mapped(address)
        })
    })
}

/// Unpacks whatever lies at those addresses. A signal handler may call this.
pub fn unpack(addresses: Range<usize>) {
    let Some(own) = OWN.get().filter(|_| has_packed()) else { return };
    for pack in own {
        for index in pack.overlapping(&addresses).filter(|&index| !pack.is_unpacked[index].load(Acquire)) {
            keeping_errno(|| with_all_blocked(|| UNPACKER.unpack(pack, index)));
        }
    }
}

/// Unpacks everything, and tells `perf` where the code is. That hears of a change of protection, but not of a move.
/// No other thread may be running.
pub fn unpack_for_perf() {
    unpack_all();
    for chunk in own_chunks().filter(|chunk| chunk.protection() == READ_EXECUTE) {
        // SAFETY: The pages are mapped, and nothing reads them meanwhile.
        if unsafe { protect(chunk.pages(), libc::PROT_EXEC) && !protect(chunk.pages(), READ_EXECUTE) } {
            refused("pages for code");
        }
    }
}

/// Has a `perf` that is already recording take the compressed code in `space` for a part of the executable, so that it
/// finds the names there. For a moment the file's mapping that ends at `end`, below that code, is stretched over it.
/// `perf` hears of a change of protection, and not that the pages then go or that others are moved in.
///
/// # Safety
/// A segment must end there, nothing may be unpacked yet, and no other thread may be running.
pub unsafe fn show_to_perf(space: Range<usize>, end: usize) {
    let pages = own_chunks().filter(|chunk| space.contains(&chunk.address)).map(|chunk| chunk.pages());
    let Some(code) = pages.reduce(|first, last| first.start..last.end) else { return };
    let last_page = end.next_multiple_of(PAGE_BYTES) - PAGE_BYTES;
    // SAFETY: The mapping grows only into free addresses, which nothing uses meanwhile.
    unsafe {
        if libc::mremap(last_page as *mut _, PAGE_BYTES, code.end - last_page, 0) != libc::MAP_FAILED {
            _ = protect(code.clone(), libc::PROT_NONE) && protect(code.clone(), READ_EXECUTE);
            if !unmap(last_page + PAGE_BYTES..code.end) {
                refused("pages for code");
            }
        }
    }
}

/// After this, the process does not depend on faults.
#[inline]
pub fn unpack_all() {
    if has_packed() {
        unpack(0..usize::MAX);
        HAS_PACKED.store(false, Release);
    }
}
