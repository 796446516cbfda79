//! Seeded mutation of real samples, for the parsers that heeler has of its own.

mod json;
mod text;

use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;

/// Checks a property for the seeds below `rounds`, so an ordinary test always tries the same.
///
/// With `HEELER_FUZZ_SECONDS` it goes on for that long. `HEELER_FUZZ_SEED` is the first seed.
pub fn fuzz(rounds: u64, mut property: impl FnMut(&mut Mutator)) {
    let setting = |name| env::var(name).map_or(0, |value| value.parse().expect(name));
    let first: u64 = setting("HEELER_FUZZ_SEED");
    let end = Instant::now() + Duration::from_secs(setting("HEELER_FUZZ_SECONDS"));
    let seeds = (first..).take_while(|seed| seed - first < rounds || Instant::now() < end);
    let tried = seeds
        .map(|seed| property(&mut Mutator { seed, random: Rng::with_seed(seed), made: Vec::new() }))
        .count();
    println!("{tried} seeds from {first}");
}

/// Makes the inputs of one round, and shows them if the round fails.
pub struct Mutator {
    seed: u64,
    random: Rng,
    made: Vec<String>,
}

impl Mutator {
    /// One of the samples with a few changes. JSON, whole or one value a line, mostly stays JSON.
    pub fn text(&mut self, samples: &[&str]) -> String {
        let mut text = self.pick(samples).to_string();
        for _ in 0..self.random.usize(1..=4) {
            let donor = *self.pick(samples);
            text = text::mutate(&mut self.random, &text, donor);
        }
        self.made.push(format!("{text:?}"));
        text
    }

    /// The sample with a few bytes changed, added or dropped.
    pub fn bytes(&mut self, sample: &[u8]) -> Vec<u8> {
        let mut bytes = sample.to_vec();
        for _ in 0..self.random.usize(1..=4) {
            let start = self.random.usize(..=bytes.len());
            let end = bytes.len().min(start + self.random.usize(..3));
            let length = self.random.usize(..3);
            let other = self.random.u8(..);
            let new = vec![*self.pick(&[0, 0xff, other]); length];
            bytes.splice(start..end, new);
        }
        self.made.push(bytes.escape_ascii().to_string());
        bytes
    }

    /// The items in order, as a stream might bring them.
    pub fn chunks<'a, T>(&mut self, mut items: &'a [T]) -> Vec<&'a [T]> {
        let longest = *self.pick(&[2, 16, 256]);
        std::iter::from_fn(|| items.split_off(..self.random.usize(1..=longest).min(items.len())))
            .take_while(|chunk| !chunk.is_empty())
            .collect()
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        pick(&mut self.random, choices)
    }
}

fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

impl Drop for Mutator {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}\nHEELER_FUZZ_SEED={} repeats this", self.made.join("\n"), self.seed);
        }
    }
}
