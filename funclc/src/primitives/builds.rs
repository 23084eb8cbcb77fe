//! What the building of systems needs to know of files and of code.

use std::collections::BTreeSet;

use funcl_fco::Target;
use funcl_rt::Value;
use xxhash_rust::xxh3::xxh3_128;

funcl_rt::primitives! {
    /// Returns a string of hexadecimal digits that stands for the contents of a simple vector of octets.
    "%DIGEST" fn digest(thread, octets) {
        let digest = xxh3_128(thread.bytes(octets.to_vector()));
        Ok(thread.string(&format!("{digest:032x}")))
    }

    /// The names of the source files that have code in the heap which calls or quotes one of a list of symbols.
    "%FILES-NAMING" fn files_naming(thread, symbols) {
        let symbols: Vec<Value> = symbols.items().collect();
        let mut files = BTreeSet::new();
        for block in thread.lock_heap().code.blocks().filter(|block| !block.is_library()) {
            let names_one = block.relocations().any(|site| {
                matches!(site.target, Target::Symbol(_) | Target::Callee(_))
                    && symbols.contains(&block.target_value(site.target))
            });
            files.extend(block.lines().filter(|_| names_one).and_then(|lines| lines.file));
        }
        let names: Vec<Value> = files.iter().map(|file| thread.string(file)).collect();
        Ok(thread.list(&names))
    }
}
