//! What the runtime asks of the system: memory, pages of code, signals, and how much of the machine it may use.

pub mod allocator;
mod cgroups;
mod code_pages;
mod errno;
mod executable;
pub mod files;
mod limits;
mod mapping;
pub mod packed;
mod page_map;
pub mod reserve;
pub mod signals;
pub mod undo;

pub use code_pages::map_code_page;
pub use errno::keeping_errno;
pub use executable::{free_gaps_between_segments, is_static, own_segments};
pub use limits::{address_space_limit, limits_address_space, physical_memory, processor_count, setting, stack_limit};
pub use mapping::{
    HUGE_PAGE_BYTES, PAGE_BYTES, Region, can_map, discard, guard_page, is_mapped, map_anywhere, map_file, refused,
    unmap,
};
pub use page_map::PageMap;
