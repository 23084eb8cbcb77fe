//! The directives of format controls, and the functions that they call by name with `~/NAME/`.

use funcl_fco::{Arity, Role};
use funcl_rt::Value;
use funcl_rt::layout::{ObjectType, slot};

use super::Shaker;
use super::graph::Root;

/// The directive passes a stream, an object, two flags and then its parameters. A flag is no keyword, so a function that
/// checks its keywords is of use only if it requires more than the stream and the object.
pub fn suits_format(role: Role, checks_keywords: bool) -> bool {
    matches!(role, Role::Callable(Arity { least, most }) if most.is_none_or(|most| most >= 4) && (least > 2 || !checks_keywords))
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
            function.is_some_and(|function| {
                suits_format(function.role(), function.block().cells().contains(&self.keyword_check))
            })
        };
        let defined = self.symbols.all.iter().map(|presence| presence.record).filter(suits);
        let mut callables = std::mem::take(&mut self.format_callables);
        callables.extend(defined.chain(self.rules.format_callables.iter().copied()));
        callables.retain(|&record| self.symbols.is_programs(record));
        self.add_mentions(Root::Format, callables.into_iter());
    }
}

/// The characters of the directives that a string would have as a control. With `/` comes the name that it calls,
/// without the package. Both are in upper case.
pub fn directives(text: &str) -> Vec<(char, Option<String>)> {
    let (mut found, mut rest) = (Vec::new(), text.chars());
    while rest.any(|character| character == '~') {
        while let Some(character) = rest.next() {
            match character {
                '\'' => drop(rest.next()),
                '0'..='9' | ',' | ':' | '@' | 'v' | 'V' | '#' | '+' | '-' => {}
                _ => {
                    let name = rest
                        .as_str()
                        .split_once('/')
                        .filter(|_| character == '/')
                        .and_then(|it| it.0.rsplit(':').next());
                    found.push((character.to_ascii_uppercase(), name.map(str::to_uppercase)));
                    break;
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::directives;

    #[test]
    fn a_directive_follows_its_parameters_and_modifiers() {
        let expected = [('F', None), ('/', Some("TWO".to_owned())), ('~', None), ('/', None)];
        assert_eq!(directives("~,2f ~3,'/:@/app::two/ ~~/none/ a/b/ ~/open"), expected);
    }
}
