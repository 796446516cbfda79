//! "Needs you": open asks and live problems in one list, made from the other views.

mod run;
mod view;

use std::cmp::Reverse;

pub use view::*;

use crate::ask::{AskView, Form};
use crate::card::Tone;
use crate::notice::{Category, NoticeView, Subject};
use crate::run::RunView;
use crate::session::{Group, SessionView};
use crate::text;
use crate::time::Time;

const MOST_HAPPENINGS: usize = 20;

/// All that the list is made from.
#[derive(Default)]
pub struct Scene {
    pub asks: Vec<AskView>,
    /// Every paused run and the newest others, newest first.
    pub runs: Vec<RunView>,
    /// Those that run.
    pub sessions: Vec<SessionView>,
    /// Every lasting one that has not ended and the newest others.
    pub notices: Vec<NoticeView>,
}

impl Scene {
    pub fn needs(&self, since: Time, now: Time) -> NeedsView {
        let mut needs: Vec<_> = (self.asks.iter().map(of_ask))
            .chain(self.sessions.iter().filter_map(|session| self.of_blocked(session)))
            .chain(self.notices.iter().filter_map(|notice| self.of_problem(notice)))
            .chain(self.runs.iter().filter_map(|it| run::need(it, &self.runs, now)))
            .collect();
        needs.sort_by_key(|need| need.since);

        let told = self.notices.iter().filter_map(happening);
        let mut meanwhile: Vec<_> = (self.runs.iter().filter_map(run::happening).chain(told))
            .filter(|it| it.at >= since && !needs.iter().any(|need| need.subject == it.subject))
            .collect();
        meanwhile.sort_by_key(|it| Reverse(it.at));
        meanwhile.truncate(MOST_HAPPENINGS);
        NeedsView { needs, meanwhile }
    }

    /// A session that waits for a person without an ask: it was interrupted, or is only watched.
    fn of_blocked(&self, session: &SessionView) -> Option<Need> {
        let asks = || self.asks.iter().any(|ask| ask.session == Some(session.id));
        (session.group == Group::NeedsInput && !asks()).then(|| Need {
            subject: Subject::Session(session.id),
            category: Category::Ask,
            tone: Tone::Warning,
            title: format!("{} waits for you", text::flatten(&session.name)),
            evidence: text::plain(session.last_message.as_deref().unwrap_or_default()),
            since: session.active_at,
            ask: None,
            run: session.run,
            session: Some(session.id),
            actions: steering(session),
        })
    }

    fn of_problem(&self, notice: &NoticeView) -> Option<Need> {
        let lasts = match notice.category {
            Category::Stuck | Category::Looping | Category::Machine => true,
            Category::Budget => matches!(notice.subject, Subject::Provider(_)),
            _ => false,
        };
        if !lasts || notice.ended_at.is_some() {
            return None;
        }
        let (run, session, actions) = match notice.subject {
            Subject::Run(run) => (Some(run), None, vec![Action::Cancel]),
            Subject::Session(id) => {
                let session = self.sessions.iter().find(|session| session.id == id)?;
                (session.run, Some(id), steering(session))
            }
            _ => (None, None, Vec::new()),
        };
        Some(Need {
            subject: notice.subject.clone(),
            category: notice.category,
            tone: notice.tone,
            title: notice.title.clone(),
            evidence: notice.body.clone(),
            since: notice.at,
            ask: None,
            run,
            session,
            actions,
        })
    }
}

fn of_ask(ask: &AskView) -> Need {
    let accept = if ask.form == Form::Approval { Action::Approve } else { Action::Answer };
    Need {
        subject: Subject::Ask(ask.id),
        category: Category::Ask,
        tone: Tone::Warning,
        title: format!("{} asks: {}", ask.from, ask.title),
        evidence: ask.detail.clone(),
        since: ask.opened_at,
        ask: Some(ask.clone()),
        run: ask.run,
        session: ask.session,
        actions: vec![accept, Action::Deny],
    }
}

fn steering(session: &SessionView) -> Vec<Action> {
    if session.interactive { vec![Action::Nudge, Action::Stop] } else { Vec::new() }
}

/// A run speaks for itself, also one whose ending is no notice.
fn happening(notice: &NoticeView) -> Option<Happening> {
    let is_news = !matches!(notice.category, Category::Started | Category::Ask)
        && !matches!(notice.subject, Subject::Run(_) | Subject::Inbox);
    is_news.then(|| Happening {
        subject: notice.subject.clone(),
        tone: notice.tone,
        title: notice.title.clone(),
        at: notice.at,
    })
}
