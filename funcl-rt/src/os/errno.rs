//! The number of the last error of a call of C.

/// For what can happen unasked between a program's call of C and its look at `errno`.
pub fn keeping_errno<R>(body: impl FnOnce() -> R) -> R {
    // SAFETY: The address is that of this thread's `errno`.
    let (errno, kept) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = body();
    // SAFETY: As above.
    unsafe { errno.write(kept) };
    result
}
