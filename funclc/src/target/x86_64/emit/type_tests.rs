//! Tests for a type. It is split into parts that are tested in turn, leaving out what is known already.

use funcl_abi::Stub;
use funcl_abi::Trap;
use funcl_abi::{ObjectType, immediate, slot, tag};
use funcl_rt::Value;

use super::assembler::{Alu, Label, Size};
use super::memory::{header_byte, object_word};
use super::{Emitter, Reg};
use crate::middle::ast::{Constant, LiteralId};
use crate::middle::ir::{Failure, TypeId};
use crate::middle::types::{ALL_KINDS, Range, Type, class};
use crate::target::x86_64::operand::{Condition, Operand};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Immediate(u64),
    LowByte(u64),
    Characters {
        base: bool,
    },
    Fixnums(Range),
    Tag(u64),
    // The rest have headers.
    Type(ObjectType),
    /// The low half of the header.
    Header(ObjectType, u8),
    /// The bignums of one sign and one word, in that range, or of more than one word.
    ShortBignums {
        negative: bool,
        magnitudes: Range,
    },
    LongBignums {
        negative: bool,
    },
    /// With `expected`, the structure itself is by far the likeliest.
    Structure {
        layout: LiteralId,
        depth: usize,
        expected: bool,
    },
    /// Those of one class.
    Complexes(u32),
    Vectors(u32),
    Arrays {
        kinds: u32,
        simple: Option<bool>,
        rank: Option<u8>,
    },
}

impl Part {
    fn has_header(self) -> bool {
        !matches!(
            self,
            Part::Immediate(_) | Part::LowByte(_) | Part::Characters { .. } | Part::Fixnums(_) | Part::Tag(_)
        )
    }
}

/// What has no header.
const HEADLESS: Type = Type {
    integers: Range::FIXNUM,
    ..Type::of(class::NIL | class::CONS | class::CHARACTER | class::SINGLE | class::DOUBLE | class::MARKERS)
};

fn bignum_parts(wanted: Range, known: Range, parts: &mut Vec<Part>) {
    let sides = [(false, Range::new(1 << 62, Range::INFINITY)), (true, Range::new(-Range::INFINITY, -(1 << 62) - 1))];
    let is_whole = |side: Range| side.meet(known).is_within(wanted);
    if !known.is_within(Range::FIXNUM) && sides.iter().all(|&(_, side)| is_whole(side)) {
        return parts.push(Part::Type(ObjectType::Bignum));
    }
    for (negative, side) in sides.into_iter().filter(|(_, side)| !side.meet(wanted).meet(known).is_empty()) {
        let magnitudes = if negative { side.meet(wanted).negated() } else { side.meet(wanted) };
        if is_whole(side) {
            parts.push(Part::Header(ObjectType::Bignum, negative.into()));
            continue;
        }
        if magnitudes.low <= u64::MAX.into() {
            parts.push(Part::ShortBignums { negative, magnitudes: magnitudes.meet(Range::UNSIGNED_WORD) });
        }
        if magnitudes.high == Range::INFINITY {
            parts.push(Part::LongBignums { negative });
        }
    }
}

fn parts(ty: &Type, known: &Type, expected: bool) -> Vec<Part> {
    let wanted = ty.meet(known);
    let has = |classes| wanted.classes & classes != 0;
    let has_all = |classes| known.classes & classes & !wanted.classes == 0;
    let fixnums = ty.integers.meet(Range::FIXNUM);
    let is_funcallable = has(class::FUNCALLABLE);
    let candidates = [
        (has(class::NIL), Part::Immediate(immediate::NIL)),
        (!fixnums.meet(known.integers).is_empty(), Part::Fixnums(fixnums)),
        (has(class::CONS), Part::Tag(tag::CONS)),
        (has(class::DOUBLE), Part::Tag(tag::DOUBLE)),
        (has(class::SINGLE), Part::LowByte(immediate::SINGLE)),
        (has(class::CHARACTER) && has_all(class::CHARACTER), Part::LowByte(immediate::CHARACTER)),
        (has(class::CHARACTER) && !has_all(class::CHARACTER), Part::Characters { base: has(class::BASE_CHAR) }),
        (has(class::UNBOUND), Part::Immediate(immediate::UNBOUND)),
        (has(class::MISSING), Part::Immediate(immediate::MISSING)),
        (has(class::SYMBOL), Part::Type(ObjectType::Symbol)),
        (wanted.vectors != 0 && wanted.vectors == known.vectors, Part::Type(ObjectType::Vector)),
        (wanted.vectors != 0 && wanted.vectors != known.vectors, Part::Vectors(wanted.vectors)),
        (has(class::FUNCTION) && has_all(class::FUNCTION), Part::Type(ObjectType::Function)),
        (has(class::FUNCTION) && !has_all(class::FUNCTION), Part::Header(ObjectType::Function, is_funcallable.into())),
        (has(class::DOUBLE), Part::Type(ObjectType::BoxedDouble)),
        (has(class::RATIO), Part::Type(ObjectType::Ratio)),
        (has(class::COMPLEX) && has_all(class::COMPLEX), Part::Type(ObjectType::Complex)),
        (has(class::SINGLE_COMPLEX) && !has_all(class::COMPLEX), Part::Complexes(class::SINGLE_COMPLEX)),
        (has(class::DOUBLE_COMPLEX) && !has_all(class::COMPLEX), Part::Complexes(class::DOUBLE_COMPLEX)),
        (has(class::OTHER_COMPLEX) && !has_all(class::COMPLEX), Part::Complexes(class::OTHER_COMPLEX)),
        (has(class::PACKAGE), Part::Type(ObjectType::Package)),
        (has(class::LAYOUT), Part::Type(ObjectType::Layout)),
        (has(class::OTHER), Part::Type(ObjectType::Box)),
    ];
    let mut parts: Vec<Part> = candidates.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect();
    bignum_parts(ty.integers, known.integers, &mut parts);
    let rank = ty.rank.filter(|_| ty.rank != known.rank);
    let arrays = match (wanted.simple_headers, wanted.complex_headers) {
        (simple, complex) if simple == complex => [(simple, None), (0, None)],
        (simple, complex) => [(simple, Some(true)), (complex, Some(false))],
    };
    parts.extend(arrays.into_iter().filter(|it| it.0 != 0).map(|(kinds, simple)| Part::Arrays { kinds, simple, rank }));
    if has(class::INSTANCE) {
        let layout = wanted.lineage.layout().filter(|_| wanted.lineage != known.lineage);
        parts.push(layout.map_or(Part::Type(ObjectType::Instance), |layout| Part::Structure {
            layout,
            depth: wanted.lineage.depth(),
            expected,
        }));
    }
    parts
}

impl Emitter<'_> {
    pub(super) fn check(&mut self, value: Reg, ty: TypeId, known: TypeId, failure: Failure) {
        let (trap, datum) = match failure {
            _ if self.unit.is_routine => (Trap::Type, 0.into()),
            Failure::Type(specifier) => (Trap::Type, self.constant(specifier)),
            Failure::Element(kind) => (Trap::Element, Value::fixnum(kind as i64).bits().into()),
        };
        let (passed, failed) = (self.asm.label(), self.trap(trap, [value, Reg::RAX], Some(datum)));
        let holds = self.test_type(value, [ty, known], true, [passed, failed]);
        self.asm.jump_if(!holds, failed);
        self.asm.bind(passed);
    }

    /// Tests for the first type a value that is known to be of the second.
    pub(super) fn test_type(
        &mut self,
        value: Reg,
        types: [TypeId; 2],
        expected: bool,
        [yes, no]: [Label; 2],
    ) -> Condition {
        let [ty, known] = types.map(|it| self.function.ty(it));
        let (direct, rest) = (parts(ty, known, expected), known.without(ty));
        // Testing for what is left is as good if that is exact, and may be shorter.
        let opposite = (!rest.overlaps(ty) && rest.integers.is_empty()).then(|| parts(&rest, known, false));
        match opposite.filter(|it| it.len() < direct.len() || it[..] == [Part::Immediate(immediate::NIL)]) {
            Some(opposite) => !self.test_parts(value, &opposite, known, [no, yes]),
            None => self.test_parts(value, &direct, known, [yes, no]),
        }
    }

    fn test_parts(&mut self, value: Reg, parts: &[Part], known: &Type, [yes, no]: [Label; 2]) -> Condition {
        let tests_nil = parts.contains(&Part::Immediate(immediate::NIL));
        let mut has_header = !if tests_nil { known.without(&Type::NULL) } else { *known }.overlaps(&HEADLESS);
        for (index, &part) in parts.iter().enumerate() {
            if part.has_header() && !std::mem::replace(&mut has_header, true) {
                self.asm.test_tag(value, tag::OBJECT);
                self.asm.jump_if(Condition::NotEqual, no);
            }
            if index + 1 == parts.len() {
                return self.test_part(value, part, known, no);
            }
            let next = self.asm.label();
            let holds = self.test_part(value, part, known, next);
            self.asm.jump_if(holds, yes);
            self.asm.bind(next);
        }
        Condition::Never
    }

    fn require_byte(&mut self, byte: Operand, expected: u8, otherwise: Label) {
        self.asm.cmp_byte(byte, expected);
        self.asm.jump_if(Condition::NotEqual, otherwise);
    }

    /// Tests that `operand`, as an unsigned word, is at most `span` above `low`.
    fn test_span(&mut self, operand: Operand, low: u64, span: u64) -> Condition {
        if span == 0 {
            self.asm.alu(Alu::Cmp, operand, low);
            return Condition::Equal;
        } else if low == 0 {
            self.asm.alu(Alu::Cmp, operand, span);
        } else {
            self.asm.mov(Reg::R11, operand);
            self.asm.alu(Alu::Sub, Reg::R11, low);
            self.asm.alu(Alu::Cmp, Reg::R11, span);
        }
        Condition::BelowOrEqual
    }

    fn test_kind(&mut self, array: Reg, kinds: u32) -> Condition {
        if kinds.is_power_of_two() {
            self.asm.cmp_byte(header_byte(array, 1), kinds.ilog2() as u8);
            return Condition::Equal;
        }
        self.asm.load(1, false, Reg::R11, header_byte(array, 1));
        self.asm.mov(Reg::R10, u64::from(kinds));
        // bt r10d, r11d
        self.asm.instruction(Size::Double, &[0x0F, 0xA3], Reg::R11, Reg::R10.into());
        Condition::Below
    }

    /// Sets the zero flag if an object is an instance of the structure at that depth, or of one that includes it.
    fn test_descent(&mut self, object: Reg, layout: Operand, depth: usize, is_instance: bool, no: Label) {
        if depth >= slot::LINEAGE_LENGTH {
            self.asm.mov(Reg::R10, object);
            self.asm.mov(Reg::R11, layout);
            return self.asm.call_stub(Stub::Inherits);
        }
        if !is_instance {
            self.require_byte(header_byte(object, 0), ObjectType::Instance as u8, no);
        }
        self.asm.load(4, false, Reg::R11, header_byte(object, 4));
        self.asm.sized_alu(Size::Double, Alu::Cmp, object_word(Reg::R11, slot::layout::LINEAGE + depth), layout);
    }

    fn test_part(&mut self, value: Reg, part: Part, known: &Type, no: Label) -> Condition {
        let low_half = header_byte(value, 0);
        match part {
            Part::Immediate(bits) => self.asm.cmp(value, bits),
            Part::LowByte(byte) => self.asm.cmp_byte(value, byte as u8),
            Part::Tag(tag) => self.asm.test_tag(value, tag),
            Part::Type(object_type) => self.asm.cmp_byte(low_half, object_type as u8),
            Part::Header(object_type, variant) => {
                self.asm.sized_alu(Size::Double, Alu::Cmp, low_half, object_type.header(variant, 0).into());
            }
            Part::Characters { base } => {
                self.require_byte(value.into(), immediate::CHARACTER as u8, no);
                self.asm.cmp(value, Value::character(128).bits());
                return if base { Condition::Below } else { Condition::AboveOrEqual };
            }
            Part::Complexes(wanted) => {
                self.require_byte(low_half, ObjectType::Complex as u8, no);
                self.asm.mov(Reg::R10, object_word(value, slot::complex::REAL));
                if wanted != class::DOUBLE_COMPLEX {
                    self.asm.cmp_byte(Reg::R10, immediate::SINGLE as u8);
                    if wanted == class::SINGLE_COMPLEX {
                        return Condition::Equal;
                    }
                    self.asm.jump_if(Condition::Equal, no);
                }
                let done = self.asm.label();
                self.asm.test_tag(Reg::R10, tag::DOUBLE);
                self.asm.jump_if(Condition::Equal, done);
                self.asm.test_tag(Reg::R10, tag::OBJECT);
                self.asm.jump_if(Condition::NotEqual, done);
                self.asm.cmp_byte(header_byte(Reg::R10, 0), ObjectType::BoxedDouble as u8);
                self.asm.bind(done);
                return if wanted == class::DOUBLE_COMPLEX { Condition::Equal } else { Condition::NotEqual };
            }
            Part::Fixnums(range) if known.integers.meet(Range::FIXNUM).is_within(range) => self.asm.test_byte(value, 1),
            Part::Fixnums(range) => {
                if !known.is_subtype_of(&Type::FIXNUM) {
                    self.asm.test_byte(value, 1);
                    self.asm.jump_if(Condition::NotEqual, no);
                }
                let [low, high] = [range.low, range.high].map(|bound| Value::fixnum(bound as i64).bits());
                if known.integers.high.min(Range::FIXNUM.high) <= range.high {
                    self.asm.cmp(value, low);
                    return Condition::GreaterOrEqual;
                }
                return self.test_span(value.into(), low, high.wrapping_sub(low));
            }
            Part::ShortBignums { negative, magnitudes } => {
                self.asm.cmp(low_half, ObjectType::Bignum.header(negative.into(), 1));
                self.asm.jump_if(Condition::NotEqual, no);
                return self.test_span(
                    object_word(value, 1),
                    magnitudes.low as u64,
                    (magnitudes.high - magnitudes.low) as u64,
                );
            }
            Part::LongBignums { negative } => {
                self.test_part(value, Part::Header(ObjectType::Bignum, negative.into()), known, no);
                self.asm.jump_if(Condition::NotEqual, no);
                self.asm.sized_alu(Size::Double, Alu::Cmp, header_byte(value, 4), 1.into());
                return Condition::Above;
            }
            Part::Structure { layout, depth, expected } => {
                let layout = self.constant(Constant::Literal(layout));
                let is_instance = known.is_subtype_of(&Type::of(class::INSTANCE));
                if !expected {
                    self.test_descent(value, layout, depth, is_instance, no);
                    return Condition::Equal;
                }
                let (other, decided) = self.detour(move |emitter| {
                    emitter.test_descent(value, layout, depth, is_instance, no);
                    emitter.asm.jump_if(Condition::NotEqual, no);
                });
                self.asm.sized_alu(Size::Double, Alu::Cmp, header_byte(value, 4), layout);
                self.asm.jump_if(Condition::NotEqual, other);
                self.asm.bind(decided);
                return Condition::Always;
            }
            Part::Vectors(kinds) if kinds.is_power_of_two() => {
                return self.test_part(value, Part::Header(ObjectType::Vector, kinds.ilog2() as u8), known, no);
            }
            Part::Vectors(kinds) => {
                self.require_byte(low_half, ObjectType::Vector as u8, no);
                return self.test_kind(value, kinds);
            }
            Part::Arrays { kinds, simple: Some(simple), rank: Some(rank) } if kinds.is_power_of_two() => {
                let header = [ObjectType::ArrayHeader as u8, kinds.ilog2() as u8, rank, simple.into()];
                self.asm.sized_alu(Size::Double, Alu::Cmp, low_half, i32::from_le_bytes(header).into());
            }
            Part::Arrays { kinds: ALL_KINDS, simple: Some(simple), rank: Some(rank) } => {
                let header = [ObjectType::ArrayHeader as u8, 0, rank, simple.into()];
                self.asm.load(4, false, Reg::R11, low_half);
                self.asm.sized_alu(Size::Double, Alu::And, Reg::R11.into(), (!0xFF00).into());
                self.asm.sized_alu(Size::Double, Alu::Cmp, Reg::R11.into(), i32::from_le_bytes(header).into());
            }
            Part::Arrays { kinds: ALL_KINDS, simple: None, rank: None } => {
                self.asm.cmp_byte(low_half, ObjectType::ArrayHeader as u8);
            }
            Part::Arrays { kinds, simple, rank } => {
                self.require_byte(low_half, ObjectType::ArrayHeader as u8, no);
                rank.into_iter().for_each(|rank| self.require_byte(header_byte(value, 2), rank, no));
                simple.into_iter().for_each(|simple| self.require_byte(header_byte(value, 3), simple.into(), no));
                return self.test_kind(value, kinds);
            }
        }
        Condition::Equal
    }
}
