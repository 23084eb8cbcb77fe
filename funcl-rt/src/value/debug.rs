//! A printer that needs no Lisp, for fatal errors, listings and the names in executables.

use std::fmt::{self, Formatter};

use super::Value;
use funcl_abi::{Kind, ObjectType, slot, symbol_flag};

const DEPTH_LIMIT: usize = 8;
const LENGTH_LIMIT: usize = 24;

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        print(*self, DEPTH_LIMIT, out)
    }
}

fn print(value: Value, depth: usize, out: &mut Formatter) -> fmt::Result {
    if let Some(number) = value.as_i128() {
        write!(out, "{number}")
    } else if let Some(number) = value.as_double().or(value.as_single().map(f64::from)) {
        write!(out, "{number:?}")
    } else if let Some(code) = value.as_character() {
        write!(out, "#\\{}", char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    } else if let Some(string) = value.as_string() {
        write!(out, "{:?}", string.text())
    } else if value.is_symbol() {
        print_symbol(value.record(), out)
    } else if depth == 0 {
        out.write_str("#")
    } else if value.is_cons() {
        print_list(value, depth - 1, out)
    } else {
        match value.object_type() {
            Some(ObjectType::Vector) if value.to_vector().kind() == Kind::T => {
                write!(out, "#<vector of {}>", value.to_vector().length())
            }
            Some(ObjectType::Instance) => {
                write!(out, "#<{:?}>", value.layout().map_or(Value::NIL, |it| it.slot(slot::layout::NAME)))
            }
            Some(ObjectType::Package) => write!(out, "#<package {:?}>", value.slot(slot::package::NAME)),
            Some(object_type) => write!(out, "#<{object_type:?}>"),
            None => out.write_str("#<unbound>"),
        }
    }
}

fn print_symbol(record: Value, out: &mut Formatter) -> fmt::Result {
    if record.slot(slot::symbol::FLAGS).to_fixnum() & symbol_flag::SETF_RECORD != 0 {
        return write!(out, "(SETF {:?})", record.slot(slot::symbol::VALUE));
    }
    let package = record.slot(slot::symbol::PACKAGE);
    let home = package.is(ObjectType::Package).then(|| package.slot(slot::package::NAME).as_string()).flatten();
    let prefix = match home {
        None => "#:",
        Some(name) if name.text() == "KEYWORD" => ":",
        Some(_) => "",
    };
    write!(out, "{prefix}{}", record.symbol_name().text())
}

fn print_list(mut list: Value, depth: usize, out: &mut Formatter) -> fmt::Result {
    for index in 0..LENGTH_LIMIT {
        out.write_str(if index == 0 { "(" } else { " " })?;
        print(list.car(), depth, out)?;
        list = list.cdr();
        if list.is_nil() {
            return out.write_str(")");
        } else if !list.is_cons() {
            out.write_str(" . ")?;
            print(list, depth, out)?;
            return out.write_str(")");
        }
    }
    out.write_str(" ...)")
}
