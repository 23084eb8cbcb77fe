//! The functions that a format control calls by name, with `~/NAME/`.

use funcl_fco::Role;
use funcl_rt::Value;
use funcl_rt::layout::{ObjectType, slot};

use super::Shaker;
use super::graph::Root;

/// The directive passes a stream, an object, two flags and then its parameters.
pub fn suits_format(role: Role) -> bool {
    matches!(role, Role::Callable(arity) if arity.most.is_none_or(|most| most >= 4))
}

impl Shaker<'_> {
    /// A control that is computed can call any of the program's functions that takes enough arguments.
    pub(super) fn add_format_callables(&mut self) {
        let code = &self.thread.heap.code;
        let suits = |record: &Value| {
            let function =
                Some(record.slot(slot::symbol::FUNCTION)).filter(|function| function.is(ObjectType::Function));
            let function =
                function.and_then(|function| code.function_at(function.slot(slot::function::ENTRY).bits() as usize));
            function.is_some_and(|function| suits_format(function.role()))
        };
        let defined = self.symbols.all.iter().map(|presence| presence.record).filter(suits);
        let mut callables = std::mem::take(&mut self.format_callables);
        callables.extend(defined.chain(self.rules.format_callables.iter().copied()));
        callables.retain(|&record| self.symbols.is_programs(record));
        self.add_mentions(Root::Format, callables.into_iter());
    }
}

/// The names that a string would call if it were a control, in upper case and without their packages.
pub fn called_names(text: &str) -> Vec<String> {
    let (mut names, mut rest) = (Vec::new(), text.chars());
    while rest.any(|character| character == '~') {
        let directive = loop {
            match rest.next() {
                Some('\'') => drop(rest.next()),
                Some('0'..='9' | ',' | ':' | '@' | 'v' | 'V' | '#' | '+' | '-') => {}
                other => break other,
            }
        };
        if directive == Some('/')
            && let Some((name, _)) = rest.as_str().split_once('/')
        {
            names.push(name.rsplit(':').next().unwrap_or(name).to_uppercase());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::called_names;

    #[test]
    fn a_name_follows_the_parameters_and_modifiers() {
        assert_eq!(called_names("~A ~/one/ ~3,'/:@/app::two/ ~~/none/ a/b/ ~/open"), ["ONE", "TWO"]);
    }
}
