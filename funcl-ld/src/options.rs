//! The options of a link, which `funclc --exe` shares.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct LinkOptions {
    /// The function to call once the top-level forms have run
    #[arg(long, value_name = "PKG:FN")]
    pub entry: Option<SymbolName>,

    /// Run the top-level forms now, and keep the heap that results
    #[arg(long)]
    pub preload: bool,

    /// Also drop the definitions that the program could reach only by name, as with INTERN, READ or EVAL
    #[arg(long)]
    pub shake: bool,

    /// Keep a symbol's definitions, or those of all the symbols in a package
    #[arg(long, value_name = "PKG[:SYM]")]
    pub keep: Vec<Keep>,

    /// Print the chain of references that keeps a symbol
    #[arg(long, value_name = "PKG:SYM")]
    pub why: Vec<SymbolName>,

    /// Print what takes the room in the executable
    #[arg(long)]
    pub map: bool,

    /// Compress all of the program, for a smaller file and a slower start
    #[arg(long)]
    pub compress: bool,

    /// Compress nothing, not even what is seldom needed
    #[arg(long, conflicts_with = "compress")]
    pub no_compress: bool,

    /// Write an executable that needs no shared library
    #[arg(long = "static")]
    pub is_static: bool,
}

/// The name of a symbol, as the standard reader takes it. Without a package it is in `COMMON-LISP-USER`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolName {
    pub package: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keep {
    Package(String),
    Symbol(SymbolName),
}

/// The parts of a token between its colons. Escapes and case are as in the standard syntax.
fn token_parts(text: &str) -> Option<Vec<String>> {
    let (mut parts, mut part, mut in_bars) = (Vec::new(), String::new(), false);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => part.push(characters.next()?),
            '|' => in_bars = !in_bars,
            _ if in_bars => part.push(character),
            ':' => parts.push(std::mem::take(&mut part)),
            _ if character.to_uppercase().len() == 1 => part.extend(character.to_uppercase()),
            _ => part.push(character),
        }
    }
    (!in_bars && !part.is_empty()).then(|| parts.into_iter().chain([part]).collect())
}

impl FromStr for SymbolName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = token_parts(text).unwrap_or_default();
        let (package, name) = match parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [name] => ("COMMON-LISP-USER", name),
            [package, name] | [package, "", name] if !package.is_empty() => (package, name),
            _ => return Err("expected PACKAGE:NAME"),
        };
        Ok(SymbolName { package: package.to_owned(), name: name.to_owned() })
    }
}

impl FromStr for Keep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match token_parts(text).as_deref() {
            Some([package]) => Ok(Keep::Package(package.clone())),
            _ => text.parse().map(Keep::Symbol).map_err(|_| "expected PACKAGE or PACKAGE:NAME"),
        }
    }
}

impl fmt::Display for SymbolName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}::{}", self.package, self.name)
    }
}

impl fmt::Display for Keep {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Keep::Package(name) => name.fmt(out),
            Keep::Symbol(symbol) => symbol.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::SymbolName;

    #[test]
    fn an_entry_is_read_as_a_symbol() {
        for (text, package, name) in [
            ("app:main", "APP", "MAIN"),
            ("app/cli::main", "APP/CLI", "MAIN"),
            ("main", "COMMON-LISP-USER", "MAIN"),
            ("|a:b|:m\\ain", "a:b", "MaIN"),
        ] {
            assert_eq!(text.parse(), Ok(SymbolName { package: package.into(), name: name.into() }));
        }
        for text in ["", "app:", ":main", "a:b:c", "a:|b"] {
            assert!(text.parse::<SymbolName>().is_err(), "{text}");
        }
    }
}
