//! How much of the machine the process may use. Nothing is read before it is asked for.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{PAGE_BYTES, cgroups};

/// The number in an environment variable, times `unit`.
pub fn setting(name: &str, unit: usize) -> Option<usize> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let Some(number) = text.to_str().and_then(|text| text.parse::<usize>().ok()) else {
        eprintln!("funcl: {name} is {}; expected a whole number", text.display());
        std::process::exit(2)
    };
    Some(number.saturating_mul(unit))
}

/// The bytes of memory that the machine has, or that the process's control groups allow if that is less.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize;
    pages.saturating_mul(PAGE_BYTES).min(cgroups::memory_limit(Path::new("/")))
}

/// How many processors the calling thread may run on, or the control groups give it time for if that is fewer.
pub fn processor_count() -> usize {
    /// It is 0 until the files have been read.
    static QUOTA: AtomicUsize = AtomicUsize::new(0);
    if QUOTA.load(Ordering::Relaxed) == 0 {
        QUOTA.store(cgroups::processor_limit(Path::new("/")), Ordering::Relaxed);
    }
    // The kernel refuses a set that is too small for its processors, and can be built for 8,192.
    let mut set = [0u64; 128];
    // SAFETY: The system writes only within the set, and `sysconf` has no preconditions.
    let allowed = unsafe {
        match libc::sched_getaffinity(0, size_of_val(&set), set.as_mut_ptr().cast()) {
            0 => set.iter().map(|word| word.count_ones()).sum::<u32>().into(),
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN),
        }
    };
    (allowed.max(1) as usize).min(QUOTA.load(Ordering::Relaxed))
}

/// What `ulimit -v` and `ulimit -d` allow, in bytes. Both count memory that is mapped and has never been touched.
pub fn address_space_limit() -> usize {
    let limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: The call only fills in `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur as usize
    };
    limit(libc::RLIMIT_AS).min(limit(libc::RLIMIT_DATA))
}

/// If it does, a pool of threads could leave too little for anything else: the C library reserves 64 MiB for each.
pub fn limits_address_space() -> bool {
    address_space_limit() != libc::RLIM_INFINITY as usize
}

/// The bytes of stack that `FUNCL_STACK_LIMIT` gives to each thread.
pub fn stack_limit() -> Option<usize> {
    const MEBIBYTE: usize = 1 << 20;
    setting("FUNCL_STACK_LIMIT", MEBIBYTE).map(|bytes| bytes.clamp(MEBIBYTE, 1 << 40))
}
