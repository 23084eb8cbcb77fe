//! System calls. One that fails returns its error number, negated.

pub mod children;
pub mod environment;
pub mod files;
pub mod process;
pub mod replacing;
pub mod signals;
pub mod undo;

use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStringExt;

use crate::{Thread, Value};

/// A name that holds a NUL fails before any system call, and so has no number of its own.
pub(super) fn failure(error: io::Error) -> Value {
    Value::fixnum(-i64::from(error.raw_os_error().unwrap_or(libc::EINVAL)))
}

/// What a C function that sets `errno` has returned.
fn outcome(result: i64) -> Value {
    if result < 0 { failure(io::Error::last_os_error()) } else { Value::fixnum(result) }
}

fn c_string(string: Value) -> io::Result<CString> {
    Ok(CString::new(string.to_vector().native_text().into_vec())?)
}

fn lisp_string(thread: &mut Thread, text: impl AsRef<OsStr>) -> Value {
    thread.native_string(text.as_ref())
}

fn lisp_strings(thread: &mut Thread, texts: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Value {
    let strings: Vec<Value> = texts.into_iter().map(|text| lisp_string(thread, text)).collect();
    thread.list(&strings)
}
