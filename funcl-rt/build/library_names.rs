//! Lists the names by which the runtime finds the library's functions and variables, so that the linker keeps them.
//! They are the string literals of the forms `"%NAME"` and `"*NAME*"` that do not define a primitive.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs, io};

pub fn write() {
    println!("cargo::rerun-if-changed=src");
    let mut names = BTreeSet::new();
    collect(Path::new("src"), &mut names).expect("the sources can be read");
    let list = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("library_names.rs");
    fs::write(list, format!("{:?}", Vec::from_iter(names))).expect("OUT_DIR can be written");
}

fn collect(path: &Path, names: &mut BTreeSet<String>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| collect(&entry?.path(), names));
    }
    if path.ends_with("tests.rs") {
        return Ok(());
    }
    let text = fs::read_to_string(path)?;
    let pieces: Vec<&str> = text.split('"').collect();
    // The name of a primitive is followed by a space, and an argument by punctuation.
    let used = pieces.windows(2).filter(|pair| is_name(pair[0]) && !pair[1].starts_with(' '));
    names.extend(used.map(|pair| pair[0].to_owned()));
    Ok(())
}

fn is_name(text: &str) -> bool {
    let is_constituent = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"%*-".contains(&byte);
    text.len() > 2 && text.starts_with(['%', '*']) && text.bytes().all(is_constituent)
}
