//! A decoder of LZMA streams that a signal handler can run. The crates' decoders allocate for each stream, and keep a
//! copy of the output as their window. This one has a fixed state, and writes in place.
//!
//! A stream is a range-coded series of **packets**: a literal byte, or a match that copies earlier output from a new
//! distance or from one of the last four. Each bit is decoded against a probability, which then adapts to it.

use std::mem::MaybeUninit;

/// What chooses the probabilities of a literal: the high bits of the byte before it, and the low bits of its place.
/// Together they are [`CONTEXT_BITS`] at most. The format calls them `lc` and `lp`, and here `pb` equals `lp`.
#[derive(Clone, Copy)]
pub struct Contexts {
    pub byte_bits: u32,
    pub place_bits: u32,
}

const CONTEXT_BITS: u32 = 3;
const CONTEXTS: usize = 1 << CONTEXT_BITS;
/// A state tells the kinds of the last few packets. In those from `FIRST_MATCH_STATE` on, the last was a match.
const STATES: usize = 12;
const FIRST_MATCH_STATE: usize = 7;
const PROBABILITY_BITS: u32 = 11;
const ADAPTATION_BITS: u32 = 5;
const SHORTEST_MATCH: usize = 2;
/// A distance starts with a slot, which gives its two high bits and its size. From this slot on, the middle bits have
/// no probabilities.
const FIRST_FAR_SLOT: u32 = 14;
const ALIGN_BITS: u32 = 4;

/// That the next bit is 0.
type Probability = u16;

#[repr(C)]
struct Lengths {
    choices: [Probability; 2],
    short: [[Probability; 8]; CONTEXTS],
    middle: [[Probability; 8]; CONTEXTS],
    long: [Probability; 256],
}

/// The state of a decoder, which is too large for the stack of a handler.
#[repr(C)]
pub struct Model {
    is_match: [[Probability; CONTEXTS]; STATES],
    is_repeat: [Probability; STATES],
    /// Whether the distance is older than the last, than the second last, and than the third.
    is_older: [[Probability; STATES]; 3],
    is_long_repeat: [[Probability; CONTEXTS]; STATES],
    /// For a literal alone, and beside a 0 or a 1 of the byte that the last match would have copied next.
    literals: [[[Probability; 256]; 3]; CONTEXTS],
    match_lengths: Lengths,
    repeat_lengths: Lengths,
    slots: [[Probability; 64]; 4],
    near_distances: [[Probability; 32]; FIRST_FAR_SLOT as usize],
    alignments: [Probability; 1 << ALIGN_BITS],
}

struct RangeDecoder<'a> {
    input: &'a [u8],
    /// It passes the end of a stream that is cut short.
    next: usize,
    range: u32,
    code: u32,
}

impl RangeDecoder<'_> {
    #[inline(always)]
    fn refill(&mut self) {
        if self.range < 1 << 24 {
            self.range <<= 8;
            self.code = self.code << 8 | u32::from(self.input.get(self.next).copied().unwrap_or(0));
            self.next += 1;
        }
    }

    #[inline(always)]
    fn bit(&mut self, probability: &mut Probability) -> bool {
        use std::hint::select_unpredictable as select;
        let bound = (self.range >> PROBABILITY_BITS) * u32::from(*probability);
        let is_one = self.code >= bound;
        self.range = select(is_one, self.range.wrapping_sub(bound), bound);
        self.code = select(is_one, self.code.wrapping_sub(bound), self.code);
        let (lower, higher) =
            (*probability >> ADAPTATION_BITS, ((1 << PROBABILITY_BITS) - *probability) >> ADAPTATION_BITS);
        *probability = select(is_one, *probability - lower, *probability + higher);
        self.refill();
        is_one
    }

    /// A number below `SIZE`, high bit first. The bits so far choose the probability of the next.
    #[inline(always)]
    fn tree<const SIZE: usize>(&mut self, tree: &mut [Probability; SIZE]) -> usize {
        let mut node = 1;
        for _ in 0..SIZE.ilog2() {
            node = 2 * node + usize::from(self.bit(&mut tree[node % SIZE]));
        }
        node - SIZE
    }

    /// The same for so many bits, low bit first.
    #[inline(always)]
    fn reversed_tree(&mut self, tree: &mut [Probability], count: u32) -> u32 {
        let (mut node, mut number) = (1, 0);
        for index in 0..count {
            let bit = self.bit(&mut tree[node]);
            node = 2 * node + usize::from(bit);
            number |= u32::from(bit) << index;
        }
        number
    }

    #[inline(always)]
    fn even_bits(&mut self, count: u32) -> u32 {
        (0..count).fold(0, |number, _| {
            self.range >>= 1;
            let bit = u32::from(self.code >= self.range);
            self.code -= bit * self.range;
            self.refill();
            number << 1 | bit
        })
    }

    /// A literal that follows a match. Its bits are predicted from those of `expected` for as long as they agree.
    #[inline(always)]
    fn literal_beside(&mut self, trees: &mut [[Probability; 256]; 3], expected: u8) -> usize {
        let (mut node, mut agrees) = (1, true);
        for index in (0..8).rev() {
            let expected_bit = expected >> index & 1 == 1;
            let bit = self.bit(&mut trees[usize::from(agrees) << usize::from(expected_bit)][node % 256]);
            agrees &= bit == expected_bit;
            node = 2 * node + usize::from(bit);
        }
        node - 256
    }

    /// By how much a match is longer than the shortest.
    #[inline(always)]
    fn length(&mut self, lengths: &mut Lengths, place: usize) -> usize {
        if !self.bit(&mut lengths.choices[0]) {
            self.tree(&mut lengths.short[place])
        } else if !self.bit(&mut lengths.choices[1]) {
            8 + self.tree(&mut lengths.middle[place])
        } else {
            16 + self.tree(&mut lengths.long)
        }
    }

    #[inline(always)]
    fn distance(&mut self, model: &mut Model, length: usize) -> usize {
        let slot = self.tree(&mut model.slots[length.min(3)]) as u32;
        if slot < 4 {
            return slot as usize + 1;
        }
        let count = slot / 2 - 1;
        let low = if slot < FIRST_FAR_SLOT {
            self.reversed_tree(&mut model.near_distances[slot as usize], count)
        } else {
            self.even_bits(count - ALIGN_BITS) << ALIGN_BITS | self.reversed_tree(&mut model.alignments, ALIGN_BITS)
        };
        ((2 | slot & 1) << count | low) as usize + 1
    }
}

impl Model {
    /// The state at the start of a stream.
    pub fn fresh(room: &mut MaybeUninit<Model>) -> &mut Model {
        const COUNT: usize = size_of::<Model>() / size_of::<Probability>();
        // SAFETY: A model is made of probabilities, without padding, and this sets them all.
        unsafe {
            let all = std::slice::from_raw_parts_mut(room.as_mut_ptr().cast::<MaybeUninit<Probability>>(), COUNT);
            all.fill(MaybeUninit::new(1 << (PROBABILITY_BITS - 1)));
            room.assume_init_mut()
        }
    }

    /// Fills `output` from the stream at the start of `input`. Returns `None` if that is damaged.
    pub fn decode(&mut self, contexts: Contexts, input: &[u8], output: &mut [u8]) -> Option<()> {
        let &[0, ref code @ ..] = input.first_chunk::<5>()? else { return None };
        let mut bits = RangeDecoder { input, next: 5, range: u32::MAX, code: u32::from_be_bytes(*code) };
        let (mut state, mut distances, mut end) = (0, [1; 4], 0);
        while end < output.len() {
            let place = end % (1 << contexts.place_bits) % CONTEXTS;
            let follows_match = state >= FIRST_MATCH_STATE;
            if !bits.bit(&mut self.is_match[state][place]) {
                let before = usize::from(if end == 0 { 0 } else { output[end - 1] });
                let trees = &mut self.literals[place << contexts.byte_bits | before >> (8 - contexts.byte_bits)];
                output[end] = match follows_match {
                    true => bits.literal_beside(trees, output[end - distances[0]]),
                    false => bits.tree(&mut trees[0]),
                } as u8;
                state = [0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5][state];
                end += 1;
                continue;
            }
            let length;
            if !bits.bit(&mut self.is_repeat[state]) {
                length = SHORTEST_MATCH + bits.length(&mut self.match_lengths, place);
                distances = [bits.distance(self, length - SHORTEST_MATCH), distances[0], distances[1], distances[2]];
                state = if follows_match { 10 } else { 7 };
            } else {
                let age = (0..3).take_while(|&age| bits.bit(&mut self.is_older[age][state])).count();
                (0..age).rev().for_each(|index| distances.swap(index, index + 1));
                if age == 0 && !bits.bit(&mut self.is_long_repeat[state][place]) {
                    (length, state) = (1, if follows_match { 11 } else { 9 });
                } else {
                    length = SHORTEST_MATCH + bits.length(&mut self.repeat_lengths, place);
                    state = if follows_match { 11 } else { 8 };
                }
            }
            let (distance, window) = (distances[0], output.get_mut(end.checked_sub(distances[0])?..end + length)?);
            if distance >= length {
                window.copy_within(..length, distance);
            } else {
                (0..length).for_each(|index| window[distance + index] = window[index]);
            }
            end += length;
        }
        // The encoder ends by writing out the low end of its range.
        (bits.code == 0 && bits.next <= input.len()).then_some(())
    }
}
