//! Making a session's view from its state.

use super::{Ending, Group, Phase, Session, SessionView, Status};
use crate::Core;
use crate::agent::FailureClass;
use crate::ask::AskKind;
use crate::id::SessionId;
use crate::text::Secrets;

impl Core {
    pub fn session_view(&self, id: SessionId) -> Option<SessionView> {
        self.session(id).map(|_| self.view_of_session(id))
    }

    pub fn running_sessions(&self) -> Vec<SessionView> {
        let running = self.works.values().flat_map(|work| work.running());
        let own = running.map(|session| self.view_of_session(session.id));
        own.chain(self.reported_sessions()).collect()
    }

    /// It is ending, and its processes are not gone yet.
    pub fn is_closing(&self, id: SessionId) -> bool {
        self.session(id).is_some_and(|it| it.ending.is_some() && it.stay.is_some())
            || self.is_retiring(id.owner())
    }

    pub(crate) fn view_of_session(&self, id: SessionId) -> SessionView {
        let (session, charter) = (&self[id], &self[id.owner()].charter);
        let (status, error) = match &session.ending {
            None | Some(Ending::Retired | Ending::HandedOver) => (Status::Running, None),
            Some(Ending::Completed) => (Status::Completed, None),
            Some(Ending::Stopped | Ending::Suspended | Ending::Restarted) => {
                (Status::Stopped, None)
            }
            Some(Ending::Failed(it)) if it.class == FailureClass::Lost => {
                (Status::Lost, Some(&it.message))
            }
            Some(Ending::Failed(it)) => (Status::Failed, Some(&it.message)),
        };
        let phase = (status == Status::Running).then(|| self.phase_of(session));
        let secrets = Secrets::default();
        SessionView {
            id,
            name: session.name.clone(),
            agent: session.agent.clone(),
            runner: session.runner.as_deref().map(Into::into),
            status,
            phase,
            group: Group::of(status, phase),
            interactive: status == Status::Running
                && session.ending != Some(Ending::HandedOver)
                && session.watch.is_none(),
            run: id.request().map(|request| request.run),
            directory: session.spec.as_ref().map_or(&charter.directory, |it| &it.directory).clone(),
            model: session.model().map(Into::into),
            vendor_id: session.vendor_id.clone(),
            vendor_command: self.vendor_command(session),
            usage: session.spent.into(),
            error: error.map(|error| secrets.mask(error)),
            last_message: session.last_message.as_ref().map(|message| secrets.mask(message)),
            starter: charter.starter,
            started_at: session.started_at,
            active_at: session.active_at,
        }
    }

    fn vendor_command(&self, session: &Session) -> Option<Vec<String>> {
        if let Some(watch) = &session.watch {
            return Some(watch.origin.vendor_command.clone());
        }
        (self.settings.vendor_command)(&session.spec.as_ref()?.agent, session.vendor_id.as_ref()?)
    }

    fn phase_of(&self, session: &Session) -> Phase {
        let asks = &self[session.id.owner()].asks;
        match session.open_asks.first().map(|ask| asks[ask].kind()) {
            Some(AskKind::Permission) => Phase::WaitingPermission,
            Some(_) => Phase::NeedsInput,
            None if let Some(watch) = &session.watch => watch.phase(),
            None if session.ending == Some(Ending::HandedOver) => Phase::Idle,
            // A request that was interrupted holds up its run until someone speaks to it.
            None if session.waits_for_person() && self.claimed_request(session.id).is_some() => {
                Phase::NeedsInput
            }
            None if session.waits_for_person() => Phase::Idle,
            None if session.stay.as_ref().is_some_and(|stay| stay.opened) => Phase::Working,
            None => Phase::Starting,
        }
    }
}

impl Group {
    pub(crate) fn of(status: Status, phase: Option<Phase>) -> Self {
        match (status, phase) {
            (Status::Running, Some(Phase::NeedsInput | Phase::WaitingPermission)) => {
                Self::NeedsInput
            }
            (Status::Running, Some(Phase::Idle)) => Self::Idle,
            (Status::Running, _) => Self::Working,
            (Status::Completed, _) => Self::Completed,
            (Status::Stopped, _) => Self::Stopped,
            (Status::Failed | Status::Lost, _) => Self::Failed,
        }
    }
}
