//! The compiler's folders are layers, and only the target's know the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each Rust file below the folder of a module, such as `middle/ir`, with its text.
fn sources(module: &Path) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = fs::read_dir(root.join(module)).unwrap().map(|entry| module.join(entry.unwrap().file_name()));
    let read = |path: PathBuf| match root.join(&path) {
        folder if folder.is_dir() => sources(&path),
        file => vec![(path, fs::read_to_string(file).unwrap())],
    };
    entries.flat_map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The first name after each `prefix` in the code, or every name of a group in braces.
fn names_after(prefix: &str, text: &str) -> Vec<String> {
    let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let names = |rest: &str| -> Vec<String> {
        let (path, count) =
            if rest.starts_with('{') { (rest.split(';').next().unwrap(), usize::MAX) } else { (rest, 1) };
        words(path).take(count).map(String::from).collect()
    };
    code.join("\n").split(prefix).skip(1).flat_map(names).collect()
}

/// The children of a module that import one another in a ring, or import such a ring.
fn tangled_children(module: &str) -> Vec<String> {
    let prefix: String = ["crate"].into_iter().chain(words(module)).map(|name| format!("{name}::")).collect();
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for (path, text) in sources(Path::new(module)) {
        let inner = path.strip_prefix(module).unwrap().with_extension("");
        let child = inner.iter().next().unwrap().to_str().unwrap();
        let depth = inner.iter().filter(|&name| name != "mod").count().max(1);
        let names = [names_after(&prefix, &text), names_after(&format!(" {}", "super::".repeat(depth)), &text)];
        imports.entry(child.into()).or_default().extend(names.concat().into_iter().filter(|name| name != child));
    }
    assert!(imports.values().flatten().any(|name| imports.contains_key(name)), "no import was seen in {module}");
    while let Some(leaf) = imports.iter().find(|(_, used)| !used.iter().any(|name| imports.contains_key(name))) {
        imports.remove(&leaf.0.clone());
    }
    imports.into_keys().collect()
}

#[test]
fn no_modules_import_one_another() {
    for module in ["", "front", "middle", "target/x86_64"] {
        assert_eq!(tangled_children(module), [""; 0], "in src/{module}");
    }
}

#[test]
fn only_the_target_names_registers_and_assemblers() {
    let machine: BTreeSet<_> =
        words("rax rbx rcx rdx rsi rdi rsp rbp r8 r9 r10 r11 r12 r13 r14 r15 dynasm dynasmrt iced_x86 regalloc2")
            .collect();
    for (path, text) in sources(Path::new("")).iter().filter(|(path, _)| !path.starts_with("target")) {
        let text = text.to_lowercase();
        let found = words(&text).find(|word| machine.contains(word) || word.starts_with("xmm"));
        assert_eq!(found, None, "in {}", path.display());
    }
}
