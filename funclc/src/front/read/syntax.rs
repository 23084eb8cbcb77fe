//! From text to a [`Datum`].

use super::atoms::{self, Token};
use super::backquote::{self, Joining};
use super::datum::{Datum, Home};

pub struct Parser {
    text: String,
    position: usize,
    /// The line of `position`, from 1.
    pub line: usize,
    pub joining: Joining,
    /// How many more backquotes than commas surround `position`.
    backquote_depth: usize,
}

fn ends_token(character: char) -> bool {
    character.is_ascii_whitespace() || matches!(character, '(' | ')' | '\'' | '"' | ';' | '`' | ',')
}

impl Parser {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), position: 0, line: 1, joining: Joining::Append, backquote_depth: 0 }
    }

    fn rest(&self) -> &str {
        &self.text[self.position..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self, expected: &str) -> Result<char, String> {
        let character = self.peek().ok_or_else(|| format!("the text ends; expected {expected}"))?;
        self.position += character.len_utf8();
        self.line += usize::from(character == '\n');
        Ok(character)
    }

    /// Passes `prefix`, which holds no newline, if it comes next.
    fn skip(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.position += prefix.len();
        }
        found
    }

    /// Passes whitespace and comments, and tells whether any text is left.
    pub fn skip_blanks(&mut self) -> Result<bool, String> {
        while let Some(character) = self.peek() {
            if character.is_ascii_whitespace() {
                self.next("whitespace")?;
            } else if character == ';' {
                self.position += self.rest().find('\n').unwrap_or(self.rest().len());
            } else if self.skip("#|") {
                self.skip_block_comment()?;
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn skip_block_comment(&mut self) -> Result<(), String> {
        while !self.skip("|#") {
            if self.skip("#|") {
                self.skip_block_comment()?;
            } else {
                self.next("|#")?;
            }
        }
        Ok(())
    }

    pub fn datum(&mut self) -> Result<Datum, String> {
        self.skip_blanks()?;
        if self.peek().is_some_and(|character| character != '#' && !ends_token(character)) {
            return self.token()?.into_datum();
        }
        match self.next("a form")? {
            '(' => self.list(),
            '\'' => Ok(self.datum()?.quoted()),
            '"' => {
                let mut text = String::new();
                self.delimited('"', &mut text)?;
                Ok(Datum::String(text))
            }
            '`' => backquote::expand(self.datum_at_depth(self.backquote_depth + 1)?, self.joining),
            ',' => {
                let depth = self.backquote_depth.checked_sub(1).ok_or("found a comma outside any backquote")?;
                let splice = self.skip("@") || self.skip(".");
                Ok(Datum::Comma { form: Box::new(self.datum_at_depth(depth)?), splice })
            }
            '#' => self.sharpsign(),
            other => Err(format!("found {other}; expected a form")),
        }
    }

    fn datum_at_depth(&mut self, depth: usize) -> Result<Datum, String> {
        let outer = std::mem::replace(&mut self.backquote_depth, depth);
        let datum = self.datum();
        self.backquote_depth = outer;
        datum
    }

    fn list(&mut self) -> Result<Datum, String> {
        let (first_line, mut items) = (self.line, Vec::new());
        while self.skip_blanks()? {
            if self.skip(")") {
                return Ok(Datum::List(items, None));
            }
            if !items.is_empty() && self.rest().strip_prefix('.').is_some_and(|rest| rest.starts_with(ends_token)) {
                self.skip(".");
                let tail = self.datum()?;
                self.skip_blanks()?;
                return match self.next(")")? {
                    ')' => Ok(Datum::dotted(items, tail)),
                    _ => Err("found a second form after a dot".to_owned()),
                };
            }
            items.push(self.datum()?);
        }
        Err(format!("the list that starts on line {first_line} is not closed"))
    }

    fn delimited(&mut self, closer: char, text: &mut String) -> Result<(), String> {
        let expected = format!("a {closer} to match that on line {}", self.line);
        loop {
            match self.next(&expected)? {
                '\\' => text.push(self.next(&expected)?),
                character if character == closer => return Ok(()),
                character => text.push(character),
            }
        }
    }

    fn token(&mut self) -> Result<Token, String> {
        let mut token = Token::default();
        while self.peek().is_some_and(|character| !ends_token(character)) {
            let character = self.next("a token")?;
            token.escaped |= matches!(character, '\\' | '|');
            if character == ':' {
                token.colons.push(token.text.len());
            }
            match character {
                '\\' => token.text.push(self.next("a character after \\")?),
                '|' => self.delimited('|', &mut token.text)?,
                _ => token.text.push(character.to_ascii_uppercase()),
            }
        }
        Ok(token)
    }

    fn sharpsign(&mut self) -> Result<Datum, String> {
        match self.next("a character after #")?.to_ascii_uppercase() {
            '\'' => Ok(Datum::call("FUNCTION", [self.datum()?])),
            '(' => match self.list()? {
                Datum::List(items, None) => Ok(Datum::Vector(items)),
                _ => Err("found a dot in a vector".to_owned()),
            },
            ':' => Ok(Datum::Symbol(Home::Uninterned, self.token()?.text)),
            '.' => Ok(Datum::Evaluated(Box::new(self.datum_at_depth(0)?))),
            '\\' => self.character(),
            'B' => self.rational(2),
            'O' => self.rational(8),
            'X' => self.rational(16),
            other => Err(format!("the boot reader does not know the syntax #{other}")),
        }
    }

    fn character(&mut self) -> Result<Datum, String> {
        let first = self.next("a character after #\\")?;
        let rest = self.token()?.text;
        let name = format!("{}{rest}", first.to_ascii_uppercase());
        let character = if rest.is_empty() { Some(first) } else { atoms::named_character(&name) };
        character.map(Datum::Character).ok_or_else(|| format!("the boot reader knows no character named {name}"))
    }

    fn rational(&mut self, radix: u32) -> Result<Datum, String> {
        let text = self.token()?.text;
        atoms::rational(&text, radix)?.ok_or_else(|| format!("{text} is not a rational in radix {radix}"))
    }
}
