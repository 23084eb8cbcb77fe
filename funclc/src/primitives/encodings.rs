//! Source files in the encodings that streams do not have.

use encoding_rs::{DecoderResult, Encoding};
use funcl_rt::Value;

/// No UTF-8 text has this octet.
const MALFORMED: u8 = 0xFF;

/// The encoding that a name such as `windows-1252`, `utf-16le` or `shift_jis` stands for, also as Lisps spell it.
pub fn find(name: &str) -> Option<&'static Encoding> {
    let spellings = [name.to_owned(), name.to_lowercase().replace("latin-", "latin").replace("utf16", "utf-16")];
    spellings.iter().find_map(|name| Encoding::for_label_no_replacement(name.as_bytes()))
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
    /// Returns the octets as UTF-8 that is malformed wherever they are, or `NIL` if no encoding has that name.
    "%CONVERT-TO-UTF-8" fn convert_to_utf8(thread, octets, name) {
        let text = find(&name.to_vector().text()).map(|encoding| to_utf8(encoding, octets.to_vector().bytes()));
        Ok(text.map_or(Value::NIL, |text| thread.octets(&text)))
    }
}
