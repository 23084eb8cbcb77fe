//! Putting machine code in pages that are never writable and executable at once.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::FromRawFd;

use super::mapping::{PAGE_BYTES, READ_EXECUTE, READ_WRITE, Region, map, map_anywhere, refused, unmap};

/// A copy stays a mapping of its own. With copies of this size, the code space needs no more than Linux allows.
const PIECE_BYTES: usize = 4 * PAGE_BYTES;

/// # Safety
/// The pages must be mapped, and no thread may be using them in a way that the protection forbids.
pub(super) unsafe fn protect(pages: Range<usize>, protection: i32) -> bool {
    // SAFETY: The caller promises that.
    unsafe { libc::mprotect(pages.start as *mut _, pages.len(), protection) == 0 }
}

/// Moves pages to `address` in one step, and returns whether the system did that.
///
/// # Safety
/// The caller must own both ranges.
pub(super) unsafe fn move_pages(pages: Range<usize>, address: usize) -> bool {
    let moving = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: The caller promises that.
    unsafe { libc::mremap(pages.start as *mut _, pages.len(), pages.len(), moving, address) != libc::MAP_FAILED }
}

/// Maps that code at `address` from a file in memory. That takes no further address space, and serves where written
/// pages may not become code.
///
/// # Safety
/// The caller must own the pages there.
pub(super) unsafe fn map_code_through_file(address: usize, code: &[u8]) -> bool {
    // SAFETY: The name ends in a NUL, and nothing else owns the descriptor.
    unsafe {
        let descriptor = libc::memfd_create(c"funcl-code".as_ptr(), libc::MFD_CLOEXEC);
        descriptor >= 0 && {
            let (mut file, flags) = (File::from_raw_fd(descriptor), libc::MAP_PRIVATE | libc::MAP_FIXED);
            file.write_all(code).is_ok()
                && libc::mmap(address as *mut _, code.len(), READ_EXECUTE, flags, descriptor, 0) != libc::MAP_FAILED
        }
    }
}

/// Puts pages with that code at `address`, in one step.
///
/// # Safety
/// The caller must own the pages there, and the code must keep every instruction that a thread is running.
unsafe fn replace_pages(address: usize, code: &[u8]) {
    let length = code.len();
    if let Ok(copy) = map_anywhere(length) {
        // SAFETY: Nothing else has seen the copy.
        unsafe {
            (copy as *mut u8).copy_from_nonoverlapping(code.as_ptr(), length);
            if protect(copy..copy + length, READ_EXECUTE) && move_pages(copy..copy + length, address) {
                return;
            }
            unmap(copy..copy + length);
        }
    }
    // SAFETY: The caller owns the pages.
    if !unsafe { map_code_through_file(address, code) } {
        refused("pages for code");
    }
}

/// Maps a page of code at `address` with what `fill` writes, unless that has been done. It returns whether the page is
/// there.
pub fn map_code_page(address: usize, fill: impl FnOnce(&mut [u8])) -> bool {
    if map(address, PAGE_BYTES, libc::PROT_NONE).is_none() {
        return std::io::Error::last_os_error().raw_os_error() == Some(libc::EEXIST);
    }
    let mut page = [0; PAGE_BYTES];
    fill(&mut page);
    // SAFETY: The page has just been mapped, and nothing else refers to it.
    unsafe { replace_pages(address, &page) };
    true
}

impl Region {
    /// Copies bytes into a region of code, while no other thread can run it.
    pub fn write_code(&mut self, address: usize, bytes: &[u8]) {
        assert!(self.maps(address..address + bytes.len()));
        let pages = address / PAGE_BYTES * PAGE_BYTES..address + bytes.len();
        // SAFETY: The pages belong to the region, and no Lisp code runs before they are restored.
        let is_written = unsafe {
            protect(pages.clone(), READ_WRITE) && {
                if bytes.len() > PIECE_BYTES {
                    // One call is cheaper than a fault for each page. Linux before 5.14 refuses it, which does no harm.
                    libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_POPULATE_WRITE);
                }
                (address as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                protect(pages, READ_EXECUTE)
            }
        };
        if !is_written {
            self.replace_code(address, bytes);
        }
    }

    /// The same while other threads may be running code in those pages: a changed copy takes their place.
    pub fn replace_code(&mut self, address: usize, bytes: &[u8]) {
        assert!(self.maps(address..address + bytes.len()));
        let start = address / PIECE_BYTES * PIECE_BYTES;
        let length = (address + bytes.len()).next_multiple_of(PIECE_BYTES).min(self.end()) - start;
        // SAFETY: The range is mapped.
        let mut copy = unsafe { std::slice::from_raw_parts(start as *const u8, length) }.to_vec();
        copy[address - start..][..bytes.len()].copy_from_slice(bytes);
        // SAFETY: The region owns the pages. The copy differs only in bytes that no thread is running.
        unsafe { replace_pages(start, &copy) };
    }
}
