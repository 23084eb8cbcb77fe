//! The system calls with which the library replaces a file. `stdlib/files/replacing.lisp` has the method.

use std::ffi::{CStr, c_int};
use std::io;

use super::files::{int, zero_or_failure};
use super::{c_string, failure, outcome};
use crate::os::files::{checked, copy_contents, status};
use crate::{Thread, Value};

/// The most that Linux allows for the value of an extended attribute, and for the list of their names.
const ATTRIBUTE_BYTES: usize = 64 << 10;
/// The bytes from here on are those that funcl locks. No file is that long.
const LOCKED_BYTES: i64 = i64::MAX - 15;

/// Calls `visit` on the name of each extended attribute that goes with the file, rather than with its contents.
fn for_each_attribute(file: c_int, visit: &mut dyn FnMut(&CStr) -> io::Result<()>) -> io::Result<()> {
    let mut names = [0u8; ATTRIBUTE_BYTES];
    // SAFETY: The system writes only within the buffer. It fails where there are no such attributes.
    let length = checked(unsafe { libc::flistxattr(file, names.as_mut_ptr().cast(), names.len()) }).unwrap_or(0);
    let mut rest = &names[..length];
    while let Ok(name) = CStr::from_bytes_until_nul(rest) {
        rest = &rest[name.count_bytes() + 1..];
        if ![c"security.capability", c"security.ima", c"security.evm"].contains(&name) {
            visit(name)?;
        }
    }
    Ok(())
}

/// A new owner clears some bits of the mode, and an access list sets others, so the mode comes last.
fn copy_attributes(to: c_int, from: c_int) -> io::Result<()> {
    let (old, new) = (status(from)?, status(to)?);
    // SAFETY: The names end in a NUL, and the system stays within the buffer.
    unsafe {
        let owned = if (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid) {
            Ok(0)
        } else {
            checked(libc::fchown(to, old.st_uid, old.st_gid))
        };
        // The folder may have handed one down.
        libc::fremovexattr(to, c"system.posix_acl_access".as_ptr());
        let extended = for_each_attribute(from, &mut |name| {
            let mut value = [0u8; ATTRIBUTE_BYTES];
            let length = checked(libc::fgetxattr(from, name.as_ptr(), value.as_mut_ptr().cast(), value.len()))?;
            checked(libc::fsetxattr(to, name.as_ptr(), value.as_ptr().cast(), length, 0)).map(drop)
        });
        if old.st_mode != status(to)?.st_mode {
            checked(libc::fchmod(to, old.st_mode))?;
        }
        owned.and(extended)
    }
}

fn on_names(thread: &mut Thread, names: [Value; 2], call: fn(&CStr, &CStr) -> i64) -> Value {
    match names.map(c_string) {
        [Ok(first), Ok(second)] => thread.blocking(|| outcome(call(&first, &second))),
        [Err(error), _] | [_, Err(error)] => failure(error),
    }
}

crate::primitives! {
    /// Gives a file another name, which must be free. A symbolic link is followed. Returns 0.
    "%OS-LINK" fn link(thread, name, new_name) {
        // SAFETY: The names end in a NUL.
        Ok(on_names(thread, [name, new_name], |name, new_name| unsafe {
            let here = libc::AT_FDCWD;
            libc::linkat(here, name.as_ptr(), here, new_name.as_ptr(), libc::AT_SYMLINK_FOLLOW).into()
        }))
    }

    /// Has two files swap names, in one step. Returns 0.
    "%OS-EXCHANGE" fn exchange(thread, first, second) {
        // SAFETY: The names end in a NUL.
        Ok(on_names(thread, [first, second], |first, second| unsafe {
            let here = libc::AT_FDCWD;
            libc::syscall(libc::SYS_renameat2, here, first.as_ptr(), here, second.as_ptr(), libc::RENAME_EXCHANGE)
        }))
    }

    /// The number that statfs(2) has for the kind of file system that holds a file.
    "%OS-FILE-SYSTEM" fn file_system(thread, name) {
        // SAFETY: The name ends in a NUL, zero is valid for every field, and the system writes only to `found`.
        Ok(on_names(thread, [name, name], |name, _| unsafe {
            let mut found: libc::statfs = std::mem::zeroed();
            if libc::statfs(name.as_ptr(), &mut found) < 0 { -1 } else { found.f_type }
        }))
    }

    /// Gives one open file the contents of another. Returns 0.
    "%OS-COPY-CONTENTS" fn contents(thread, to, from) {
        Ok(zero_or_failure(thread.blocking(|| copy_contents(int(to), int(from)))))
    }

    /// Gives one open file what it can of another's owner, extended attributes and mode. Returns 0 if that was all.
    "%OS-COPY-ATTRIBUTES" fn attributes(thread, to, from) {
        Ok(zero_or_failure(thread.blocking(|| copy_attributes(int(to), int(from)))))
    }

    /// Sets aside room on the disk for a file to grow to that size, or for `nil` gives back what is unused. Returns 0.
    "%OS-RESERVE" fn reserve(thread, file, size) {
        // SAFETY: The calls touch no memory.
        let reserve = || unsafe {
            match size.as_fixnum() {
                Some(0) => Ok(0),
                Some(size) => checked(libc::fallocate(int(file), libc::FALLOC_FL_KEEP_SIZE, 0, size)),
                None => checked(libc::ftruncate(int(file), status(int(file))?.st_size)),
            }
        };
        Ok(zero_or_failure(thread.blocking(|| reserve().map(drop))))
    }

    /// Sets one of a file's locks, which are numbered from 0 and end when the descriptor closes, to a `kind` that
    /// fcntl(2) has. It does not wait. Returns 0; or 1 if funcl holds that lock, rather than the user the whole file.
    "%OS-LOCK" fn lock(thread, file, number, kind) {
        let start = LOCKED_BYTES + number.to_fixnum();
        let mut lock = libc::flock { l_type: int(kind) as i16, l_whence: 0, l_start: start, l_len: 1, l_pid: 0 };
        // SAFETY: The system stays within `lock`.
        Ok(thread.blocking(|| unsafe {
            if libc::fcntl(int(file), libc::F_OFD_SETLK, &lock) == 0 {
                return Value::fixnum(0);
            }
            let refusal = io::Error::last_os_error();
            let is_ours = refusal.raw_os_error() == Some(libc::EAGAIN)
                && libc::fcntl(int(file), libc::F_OFD_GETLK, &mut lock) == 0
                && lock.l_start >= LOCKED_BYTES;
            if is_ours { Value::fixnum(1) } else { failure(refusal) }
        }))
    }
}
