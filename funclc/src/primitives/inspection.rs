//! Reads what code says of itself: the variables of frames, where functions are written, and who uses a name.

use std::rc::Rc;

use funcl_abi::slot;
use funcl_abi::target::{IDLE_OPCODE, JUMP_OPCODE};
use funcl_fco::{Details, Form, Presence, Purpose, Storage, SymbolText, UseKind, Variable};
use funcl_rt::code::activations::{Activation, Share};
use funcl_rt::code::{Block, Function};
use funcl_rt::{Thread, Value};
use rustc_hash::FxHashMap;

fn details_of(block: Block) -> Option<Details> {
    Details::unpack(&block.lines()?.details)
}

fn code_of(thread: &Thread, function: Value) -> Option<Function> {
    thread.lock_heap().code.function_at(function.entry())
}

/// `(hash file position)`, or `NIL` for code that comes from no text.
fn source_place(thread: &mut Thread, file: Option<&str>, details: &Details, position: Option<u32>) -> Value {
    let (Some(hash), Some(file), Some(position)) = (details.source, file, position) else { return Value::NIL };
    let parts = [Value::fixnum(hash.0), thread.string(file), Value::fixnum(position.into())];
    thread.list(&parts)
}

fn block_place(thread: &mut Thread, block: Block, details: &Details, position: Option<u32>) -> Value {
    source_place(thread, block.lines().and_then(|lines| lines.file).as_deref(), details, position)
}

/// The word in that storage. One that points to an object is given only if the collector has kept it up to date.
fn stored_word(share: &Share, storage: Storage, form: Form) -> Option<u64> {
    let map = share.function.frame_map(share.frame.return_address);
    let (word, is_updated) = match storage {
        Storage::Register(number) => (share.frame.register(number, false)?, map.registers >> number & 1 == 1),
        Storage::FloatRegister(number) => (share.frame.register(number, true)?, false),
        Storage::Slot(index) => {
            let is_near = map.near_slots.checked_shr(index).is_some_and(|bits| bits & 1 == 1);
            (share.frame.slot(index), is_near || map.listed_slots.contains(&index))
        }
        Storage::Bits(bits) => (bits, false),
        Storage::Reference(id) => (share.function.block().referent(id).bits(), true),
    };
    (form != Form::Tagged || is_updated || Value::immediate(word).is_some()).then_some(word)
}

fn variable_value(thread: &mut Thread, share: &Share, variable: &Variable, presence: Presence) -> Option<Value> {
    let Presence::At(storage, form) = presence else { return None };
    let word = stored_word(share, storage, form)?;
    let value = match form {
        // SAFETY: The collector has kept the word up to date, if it is a pointer.
        Form::Tagged => unsafe { Value::from_bits(word) },
        Form::Signed => thread.integer(word.cast_signed().into()),
        Form::Unsigned => thread.integer(word.into()),
        Form::CharacterCode => Value::character(word as u32),
        Form::Single => Value::single(f32::from_bits(word as u32)),
        Form::Double => thread.double(f64::from_bits(word)),
    };
    let value = variable.path.captured.map_or(value, |index| value.slot(slot::function::CAPTURED + index as usize));
    let value = if variable.path.is_boxed { value.slot(slot::boxed::CONTENTS) } else { value };
    Some(value).filter(|&value| value != Value::UNBOUND)
}

/// `(purpose package name [value])` for each variable of the call, in the order of their binding.
fn variables(thread: &mut Thread, activation: &Activation, details: &Details) -> Value {
    let mut found = Vec::new();
    for share in &activation.shares {
        for variable in details.variables.iter().filter(|variable| variable.inlined == share.inlined) {
            if let Some(presence) = variable.presence.at(share.offset()).filter(|&it| it != Presence::Absent) {
                found.push((variable, variable_value(thread, share, variable, presence)));
            }
        }
    }
    // The outermost frame of the call knows which variables are its parameters.
    let purposes: FxHashMap<u32, Purpose> =
        found.iter().map(|(variable, _)| (variable.number, variable.purpose)).collect();
    found.sort_by_key(|(variable, value)| (variable.number, value.is_none()));
    found.dedup_by_key(|(variable, _)| variable.number);
    let describe = |(variable, value): (&Variable, Option<Value>)| {
        let purpose = match purposes[&variable.number] {
            Purpose::Positional => "POSITIONAL",
            Purpose::Rest => "REST",
            Purpose::Key => "KEY",
            Purpose::Local => "LOCAL",
        };
        let head = [
            thread.lock().keyword(purpose),
            thread.string(details.package_of(&variable.name)),
            thread.string(&variable.name.name),
        ];
        thread.list(&[&head, value.as_slice()].concat())
    };
    let rows: Vec<Value> = found.into_iter().map(describe).collect();
    thread.list(&rows)
}

fn describe_call(thread: &mut Thread, activation: &Activation, details: &Details) -> [Value; 2] {
    let share = &activation.shares[0];
    let position = match share.callee {
        Some(callee) => details.inlined_calls.get(callee.0 as usize).copied(),
        None => details.forms.at(share.offset()),
    };
    let file = activation.file_and_line().map(|(file, _)| file);
    [source_place(thread, file, details, position), variables(thread, activation, details)]
}

fn use_kind(name: &str) -> Option<UseKind> {
    Some(match name {
        "CALLS" => UseKind::Calls,
        "CALLS-SETF" => UseKind::CallsSetf,
        "EXPANDS" => UseKind::Expands,
        "REFERENCES" => UseKind::References,
        "BINDS" => UseKind::Binds,
        "SETS" => UseKind::Sets,
        _ => return None,
    })
}

fn symbol_of(thread: &mut Thread, details: &Details, text: &SymbolText) -> Option<Value> {
    let package = thread.lock_heap().find_package(details.package_of(text))?;
    thread.lock_heap().find_symbol(text.name.as_str(), package).map(|(symbol, _)| symbol)
}

funcl_rt::primitives! {
    /// `(name file line library-p place variables)` for each of the innermost calls.
    "%FRAMES" fn frames(thread, limit) {
        let (mut rows, mut known) = (Vec::new(), FxHashMap::<Block, Rc<Details>>::default());
        for activation in thread.activations(limit.to_index()) {
            let block = activation.shares[0].function.block();
            let details = known.entry(block).or_insert_with(|| Rc::new(details_of(block).unwrap_or_default())).clone();
            let [file, line] = activation.file_and_line().map_or([Value::NIL; 2], |(file, line)| {
                [thread.string(file), Value::fixnum(line.into())]
            });
            let [place, variables] = describe_call(thread, &activation, &details);
            let row = [activation.name, file, line, thread.boolean(activation.shares[0].lines.is_none()), place, variables];
            rows.push(thread.list(&row));
        }
        Ok(thread.list(&rows))
    }

    /// The place of the form that a function was compiled from.
    "%FUNCTION-PLACE" fn function_place(thread, function) {
        let Some((code, details)) = code_of(thread, function).and_then(|it| Some((it, details_of(it.block())?))) else {
            return Ok(Value::NIL);
        };
        Ok(block_place(thread, code.block(), &details, details.forms.at(code.offset() as u32)))
    }

    /// `(user . place)` for each use of that kind that any code makes of the symbol.
    "%USES-OF" fn uses_of(thread, symbol, kind) {
        let (name, kind, mut rows) = (symbol.symbol_name().text(), use_kind(&kind.symbol_name().text()), Vec::new());
        for block in thread.lock_heap().code.blocks().collect::<Vec<_>>() {
            let Some(details) = details_of(block) else { continue };
            for it in details.uses.iter().filter(|it| Some(it.kind) == kind && it.name.name == name) {
                if symbol_of(thread, &details, &it.name) == Some(symbol) {
                    let first = || block.functions().next().map_or(Value::NIL, Function::name);
                    let user = it.user.map_or_else(first, |id| funcl_rt::code::split_label(block.referent(id)).1);
                    let place = block_place(thread, block, &details, Some(it.position));
                    rows.push(thread.cons(user, place));
                }
            }
        }
        Ok(thread.list(&rows))
    }

    /// The symbols, and the records of the `setf` functions, that the block of a function calls.
    "%CALLEES" fn callees(thread, function) {
        let Some(details) = code_of(thread, function).and_then(|code| details_of(code.block())) else {
            return Ok(Value::NIL);
        };
        let mut names = Vec::new();
        for it in details.uses.iter().filter(|it| matches!(it.kind, UseKind::Calls | UseKind::CallsSetf)) {
            let Some(symbol) = symbol_of(thread, &details, &it.name) else { continue };
            names.push(if it.kind == UseKind::Calls { symbol } else { thread.lock().setf_record(symbol) });
        }
        Ok(thread.list(&names))
    }

    /// Makes a function's calls of itself go through `%call-traced`, or go straight to it again.
    "%DIVERT-SELF-CALLS" fn divert_self_calls(thread, function, diverts) {
        let Some(code) = code_of(thread, function) else { return Ok(Value::NIL) };
        let (block, opcode) = (code.block(), if diverts.is_nil() { IDLE_OPCODE } else { JUMP_OPCODE });
        for call in details_of(block).unwrap_or_default().self_calls {
            if block.functions().nth(call.callee as usize) == Some(code) {
                thread.lock().patch_code(block, call.offset as usize, opcode);
            }
        }
        Ok(Value::NIL)
    }

    /// The native name of a folder with the sources of the library.
    "%LIBRARY-SOURCES" fn library_sources(thread) {
        match funcl_ld::library_sources() {
            Ok(folder) => Ok(thread.string(&folder.join("").to_string_lossy())),
            Err(error) => Err(thread.error(&format!("{error:#}"))),
        }
    }
}
