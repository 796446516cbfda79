//! A set-up that a repository proposes runs only once the user has approved its very text.

use super::{Base, Event, Setup};
use crate::Core;
use crate::ask::{Blocked, Form, Subject, Verdict};
use crate::digest::Digest;
use crate::id::Owner;
use crate::machine;
use crate::run::LineKind;
use crate::script::Gate;

impl Core {
    /// `None` while the user has yet to decide.
    pub(super) fn setup_in_force(&self, owner: Owner) -> Option<Setup> {
        let base = self[owner].charter.isolation.base().ok()?;
        if !base.setup.proposed || self.machine.approves_setup(&base.setup_digest()) {
            return Some(base.setup.clone());
        }
        self[owner].worktrees.setup_declined.then(Setup::default)
    }

    pub(super) fn tend_setup(&mut self, owner: Owner) {
        let Ok(base) = self[owner].charter.isolation.base().cloned() else { return };
        if !self[owner].worktrees.has_leases() || self.setup_in_force(owner).is_some() {
            self.withdraw(owner, |blocks| *blocks == Blocked::Setup);
        } else if self.open_asks_where(owner, |ask| ask.blocks == Blocked::Setup).is_empty() {
            self.open_ask(owner, Blocked::Setup, Subject::Gate(base.setup_gate()), None);
        }
    }

    pub(crate) fn decide_setup(&mut self, owner: Owner, verdict: &Verdict) {
        let Ok(base) = self[owner].charter.isolation.base() else { return };
        if *verdict == Verdict::Approve {
            self.record_machine(machine::Event::SetupApproved(base.setup_digest()));
            // Other runs may wait for the same.
            let owners: Vec<_> = self.works.keys().copied().collect();
            return owners.into_iter().for_each(|owner| self.redraw(owner));
        }
        self.record_worktrees(owner, Event::SetupDeclined);
        if let Owner::Run(run) = owner {
            self.log(run, LineKind::Note, "worktrees go without the repository's set-up".into());
        }
    }
}

impl Base {
    fn setup_digest(&self) -> Digest {
        Digest::of(&(&self.checkout.root, &self.setup))
    }

    fn setup_gate(&self) -> Gate {
        let copies = self.setup.copy.iter().map(|pattern| format!("copy: {pattern}\n"));
        let command = self.setup.command.iter().map(|command| format!("run: {command}\n"));
        let steps: String = copies.chain(command).collect();
        Gate {
            question: format!("Prepare worktrees as {} proposes?", self.checkout.root.display()),
            detail: format!("{steps}\nAn approval holds until this text changes."),
            form: Form::Approval,
            timeout: None,
        }
    }
}
