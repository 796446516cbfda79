//! The dashboard's state, and what each key does to it.

use std::time::Instant;

use crossterm::event::{Event, KeyCode, KeyModifiers};
use heeler_core::ask::Verdict;
use heeler_core::id::SessionId;
use heeler_core::refusal::{Code, Refusal};

use super::intent::Intent;
use super::item::{Identity, Item, Step};
use super::views::Views;
use crate::ui::{Draft, Offer};

const PAGE: isize = 10;

#[derive(Default)]
pub struct Board {
    /// `None` while no daemon answers, so that nothing old passes for live.
    pub views: Option<Views>,
    pub tab: Tab,
    selected: Option<Identity>,
    pub dialog: Option<Dialog>,
    /// Of the last thing that the person did.
    pub outcome: Option<Result<String, Refusal>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Tab {
    #[default]
    Needs,
    Runs,
    Sessions,
}

/// Each holds its own target, so a list that changes meanwhile cannot redirect it.
pub enum Dialog {
    Decide(Box<Reading>),
    Nudge(SessionId, Draft),
    Confirm(String, Intent),
    /// Says that the ask on the screen has closed, and takes the keys that were meant for it.
    Gone(String),
}

/// An ask on the whole screen.
pub struct Reading {
    pub offer: Offer,
    /// The first row on the screen, and how many fit.
    pub scroll: usize,
    pub page: usize,
    pub end_was_shown: bool,
}

pub enum Next {
    Quit,
    Attach(SessionId),
    Carry(Intent),
}

impl Tab {
    pub const ALL: [Self; 3] = [Self::Needs, Self::Runs, Self::Sessions];
}

impl Board {
    pub fn items(&self, tab: Tab) -> Vec<Item<'_>> {
        let Some(views) = &self.views else { return Vec::new() };
        match tab {
            Tab::Needs => views.needs.needs.iter().map(Item::Need).collect(),
            Tab::Runs => views.runs.iter().map(Item::Run).collect(),
            Tab::Sessions => views.sessions.iter().map(Item::Session).collect(),
        }
    }

    /// The selected row, or else the first.
    pub fn selection(&self) -> Option<(usize, Item<'_>)> {
        let items = self.items(self.tab);
        let index = items.iter().position(|item| Some(item.identity()) == self.selected);
        items.into_iter().enumerate().nth(index.unwrap_or(0))
    }

    pub fn see(&mut self, views: Option<Views>) {
        if let (Some(Dialog::Decide(reading)), Some(views)) = (&self.dialog, &views) {
            let shown = &reading.offer.ask;
            let mut open = views.needs.needs.iter().filter_map(|need| need.ask.as_ref());
            if !open.any(|ask| (ask.id, ask.binding) == (shown.id, shown.binding)) {
                let why = format!("Ask {} no longer waits for you.", shown.id);
                self.dialog = Some(Dialog::Gone(why));
            }
        }
        self.views = views;
        self.select(0);
    }

    pub fn press(&mut self, input: &Event, now: Instant) -> Option<Next> {
        let key = input.as_key_press_event();
        if key.is_some() {
            self.outcome = None;
        }
        let is_plain = |modifiers: KeyModifiers| (modifiers - KeyModifiers::SHIFT).is_empty();
        let code = key.filter(|key| is_plain(key.modifiers)).map(|key| key.code);
        if key.is_some_and(|it| {
            (it.code, it.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL)
        }) {
            return Some(Next::Quit);
        }
        let intent = match (&mut self.dialog, code) {
            (None, code) => return self.press_in_list(code?, now),
            (_, Some(KeyCode::Esc)) | (Some(Dialog::Gone(_)), Some(KeyCode::Enter)) => None,
            (Some(Dialog::Gone(_)), _) => return None,
            (Some(Dialog::Confirm(_, intent)), code) => {
                matches!(code?, KeyCode::Char('y' | 'Y')).then(|| intent.clone())
            }
            (Some(Dialog::Nudge(session, draft)), _) => {
                let text = Some(draft.edit(input)?).filter(|text| !text.trim().is_empty());
                text.map(|text| Intent::Nudge(*session, text))
            }
            (Some(Dialog::Decide(reading)), code) => match reading.press(input, code, now)? {
                Ok(intent) => Some(intent),
                Err(refusal) => {
                    self.outcome = Some(Err(refusal));
                    return None;
                }
            },
        };
        self.dialog = None;
        intent.map(Next::Carry)
    }

    fn press_in_list(&mut self, key: KeyCode, now: Instant) -> Option<Next> {
        let beside = |by: usize| Tab::ALL[(self.tab as usize + by) % Tab::ALL.len()];
        match key {
            KeyCode::Char('q') => return Some(Next::Quit),
            KeyCode::Char(digit @ '1'..='3') => self.tab = Tab::ALL[digit as usize - '1' as usize],
            KeyCode::Tab | KeyCode::Right => self.tab = beside(1),
            KeyCode::BackTab | KeyCode::Left => self.tab = beside(2),
            KeyCode::Down | KeyCode::Char('j') => self.select(1),
            KeyCode::Up | KeyCode::Char('k') => self.select(-1),
            KeyCode::PageDown => self.select(PAGE),
            KeyCode::PageUp => self.select(-PAGE),
            KeyCode::Enter if self.views.is_none() => {
                return Some(Next::Carry(Intent::StartDaemon));
            }
            key => return self.act(key, now),
        }
        self.select(0);
        None
    }

    fn act(&mut self, key: KeyCode, now: Instant) -> Option<Next> {
        let binding = self.selection()?.1.bindings().into_iter().find(|it| {
            key == KeyCode::Char(it.key)
                || key == KeyCode::Enter && matches!(it.step, Step::Decide(_) | Step::Attach(_))
        })?;
        self.dialog = Some(match binding.step {
            Step::Attach(session) => return Some(Next::Attach(session)),
            Step::Carry(intent) => return Some(Next::Carry(intent)),
            Step::Nudge(session) => Dialog::Nudge(session, Draft::default()),
            Step::Confirm(question, intent) => Dialog::Confirm(question, intent),
            Step::Decide(ask) => {
                let offer = Offer::new(*ask, now);
                Dialog::Decide(Box::new(Reading {
                    offer,
                    scroll: 0,
                    page: 1,
                    end_was_shown: false,
                }))
            }
        });
        None
    }

    fn select(&mut self, by: isize) {
        let Some((index, _)) = self.selection() else { return };
        let items = self.items(self.tab);
        let identity = items[index.saturating_add_signed(by).min(items.len() - 1)].identity();
        self.selected = Some(identity);
    }
}

impl Reading {
    /// Only a denial is taken before all of the ask has been on the screen.
    fn press(
        &mut self,
        input: &Event,
        code: Option<KeyCode>,
        now: Instant,
    ) -> Option<Result<Intent, Refusal>> {
        self.scroll = match code {
            Some(KeyCode::Down) => self.scroll + 1,
            Some(KeyCode::Up) => self.scroll.saturating_sub(1),
            Some(KeyCode::PageDown) => self.scroll + self.page,
            Some(KeyCode::PageUp) => self.scroll.saturating_sub(self.page),
            _ => {
                let decision = self.offer.edit(input, now)?;
                let may = self.end_was_shown || matches!(decision.verdict, Verdict::Deny(_));
                let unread =
                    || Code::WrongState.because("Read to the end first, with Down or PgDn");
                return Some(may.then_some(Intent::Decide(decision)).ok_or_else(unread));
            }
        };
        None
    }
}
