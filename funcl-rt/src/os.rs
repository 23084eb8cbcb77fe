//! Mapping memory, and finding out how much of it there is.

use std::ops::Range;

pub const PAGE_BYTES: usize = 4096;
pub const HUGE_PAGE_BYTES: usize = 2 << 20;
/// A region grows and shrinks by multiples of this.
const STEP_BYTES: usize = HUGE_PAGE_BYTES;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const READ_EXECUTE: i32 = libc::PROT_READ | libc::PROT_EXEC;

/// Ends the process because the system call that was just made did not provide `what`.
pub fn refused(what: &str) -> ! {
    eprintln!("funcl: fatal error: cannot map {what}: {}", std::io::Error::last_os_error());
    std::process::exit(1)
}

fn map(address: usize, bytes: usize, protection: i32) -> Option<usize> {
    let placement = if address == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
    // SAFETY: The flags forbid replacing a mapping.
    let start = unsafe { libc::mmap(address as *mut _, bytes, protection, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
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

/// Maps a page of code at `address` with what `fill` writes, unless that has been done.
pub fn map_code_page(address: usize, fill: impl FnOnce(&mut [u8])) {
    if map(address, PAGE_BYTES, READ_WRITE).is_none() {
        if std::io::Error::last_os_error().raw_os_error() != Some(libc::EEXIST) {
            refused("a page for code");
        }
        return;
    }
    // SAFETY: The page has just been mapped, and nothing else refers to it.
    unsafe {
        fill(std::slice::from_raw_parts_mut(address as *mut u8, PAGE_BYTES));
        if libc::mprotect(address as *mut _, PAGE_BYTES, READ_EXECUTE) != 0 {
            refused("a page for code");
        }
    }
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

/// Gives a mapping back.
///
/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(range: Range<usize>) {
    // SAFETY: The caller promises that.
    unsafe { libc::munmap(range.start as *mut _, range.len()) };
}

/// One of the fixed address ranges, mapped from its start as far as it is needed.
pub struct Region {
    space: Range<usize>,
    mapped_end: usize,
    protection: i32,
}

impl Region {
    /// A range of data, whose pages up to `end` the executable has mapped.
    pub fn data(space: Range<usize>, end: usize) -> Region {
        Region { space, mapped_end: end.next_multiple_of(PAGE_BYTES), protection: READ_WRITE }
    }

    /// The same for machine code, which only [`Region::write_code`] and [`Region::replace_code`] change.
    pub fn code(space: Range<usize>, end: usize) -> Region {
        Region { space, mapped_end: end.next_multiple_of(PAGE_BYTES), protection: READ_EXECUTE }
    }

    /// Maps cleared memory up to `end`, unless the range or the system has no more.
    #[inline]
    pub fn try_reach(&mut self, end: usize) -> bool {
        end <= self.mapped_end || self.grow(end)
    }

    /// The same, where the program cannot go on without the memory.
    #[inline]
    pub fn reach(&mut self, end: usize) {
        if !self.try_reach(end) {
            self.overflow(end);
        }
    }

    #[cold]
    fn overflow(&self, end: usize) -> ! {
        if end > self.space.end {
            eprintln!("funcl: fatal error: the address range {:#x?} is full", self.space);
            std::process::exit(1);
        }
        refused(&format!("memory from {:#x} to {end:#x}", self.mapped_end))
    }

    #[cold]
    fn grow(&mut self, end: usize) -> bool {
        let (start, end) = (self.mapped_end, end.next_multiple_of(STEP_BYTES));
        if end > self.space.end || map(start, end - start, self.protection) != Some(start) {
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
        if end < self.mapped_end {
            // SAFETY: The region owns the range, and its user has finished with it.
            unsafe { unmap(end..self.mapped_end) };
            self.mapped_end = end;
        }
        self.mapped_end
    }

    /// Copies bytes into the region. Its pages cannot be executed while they can be written.
    pub fn write_code(&mut self, address: usize, bytes: &[u8]) {
        assert!(self.space.start <= address && address + bytes.len() <= self.mapped_end);
        let first_page = address / PAGE_BYTES * PAGE_BYTES;
        let protect = |protection| {
            // SAFETY: The pages belong to the region, and no Lisp code runs before they are restored.
            if unsafe { libc::mprotect(first_page as *mut _, address + bytes.len() - first_page, protection) } != 0 {
                refused("pages for code");
            }
        };
        protect(READ_WRITE);
        // SAFETY: The range is mapped and now writable.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        protect(self.protection);
    }

    /// The same while other threads may be running code in those pages: a changed copy takes their place in one step.
    pub fn replace_code(&mut self, address: usize, bytes: &[u8]) {
        /// Each copy stays a mapping of its own. With copies of this size, the code space needs no more than Linux allows.
        const PIECE_BYTES: usize = 4 * PAGE_BYTES;
        assert!(self.space.start <= address && address + bytes.len() <= self.mapped_end);
        let start = address / PIECE_BYTES * PIECE_BYTES;
        let length = (address + bytes.len()).next_multiple_of(PIECE_BYTES).min(self.mapped_end) - start;
        let copy = map_anywhere(length).unwrap_or_else(|_| refused("pages for code")) as *mut u8;
        // SAFETY: Both ranges are mapped. The copy differs only in bytes that no thread is running.
        let is_replaced = unsafe {
            copy.copy_from_nonoverlapping(start as *const u8, length);
            copy.add(address - start).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            libc::mprotect(copy.cast(), length, self.protection) == 0
                && libc::mremap(copy.cast(), length, length, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, start)
                    != libc::MAP_FAILED
        };
        if !is_replaced {
            refused("pages for code");
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        self.shrink(self.space.start);
    }
}

/// The number in an environment variable, times `unit`.
pub fn setting(name: &str, unit: usize) -> Option<usize> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let Some(number) = text.to_str().and_then(|text| text.parse::<usize>().ok()) else {
        eprintln!("funcl: {name} is {}; expected a whole number", text.display());
        std::process::exit(2)
    };
    Some(number.saturating_mul(unit))
}

/// The bytes of memory that the machine has, or that the process's control group allows if that is less.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let machine = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize * PAGE_BYTES;
    let group = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    machine.min(group.unwrap_or(usize::MAX))
}

/// What `ulimit -v` allows, in bytes.
pub fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: The call only fills in `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// If it does, a pool of threads could leave too little for anything else: the C library reserves 64 MiB for each.
pub fn limits_address_space() -> bool {
    address_space_limit() != libc::RLIM_INFINITY as usize
}
