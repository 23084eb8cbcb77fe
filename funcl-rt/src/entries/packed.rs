//! Keeping the compressed parts of an executable out of sight.
//!
//! They are unpacked on a fault, which needs the runtime's handler of `SIGSEGV`, and a thread that does not block that.
//! So everything is unpacked before C can change either, and before Lisp runs in a thread or a signal handler of C's.
//! A system call fails where an instruction would fault, so what can be passed to one is unpacked before that: the
//! constants of the compiler at its first use, and a vector when a program takes its address.

use std::ffi::{CStr, c_int, c_long};
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use funcl_abi::{slot, space};

use super::faults::handle_faults;
use crate::os::signals::Signals;
use crate::os::{self, packed};
use crate::thread::Primitive;
use crate::{Thread, Unwind, Value};

/// A debugger would stop at each fault, and could not read what is packed.
fn is_traced() -> bool {
    const UNTRACED: &[u8] = b"\nTracerPid:\t0";
    let mut start = [0; 512];
    let count = std::fs::File::open("/proc/self/status").and_then(|mut file| file.read(&mut start));
    count.is_ok_and(|count| !start[..count].windows(UNTRACED.len()).any(|text| text == UNTRACED))
}

/// Makes the compressed parts of the running executable usable, if it has any. This comes before all else.
pub(crate) fn open_own_packs() {
    let is_pack = |address| address == space::RUNTIME_PACK.start || address == space::IMAGE_PACK.start;
    let loads = os::own_segments().iter().filter(|it| it.p_type == libc::PT_LOAD && is_pack(it.p_vaddr as usize));
    let mut packs = loads.map(|it| it.p_vaddr as usize..(it.p_vaddr + it.p_filesz) as usize).peekable();
    if packs.peek().is_none() {
        return;
    }
    os::free_gaps_between_segments();
    // A preloaded library, such as Valgrind's or a sanitiser's, comes with its own ideas about signals.
    let is_lazy = std::env::var_os("LD_PRELOAD").is_none_or(|names| names.is_empty()) && !is_traced();
    if is_lazy {
        handle_faults(libc::SIGSEGV);
        Signals::of(&[libc::SIGSEGV]).unblock();
    }
    // SAFETY: Only the linker puts segments there. The handler is in place, or else no fault will come.
    unsafe { packed::open(packs) };
    if std::env::var_os("FUNCL_PERF_MAP").is_some() {
        packed::unpack_for_perf();
    } else if !is_lazy {
        packed::unpack_all();
    } else if std::env::var_os("PERF_BUILDID_DIR").is_some() {
        // `perf` sets that for the programs that it starts.
        for (code, below) in [(space::SELDOM_CODE, space::RUNTIME_PACK), (space::CODE, space::CODE)] {
            for segment in os::own_segments().iter().filter(|it| it.p_vaddr as usize == below.start) {
                // SAFETY: The segment ends there, and the program has not begun.
                unsafe { packed::show_to_perf(code.clone(), below.start + segment.p_filesz as usize) };
            }
        }
    }
}

static UNGUARDED: OnceLock<&[Primitive]> = OnceLock::new();

fn call_into_compiler(thread: &mut Thread, arguments: &[Value]) -> Result<Value, Unwind> {
    packed::unpack(space::COMPILER_CONSTANTS);
    let index = thread.callee.slot(slot::primitive::INDEX).to_index();
    (UNGUARDED.get().expect("it is set with the guards")[index].function)(thread, arguments)
}

/// Has the primitives from that index on, which are the compiler's, unpack its constants.
pub(crate) fn guard_compiler(primitives: &'static [Primitive], first: usize) -> &'static [Primitive] {
    if primitives.len() == first || !packed::has_packed() || UNGUARDED.set(primitives).is_err() {
        return primitives;
    }
    let guarded = primitives.to_vec().leak();
    guarded[first..].iter_mut().for_each(|primitive| primitive.function = call_into_compiler);
    guarded
}

/// The program is about to block the signal, or to set what it does.
pub(crate) fn before_changing_signal(signal: c_int) {
    if signal == libc::SIGSEGV {
        packed::unpack_all();
    }
}

/// syscall(2), as Lisp calls it. Like the C library's, it passes six words whatever the call takes.
pub(crate) unsafe extern "C" fn syscall(
    number: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_long {
    if [libc::SYS_rt_sigaction, libc::SYS_rt_sigprocmask].contains(&number) {
        packed::unpack_all();
    }
    // SAFETY: The program answers for its own system calls.
    unsafe { libc::syscall(number, a, b, c, d, e, f) }
}

type SignalFunction = unsafe extern "C" fn(c_int, usize, usize) -> usize;

/// The function that the executable's own of that name hides.
fn hidden_function(name: &CStr, cache: &AtomicUsize) -> SignalFunction {
    if cache.load(Relaxed) == 0 {
        // SAFETY: The name ends in a NUL.
        cache.store(os::keeping_errno(|| unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }) as usize, Relaxed);
    }
    // SAFETY: It is one of those below, which take an `int` and at most two words.
    unsafe { std::mem::transmute::<usize, Option<SignalFunction>>(cache.load(Relaxed)) }.expect("the C library has it")
}

/// Defines what a dynamic executable exports in place of each of these functions: see `build/link_options.rs`. The
/// closure takes the first two arguments, and says whether the call may change `SIGSEGV`.
macro_rules! watch {
    ($($name:ident: $concerns_faults:expr),*) => {$(
        #[unsafe(export_name = concat!("funcl_rust_", stringify!($name)))]
        unsafe extern "C" fn $name(first: c_int, second: usize, third: usize) -> usize {
            static HIDDEN: AtomicUsize = AtomicUsize::new(0);
            if $concerns_faults(first, second) {
                packed::unpack_all();
            }
            let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).expect("it has one NUL");
            // SAFETY: The caller's arguments are passed on.
            unsafe { hidden_function(name, &HIDDEN)(first, second, third) }
        }
    )*};
}

fn is_fault_signal(signal: c_int, _: usize) -> bool {
    signal == libc::SIGSEGV
}

fn has_fault_signal(mask: c_int, _: usize) -> bool {
    mask >> (libc::SIGSEGV - 1) & 1 == 1
}

watch! {
    sigaction: |signal, new_action| signal == libc::SIGSEGV && new_action != 0,
    signal: is_fault_signal,
    __sysv_signal: is_fault_signal,
    sysv_signal: is_fault_signal,
    bsd_signal: is_fault_signal,
    sigset: is_fault_signal,
    sigignore: is_fault_signal,
    sighold: is_fault_signal,
    sigblock: has_fault_signal,
    sigsetmask: has_fault_signal
}
