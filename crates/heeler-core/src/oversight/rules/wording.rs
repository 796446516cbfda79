//! The notices about a session, in words.

use std::time::Duration;

use super::Dossier;
use crate::id::{RunId, SessionId};
use crate::notice::{Category, Notice, Subject};
use crate::oversight::diagnostic::Verdict;
use crate::oversight::looping::{self, Loop};
use crate::text::{self, Secrets};

pub const INTERRUPTED: &str = "heeler has interrupted it.";
const LINE_BYTES: usize = 200;
const MESSAGE_BYTES: usize = 500;

impl Dossier {
    pub(super) fn blocked(&self, id: SessionId, wants: &str) -> Notice {
        self.notice(id, Category::Ask, "needs you", [Some(wants.into())]).opened()
    }

    pub(super) fn died(&self, id: SessionId, cause: &str) -> Notice {
        self.notice(id, Category::Failed, "failed", [Some(cause.into())])
    }

    pub(super) fn stuck(&self, id: SessionId, silence: Duration) -> Notice {
        let doing = self.doing.as_ref().map(|doing| format!("Last doing: {doing}"));
        let lines = [Some(nothing_for(silence)), doing, self.last_check()];
        self.notice(id, Category::Stuck, "is stuck", lines).opened()
    }

    pub(super) fn looping(&self, id: SessionId, found: &Loop) -> Notice {
        let lines = [Some(self.identity.name.clone()), Some(found.evidence())];
        let notice = self.notice(id, Category::Looping, "", lines);
        Notice { title: found.title.clone(), ..notice.opened() }
    }

    pub(super) fn finished(&self, id: SessionId, message: Option<String>) -> Notice {
        self.notice(id, Category::Finished, "has finished", [message, self.last_check()])
    }

    pub(super) fn ended_red(&self, id: SessionId, message: Option<String>) -> Notice {
        self.notice(id, Category::Failed, "ended on a failing check", [self.last_check(), message])
    }

    fn last_check(&self) -> Option<String> {
        let check = self.check.as_ref()?;
        let went = if check.verdict == Verdict::Green { "passed" } else { "failed" };
        let error = check.error.as_ref().map(|error| format!("\n{error}")).unwrap_or_default();
        Some(format!("Last check {went}: {}{error}", check.label))
    }

    fn notice<const N: usize>(
        &self,
        id: SessionId,
        category: Category,
        predicate: &str,
        lines: [Option<String>; N],
    ) -> Notice {
        let title = format!("{} {predicate}", self.identity.name);
        let body = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let mut notice = Notice::new(Subject::Session(id), category, title, body);
        notice.within.extend(self.run().map(Subject::Run));
        notice.within.push(Subject::Workspace(self.identity.workspace.clone()));
        notice
    }
}

pub fn stalled(run: RunId, silence: Duration) -> Notice {
    let title = "The run has stalled".into();
    Notice::new(Subject::Run(run), Category::Stuck, title, nothing_for(silence)).opened()
}

pub fn nudge(about: &Notice) -> String {
    format!(
        "I interrupted you, as you seem to make no progress.\n\n{}\n{}\n\n\
         Work out why, and take another approach. If you cannot, stop and say what is in the way.",
        about.title, about.body
    )
}

/// Some recipients hear of it later.
fn nothing_for(silence: Duration) -> String {
    format!("Nothing has happened for at least {} min.", silence.as_secs() / 60)
}

/// The start of a text's first line. Secrets stay whole, to be masked later.
pub fn line(text: &str) -> String {
    looping::brief(text.trim_start().lines().next().unwrap_or_default(), LINE_BYTES)
}

/// The end of a message, where its question is.
pub fn tail(message: &str) -> String {
    let message = text::flatten(&Secrets::default().mask(&text::plain(message)));
    let tail = text::tail(&message, MESSAGE_BYTES);
    if tail.len() == message.len() {
        return message;
    }
    format!("…{}", tail.split_once(' ').map_or(tail, |(_, whole_words)| whole_words))
}
