//! Calls on open files that a signal handler may make.

use std::ffi::c_int;
use std::io;

pub fn checked(result: impl TryInto<usize>) -> io::Result<usize> {
    result.try_into().map_err(|_| io::Error::last_os_error())
}

pub fn status(file: c_int) -> io::Result<libc::stat> {
    // SAFETY: Zero is valid for every field, and the system writes only within the structure.
    unsafe {
        let mut status = std::mem::zeroed();
        checked(libc::fstat(file, &mut status)).map(|_| status)
    }
}

/// Gives `to` the contents of `from`, and leaves it positioned at their end. A signal handler may call this.
pub fn copy_contents(to: c_int, from: c_int) -> io::Result<()> {
    let (mut offset, size) = (0, status(from)?.st_size);
    // SAFETY: The system writes only to `offset`.
    unsafe {
        checked(libc::lseek(to, 0, libc::SEEK_SET))?;
        while offset < size {
            match checked(libc::sendfile(to, from, &mut offset, (size - offset) as usize)) {
                Ok(0) => break,
                Err(error) if error.raw_os_error() != Some(libc::EINTR) => return Err(error),
                _ => {}
            }
        }
        checked(libc::ftruncate(to, offset)).map(drop)
    }
}
