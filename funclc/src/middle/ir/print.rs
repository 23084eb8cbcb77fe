//! The SSA form as text, which `parse.rs` reads back.
//!
//! A value is `v3`, with its representation after a colon unless it is tagged. A type is in angle brackets. An address
//! such as `u8@13*4` is so many unsigned or signed bytes, at an offset, plus the index times a scale.

use std::fmt::{self, Formatter, Write};

use funcl_abi::immediate;

use super::kernel::Kernel;
use super::{Address, Function, Graph, Op, Repr, TypeId, ValueId};
use crate::middle::ast::Constant;
use crate::middle::types::Type;

impl fmt::Debug for Address {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}@{}*{}", if self.signed { 's' } else { 'u' }, self.bytes, self.offset, self.scale)
    }
}

impl TryFrom<String> for Address {
    type Error = Box<dyn std::error::Error>;

    fn try_from(text: String) -> Result<Address, Self::Error> {
        let [bytes, offset, scale] = text[1..].split(['@', '*']).collect::<Vec<_>>()[..] else {
            return Err(text.into());
        };
        Ok(Address {
            offset: offset.parse()?,
            scale: scale.parse()?,
            bytes: bytes.parse()?,
            signed: text.starts_with('s'),
        })
    }
}

/// Cuts the text of an operation into words and single other characters.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_@*-".contains(letter);
        let length = match text.chars().next()? {
            '<' => text.find('>').map_or(text.len(), |end| end + 1),
            letter if is_in_word(letter) => text.find(|it| !is_in_word(it)).unwrap_or(text.len()),
            letter => letter.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

impl Function {
    fn operand_text(&self, value: ValueId) -> String {
        match (self.op(value), self.values[value].repr) {
            (Op::Constant(Constant::Integer(number)), _) => number.to_string(),
            (Op::Constant(Constant::True), _) => "t".into(),
            (Op::Constant(Constant::Immediate(immediate::NIL)), _) => "nil".into(),
            (Op::Constant(Constant::Immediate(bits)), _) => format!("#{bits:x}"),
            (Op::Constant(Constant::Double(bits)), _) => format!("{:?}d", f64::from_bits(bits)),
            (Op::Constant(Constant::Literal(literal)), _) => literal.to_string(),
            (Op::Raw(bits), Repr::Double) => format!("double:{:?}", f64::from_bits(bits)),
            (Op::Raw(bits), Repr::Single) => format!("single:{:?}", f32::from_bits(bits as u32)),
            (Op::Raw(bits), _) => format!("{bits:#x}"),
            (Op::Function(body), _) => body.to_string(),
            _ => value.to_string(),
        }
    }

    fn definition_text(&self, value: ValueId) -> String {
        match (self.values[value].repr, self.op(value)) {
            (Repr::Tagged, Op::Param(ty)) if *self.ty(ty) != Type::ANY => format!("{value}<{}>", self.ty(ty)),
            (Repr::Tagged, _) => value.to_string(),
            (repr, _) => format!("{value}:{repr:?}"),
        }
    }

    fn write_op(&self, op: Op, out: &mut impl Write) -> fmt::Result {
        let text = match op {
            Op::Primitive(primitive) => format!("%{primitive:?}"),
            Op::Switch(table) => {
                let table = &self.tables[table];
                format!("Switch({}, {}, {:?})", table.low, table.tag_bits, table.entries)
            }
            Op::Kernel(id) => {
                let Kernel { width, step, streams, first, repeated } = &self.kernels[id];
                format!("Kernel({width:?}, {step}, {streams:?}, {first:?}, {repeated:?})")
            }
            op => format!("{op:?}"),
        };
        tokens(&text).try_for_each(|token| match token.strip_prefix('t').and_then(|digits| digits.parse().ok()) {
            Some(index) => write!(out, "<{}>", self.ty(TypeId(index))),
            None => out.write_str(token),
        })
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut order = Graph::new(self).order;
        order.sort_by_key(|&block| self.blocks[block].rank);
        for id in order {
            let block = &self.blocks[id];
            let params: Vec<_> = block.params.iter().map(|&param| self.definition_text(param)).collect();
            write!(out, "{id}({}):", params.join(", "))?;
            for &value in &block.insts {
                let inst = &self.values[value];
                out.write_str("\n    ")?;
                if inst.repr != Repr::None {
                    write!(out, "{} = ", self.definition_text(value))?;
                }
                self.write_op(inst.op, out)?;
                for (index, &argument) in inst.args.iter().enumerate() {
                    write!(out, "{} {}", if index == 0 { "" } else { "," }, self.operand_text(argument))?;
                }
            }
            block.targets.iter().try_for_each(|target| write!(out, " -> {target}"))?;
            writeln!(out)?;
        }
        Ok(())
    }
}
