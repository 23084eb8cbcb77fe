//! The characters of encodings, from which the library makes its tables; and source files in those that it lacks.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding};
use funcl_rt::Value;
use yore::code_pages;

/// No UTF-8 text has this octet.
const MALFORMED: u8 = 0xFF;

/// Naming only `decode_byte` leaves the rest of each code page's code out of the executable.
macro_rules! code_pages {
    ($($name:literal $page:ident),*) => {
        fn dos_code_page(name: &str) -> Option<fn(u8) -> Option<char>> {
            match name {
                $($name => Some(|octet| code_pages::$page.decode_byte(octet).into()),)*
                _ => None,
            }
        }
    };
}

code_pages! {
    "cp437" CP437, "cp850" CP850, "cp852" CP852, "cp855" CP855, "cp857" CP857, "cp860" CP860, "cp861" CP861,
    "cp862" CP862, "cp863" CP863, "cp864" CP864, "cp865" CP865, "cp866" CP866, "cp869" CP869
}

fn decode<'a>(name: &str, octets: &'a [u8]) -> Option<Cow<'a, str>> {
    match dos_code_page(name) {
        Some(decode) => octets.iter().map(|&octet| decode(octet)).collect(),
        None => Encoding::for_label(name.as_bytes())?.decode_without_bom_handling_and_without_replacement(octets),
    }
}

fn to_utf8(encoding: &'static Encoding, mut octets: &[u8]) -> Vec<u8> {
    let (mut decoder, mut text, mut piece) = (encoding.new_decoder(), Vec::new(), [0; 4096]);
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(octets, &mut piece, true);
        octets = &octets[read..];
        text.extend(&piece[..written]);
        match result {
            DecoderResult::InputEmpty => return text,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => text.push(MALFORMED),
        }
    }
}

funcl_rt::primitives! {
    /// The code of the one character that a sequence of octets stands for in the named encoding, or `NIL`. The sequence
    /// is an integer, whose most significant octet comes first.
    "%CHARACTER-IN-ENCODING" fn character_in_encoding(_thread, name, sequence) {
        let sequence = sequence.to_fixnum();
        let octets = &sequence.to_be_bytes()[sequence.leading_zeros() as usize / 8..];
        let character = decode(&name.to_vector().text(), octets).and_then(|text| text.parse::<char>().ok());
        Ok(character.map_or(Value::NIL, |character| Value::fixnum(u32::from(character).into())))
    }

    /// Returns the octets as UTF-8 that is malformed wherever they are, or `NIL` if no encoding has that name.
    "%CONVERT-TO-UTF-8" fn convert_to_utf8(thread, octets, name) {
        let encoding = Encoding::for_label_no_replacement(name.to_vector().text().as_bytes());
        let text = encoding.map(|encoding| to_utf8(encoding, thread.bytes(octets.to_vector())));
        Ok(text.map_or(Value::NIL, |text| thread.octets(&text)))
    }
}
