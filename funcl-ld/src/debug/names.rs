//! The names that tools show for functions. They hold no address.

use funcl_fco::Role;
use funcl_rt::Value;
use funcl_rt::code::Block;
use funcl_rt::code::activations::Activation;

use crate::pool::qualified_name;

/// How many levels and elements of a name are shown.
const NAME_DEPTH: usize = 4;
const ANONYMOUS: &str = "COMMON-LISP::LAMBDA";

/// What is no symbol, list or string is `#`. Standard symbols in a list have no prefix.
fn text(name: Value, depth: usize) -> String {
    if name.is_symbol() {
        qualified_name(name.record())
            .map_or_else(|| format!("#:{}", name.symbol_name().text()), |name| name.to_string())
    } else if name.is_cons() && depth > 0 {
        let parts: Vec<_> = name.items().take(NAME_DEPTH).map(|part| text(part, depth - 1)).collect();
        format!("({})", parts.iter().map(|part| part.trim_start_matches("COMMON-LISP::")).collect::<Vec<_>>().join(" "))
    } else if let Some(string) = name.as_string() {
        string.text()
    } else {
        "#".to_owned()
    }
}

pub fn of_inlined(name: Value) -> String {
    text(name, NAME_DEPTH)
}

pub fn of_activation(activation: &Activation) -> String {
    let share = activation.shares.last().expect("a call has a frame");
    let (block, function) = (share.function.block(), share.function);
    match block.functions().position(|other| other == function).filter(|_| share.inlined.is_none()) {
        Some(index) => of_block(block).swap_remove(index),
        None => of_inlined(activation.name),
    }
}

/// A name for each function of the block. An anonymous one is named after the first that is not.
pub fn of_block(block: Block) -> Vec<String> {
    let own = |name: Value| if name.is_nil() { "top-level".to_owned() } else { text(name, NAME_DEPTH) };
    let names: Vec<String> = block.functions().map(|function| own(function.name())).collect();
    let owner = names.iter().find(|&name| name != ANONYMOUS).map_or("top-level".to_owned(), String::clone);
    let full = |(name, function): (String, funcl_rt::code::Function)| {
        let name = if name == ANONYMOUS { format!("{owner}.lambda") } else { name };
        if function.role() == Role::Part { name + ".part" } else { name }
    };
    names.into_iter().zip(block.functions()).map(full).collect()
}
