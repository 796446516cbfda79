//! The core drives the rules, and hands their notices to the outbox.

use std::path::PathBuf;
use std::time::Duration;

use super::Fact;
use super::rules::Directive;
use crate::Core;
use crate::api::Environment;
use crate::batch::{Effect, Event};
use crate::id::{Owner, SessionId};
use crate::notice::{Category, Entry};
use crate::refusal::{Code, Refusal};
use crate::table::{Row, Stored};
use crate::text::Secrets;
use crate::time::Time;
use crate::timer::Timer;

impl Core {
    /// Tells the rules a fact, from within a command. The id need not name any work.
    ///
    /// The core does this by itself for the sessions that it records events of, and for every ask
    /// that it opens or closes. The rules' state is stored with the batch, and outlives a restart.
    pub(crate) fn observe(&mut self, session: SessionId, fact: Fact) {
        let ends_turn = matches!(fact, Fact::TurnEnded(_));
        self.rules.observe(session, fact, self.now);
        // Its ending may be told by a later daemon, which no longer has its environment.
        if let Some(dossier) = self.rules.jot(session).filter(|_| ends_turn) {
            dossier.mask(self.outbox.secrets());
        }
    }

    /// The workspaces whose pull requests are worth a look, every five minutes. There are none
    /// while nobody wants `finished`, or no agent has worked lately.
    pub fn checkouts_to_check(&self) -> Vec<PathBuf> {
        let is_wanted = self.outbox.recipients().any(|it| it.events.contains(&Category::Finished));
        if is_wanted { self.rules.checkouts(self.now) } else { Vec::new() }
    }

    /// Takes in all stored rows, and the live notices, oldest first.
    pub fn restore_oversight(
        &mut self,
        rows: &[Row],
        notices: Vec<Entry>,
        now: Time,
    ) -> Result<(), Refusal> {
        for (name, table) in self.tables() {
            let mut own = rows.iter().filter(|row| row.table == name);
            own.try_for_each(|row| table.load(row)).map_err(|error| {
                Code::Store.because(format!("the stored state of {name} is damaged: {error}"))
            })?;
        }
        notices.into_iter().for_each(|entry| self.outbox.restore(entry));
        self.now = now;
        self.rules.resume(now);
        self.follow_settings();
        Ok(())
    }

    /// So that no notice carries a secret of the owner's environment.
    pub fn learn_secrets(&mut self, owner: Owner, environment: &Environment) {
        if let Some(work) = self.works.get_mut(&owner) {
            work.secrets = Secrets::of(environment);
            self.outbox.learn_secrets(&work.secrets);
        }
    }

    pub(crate) fn follow_settings(&mut self) {
        self.outbox.set_channels(&self.settings.channels);
        self.follow_recipients();
    }

    pub(crate) fn follow_recipients(&mut self) {
        let wanting = self.outbox.recipients().filter(|it| it.events.contains(&Category::Stuck));
        let fewest_minutes = wanting.filter_map(|it| it.stuck_minutes).min();
        self.rules.tune(&self.settings.oversight, fewest_minutes, self.now);
        self.schedule_heartbeats();
    }

    pub(crate) fn excuse_oversight(&mut self, slept: Duration) {
        self.rules.excuse(slept, self.now);
        self.outbox.excuse(slept);
    }

    /// False if the rules had none.
    pub(crate) fn follow_directives(&mut self) -> bool {
        let directives = self.rules.take_directives();
        let any = !directives.is_empty();
        for directive in directives {
            match directive {
                Directive::Raise(notice) => {
                    let notice = self.with_stall_card(notice);
                    self.outbox.raise(notice, self.now);
                }
                Directive::End(subject, category) => {
                    self.outbox.end(&(subject, category), self.now)
                }
                Directive::Nudge(session, text) => self.break_in(session, Some(&text)),
                Directive::Interrupt(session) => self.break_in(session, None),
            }
        }
        any
    }

    /// Adds to the batch the pushes that are due, and all that the store lacks.
    pub(crate) fn flush_oversight(&mut self) {
        for push in self.outbox.take_pushes(self.now) {
            self.effect(Effect::Deliver(Box::new(push)));
        }
        let rows = self.tables().flat_map(|(name, table)| table.take_unsaved(name));
        let mut events: Vec<_> = rows.map(Event::Row).collect();
        events.extend(self.outbox.take_unsaved().into_iter().map(Box::new).map(Event::Notice));
        events.into_iter().for_each(|event| self.commit(event));
        match self.rules.next_deadline().into_iter().chain(self.outbox.next_deadline()).min() {
            Some(deadline) => self.timers.set(Timer::Oversight, deadline),
            None => self.timers.clear(Timer::Oversight),
        }
    }

    /// The names of all tables of rows.
    pub fn row_kinds() -> Vec<&'static str> {
        let (mut rules, mut outbox) = (super::Rules::default(), crate::notice::Outbox::default());
        rules.tables().into_iter().chain(outbox.tables()).map(|(name, _)| name).collect()
    }

    fn tables(&mut self) -> impl Iterator<Item = (&'static str, &mut dyn Stored)> {
        self.rules.tables().into_iter().chain(self.outbox.tables())
    }
}
