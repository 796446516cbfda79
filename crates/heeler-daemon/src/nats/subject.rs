//! Every name on the server. A runner's own name is the third word of each subject that is its own,
//! so the server's permissions can keep it from speaking as another.

use heeler_core::id::Stem;

use super::Direction;
use super::envelope::PROTOCOL;

pub const OFFERS_STREAM: &str = "HEELER_OFFERS";
pub const ALL_OFFERS: &str = "heeler.offers.>";
/// In place of a runner's name.
pub const ANY: &str = "*";

const LONGEST_WORD: usize = 64;

impl Direction {
    pub(super) fn stream(self) -> &'static str {
        match self {
            Self::Orders => "HEELER_ORDERS",
            Self::Reports => "HEELER_REPORTS",
        }
    }

    pub(super) fn subjects(self) -> &'static str {
        match self {
            Self::Orders => "heeler.orders.>",
            Self::Reports => "heeler.reports.>",
        }
    }

    pub(super) fn bucket(self) -> &'static str {
        match self {
            Self::Orders => "heeler-orders",
            Self::Reports => "heeler-reports",
        }
    }
}

/// It can stand in a subject, and name a consumer or a folder.
pub fn is_word(text: &str) -> bool {
    (1..=LONGEST_WORD).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// With the protocol's version, so that a runner takes no offer that it could not use.
pub fn queue(agent: &str) -> String {
    let word = if is_word(agent) { agent.into() } else { Stem::of(&agent).to_string() };
    format!("v{PROTOCOL}-{word}")
}

pub fn offers(agent: &str) -> String {
    format!("heeler.offers.{}", queue(agent))
}

pub fn orders(runner: &str) -> String {
    format!("heeler.orders.{runner}")
}

pub fn reports(runner: &str, daemon: Stem) -> String {
    format!("heeler.reports.{runner}.{daemon}")
}

pub fn claims(runner: &str, daemon: Stem) -> String {
    format!("heeler.claims.{runner}.{daemon}")
}

pub fn presence(runner: &str) -> String {
    format!("heeler.presence.{runner}")
}

/// Where the subjects of its replies begin.
pub fn inbox(runner: &str) -> String {
    format!("heeler.inbox.{runner}")
}

/// Where a runner answers, so that no other starts under its name.
pub fn roll(runner: &str) -> String {
    format!("{}.roll", inbox(runner))
}

pub fn runner_in(subject: &str) -> Option<&str> {
    subject.split('.').nth(2).filter(|name| is_word(name))
}
