//! The card of changes that await review, or have had it.

use std::fmt::Display;

use super::{Card, Look, Tone};
use crate::apply::{ApplyState, ApplyView, SHORT_HASH};
use crate::run::RunView;
use crate::text::counted;

const AWAITING: &str = "changes await apply";
const MOST_FILES: usize = 8;

impl Card {
    /// For the moment that a run ends, when its patches have yet to be combined.
    pub(crate) fn terminal_with_patches(run: &RunView, look: &Look) -> Self {
        let mut card = Self::terminal(run, look);
        if run.apply.is_none() {
            card.body.insert(0, format!("  {AWAITING}: heeler diff {}", run.id));
        }
        card
    }

    /// `owner` is the run or session that made the changes.
    pub fn apply(apply: &ApplyView, owner: impl Display, look: &Look) -> Self {
        let (glyph, tone) = match apply.state {
            ApplyState::AwaitingApproval => ("○ ", Tone::Info),
            ApplyState::Running => ("▶ ", Tone::Info),
            ApplyState::Applied => ("✓ ", Tone::Success),
            ApplyState::NeedsReview => ("⚠ ", Tone::Warning),
            ApplyState::Failed => ("✗ ", Tone::Error),
        };
        let sizes =
            [counted(apply.patches, "patch", "patches"), counted(apply.files, "file", "files")];
        let hash = apply.hash.map(|hash| format!("{hash:.SHORT_HASH$}"));
        let mut body = look.facts(sizes.into_iter().chain(hash));
        body.extend(apply.branch.iter().map(|branch| look.line("  on branch ", branch, "")));
        body.extend(apply.error.iter().map(|error| look.line("  ", error, "")));
        body.extend(apply.conflicts.iter().take(MOST_FILES).map(|it| look.line("  ✗ ", it, "")));
        let more = apply.conflicts.len().checked_sub(MOST_FILES).filter(|more| *more > 0);
        body.extend(more.map(|more| format!("  and {more} more")));
        body.push(format!("heeler diff {owner}"));
        Self { title: look.line(glyph, standing(apply), ""), body, tone }
    }
}

pub(super) fn standing(apply: &ApplyView) -> &'static str {
    match apply.state {
        ApplyState::AwaitingApproval => AWAITING,
        ApplyState::Running => "changes are being applied",
        ApplyState::Applied => "changes applied",
        ApplyState::NeedsReview => "changes await apply: needs review",
        ApplyState::Failed => "changes await apply: it failed",
    }
}
