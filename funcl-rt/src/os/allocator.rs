//! Rust's allocator: that of the C library, with the [`reserve`] behind it.
//!
//! The compiler and the loader free most blocks soon after they get them. While they run, their thread keeps the small
//! ones in a list for each size, which costs a few instructions where `malloc` and `free` take a hundred.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

use super::reserve;

/// Small blocks have the sizes that the C library rounds up to: 8 bytes more than a multiple of this, their alignment.
const STEP: usize = 16;
const CLASSES: usize = 64;
/// How many blocks of one size a thread keeps, at most.
const LIST_LENGTH: u32 = 512;

/// Each free block starts with the address of the next.
struct FreeList {
    first: Cell<*mut u8>,
    /// How many more it takes. It is 0 outside [`recycling`].
    room: Cell<u32>,
}

thread_local! {
    static LISTS: [FreeList; CLASSES] =
        const { [const { FreeList { first: Cell::new(null_mut()), room: Cell::new(0) } }; CLASSES] };
    static IS_RECYCLING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body`, during which the thread keeps small blocks that it frees for its next allocations.
pub fn recycling<R>(body: impl FnOnce() -> R) -> R {
    let was_recycling = set_recycling(true);
    let result = body();
    set_recycling(was_recycling);
    result
}

/// Returns whether it was on. A thread must turn it off before it ends.
pub fn set_recycling(is_on: bool) -> bool {
    let was_on = IS_RECYCLING.replace(is_on);
    for class in (0..CLASSES).filter(|_| was_on != is_on) {
        while let Some(block) = take(class) {
            // SAFETY: The system made the block with that layout.
            unsafe { System.dealloc(block, layout_of(class)) };
        }
        LISTS.with(|lists| lists[class].room.set(if is_on { LIST_LENGTH } else { 0 }));
    }
    was_on
}

#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    Some(((layout.size() + 7) / STEP).max(1)).filter(|&class| class < CLASSES && layout.align() <= STEP)
}

#[inline(always)]
fn layout_of(class: usize) -> Layout {
    // SAFETY: The alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(class * STEP + 8, STEP) }
}

/// What the system is asked for.
#[inline(always)]
fn rounded(layout: Layout) -> Layout {
    class_of(layout).map_or(layout, layout_of)
}

#[inline(always)]
fn take(class: usize) -> Option<*mut u8> {
    LISTS.with(|lists| {
        let (list, block) = (&lists[class], NonNull::new(lists[class].first.get())?.as_ptr());
        // SAFETY: The block is in the list.
        list.first.set(unsafe { block.cast::<*mut u8>().read() });
        list.room.update(|room| room + 1);
        Some(block)
    })
}

/// Returns whether the list had room.
///
/// # Safety
/// The block must be free, and of that class.
#[inline(always)]
unsafe fn keep(block: *mut u8, class: usize) -> bool {
    LISTS.with(|lists| {
        let list = &lists[class];
        let Some(room) = list.room.get().checked_sub(1) else { return false };
        // SAFETY: The caller promises that.
        unsafe { block.cast::<*mut u8>().write(list.first.replace(block)) };
        list.room.set(room);
        true
    })
}

#[inline(never)]
fn from_system(bytes: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let address = || NonNull::new(attempt()).map(|block| block.as_ptr() as usize);
    address().or_else(|| reserve::insist(bytes, &mut || address())).unwrap_or(0) as *mut u8
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: Every block comes from the system with the rounded layout, and goes back with it. A request that the system
// refuses has changed nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are passed on.
        let fresh = || from_system(layout.size(), move || unsafe { System.alloc(rounded(layout)) });
        class_of(layout).and_then(take).unwrap_or_else(fresh)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: As above, and a block of the class has room for the layout.
        unsafe {
            let cleared = class_of(layout).and_then(take).inspect(|block| block.write_bytes(0, layout.size()));
            cleared.unwrap_or_else(|| from_system(layout.size(), move || System.alloc_zeroed(rounded(layout))))
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: As above, and the two blocks are different.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(bytes, layout.align());
            match (class_of(layout), class_of(wanted)) {
                (None, None) => {
                    from_system(bytes.saturating_sub(layout.size()), move || System.realloc(block, layout, bytes))
                }
                (old, new) if old == new => block,
                _ => NonNull::new(self.alloc(wanted)).map_or(null_mut(), |copy| {
                    copy.as_ptr().copy_from_nonoverlapping(block, bytes.min(layout.size()));
                    self.dealloc(block, layout);
                    copy.as_ptr()
                }),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: As above.
        unsafe {
            if !class_of(layout).is_some_and(|class| keep(block, class)) {
                System.dealloc(block, rounded(layout));
            }
        }
    }
}
