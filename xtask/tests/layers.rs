//! The folders of each crate are layers, and only those of the target know the machine.

mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sources::sources;

const CRATES: [&str; 5] = ["funcl-abi", "funcl-fco", "funcl-rt", "funcl-ld", "funclc"];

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

/// The methods that a file gives to the types which several modules extend. Calling one needs no import.
fn added_methods(text: &str) -> Vec<String> {
    let is_shared =
        |block: &&str| ["Thread ", "Locked<", "Heap ", "Value ", "Context "].iter().any(|it| block.starts_with(it));
    let blocks = text.split("\nimpl ").skip(1).filter(is_shared).map(|block| block.split("\n}").next().unwrap());
    blocks.flat_map(|block| [names_after("pub fn ", block), names_after("pub(crate) fn ", block)].concat()).collect()
}

/// What each child of a module uses of the others. `module` is a path within the crate's sources.
fn uses(name: &str, module: &str) -> BTreeMap<String, BTreeSet<String>> {
    let prefix: String = ["crate"].into_iter().chain(words(module)).map(|name| format!("{name}::")).collect();
    let child = |path: &Path| path.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
    let (mut files, mut owners) = (sources(&format!("{name}/src/{module}")), BTreeMap::new());
    for (_, text) in files.iter().filter(|(path, _)| child(path) == "lib") {
        for names in text.split("pub use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
            owners.extend(words(names).map(|it| (it.to_owned(), words(names).next().unwrap().to_owned())));
        }
    }
    files.retain(|(path, _)| path.extension().unwrap() == "rs" && !path.to_str().unwrap().contains("test"));
    files.iter_mut().for_each(|(_, text)| text.truncate(text.find("#[cfg(test)]\nmod tests {").unwrap_or(text.len())));
    let mut methods = BTreeMap::<String, Vec<String>>::new();
    for (path, text) in &files {
        added_methods(text).into_iter().for_each(|name| methods.entry(name).or_default().push(child(path)));
    }
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for (path, text) in &files {
        let depth = path.with_extension("").iter().filter(|&name| name != "mod").count().max(1);
        let imported =
            [names_after(&prefix, text), names_after(&format!(" {}", "super::".repeat(depth)), text)].concat();
        let receivers = ["thread.", "heap.", "heap().", "lock()."]
            .into_iter()
            .chain((!added_methods(text).is_empty()).then_some("self."));
        let names = receivers
            .flat_map(|receiver| text.split(receiver).skip(1))
            .filter_map(|rest| Some(rest.split_once('(')?.0));
        let calls = names.filter(|name| !text.contains(&format!("fn {name}("))).filter_map(|name| methods.get(name));
        let calls = calls.filter(|owners| !owners.contains(&child(path))).flatten();
        let used = imported.iter().map(|it| owners.get(it).unwrap_or(it)).chain(calls);
        uses.entry(child(path)).or_default().extend(used.filter(|&it| *it != child(path)).cloned());
    }
    uses
}

#[test]
fn no_modules_use_one_another() {
    let inner = ["front", "middle", "target/x86_64"].map(|module| ("funclc", module));
    for (name, module) in CRATES.map(|name| (name, "")).into_iter().chain(inner) {
        let mut uses = uses(name, module);
        assert!(uses.values().flatten().any(|it| uses.contains_key(it)), "no import was seen in {name} {module}");
        let is_outside_rings = |uses: &BTreeMap<String, BTreeSet<String>>, child: &String| {
            !uses[child].iter().any(|it| uses.contains_key(it)) || !uses.values().any(|used| used.contains(child))
        };
        while let Some(child) = uses.keys().find(|child| is_outside_rings(&uses, child)).cloned() {
            uses.remove(&child);
        }
        assert!(uses.is_empty(), "these are in a ring in {name} {module}: {uses:?}");
    }
}

#[test]
fn only_the_target_names_registers_and_instructions() {
    let machine: BTreeSet<_> = words(
        "rax rbx rcx rdx rsi rdi rsp rbp r8 r9 r10 r11 r12 r13 r14 r15 eax ecx edx mxcsr x87 popcnt rdtsc \
         global_asm gregs dynasm dynasmrt iced_x86 regalloc2",
    )
    .collect();
    for folder in CRATES.map(|name| format!("{name}/src")).into_iter().chain(["stdlib".into()]) {
        for (path, text) in sources(&folder).iter().filter(|(path, _)| !path.starts_with("target")) {
            let text = text.to_lowercase();
            let found = words(&text).find(|word| machine.contains(word) || word.starts_with("xmm"));
            assert_eq!(
                found.or(["asm!", "std::arch"].into_iter().find(|it| text.contains(it))),
                None,
                "in {folder}/{}",
                path.display()
            );
        }
    }
}
