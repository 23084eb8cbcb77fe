//! Noticing that a large heap has been dropped, in a program that may never fill the old space again.
//!
//! Now and then a collection makes a trial: it starts to mark, and goes on to a full collection only if little turns
//! out to be alive. A trial that gives up is wasted, so the longer kind is rarer, and together they take about 3% of
//! the time.

use std::time::{Duration, Instant};

/// An old space of this size is worth a trial.
const LARGE_SPACE: usize = 64 << 20;
/// Any trial may mark so much.
const LEAST_BYTES: usize = LARGE_SPACE / 4;
const LEAST_PAUSE: Duration = Duration::from_secs(2);

struct Kind {
    /// It gives up when it has marked one part in so many of the old space.
    part: usize,
    /// The time between two is so many times what one takes.
    spacing: u32,
}

/// The longer one first.
const KINDS: [Kind; 2] = [Kind { part: 5, spacing: 100 }, Kind { part: 16, spacing: 50 }];

impl Kind {
    fn bytes(&self, old_bytes: usize) -> usize {
        (old_bytes / self.part).max(LEAST_BYTES)
    }
}

/// When each kind is next due. None is before the first full collection.
#[derive(Default)]
pub(crate) struct Trials([Option<Instant>; KINDS.len()]);

impl Trials {
    /// If one is due, the bytes that it may mark.
    pub fn due(&self, old_bytes: usize) -> Option<usize> {
        let now = (old_bytes >= LARGE_SPACE).then(Instant::now)?;
        let (kind, _) = KINDS.iter().zip(self.0).find(|(_, time)| time.is_some_and(|time| time <= now))?;
        Some(kind.bytes(old_bytes))
    }

    /// Puts off those that could find nothing new, now that so many bytes have been marked in that time.
    pub fn note_marking(&mut self, marked_bytes: usize, time: Duration, old_bytes: usize) {
        for (kind, next) in KINDS.iter().zip(&mut self.0) {
            if kind.bytes(old_bytes) <= marked_bytes.max(LEAST_BYTES) {
                let cost = time / 256 * (256 * kind.bytes(old_bytes) / marked_bytes.max(LEAST_BYTES)) as u32;
                *next = Instant::now().checked_add((cost * kind.spacing).max(LEAST_PAUSE));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_trial_does_not_put_off_a_long_one() {
        const OLD: usize = 1 << 30;
        let mut trials = Trials([Some(Instant::now()); 2]);
        assert_eq!(trials.due(LARGE_SPACE - 1), None);
        trials.note_marking(OLD / 16, Duration::from_secs(1), OLD);
        assert_eq!(trials.due(OLD), Some(OLD / 5));
        trials.note_marking(OLD / 5, Duration::from_secs(1), OLD);
        assert_eq!(trials.due(OLD), None);
    }
}
