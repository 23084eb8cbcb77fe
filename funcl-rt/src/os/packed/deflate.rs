//! A decoder of DEFLATE streams that a signal handler can start. Its memory is set aside in advance, and a program
//! that unpacks nothing never touches it.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;

use libz_rs_sys::{Z_FINISH, Z_OK, Z_STREAM_END, inflate, inflateInit2_, z_stream, zlibVersion};

/// The size of the window, as a power of two.
pub const WINDOW_BITS: u8 = 15;

/// Room for the state of zlib and its window, which it asks for in one piece.
#[repr(C, align(64))]
pub struct Room([u8; 2 << WINDOW_BITS]);

unsafe extern "C" fn take_room(unused: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: It is the variable of that name in `decode`.
    let room = unsafe { (*unused.cast::<Option<&mut MaybeUninit<Room>>>()).take() };
    let room = room.filter(|_| count as usize * size as usize <= size_of::<Room>());
    room.map_or(std::ptr::null_mut(), |room| room.as_mut_ptr().cast())
}

extern "C" fn keep_room(_: *mut c_void, _: *mut c_void) {}

/// Fills `output` from the stream at the start of `input`. Returns `None` if that is damaged.
pub fn decode(room: &mut MaybeUninit<Room>, input: &[u8], output: &mut [u8]) -> Option<()> {
    let mut unused = Some(room);
    let mut stream = z_stream {
        next_in: input.as_ptr(),
        avail_in: input.len().try_into().unwrap_or(c_uint::MAX),
        next_out: output.as_mut_ptr(),
        avail_out: output.len().try_into().ok()?,
        zalloc: Some(take_room),
        zfree: Some(keep_room),
        opaque: (&raw mut unused).cast(),
        ..z_stream::default()
    };
    // SAFETY: The stream describes the two slices, and all that zlib allocates is in the room. A negative size of the
    // window says that there is no header.
    let has_ended = unsafe {
        inflateInit2_(&mut stream, -c_int::from(WINDOW_BITS), zlibVersion(), size_of::<z_stream>() as c_int) == Z_OK
            && inflate(&mut stream, Z_FINISH) == Z_STREAM_END
    };
    (has_ended && stream.avail_out == 0).then_some(())
}
