//! Mapping memory.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;

use super::reserve;

pub const PAGE_BYTES: usize = 4096;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;
/// A region grows and shrinks by multiples of this.
const STEP_BYTES: usize = HUGE_PAGE_BYTES;

pub(super) const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
pub(super) const READ_EXECUTE: i32 = libc::PROT_READ | libc::PROT_EXEC;

/// Ends the process because the system call that was just made did not provide `what`.
pub fn refused(what: &str) -> ! {
    eprintln!("funcl: fatal error: cannot map {what}: {}", std::io::Error::last_os_error());
    std::process::exit(1)
}

/// Makes a private mapping of a file from an offset on, or of cleared memory. An address other than 0 is kept to.
fn map_from(source: Option<(&File, u64)>, address: usize, bytes: usize, protection: i32) -> Option<usize> {
    let placement = if address == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
    let (kind, descriptor, offset) =
        source.map_or((libc::MAP_ANONYMOUS, -1, 0), |(file, at)| (0, file.as_raw_fd(), at));
    let flags = libc::MAP_PRIVATE | libc::MAP_NORESERVE | kind | placement;
    // SAFETY: The flags forbid replacing a mapping.
    let start = unsafe { libc::mmap(address as *mut _, bytes, protection, flags, descriptor, offset as i64) };
    if start == libc::MAP_FAILED {
        return None;
    }
    // Linux before 4.17 and QEMU take the address for a hint, and go elsewhere if it is in use.
    if address != 0 && start as usize != address {
        // SAFETY: Nothing has seen the mapping, and the address is that of this thread's `errno`.
        unsafe {
            libc::munmap(start, bytes);
            libc::__errno_location().write(libc::EEXIST);
        }
        return None;
    }
    Some(start as usize)
}

pub(super) fn map(address: usize, bytes: usize, protection: i32) -> Option<usize> {
    map_from(None, address, bytes, protection)
}

/// Maps a private copy of part of a file, as code or as data, at addresses that must be free.
pub fn map_file(file: &File, offset: u64, addresses: Range<usize>, is_code: bool) -> std::io::Result<()> {
    let protection = if is_code { READ_EXECUTE } else { READ_WRITE };
    let start = map_from(Some((file, offset)), addresses.start, addresses.len(), protection);
    start.map(drop).ok_or_else(std::io::Error::last_os_error)
}

/// Whether any mapping has that address, whatever access it allows.
pub fn is_mapped(address: usize) -> bool {
    // SAFETY: With this flag the call changes nothing. It fails if the page is not mapped.
    unsafe { libc::msync((address / PAGE_BYTES * PAGE_BYTES) as *mut _, PAGE_BYTES, libc::MS_ASYNC) == 0 }
}

/// Cleared memory that costs nothing until it is touched.
pub fn map_anywhere(bytes: usize) -> std::io::Result<usize> {
    map(0, bytes, READ_WRITE).ok_or_else(std::io::Error::last_os_error)
}

/// Whether the address space has room for so many more bytes.
pub fn can_map(bytes: usize) -> bool {
    // SAFETY: Nothing has seen the mapping.
    map_anywhere(bytes).map(|start| unsafe { unmap(start..start + bytes) }).is_ok()
}

/// Lets the system take back the whole pages in a range, which read as zeros afterwards.
///
/// # Safety
/// Nothing may need their contents.
pub unsafe fn discard(range: Range<usize>) {
    let pages = range.start.next_multiple_of(PAGE_BYTES)..range.end / PAGE_BYTES * PAGE_BYTES;
    // SAFETY: The caller promises that.
    unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
}

/// Makes any access to the unused page at that address a fault.
pub fn guard_page(address: usize) {
    // SAFETY: No contents change.
    unsafe { libc::mprotect(address as *mut _, PAGE_BYTES, libc::PROT_NONE) };
}

/// Gives a mapping back, and returns whether the system took it.
///
/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(range: Range<usize>) -> bool {
    // SAFETY: The caller promises that.
    unsafe { libc::munmap(range.start as *mut _, range.len()) == 0 }
}

/// One of the fixed address ranges, mapped from its start as far as it is needed.
pub struct Region {
    space: Range<usize>,
    mapped_end: usize,
    protection: i32,
}

impl Region {
    /// A range of data, whose pages up to `end` the executable has mapped.
    pub const fn data(space: Range<usize>, end: usize) -> Region {
        Region { space, mapped_end: end.next_multiple_of(PAGE_BYTES), protection: READ_WRITE }
    }

    /// The same for machine code, which only [`Region::write_code`] and [`Region::replace_code`] change.
    pub fn code(space: Range<usize>, end: usize) -> Region {
        Region { space, mapped_end: end.next_multiple_of(PAGE_BYTES), protection: READ_EXECUTE }
    }

    /// Where the mapping ends.
    pub fn end(&self) -> usize {
        self.mapped_end
    }

    pub(super) fn maps(&self, range: Range<usize>) -> bool {
        self.space.start <= range.start && range.end <= self.mapped_end
    }

    /// Maps cleared memory up to `end`, unless the range or the system has no more.
    #[inline]
    pub fn try_reach(&mut self, end: usize) -> bool {
        end <= self.mapped_end || self.grow(end)
    }

    /// The same, where the program cannot go on without the memory. It may draw on the reserve.
    #[inline]
    pub fn reach(&mut self, end: usize) {
        if !self.try_reach(end) {
            self.insist(end);
        }
    }

    #[cold]
    fn insist(&mut self, end: usize) {
        if end > self.space.end {
            eprintln!("funcl: fatal error: the address range {:#x?} is full", self.space);
            std::process::exit(1);
        }
        if reserve::insist(end - self.mapped_end, &mut || self.grow(end).then_some(end)).is_none() {
            refused(&format!("memory from {:#x} to {end:#x}", self.mapped_end));
        }
    }

    #[cold]
    fn grow(&mut self, end: usize) -> bool {
        let (start, end) = (self.mapped_end, end.next_multiple_of(STEP_BYTES));
        if end > self.space.end || map(start, end - start, self.protection).is_none() {
            return false;
        }
        self.mapped_end = end;
        // A short run touches only the first step, and clearing a huge page there would slow it down.
        let huge_start = start.max(self.space.start + STEP_BYTES);
        if self.protection == READ_WRITE && huge_start < end {
            // SAFETY: The advice changes no contents.
            unsafe { libc::madvise(huge_start as *mut _, end - huge_start, libc::MADV_HUGEPAGE) };
        }
        true
    }

    /// Gives back the memory after the step that `end` is in, and returns where the mapping ends.
    pub fn shrink(&mut self, end: usize) -> usize {
        let end = end.next_multiple_of(STEP_BYTES);
        // SAFETY: The region owns the range, and its user has finished with it.
        if end < self.mapped_end && unsafe { unmap(end..self.mapped_end) } {
            self.mapped_end = end;
        }
        self.mapped_end
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.shrink(self.space.start);
    }
}
