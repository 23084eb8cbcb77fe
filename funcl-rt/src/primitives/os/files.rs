//! Descriptors, files and directories.

use std::ffi::{OsString, c_int};
use std::fs::{self, File, Metadata};
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::FromRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};

use super::{c_string, failure, lisp_string, lisp_strings, outcome};
use crate::{Thread, Value};

/// A vector can move while its thread is blocked, so bytes pass through the stack, at most so many at a time.
const TRANSFER_BYTES: usize = 64 << 10;

/// Making room on the stack touches each of its pages, so a short transfer takes less.
const SHORT_TRANSFER_BYTES: usize = 2 << 10;

/// Runs `transfer` with room for that many bytes, or for [`TRANSFER_BYTES`] if that is less.
fn with_room<R>(bytes: usize, transfer: impl FnOnce(&mut [MaybeUninit<u8>]) -> R) -> R {
    #[inline(never)]
    fn on_stack<const BYTES: usize, R>(bytes: usize, transfer: impl FnOnce(&mut [MaybeUninit<u8>]) -> R) -> R {
        transfer(&mut [MaybeUninit::uninit(); BYTES][..bytes.min(BYTES)])
    }
    if bytes <= SHORT_TRANSFER_BYTES {
        on_stack::<SHORT_TRANSFER_BYTES, R>(bytes, transfer)
    } else {
        on_stack::<TRANSFER_BYTES, R>(bytes, transfer)
    }
}

/// A longer read than this first tries to do without that copy. It then keeps other threads from collecting, so it
/// takes at most the second number.
const DIRECT_READ_BYTES: std::ops::Range<usize> = 16 << 10..1 << 20;

/// Reads what the system has at hand, or returns `None` if only an ordinary read can tell. Some kernels return 0 where
/// they mean that a read would wait. A socket reports its error only once, so that is not dropped.
fn read_at_once(descriptor: c_int, room: &mut [u8]) -> Option<io::Result<usize>> {
    let part = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len().min(DIRECT_READ_BYTES.end) };
    crate::os::packed::unpack(part.iov_base as usize..part.iov_base as usize + part.iov_len);
    // SAFETY: The system writes only within `room`.
    let count = unsafe { libc::preadv2(descriptor, &part, 1, -1, libc::RWF_NOWAIT) };
    let result = usize::try_from(count).map_err(|_| io::Error::last_os_error());
    match result.as_ref().map_err(io::Error::raw_os_error) {
        Ok(0) | Err(Some(libc::EAGAIN | libc::EOPNOTSUPP | libc::ENOSYS | libc::EINVAL | libc::EPERM)) => None,
        _ => Some(result),
    }
}

pub(super) fn int(fixnum: Value) -> c_int {
    fixnum.to_fixnum() as c_int
}

fn text(string: Value) -> OsString {
    string.to_vector().native_text()
}

pub(super) fn zero_or_failure(result: io::Result<()>) -> Value {
    result.map_or_else(failure, |()| Value::fixnum(0))
}

/// Lets other threads collect while the file system, which may be remote, does something to the named file.
fn on_file<R>(thread: &mut Thread, name: Value, operation: impl FnOnce(std::ffi::OsString) -> R) -> R {
    let name = text(name);
    thread.blocking(|| operation(name))
}

fn metadata(thread: &mut Thread, file: Value, follow_links: bool) -> io::Result<Metadata> {
    if file.as_fixnum().is_some() {
        // SAFETY: The library passes an open descriptor, and this view of it never closes it.
        thread.blocking(|| ManuallyDrop::new(unsafe { File::from_raw_fd(int(file)) }).metadata())
    } else {
        on_file(thread, file, if follow_links { fs::metadata } else { fs::symlink_metadata })
    }
}

/// Opens what can be neither read nor written, like a closed descriptor. Returns -1 if it cannot.
fn open_placeholder() -> c_int {
    // SAFETY: The name ends in a NUL.
    unsafe { libc::open(c"/".as_ptr(), libc::O_PATH) }
}

/// Fills those of descriptors 0, 1 and 2 that are closed, so that no file gets what is meant for a standard stream.
pub fn reserve_standard_descriptors() {
    for descriptor in 0..=libc::STDERR_FILENO {
        // SAFETY: The call touches no memory.
        if unsafe { libc::fcntl(descriptor, libc::F_GETFD) } < 0 {
            open_placeholder();
        }
    }
}

crate::primitives! {
    /// open(2). Returns a descriptor, which other programs do not inherit.
    "%OS-OPEN" fn open(thread, name, flags, mode) {
        let name = match c_string(name) {
            Ok(name) => name,
            Err(error) => return Ok(failure(error)),
        };
        // SAFETY: The name ends in a NUL.
        let open = || unsafe { libc::open(name.as_ptr(), int(flags) | libc::O_CLOEXEC, int(mode)) } as isize;
        Ok(thread.system_call(open).map_or_else(failure, Value::from_index))
    }

    /// close(2). Returns 0. The number of a standard stream stays reserved.
    "%OS-CLOSE" fn close(thread, descriptor) {
        // SAFETY: The library owns the descriptor.
        let result = thread.blocking(|| outcome(unsafe { libc::close(int(descriptor)) }.into()));
        if int(descriptor) <= libc::STDERR_FILENO {
            reserve_standard_descriptors();
        }
        Ok(result)
    }

    /// Makes `copy` lead where the descriptor does, or a new descriptor if that is `nil`. Returns it.
    "%OS-DUPLICATE" fn duplicate(thread, descriptor, copy) {
        // SAFETY: The library owns both.
        let duplicate = || unsafe {
            if copy.is_nil() {
                libc::fcntl(int(descriptor), libc::F_DUPFD_CLOEXEC, 0)
            } else {
                libc::dup3(int(descriptor), int(copy), libc::O_CLOEXEC)
            }
        };
        Ok(thread.blocking(|| outcome(duplicate().into())))
    }

    /// How many descriptors the process may have.
    "%OS-DESCRIPTOR-LIMIT" fn descriptor_limit(_thread) {
        // SAFETY: The call touches no memory.
        Ok(Value::fixnum(unsafe { libc::sysconf(libc::_SC_OPEN_MAX) }))
    }

    /// read(2) into a part of a simple vector of octets. Returns how many came.
    "%OS-READ" fn read(thread, descriptor, octets, start, end) {
        let (vector, range) = thread.elements_between(octets, start, end)?;
        if range.len() > DIRECT_READ_BYTES.start
            && let Some(result) = read_at_once(int(descriptor), &mut thread.bytes_mut(vector)[range.clone()])
        {
            return Ok(result.map_or_else(failure, Value::from_index));
        }
        let (octets, start) = (thread.root(octets), range.start);
        with_room(range.len(), |room| {
            // SAFETY: The system writes only within `room`.
            let read = || unsafe { libc::read(int(descriptor), room.as_mut_ptr().cast(), room.len()) };
            Ok(thread.system_call(read).map_or_else(failure, |count| {
                let target = &mut thread.bytes_mut(thread.get(octets).to_vector())[start..start + count];
                // SAFETY: The system has written so many bytes.
                unsafe { target.as_mut_ptr().copy_from_nonoverlapping(room.as_ptr().cast(), count) };
                Value::from_index(count)
            }))
        })
    }

    /// write(2) from a part of a simple vector of octets. Returns how many went.
    "%OS-WRITE" fn write(thread, descriptor, octets, start, end) {
        let (octets, range) = thread.elements_between(octets, start, end)?;
        with_room(range.len(), |copy| {
            let bytes = &thread.bytes(octets)[range][..copy.len()];
            // SAFETY: Both have so many bytes.
            unsafe { bytes.as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), copy.len()) };
            // SAFETY: The system reads only what was copied.
            let write = || unsafe { libc::write(int(descriptor), copy.as_ptr().cast(), copy.len()) };
            let result = thread.system_call(|| crate::os::undo::before_any_undoing(int(descriptor), write));
            Ok(result.map_or_else(failure, Value::from_index))
        })
    }

    /// lseek(2). Returns the new offset.
    "%OS-SEEK" fn seek(_thread, descriptor, offset, whence) {
        // SAFETY: The call touches no memory.
        Ok(outcome(unsafe { libc::lseek(int(descriptor), offset.to_fixnum(), int(whence)) }))
    }

    /// Whether a read would return at once, with data, the end of the file or an error.
    "%OS-INPUT-READY-P" fn is_input_ready(thread, descriptor) {
        let mut request = libc::pollfd { fd: int(descriptor), events: libc::POLLIN, revents: 0 };
        // SAFETY: There is one request.
        Ok(thread.boolean(unsafe { libc::poll(&mut request, 1, 0) } > 0))
    }

    /// Waits until the descriptor can be written or read, for at most so many milliseconds unless that is -1.
    /// Returns 1 if it can, and 0 if the time has passed.
    "%OS-AWAIT" fn await_transfer(thread, descriptor, writing, milliseconds) {
        let events = if writing.is_nil() { libc::POLLIN } else { libc::POLLOUT };
        let mut request = libc::pollfd { fd: int(descriptor), events, revents: 0 };
        // SAFETY: There is one request.
        let result = thread.system_call(|| unsafe { libc::poll(&mut request, 1, int(milliseconds)) } as isize);
        Ok(result.map_or_else(failure, Value::from_index))
    }

    /// Whether two descriptors lead to one file, pipe or terminal. The first may be a name instead.
    "%OS-SAME-FILE-P" fn is_same_file(thread, first, second) {
        let identity = |file| metadata(thread, file, true).ok().map(|status| (status.dev(), status.ino()));
        let [first, second] = [first, second].map(identity);
        Ok(thread.boolean(first.is_some() && first == second))
    }

    /// Whether the descriptor is open on a terminal.
    "%TERMINAL-P" fn is_terminal(thread, descriptor) {
        // SAFETY: The call touches no memory.
        Ok(thread.boolean(unsafe { libc::isatty(int(descriptor)) } == 1))
    }

    /// A list of the mode, size, Unix time of last writing, owner, the nanoseconds of that time, and the number of
    /// hard links, of a file given by its name or a descriptor.
    "%OS-STATUS" fn status(thread, file, follow_links) {
        Ok(metadata(thread, file, !follow_links.is_nil()).map_or_else(failure, |status| {
            let fields: [i128; 6] = [
                status.mode().into(),
                status.size().into(),
                status.mtime().into(),
                status.uid().into(),
                status.mtime_nsec().into(),
                status.nlink().into(),
            ];
            let fields = fields.map(|field| thread.integer(field));
            thread.list(&fields)
        }))
    }

    /// unlink(2). Returns 0.
    "%OS-REMOVE-FILE" fn remove_file(thread, name) {
        Ok(zero_or_failure(on_file(thread, name, fs::remove_file)))
    }

    /// rename(2). Returns 0.
    "%OS-RENAME" fn rename(thread, old_name, new_name) {
        let new_name = text(new_name);
        Ok(zero_or_failure(on_file(thread, old_name, |old_name| fs::rename(old_name, new_name))))
    }

    /// mkdir(2). Returns 0.
    "%OS-MAKE-DIRECTORY" fn make_directory(thread, name, mode) {
        Ok(zero_or_failure(on_file(thread, name, |name| fs::DirBuilder::new().mode(int(mode) as u32).create(name))))
    }

    /// rmdir(2). Returns 0.
    "%OS-REMOVE-DIRECTORY" fn remove_directory(thread, name) {
        Ok(zero_or_failure(on_file(thread, name, fs::remove_dir)))
    }

    /// readlink(2). Returns the text of the link.
    "%OS-READ-LINK" fn read_link(thread, name) {
        Ok(on_file(thread, name, fs::read_link).map_or_else(failure, |path| lisp_string(thread, path)))
    }

    /// The absolute name of a file, free of links.
    "%OS-REAL-PATH" fn real_path(thread, name) {
        Ok(on_file(thread, name, fs::canonicalize).map_or_else(failure, |path| lisp_string(thread, path)))
    }

    /// The list of the names in a directory, without `.` and `..`.
    "%OS-LIST-DIRECTORY" fn list_directory(thread, name) {
        let names: io::Result<Vec<_>> =
            on_file(thread, name, |name| fs::read_dir(name)?.map(|entry| Ok(entry?.file_name())).collect());
        Ok(names.map_or_else(failure, |names| lisp_strings(thread, names)))
    }

    /// The absolute name of the working directory.
    "%OS-CURRENT-DIRECTORY" fn current_directory(thread) {
        Ok(std::env::current_dir().map_or_else(failure, |path| lisp_string(thread, path)))
    }
}
