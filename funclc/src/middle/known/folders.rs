//! Computes known functions of constants. A folder gives up wherever the operation could signal or trap.

use funcl_abi::immediate;
use funcl_rt::Value;

use crate::middle::ast::{Constant, FloatFormat, FloatOperation, Primitive};
use crate::middle::types::Range;

fn integer(number: Option<i128>) -> Option<Constant> {
    number.filter(|it| it.unsigned_abs() < Range::LARGEST_BOUND as u128).map(Constant::Integer)
}

/// The exact value of a float or of a short integer, and the format of a float.
fn real(constant: Constant) -> Option<(f64, Option<FloatFormat>)> {
    match constant {
        Constant::Integer(number) if Range::signed(25).contains(number) => Some((number as f64, None)),
        Constant::Double(bits) => Some((f64::from_bits(bits), Some(FloatFormat::Double))),
        Constant::Immediate(bits) => Some((Value::immediate(bits)?.as_single()?.into(), Some(FloatFormat::Single))),
        _ => None,
    }
    .filter(|(number, _)| number.is_finite())
}

/// Rounding the double result of an operation on singles gives the right single. `is_exact` vouches for a zero.
fn float(number: f64, format: FloatFormat, is_exact: bool) -> Option<Constant> {
    let (constant, is_normal) = match format {
        FloatFormat::Double => (Constant::Double(number.to_bits()), number.is_normal()),
        FloatFormat::Single => (Constant::Immediate(Value::single(number as f32).bits()), (number as f32).is_normal()),
    };
    (is_normal || is_exact && number == 0.0).then_some(constant)
}

pub fn arithmetic(primitive: Primitive, operands: &[Constant]) -> Option<Constant> {
    use Primitive::{Add, Divide, Multiply, Negate, Subtract};
    match (primitive, operands) {
        (Negate, &[number]) => arithmetic(Multiply, &[number, Constant::Integer(-1)]),
        (_, &[Constant::Integer(left), Constant::Integer(right)]) => integer(match primitive {
            Add => left.checked_add(right),
            Subtract => left.checked_sub(right),
            Multiply => left.checked_mul(right),
            _ => left.checked_div(right).filter(|quotient| quotient * right == left),
        }),
        (_, &[left, right]) => {
            let ((left, first), (right, second)) = (real(left)?, real(right)?);
            let format = if second == Some(FloatFormat::Double) { second } else { first.or(second) }?;
            match primitive {
                Add => float(left + right, format, true),
                Subtract => float(left - right, format, true),
                Divide => float(left / right, format, left == 0.0),
                _ => float(left * right, format, left == 0.0 || right == 0.0),
            }
        }
        _ => None,
    }
}

pub fn integers(primitive: Primitive, operands: &[Constant]) -> Option<Constant> {
    let &[Constant::Integer(left), Constant::Integer(right)] = operands else { return None };
    let rounds_down = || left % right != 0 && (left < 0) != (right < 0);
    integer(match primitive {
        Primitive::Logand => Some(left & right),
        Primitive::Logior => Some(left | right),
        Primitive::Logxor => Some(left ^ right),
        Primitive::Ash if right <= 0 => Some(left >> (-right).min(127)),
        Primitive::Ash => left.checked_mul(1 << right.min(120)),
        Primitive::TruncateQuotient => left.checked_div(right),
        Primitive::Rem => left.checked_rem(right),
        Primitive::FloorQuotient => left.checked_div(right).map(|it| it - i128::from(rounds_down())),
        _ => left.checked_rem(right).map(|it| if rounds_down() { it + right } else { it }),
    })
}

pub fn floats(primitive: Primitive, operands: &[Constant]) -> Option<Constant> {
    let (number, _) = real(*operands.first()?)?;
    match primitive {
        Primitive::ToDouble => float(number, FloatFormat::Double, true),
        Primitive::ToSingle => float(number, FloatFormat::Single, true),
        Primitive::Float(format, FloatOperation::Abs) => float(number.abs(), format, true),
        Primitive::Float(format, _) => float(number.sqrt(), format, true),
        _ => None,
    }
}

pub fn characters(primitive: Primitive, operands: &[Constant]) -> Option<Constant> {
    match (primitive, operands) {
        (Primitive::CharCode, &[Constant::Immediate(bits)]) if bits & 0xFF == immediate::CHARACTER => {
            Some(Constant::Integer((bits >> 8).into()))
        }
        (Primitive::CodeChar, &[Constant::Integer(code @ 0..=0x10_FFFF)]) => {
            Some(Constant::Immediate(Value::character(code as u32).bits()))
        }
        _ => None,
    }
}
