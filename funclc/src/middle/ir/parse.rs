//! Reads the text that `print.rs` writes. Values and blocks are numbered afresh, in the order of their definitions.

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::kernel::Kernel;
use super::print::tokens;
use super::{Block, BlockId, Function, JumpTable, Op, Phase, Repr, ValueId};
use crate::middle::ast::{Constant, LiteralId};
use crate::middle::closures::BodyId;
use crate::middle::types::Type;

#[derive(Default)]
struct Parser<'a> {
    function: Function,
    values: FxHashMap<&'a str, ValueId>,
    blocks: FxHashMap<&'a str, BlockId>,
}

/// Splits the text at each separator that is outside all brackets.
fn split_outside(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from("(<[{".contains(letter)) - i32::from(")>]}".contains(letter));
        letter == separator && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn numbered(text: &str, prefix: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.parse().ok()
}

impl<'a> Parser<'a> {
    /// What Rust's debugging output writes is nearly the notation of RON.
    fn decode<T: DeserializeOwned>(&mut self, text: &str) -> Result<T> {
        let mut notation = String::new();
        for token in tokens(text) {
            notation += &match token {
                "{" | "[" => "(".to_owned(),
                "}" | "]" => ")".to_owned(),
                _ if token.starts_with('<') => self.function.intern_type(&Type::parse(token)?).as_u32().to_string(),
                _ if token.contains('@') => format!("{token:?}"),
                _ => ["k", "x", "body", "kernel"]
                    .iter()
                    .find_map(|it| numbered(token, it))
                    .map_or(token.to_owned(), |it| it.to_string()),
            };
        }
        ron::from_str(&notation).with_context(|| format!("cannot read {text}"))
    }

    fn op(&mut self, text: &str) -> Result<Op> {
        if let Some(primitive) = text.strip_prefix('%') {
            return Ok(Op::Primitive(self.decode(primitive)?));
        }
        if let Some(kernel) = text.strip_prefix("Kernel").filter(|rest| rest.starts_with('(')) {
            let (width, step, streams, first, repeated) = ron::from_str(&kernel.replace('{', "(").replace('}', ")"))?;
            return Ok(Op::Kernel(self.function.kernels.push(Kernel { width, step, streams, first, repeated })));
        }
        let Some(table) = text.strip_prefix("Switch") else { return self.decode(text) };
        let (low, tag_bits, entries) = ron::from_str(table)?;
        Ok(Op::Switch(self.function.tables.push(JumpTable { low, tag_bits, entries })))
    }

    fn define(&mut self, text: &'a str, op: Op) -> Result<ValueId> {
        let (name, rest) = text.split_at(text.find([':', '<']).unwrap_or(text.len()));
        let repr = rest.strip_prefix(':').map_or(Ok(Repr::Tagged), |repr| self.decode(repr))?;
        let op = if rest.starts_with('<') { Op::Param(self.function.intern_type(&Type::parse(rest)?)) } else { op };
        let value = self.function.add(op, repr, &[]);
        self.values.insert(name, value);
        Ok(value)
    }

    fn operand(&mut self, text: &str) -> Result<ValueId> {
        let constant = |constant| (Op::Constant(constant), Repr::Tagged);
        let (op, repr) = match text {
            _ if text.starts_with('v') => {
                return self.values.get(text).copied().with_context(|| format!("{text} is undefined"));
            }
            "t" => constant(Constant::True),
            "nil" => constant(Constant::NIL),
            _ if text.starts_with('#') => constant(Constant::Immediate(u64::from_str_radix(&text[1..], 16)?)),
            _ if text.starts_with("0x") => (Op::Raw(u64::from_str_radix(&text[2..], 16)?), Repr::Word),
            _ if text.starts_with("double:") => (Op::Raw(text[7..].parse::<f64>()?.to_bits()), Repr::Double),
            _ if text.starts_with("single:") => (Op::Raw(text[7..].parse::<f32>()?.to_bits().into()), Repr::Single),
            _ if text.ends_with('d') => {
                constant(Constant::Double(text.trim_end_matches('d').parse::<f64>()?.to_bits()))
            }
            _ => match (numbered(text, "k"), numbered(text, "body")) {
                (Some(index), _) => constant(Constant::Literal(LiteralId::from_u32(index))),
                (_, Some(index)) => (Op::Function(BodyId::from_u32(index)), Repr::Tagged),
                _ => constant(Constant::Integer(text.parse().with_context(|| format!("{text} is no operand"))?)),
            },
        };
        Ok(self.function.floating(op, repr))
    }

    fn start_block(&mut self, line: &'a str) -> Result<()> {
        let (name, params) = line.trim_end_matches("):").split_once('(').context("a block has a list of parameters")?;
        let any = Op::Param(self.function.intern_type(&Type::ANY));
        let params = split_outside(params, ',').into_iter().map(|it| self.define(it, any)).collect::<Result<_>>()?;
        let rank = self.function.blocks.len() as u32;
        self.blocks.insert(name, self.function.blocks.push(Block { params, rank, ..Block::default() }));
        Ok(())
    }

    /// Adds an instruction without its arguments, and returns the rest of its line.
    fn start_instruction(&mut self, line: &'a str) -> Result<(BlockId, ValueId, &'a str)> {
        let (definition, line) = line.split_once(" = ").map_or((None, line), |(name, rest)| (Some(name), rest));
        let (operation, _) = line.split_once(" -> ").unwrap_or((line, ""));
        let words = split_outside(operation, ' ');
        let has_fields = words.get(1).is_some_and(|it| it.starts_with('{'));
        let (text, rest) = line.split_at(words[0].len() + if has_fields { 1 + words[1].len() } else { 0 });
        let op = self.op(text)?;
        let value = match definition {
            Some(definition) => self.define(definition, op)?,
            None => self.function.add(op, Repr::None, &[]),
        };
        let Some((block, contents)) = self.function.blocks.last_mut() else { bail!("{line} is in no block") };
        contents.insts.push(value);
        Ok((block, value, rest))
    }
}

impl Function {
    pub fn parse(text: &str, phase: Phase) -> Result<Function> {
        let (mut parser, mut unfinished) = (Parser::default(), Vec::new());
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if line.ends_with("):") {
                parser.start_block(line)?;
            } else {
                unfinished.push(parser.start_instruction(line)?);
            }
        }
        for (block, value, rest) in unfinished {
            let mut parts = rest.split(" -> ");
            for operand in split_outside(parts.next().unwrap_or_default(), ',') {
                let argument = parser.operand(operand)?;
                parser.function.values[value].args.push(argument);
            }
            for target in parts {
                let target = *parser.blocks.get(target).with_context(|| format!("{target} is undefined"))?;
                parser.function.blocks[block].targets.push(target);
            }
        }
        parser.function.phase = phase;
        Ok(parser.function)
    }
}
