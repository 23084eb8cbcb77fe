//! Runs the cases in `tests/PASS.ir`. A case is a title after `==`, a function as text, a line `--`, and the function
//! that the pass must make of it. A title that ends in `(machine)` starts in that phase.
//!
//! The literals `k0` to `k9` are symbols, `k10` to `k19` layouts and the rest other objects. With `FUNCL_BLESS=1` the
//! files are rewritten with what the passes give, for a person to read through.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cranelift_entity::PrimaryMap;

use super::{OPTIMIZING, Pass, Work};
use crate::middle::ast::{FloatFormat, FunctionId, Literal, LiteralKind, Notes, Unit};
use crate::middle::closures::SharedTypes;
use crate::middle::ir::{Function, Phase};
use crate::middle::types::{Type, class};

fn unit(pass: &str) -> Unit {
    let literal = |index| match index {
        0..10 => Literal::new(LiteralKind::Symbol, Type::of(class::SYMBOL)),
        10..20 => Literal::new(LiteralKind::Layout, Type::of(class::LAYOUT)),
        _ => Literal::new(LiteralKind::Object, Type::ANY),
    };
    Unit {
        functions: PrimaryMap::new(),
        variables: [Type::DOUBLE].into_iter().collect(),
        literals: (0..30).map(literal).collect(),
        exits: PrimaryMap::new(),
        root: FunctionId::from_u32(0),
        runs_once: false,
        is_routine: pass == "confine-routine",
        optimizes: true,
        not_inlined: None,
        likely_float: (pass == "expect-floats").then_some(FloatFormat::Double),
        notes: Some(Notes::default()),
        structure_names: Some(Vec::new()),
        conflicts: Vec::new(),
    }
}

fn outcome(pass: &Pass, before: &str, phase: Phase) -> String {
    let function = Function::parse(before, phase).unwrap_or_else(|error| panic!("{error:#} in\n{before}"));
    assert_eq!(function.verify(), Ok(()), "in\n{before}");
    let (unit, mut shared, mut mismatches) = (unit(pass.name), SharedTypes::default(), Vec::new());
    let mut work = Work::new(&unit, function, &mut shared, &mut mismatches);
    work.run(std::slice::from_ref(pass));
    // Reading it back numbers it afresh, and shows that the text has it all.
    let after = Function::parse(&work.function.to_string(), work.function.phase).unwrap();
    assert_eq!(after.verify(), Ok(()), "in\n{after}");
    mismatches.iter().fold(after.to_string(), |text, conflict| format!("{text}; {}\n", conflict.message))
}

fn gather(passes: &'static [Pass], all: &mut BTreeMap<&str, &'static Pass>) {
    for pass in passes {
        all.entry(pass.name).or_insert(pass);
        gather(pass.then, all);
    }
}

#[test]
fn each_pass_gives_what_its_cases_expect() {
    let mut passes = BTreeMap::new();
    gather(OPTIMIZING, &mut passes);
    for (name, pass) in passes {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/middle/passes/tests/{name}.ir"));
        let text = fs::read_to_string(&path).unwrap_or_else(|_| panic!("the pass {name} has no tests"));
        let mut blessed = Vec::new();
        for case in text.split("== ").skip(1) {
            let (title, rest) = case.split_once('\n').unwrap();
            let (before, expected) = rest.split_once("--\n").unwrap();
            let after = outcome(pass, before, if title.ends_with("(machine)") { Phase::Machine } else { Phase::Lisp });
            let is_right = after.trim() == expected.trim() || std::env::var_os("FUNCL_BLESS").is_some();
            assert!(is_right, "{name}: {title}\nexpected:\n{expected}\nfound:\n{after}");
            blessed.push(format!("== {title}\n{before}--\n{after}"));
        }
        assert!(!blessed.is_empty(), "the pass {name} has no tests");
        if blessed.join("\n") != text && std::env::var_os("FUNCL_BLESS").is_some() {
            fs::write(path, blessed.join("\n")).unwrap();
        }
    }
}
