//! Saves heaps with this test program as the runtime, and starts the results.

use std::path::Path;
use std::process::Command;

use funcl_fco::{ReferenceId, Target};
use funcl_ld::LibraryNames;
use funcl_ld::save_image;
use funcl_rt::heap::Heap;
use funcl_rt::image::{self, Source};
use funcl_rt::{Thread, Value, entries, gc, primitives};

const THIS_PROGRAM: &str = "/proc/self/exe";
/// Tells a saved program where to save itself.
const OUTPUT_VARIABLE: &str = "NEXT_IMAGE";

/// Saves a heap where `CURRENT` is a compiled function that reads `*COUNTS*`. `garbage` changes every address.
fn save_heap(output: &Path, garbage: usize) {
    entries::run(Heap::new(), primitives::ALL, |thread| {
        thread.lock().initialize_empty_heap(include_str!("../../stdlib/packages.txt"));
        let code = funcl_rt::target::samples::load(Target::ValueCell(ReferenceId(0)));
        for index in 0..garbage {
            let symbol = thread.lock().make_symbol(&format!("G{index}"));
            thread.lock().binding_index(symbol);
            thread.lock().install_code(&code, &[symbol]);
        }
        let [variable, current] = ["*COUNTS*", "CURRENT"].map(|name| thread.internal_symbol(name));
        thread.internal_symbol("TWO\nLINES");
        let function = thread.lock().install_code(&code, &[variable]);
        thread.lock().set_function(current, function);
        let counts = thread.list(&[Value::fixnum(0)]);
        thread.set_symbol_value(variable, counts);
        if garbage > 0 {
            gc::collect(thread, true);
        }
        save_image(thread, THIS_PROGRAM.as_ref(), output).unwrap();
    });
}

/// What a saved program does: it pushes the next count, collects, prints the counts and saves itself.
fn count_and_save(thread: &mut Thread) {
    let counts = thread.call_library("CURRENT", &[]).unwrap();
    let counts = thread.cons(Value::fixnum(counts.car().to_fixnum() + 1), counts);
    let variable = thread.internal_symbol("*COUNTS*");
    thread.set_symbol_value(variable, counts);
    gc::collect(thread, true);
    let counts = thread.call_library("CURRENT", &[]).unwrap();
    println!("counts {:?}", counts.items().map(Value::to_fixnum).collect::<Vec<_>>());
    save_image(thread, THIS_PROGRAM.as_ref(), std::env::var_os(OUTPUT_VARIABLE).unwrap().as_ref()).unwrap();
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// It is one test because a file that one thread is writing cannot be run while another thread starts a process.
#[test]
fn images_are_reproducible_and_can_be_saved_again() {
    if image::has_own_image() {
        return image::run(Source::Own, primitives::ALL, count_and_save).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let [first, twin, second, third] = ["first", "twin", "second", "third"].map(|name| folder.path().join(name));
    save_heap(&first, 0);
    save_heap(&twin, 100);
    assert!(std::fs::read(&first).unwrap() == std::fs::read(&twin).unwrap(), "equal heaps gave different bytes");

    for (program, next, expected) in [(&first, &second, "counts [1, 0]"), (&second, &third, "counts [2, 1, 0]")] {
        let output = output_of(Command::new(program).arg("--nocapture").env(OUTPUT_VARIABLE, next));
        assert!(output.contains(expected), "{output}");
    }

    let pool = output_of(Command::new(env!("CARGO_BIN_EXE_funcl-ld")).arg("--dump-static-symbol-pool").arg(&third));
    let names: Vec<_> = pool.lines().map(|line| line.split_once(' ').unwrap().1.split_once("::").unwrap()).collect();
    assert_eq!(names[0], ("COMMON-LISP", "NIL"));
    assert!(names[1..].is_sorted_by(|left, right| left < right));
    assert_eq!(names.iter().filter(|(package, _)| *package == "COMMON-LISP").count(), 978);
    assert!(names.contains(&("FUNCL-INTERNALS", "TWO\\u{a}LINES")));
}
