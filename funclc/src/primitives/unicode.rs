//! The properties of characters beyond ASCII, from which the library builds its tables.
//! These primitives take and return character codes.

use funcl_rt::Value;

fn only(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if characters.len() == 1 { characters.next() } else { None }
}

// The standard wants case to pair characters one to one, so a mapping counts only if it leads back.

fn upper_counterpart(character: char) -> Option<char> {
    only(character.to_uppercase()).filter(|upper| only(upper.to_lowercase()) == Some(character))
}

fn lower_counterpart(character: char) -> Option<char> {
    only(character.to_lowercase()).filter(|lower| only(lower.to_uppercase()) == Some(character))
}

/// The character of a code, unless it is a surrogate.
fn character(code: Value) -> Option<char> {
    char::from_u32(code.to_index() as u32)
}

fn map_code(code: Value, counterpart: fn(char) -> Option<char>) -> Value {
    character(code).and_then(counterpart).map_or(code, |mapped| Value::from_index(mapped as usize))
}

funcl_rt::primitives! {
    /// The code of the upper-case counterpart, or `code` if there is none.
    "%UNICODE-UPCASE" fn upcase(_thread, code) {
        Ok(map_code(code, upper_counterpart))
    }

    /// The code of the lower-case counterpart, or `code` if there is none.
    "%UNICODE-DOWNCASE" fn downcase(_thread, code) {
        Ok(map_code(code, lower_counterpart))
    }

    /// Whether the character has Unicode's Alphabetic property.
    "%UNICODE-ALPHABETIC-P" fn is_alphabetic(thread, code) {
        Ok(thread.boolean(character(code).is_some_and(char::is_alphabetic)))
    }
}

#[cfg(test)]
mod tests {
    use super::{lower_counterpart, upper_counterpart};

    #[test]
    fn case_pairs_alphabetic_characters_one_to_one() {
        assert_eq!(upper_counterpart('λ'), Some('Λ'));
        for unpaired in ['ß', 'ς', 'ı', 'µ'] {
            assert_eq!(upper_counterpart(unpaired), None);
        }
        assert!(!('\u{40000}'..=char::MAX).any(char::is_alphabetic), "the library's table ends there");
        for lower in char::MIN..=char::MAX {
            if let Some(upper) = upper_counterpart(lower).filter(|&upper| upper != lower) {
                assert_eq!(lower_counterpart(upper), Some(lower));
                assert!(lower.max(upper) < '\u{1F000}', "the library's tables end there");
                assert!(lower.is_alphabetic() && upper.is_alphabetic());
            }
        }
    }
}
