//! How a word says what kind of value it is.

/// The low three bits of a value that is not a fixnum. A fixnum is its number shifted left by one.
pub mod tag {
    pub const MASK: u64 = 7;
    pub const CONS: u64 = 1;
    pub const OBJECT: u64 = 3;
    /// A double of ordinary size: its bits plus [`DOUBLE_BIAS`], rotated left by [`DOUBLE_ROTATION`].
    /// A double is boxed exactly when that does not give this tag.
    pub const DOUBLE: u64 = 5;
    pub const IMMEDIATE: u64 = 7;

    pub const DOUBLE_BIAS: u64 = 11 << 58;
    pub const DOUBLE_ROTATION: u32 = 5;
}

/// The low byte of an immediate.
pub mod immediate {
    pub const NIL: u64 = 0x07;
    /// The code is in the bits from 8 up.
    pub const CHARACTER: u64 = 0x0F;
    pub const UNBOUND: u64 = 0x17;
    /// The float is in the high half.
    pub const SINGLE: u64 = 0x1F;
    /// Marks a thread's slot for a variable that it has not bound. It is never a value.
    pub const NO_BINDING: u64 = 0x27;
    /// What a parameter holds until it gets its default. It is never a value.
    pub const MISSING: u64 = 0x2F;
}
