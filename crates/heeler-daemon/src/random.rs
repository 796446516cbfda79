//! Ids and secrets that nobody can guess.

use heeler_core::id::Stem;

const SOURCE: &str = "the system has a source of randomness";

pub fn new_id() -> Stem {
    Stem::new(getrandom::u64().expect(SOURCE))
}

pub fn new_secret() -> String {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).expect(SOURCE);
    format!("heeler_{}", hex::encode(secret))
}
