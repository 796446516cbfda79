//! The one way into the core.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::Core;
use crate::agent::{Attempt, Report};
use crate::api::Steer;
use crate::apply::Change;
use crate::ask::Verdict;
use crate::authority::{Deed, Entry, Link, Principal, TokenView};
use crate::digest::Digest;
use crate::id::{AskId, Owner, RuleId, RunId, SessionId, TokenId};
use crate::json::Json;
use crate::machine;
use crate::notice::{Hush, Outcome, Recipient, RecipientId, Subject, Ticket};
use crate::oversight::{Reading, Tiding};
use crate::refusal::{Code, Refusal};
use crate::run::{Claim, NewRun, Resumption, ScriptId, worker};
use crate::runner::Word;
use crate::script::{Key, Output, Workflow};
use crate::session::NewSession;
use crate::session::watched::Sighting;
use crate::settings::Settings;
use crate::time::Time;
use crate::upkeep::Step;
use crate::worktree::Done;

#[derive(Debug, Clone)]
pub enum Command {
    /// Only checks authority, so that no file is read for a caller who lacks it.
    Intend(Deed),
    StartRun(Box<NewRun>),
    PauseRun(RunId),
    CancelRun(RunId),
    ResumeRun(Box<Resumption>),
    StartSession(Box<NewSession>),
    Steer(SessionId, Steer),
    ResumeSession(SessionId, Option<String>),
    Decide {
        owner: Owner,
        ask: AskId,
        verdict: Verdict,
        binding: Option<String>,
    },
    /// `change` is what the chosen patches come to now, and `hash` what the user has reviewed.
    Apply {
        owner: Owner,
        change: Box<Change>,
        hash: String,
        branch: Option<String>,
    },
    Discard(Owner),
    RevokeRule(Owner, RuleId),
    CreateToken {
        token: TokenView,
        hash: Digest,
    },
    RevokeToken(TokenId),
    /// A person is at a screen.
    Attend,
    OfferLink(Link),
    Enter(Entry),
    Trust {
        directory: PathBuf,
        trusted: bool,
    },
    /// Replaces the device of the same id. Any token may register one, and so may the user.
    RegisterDevice(Box<Recipient>),
    DropDevice(RecipientId),
    /// Sends one recipient a notice about `Subject::Inbox`, at once and whatever the hour. It is
    /// tried once, and the inbox says how that went.
    TestRecipient(RecipientId),
    /// `None` ends a snooze or a mute.
    Hush(Subject, Option<Hush>),
    Tiding(Box<Tiding>),
    /// The caller has taken control of the session from this other client.
    Displace(SessionId, Principal),
    /// From the runner of this name.
    Runner(Arc<str>, Vec<Word>),
    Worker(worker::Word),
    /// Pauses every run and ends every agent, as the daemon is about to stop.
    Stop,

    // The rest come from heeler itself.
    Configure(Box<Settings>),
    /// `held` lists the attempts that the pool found, after it has reported on them; `None` when
    /// the pool has outlived the last core.
    Recover {
        held: Option<Vec<Attempt>>,
    },
    Tick,
    /// The machine slept, or its clock jumped, for this long.
    Woke(Duration),
    Script(ScriptId, Vec<Output>),
    Loaded {
        run: RunId,
        key: Key,
        workflow: Result<Workflow, Refusal>,
    },
    Answer(Claim, Json),
    Report(Report),
    Sighted(Box<Sighting>),
    Retired(Owner),
    Upkeep(Owner, Step),
    /// A run's environment is gone, as it is when the store comes from a backup.
    Stranded(RunId),
    Git(Owner, Done),
    Delivered(Ticket, Outcome),
    Probed(Reading),
    /// Why no runner can be reached; `None` once they can.
    Outage(Option<String>),
    /// Whether any client watches the run.
    Watched(RunId, bool),
}

impl Command {
    /// The work that must be in memory, if it exists, before this is handled.
    pub fn owner(&self) -> Option<Owner> {
        match self {
            Self::StartRun(new) => Some(Owner::Run(new.id)),
            Self::StartSession(new) => Some(Owner::Session(new.id)),
            Self::Sighted(sighting) => Some(Owner::Session(sighting.session)),
            Self::Upkeep(owner, _) => Some(*owner),
            Self::Worker(word) => word.owner(),
            _ => self.deed().owner(),
        }
    }

    /// It ends work, so it is worth the last of a disk.
    pub fn ends_work(&self) -> bool {
        matches!(
            self,
            Self::PauseRun(_) | Self::CancelRun(_) | Self::Steer(_, Steer::Stop) | Self::Stop
        )
    }

    fn deed(&self) -> Deed {
        match self {
            Self::Intend(deed) => *deed,
            Self::StartRun(_) | Self::StartSession(_) => Deed::Start,
            Self::PauseRun(run) | Self::CancelRun(run) => Deed::Control(Owner::Run(*run)),
            Self::ResumeRun(resumption) => Deed::Control(Owner::Run(resumption.run)),
            Self::Steer(
                id,
                Steer::Send(_) | Steer::Nudge(_) | Steer::Interrupt | Steer::Rename(_),
            ) => Deed::Steer(*id),
            Self::Steer(id, _) | Self::ResumeSession(id, _) => Deed::Control(id.owner()),
            Self::Decide { owner, ask, .. } => Deed::Decide(*owner, *ask),
            Self::Apply { owner, .. } | Self::Discard(owner) => Deed::Apply(*owner),
            Self::RevokeRule(owner, _) => Deed::RevokeRule(*owner),
            Self::CreateToken { .. } => Deed::MintToken,
            Self::RevokeToken(_) => Deed::RevokeToken,
            Self::Attend => Deed::Attend,
            Self::OfferLink(link) => Deed::Link(link.kind),
            Self::Enter(_) => Deed::Enter,
            Self::Trust { .. } => Deed::Trust,
            Self::RegisterDevice(_) | Self::DropDevice(_) => Deed::Subscribe,
            Self::TestRecipient(_) | Self::Hush(..) => Deed::ManageNotices,
            Self::Tiding(_) | Self::Displace(..) => Deed::Report,
            Self::Runner(..) => Deed::Serve,
            Self::Worker(worker::Word::Leave(..) | worker::Word::Return(_)) => Deed::Drive,
            Self::Worker(_) => Deed::Work,
            Self::Stop => Deed::StopDaemon,
            Self::Configure(_)
            | Self::Recover { .. }
            | Self::Tick
            | Self::Woke(_)
            | Self::Script(..)
            | Self::Loaded { .. }
            | Self::Answer(..)
            | Self::Report(_)
            | Self::Sighted(_)
            | Self::Retired(_)
            | Self::Upkeep(..)
            | Self::Stranded(_)
            | Self::Git(..)
            | Self::Delivered(..)
            | Self::Probed(_)
            | Self::Outage(_)
            | Self::Watched(..) => Deed::Drive,
        }
    }
}

impl Core {
    /// A refused command changes nothing but the audit log, except that a worker's wrong answer
    /// counts as a correction, and an extension past its time-out fails its request.
    pub fn handle(&mut self, command: Command, by: Principal, now: Time) -> Result<(), Refusal> {
        self.now = now;
        let deed = command.deed();
        let result = self.authorize(by, deed).and_then(|()| self.dispatch(command, by));
        if let Err(refusal) = &result {
            self.audit_refusal(by, deed, refusal);
        }
        result
    }

    fn dispatch(&mut self, command: Command, by: Principal) -> Result<(), Refusal> {
        if self.stopping && !matches!(command.deed(), Deed::Drive | Deed::Serve | Deed::StopDaemon)
        {
            return Err(Code::Unavailable.because("the daemon is stopping").hint("try again"));
        }
        match command {
            Command::Intend(_) => {}
            Command::StartRun(new) => self.start_run(*new, by)?,
            Command::PauseRun(run) => self.pause_by_request(run, by)?,
            Command::CancelRun(run) => self.cancel_by_request(run, by)?,
            Command::ResumeRun(resumption) => self.resume_run(*resumption, by)?,
            Command::StartSession(new) => self.start_session(*new, by)?,
            Command::Steer(session, steer) => self.steer(session, steer, by)?,
            Command::ResumeSession(session, text) => self.resume_session(session, text, by)?,
            Command::Decide { owner, ask, verdict, binding } => {
                self.decide(owner, ask, verdict, binding.as_deref(), by)?;
            }
            Command::Apply { owner, change, hash, branch } => {
                self.apply_reviewed(owner, *change, &hash, branch, by)?;
            }
            Command::Discard(owner) => self.discard(owner, by)?,
            Command::RevokeRule(owner, rule) => self.revoke_rule(owner, rule, by),
            Command::CreateToken { token, hash } => {
                self.administer(machine::Event::TokenCreated { token, hash }, by);
            }
            Command::RevokeToken(token) => {
                self.dismiss_workers_of(token);
                self.administer(machine::Event::TokenRevoked(token), by);
            }
            Command::Attend => self.outbox.attend(self.settings.push_wait, self.now),
            Command::OfferLink(link) => self.administer(machine::Event::LinkOffered(link), by),
            Command::Enter(entry) => self.enter(entry, by)?,
            Command::Trust { directory, trusted } => {
                self.administer(machine::Event::Trusted { directory, trusted }, by);
            }
            Command::RegisterDevice(device) => self.register_device(*device, by)?,
            Command::DropDevice(device) => self.drop_device(&device, by)?,
            Command::TestRecipient(recipient) => self.send_test(recipient)?,
            Command::Hush(subject, hush) => self.hush(subject, hush),
            Command::Tiding(tiding) => self.take_tiding(*tiding, by)?,
            Command::Displace(session, loser) => self.tell_take_over(session, loser, by),
            Command::Runner(name, words) => self.hear_runner(name, words, by),
            Command::Outage(outage) => self.note_outage(outage),
            Command::Worker(word) => self.hear_worker(word, by)?,
            Command::Stop => self.stop_everything(),
            Command::Configure(settings) => self.configure(*settings),
            Command::Recover { held } => self.recover(held),
            Command::Tick => self.fire_timers(),
            Command::Woke(slept) => self.excuse_silence(slept),
            Command::Script(script, outputs) => self.take_outputs(script, outputs),
            Command::Loaded { run, key, workflow } => self.take_workflow(run, key, workflow),
            Command::Answer(claim, answer) => self.take_answer(claim, answer),
            Command::Report(report) => self.take_report(report),
            Command::Git(owner, done) => self.take_done(owner, done),
            Command::Sighted(sighting) => self.take_sighting(*sighting),
            Command::Upkeep(owner, step) => self.take_step(owner, step)?,
            Command::Stranded(run) => self.pause_stranded(run),
            Command::Retired(owner) => self.note_retired(owner),
            Command::Delivered(ticket, outcome) => self.outbox.settle(&ticket, outcome, self.now),
            Command::Probed(reading) => self.rules.read(reading, self.now),
            Command::Watched(run, watched) => self.note_watched(run, watched),
        }
        Ok(())
    }
}
