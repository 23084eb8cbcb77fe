//! What a token means: a number, a symbol or the name of a character.

use super::datum::{Datum, Home};

/// The characters of a token, in upper case unless they were escaped.
#[derive(Default)]
pub struct Token {
    pub text: String,
    pub escaped: bool,
    /// The offsets in `text` of the colons that were not escaped.
    pub colons: Vec<usize>,
}

impl Token {
    pub fn into_datum(self) -> Result<Datum, String> {
        let text = self.text.as_str();
        if !self.escaped {
            if let Some(number) = rational(text.strip_suffix('.').filter(|t| !t.contains('/')).unwrap_or(text), 10)? {
                return Ok(number);
            } else if let Some(number) = float(text)? {
                return Ok(number);
            } else if text.chars().all(|character| character == '.') {
                return Err(format!("the token {text} is only dots"));
            }
        }
        let (first, last) = match *self.colons {
            [] if text == "NIL" => return Ok(Datum::NIL),
            [] => return Ok(Datum::symbol(text)),
            [only] => (only, only),
            [first, last] if last == first + 1 => (first, last),
            _ => return Err(format!("the token {text} has too many colons")),
        };
        let home = if first == 0 { Home::Keyword } else { Home::Package(text[..first].to_owned()) };
        Ok(Datum::Symbol(home, text[last + 1..].to_owned()))
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_digit(radix))
}

/// The integer or the ratio that `text` spells, if any.
pub fn rational(text: &str, radix: u32) -> Result<Option<Datum>, String> {
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    if !is_digits(unsigned(top), radix) || !is_digits(bottom, radix) {
        return Ok(None);
    }
    let integer = |digits| {
        i128::from_str_radix(digits, radix)
            .map_err(|_| format!("{text} needs more than the 128 bits of the boot reader; compute it with #."))
    };
    let (numerator, denominator) = (integer(top)?, integer(bottom)?);
    if denominator == 0 {
        return Err(format!("the ratio {text} has a zero denominator"));
    }
    let (mut divisor, mut rest) = (denominator, numerator.rem_euclid(denominator));
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    Ok(Some(match (numerator / divisor, denominator / divisor) {
        (integer, 1) => Datum::Integer(integer),
        (numerator, denominator) => Datum::Ratio(numerator, denominator),
    }))
}

fn float(text: &str) -> Result<Option<Datum>, String> {
    let (mantissa, exponent) = text.split_once(['E', 'S', 'F', 'D', 'L']).unwrap_or((text, "0"));
    if !is_digits(&unsigned(mantissa).replacen('.', "", 1), 10) || !is_digits(unsigned(exponent), 10) {
        return Ok(None);
    }
    let decimal = format!("{mantissa}e{exponent}");
    let number = if text.contains(['D', 'L']) {
        decimal.parse().ok().filter(|number: &f64| number.is_finite()).map(Datum::Double)
    } else {
        decimal.parse().ok().filter(|number: &f32| number.is_finite()).map(Datum::Single)
    };
    number.map(Some).ok_or_else(|| format!("{text} is too large for its float format"))
}

/// The character that a standard or semi-standard name, `NUL`, or `U+` and a code stands for.
pub fn named_character(name: &str) -> Option<char> {
    Some(match name {
        "NUL" | "NULL" => '\0',
        "BACKSPACE" => '\x08',
        "TAB" => '\t',
        "NEWLINE" | "LINEFEED" => '\n',
        "PAGE" => '\x0C',
        "RETURN" => '\r',
        "SPACE" => ' ',
        "RUBOUT" => '\x7F',
        _ => char::from_u32(u32::from_str_radix(name.strip_prefix("U+")?, 16).ok()?)?,
    })
}
