//! The characters of encodings, from which the library makes its tables; and source files in those that it lacks.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding};
use funcl_rt::Value;
use yore::{CodePage, code_pages};

/// No UTF-8 text has this octet.
const MALFORMED: u8 = 0xFF;

fn dos_code_page(name: &str) -> Option<&'static dyn CodePage> {
    Some(match name {
        "cp437" => &code_pages::CP437,
        "cp850" => &code_pages::CP850,
        "cp852" => &code_pages::CP852,
        "cp855" => &code_pages::CP855,
        "cp857" => &code_pages::CP857,
        "cp860" => &code_pages::CP860,
        "cp861" => &code_pages::CP861,
        "cp862" => &code_pages::CP862,
        "cp863" => &code_pages::CP863,
        "cp864" => &code_pages::CP864,
        "cp865" => &code_pages::CP865,
        "cp866" => &code_pages::CP866,
        "cp869" => &code_pages::CP869,
        _ => return None,
    })
}

fn decode<'a>(name: &str, octets: &'a [u8]) -> Option<Cow<'a, str>> {
    match dos_code_page(name) {
        Some(page) => page.decode(octets).ok(),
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
