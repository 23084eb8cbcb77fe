//! What a program is likely to use. It decides only where things lie and how they are stored, so a mistake in it costs
//! time and never changes a result.

use funcl_rt::Value;
use funcl_rt::code::Block;
use rustc_hash::FxHashMap;

/// How likely a run is to need something. An image holds its code and its objects in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    /// The program's own code, as far as references lead there.
    Own,
    /// That code uses it more or less directly, or most programs do.
    Usual,
    /// References lead there, as when there is an error to report.
    Occasional,
    /// Only the compiler or a search by name can reach it.
    Rare,
}

/// What is not listed is [`Demand::Rare`].
#[derive(Default)]
pub(crate) struct Usage {
    pub usual_objects: Vec<Value>,
    /// It may repeat some of those.
    pub occasional_objects: Vec<Value>,
    pub blocks: FxHashMap<Block, Demand>,
    /// The rest of what hangs from these records is laid out in this order.
    pub symbols: Vec<Value>,
    /// Whether the program's own code calls for the compiler.
    pub compiles: bool,
    pub opens_libraries: bool,
}

impl Usage {
    pub fn of_block(&self, block: Block) -> Demand {
        self.blocks.get(&block).copied().unwrap_or(Demand::Rare)
    }
}
