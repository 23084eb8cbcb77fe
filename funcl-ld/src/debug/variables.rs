//! The DWARF entries of a function's variables.

use std::collections::BTreeMap;
use std::ops::Range;

use funcl_abi::{immediate, slot, tag};
use funcl_fco::{Form, InlineId, Path, Presence, Purpose, Storage, Variable};
use gimli::DwAte;
use gimli::write::{AttributeValue, Expression, Location, LocationList, Unit, UnitEntryId};

use super::lines::name_bytes;
use super::{Function, Tables};
use crate::target::{STACK_POINTER, float_register, general_register};

/// An entry for each way in which a variable is shown.
pub struct Types {
    object: UnitEntryId,
    signed: UnitEntryId,
    unsigned: UnitEntryId,
    single: UnitEntryId,
    double: UnitEntryId,
}

fn add_named(unit: &mut Unit, parent: UnitEntryId, tag: gimli::DwTag, name: &str) -> UnitEntryId {
    let id = unit.add(parent, tag);
    unit.get_mut(id).set(gimli::DW_AT_name, AttributeValue::String(name_bytes(name)));
    id
}

fn add_base_type(unit: &mut Unit, name: &str, encoding: DwAte, bytes: u8) -> UnitEntryId {
    let id = add_named(unit, unit.root(), gimli::DW_TAG_base_type, name);
    unit.get_mut(id).set(gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
    unit.get_mut(id).set(gimli::DW_AT_byte_size, AttributeValue::Data1(bytes));
    id
}

fn add_field(unit: &mut Unit, parent: UnitEntryId, name: &str, ty: UnitEntryId, bits: Range<u8>) -> UnitEntryId {
    let id = add_named(unit, parent, gimli::DW_TAG_member, name);
    let entry = unit.get_mut(id);
    entry.set(gimli::DW_AT_type, AttributeValue::UnitRef(ty));
    entry.set(gimli::DW_AT_data_bit_offset, AttributeValue::Data1(bits.start));
    entry.set(gimli::DW_AT_bit_size, AttributeValue::Data1(bits.end - bits.start));
    id
}

impl Types {
    /// An object is a record that has either the field `fixnum` or the field `tagged`.
    pub fn add_to(unit: &mut Unit) -> Types {
        let signed = add_base_type(unit, "signed-word", gimli::DW_ATE_signed, 8);
        let unsigned = add_base_type(unit, "unsigned-word", gimli::DW_ATE_unsigned, 8);
        let address = unit.add(unit.root(), gimli::DW_TAG_pointer_type);
        let object = add_named(unit, unit.root(), gimli::DW_TAG_structure_type, "object");
        unit.get_mut(object).set(gimli::DW_AT_byte_size, AttributeValue::Data1(8));
        let choice = unit.add(object, gimli::DW_TAG_variant_part);
        let low_bit = add_field(unit, choice, "tag", unsigned, 0..1);
        unit.get_mut(choice).set(gimli::DW_AT_discr, AttributeValue::UnitRef(low_bit));
        for (bit, name, ty, bits) in [(0, "fixnum", signed, 1..64), (1, "tagged", address, 0..64)] {
            let variant = unit.add(choice, gimli::DW_TAG_variant);
            unit.get_mut(variant).set(gimli::DW_AT_discr_value, AttributeValue::Data1(bit));
            add_field(unit, variant, name, ty, bits);
        }
        let single = add_base_type(unit, "single-float", gimli::DW_ATE_float, 4);
        Types { object, signed, unsigned, single, double: add_base_type(unit, "double-float", gimli::DW_ATE_float, 8) }
    }

    fn of(&self, form: Form) -> UnitEntryId {
        match form {
            Form::Tagged | Form::CharacterCode => self.object,
            Form::Signed => self.signed,
            Form::Unsigned => self.unsigned,
            Form::Single => self.single,
            Form::Double => self.double,
        }
    }
}

/// The stretches of the function in which the variable is in scope.
fn stretches(variable: &Variable, function: &Function) -> Vec<(Range<u32>, Presence)> {
    let (extent, changes) = (function.extent(), Vec::from_iter(variable.presence.changes()));
    let ends = changes.iter().skip(1).map(|&(offset, _)| offset).chain([extent.end]);
    let all = changes.iter().zip(ends).map(|(&(start, it), end)| (start.max(extent.start)..end.min(extent.end), it));
    all.filter(|(range, presence)| !range.is_empty() && *presence != Presence::Absent).collect()
}

/// Where the first of the function's parameters comes into scope.
pub fn first_offset(function: &Function, tables: &Tables) -> Option<u32> {
    let parameters = tables.details.variables.iter().filter(|it| it.purpose != Purpose::Local && it.inlined.is_none());
    parameters.filter_map(|variable| Some(stretches(variable, function).first()?.0.start)).min()
}

/// The value in the form `shown`, if it can be had in that.
fn expression(storage: Storage, path: Path, form: Form, shown: Form) -> Option<Expression> {
    let mut code = Expression::new();
    match storage {
        Storage::FloatRegister(number) => {
            code.op_reg(float_register(number));
            return (form == shown).then_some(code);
        }
        Storage::Register(number) => code.op_breg(general_register(number), 0),
        Storage::Slot(index) => {
            code.op_breg(STACK_POINTER, 8 * i64::from(index));
            code.op_deref();
        }
        Storage::Bits(bits) => code.op_constu(bits),
        Storage::Reference(_) => return None,
    }
    let captured = path.captured.map(|index| slot::function::CAPTURED + index as usize);
    for index in captured.into_iter().chain(path.is_boxed.then_some(slot::boxed::CONTENTS)) {
        code.op_plus_uconst(8 * index as u64 - tag::OBJECT);
        code.op_deref();
    }
    match (form, shown) {
        (Form::CharacterCode, Form::Tagged | Form::CharacterCode) => {
            code.op_constu(8);
            code.op(gimli::DW_OP_shl);
            code.op_plus_uconst(immediate::CHARACTER);
        }
        _ if form == shown => {}
        _ => return None,
    }
    code.op(gimli::DW_OP_stack_value);
    Some(code)
}

/// An entry has one type, so a variable is shown in the form in which most of the code holds it.
fn commonest_form(stretches: &[(Range<u32>, Presence)]) -> Form {
    let mut bytes = BTreeMap::<Form, usize>::new();
    for (range, presence) in stretches {
        if let Presence::At(_, form) = *presence {
            *bytes.entry(form).or_default() += range.len();
        }
    }
    bytes.into_iter().max_by_key(|&(_, bytes)| bytes).map_or(Form::Tagged, |(form, _)| form)
}

pub fn add(
    unit: &mut Unit,
    types: &Types,
    scopes: &BTreeMap<Option<InlineId>, UnitEntryId>,
    function: &Function,
    tables: &Tables,
) {
    for variable in &tables.details.variables {
        let stretches = stretches(variable, function);
        let Some(&scope) = scopes.get(&variable.inlined).filter(|_| !stretches.is_empty()) else { continue };
        let shown = commonest_form(&stretches);
        let location = |(range, presence): (Range<u32>, Presence)| {
            let Presence::At(storage, form) = presence else { return None };
            let data = expression(storage, variable.path, form, shown)?;
            Some(Location::StartLength { begin: function.address_of(range.start), length: range.len() as u64, data })
        };
        let locations = unit.locations.add(LocationList(stretches.into_iter().filter_map(location).collect()));
        let tag =
            if variable.purpose == Purpose::Local { gimli::DW_TAG_variable } else { gimli::DW_TAG_formal_parameter };
        let id = add_named(unit, scope, tag, &variable.name.name);
        unit.get_mut(id).set(gimli::DW_AT_type, AttributeValue::UnitRef(types.of(shown)));
        unit.get_mut(id).set(gimli::DW_AT_location, AttributeValue::LocationListRef(locations));
    }
}
