//! The one authority check, where a command enters the core, and the audit log.

use super::{AuditEntry, Authority, LinkKind, Principal};
use crate::Core;
use crate::batch::Event;
use crate::id::{AskId, Owner, SessionId};
use crate::refusal::{Code, Refusal};
use crate::settings::Approvals;
use crate::text::{self, Secrets};

/// A command as far as authority is concerned.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Deed {
    /// Anything that changes nothing.
    Read,
    /// Claim the requests of an external agent, and answer them.
    Work,
    /// A run or a session.
    Start,
    /// Send to, interrupt or rename.
    Steer(SessionId),
    /// Pause, resume, cancel, stop, retry or hand over.
    Control(Owner),
    Decide(Owner, AskId),
    /// Apply or discard what its worktrees hold.
    Apply(Owner),
    RevokeRule(Owner),
    MintToken,
    RevokeToken,
    /// Say that a person is at a screen.
    Attend,
    Link(LinkKind),
    /// Use a link, which is its own authority.
    Enter,
    Trust,
    /// Register or drop a device.
    Subscribe,
    /// Snooze, mute or test.
    ManageNotices,
    /// Tell the rules what a session or a workspace does.
    Report,
    StopDaemon,
    /// Delete what is past a retention.
    Sweep,
    Export(Owner),
    BackUp,
    /// Claim the requests of remote runs, and report on them.
    Serve,
    /// What only heeler's own parts tell the core.
    Drive,
}

impl Deed {
    pub(crate) fn owner(self) -> Option<Owner> {
        match self {
            Self::Steer(session) => Some(session.owner()),
            Self::Control(owner)
            | Self::Decide(owner, _)
            | Self::Apply(owner)
            | Self::Export(owner)
            | Self::RevokeRule(owner) => Some(owner),
            _ => None,
        }
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Read => "do anything but work on requests",
            Self::Work => "work on requests",
            Self::Start => "start a run or session",
            Self::Steer(_) => "steer a session",
            Self::Control(_) => "stop or resume work that it did not start",
            Self::Decide(..) => "decide an ask",
            Self::Apply(_) => "apply or discard changes",
            Self::RevokeRule(_) => "revoke a rule",
            Self::MintToken => "mint a token",
            Self::RevokeToken => "revoke a token",
            Self::Link(LinkKind::Open) => "open the panel",
            Self::Link(LinkKind::Pair) => "pair a device",
            Self::Attend => "say that a person is there",
            Self::Enter => "use a link",
            Self::Trust => "change what is trusted",
            Self::Subscribe => "register or drop a device",
            Self::ManageNotices => "change who is told what",
            Self::Report => "report on a session",
            Self::StopDaemon => "stop the daemon",
            Self::Sweep => "delete old work",
            Self::Export(_) => "export a run",
            Self::BackUp => "back the store up",
            Self::Serve => "speak as a runner",
            Self::Drive => "speak for heeler",
        }
    }
}

impl Core {
    pub(crate) fn authorize(&self, by: Principal, deed: Deed) -> Result<(), Refusal> {
        if let Some(owner) = deed.owner().filter(|owner| self.work(*owner).is_none()) {
            return Err(Code::NotFound.because(format!("no run or session is {owner}")));
        }
        let only_devices = self.settings.approvals == Approvals::Device
            && matches!(
                deed,
                Deed::Decide(..) | Deed::Apply(_) | Deed::MintToken | Deed::Link(LinkKind::Pair)
            );
        let has = |needed| by.authority() >= needed;
        let allowed = match (deed, by) {
            (Deed::Drive, _) => by == Principal::System,
            // It writes a file of the caller's choice on this machine.
            (Deed::BackUp, _) => by == Principal::User,
            (Deed::Serve, _) => matches!(by, Principal::Runner(_)),
            (_, Principal::Runner(_)) => false,
            _ if !self.stands(by) => false,
            (Deed::Enter, _) => true,
            _ if by.is_worker() => deed == Deed::Work,
            (Deed::Read, _) => true,
            // A process that outlives its work speaks for nobody.
            (_, Principal::Agent(own)) if self.work(own).is_none_or(|work| !work.is_busy()) => {
                false
            }
            (Deed::Start, Principal::Agent(_) | Principal::Guest(_)) => true,
            (Deed::Control(owner), Principal::Guest(_)) => {
                self.lineage(owner).iter().any(|it| self[*it].charter.starter == by)
            }
            (Deed::Control(owner), Principal::Agent(own)) => {
                self.lineage(owner)[1..].contains(&own)
            }
            (_, Principal::User) if only_devices => false,
            (Deed::Subscribe | Deed::Attend, Principal::Remote { .. } | Principal::System) => true,
            (Deed::Steer(_) | Deed::Report, _) => has(Authority::Steer),
            (Deed::Decide(..) | Deed::Apply(_) | Deed::RevokeRule(_), _) => has(Authority::Approve),
            _ => has(Authority::Manage),
        };
        if allowed {
            return Ok(());
        }
        let hint = match by {
            _ if only_devices => {
                "the config leaves this to devices: use one that is paired, or a token"
            }
            Principal::Remote { .. } if deed != Deed::BackUp => "use a token with a wider scope",
            _ => "only the user can, from a terminal of their own",
        };
        Err(Code::Forbidden.because(format!("{by} may not {}", deed.in_words())).hint(hint))
    }

    pub(crate) fn audit_refusal(&mut self, by: Principal, deed: Deed, refusal: &Refusal) {
        if refusal.code != Code::Forbidden && !matches!(deed, Deed::Decide(..)) {
            return;
        }
        let (correlation, session) = match deed {
            Deed::Decide(owner, ask) => {
                let asked = self.work(owner).and_then(|work| work.asks.get(&ask)?.session());
                (ask.to_string(), asked)
            }
            Deed::Steer(session) => (session.to_string(), Some(session)),
            _ => (
                deed.owner().or(by.agent()).map(|owner| owner.to_string()).unwrap_or_default(),
                None,
            ),
        };
        let entry = self.audit_entry(by, deed.in_words(), correlation, session, &refusal.message);
        self.commit(Event::Audit(Box::new(AuditEntry { refused: true, ..entry })));
    }

    pub(crate) fn audit(
        &mut self,
        by: Principal,
        action: &str,
        correlation: String,
        session: Option<SessionId>,
        detail: &str,
    ) {
        let entry = self.audit_entry(by, action, correlation, session, detail);
        self.commit(Event::Audit(Box::new(entry)));
    }

    fn audit_entry(
        &self,
        by: Principal,
        action: &str,
        correlation: String,
        session: Option<SessionId>,
        detail: &str,
    ) -> AuditEntry {
        let own_session = match by {
            Principal::Agent(Owner::Session(stem)) => Some(SessionId::Background(stem)),
            _ => None,
        };
        AuditEntry {
            at: self.now,
            origin: by.origin().into(),
            principal: by.to_string(),
            authority: by.authority(),
            session: own_session.or(session),
            parent: by.agent().and_then(|own| self.work(own)?.parent()),
            correlation: text::flatten(&correlation),
            action: action.into(),
            refused: false,
            detail: Secrets::default().mask(&text::flatten(detail)),
        }
    }
}
