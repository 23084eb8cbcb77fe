//! The options of a link, which `funclc --exe` shares.

use std::str::FromStr;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct LinkOptions {
    /// The function to call once the top-level forms have run
    #[arg(long, value_name = "PKG:FN")]
    pub entry: Option<Entry>,

    /// Run the top-level forms now, and keep the heap that results
    #[arg(long)]
    pub preload: bool,
}

/// The name of a function, as the standard reader takes it. Without a package it is in `COMMON-LISP-USER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub package: String,
    pub name: String,
}

impl FromStr for Entry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected PACKAGE:FUNCTION";
        let (mut parts, mut part, mut in_bars) = (Vec::new(), String::new(), false);
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => part.push(characters.next().ok_or(EXPECTED)?),
                '|' => in_bars = !in_bars,
                _ if in_bars => part.push(character),
                ':' => parts.push(std::mem::take(&mut part)),
                _ if character.to_uppercase().len() == 1 => part.extend(character.to_uppercase()),
                _ => part.push(character),
            }
        }
        let package = match parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => "COMMON-LISP-USER",
            [package] | [package, ""] => package,
            _ => return Err(EXPECTED),
        };
        if in_bars || package.is_empty() || part.is_empty() {
            return Err(EXPECTED);
        }
        Ok(Entry { package: package.to_owned(), name: part })
    }
}

#[cfg(test)]
mod tests {
    use super::Entry;

    #[test]
    fn an_entry_is_read_as_a_symbol() {
        for (text, package, name) in [
            ("app:main", "APP", "MAIN"),
            ("app/cli::main", "APP/CLI", "MAIN"),
            ("main", "COMMON-LISP-USER", "MAIN"),
            ("|a:b|:m\\ain", "a:b", "MaIN"),
        ] {
            assert_eq!(text.parse(), Ok(Entry { package: package.into(), name: name.into() }));
        }
        for text in ["", "app:", ":main", "a:b:c", "a:|b"] {
            assert!(text.parse::<Entry>().is_err(), "{text}");
        }
    }
}
