//! Opening asks, for what the policy does not settle, and withdrawing them.

use super::{Ask, Blocked, Closure, Subject, Verdict};
use crate::Core;
use crate::agent::{CallId, Decision, Permission, Question};
use crate::authority::{Ground, Policy, Principal, Ruling};
use crate::batch::Effect;
use crate::id::{AskId, Owner, RunId, SessionId, Stem};
use crate::json::{self, DEEPEST_INPUT};
use crate::script::{Gate, Key};
use crate::session::{Note, Stay};
use crate::time::Time;
use crate::timer::Timer;
use crate::work::Event;

const UNATTENDED: &str = "nobody is here to decide, as this run is unattended";

impl Core {
    pub(crate) fn take_permission(&mut self, session: SessionId, permission: Permission) {
        if !self.is_new_call(session, &permission.call) {
            return;
        }
        let call = permission.call.clone();
        if let Some(gate) = self.rerun_gate(session) {
            self.open_ask(
                session.owner(),
                Blocked::Call { session, call },
                Subject::Gate(gate),
                None,
            );
            return;
        }
        let (verdict, decision) = match self.rule_on(session, &permission) {
            Ruling::Allow => ("allow", Decision::Allow),
            Ruling::Deny(why) => ("deny", Decision::Deny(why)),
            Ruling::Ask if json::depth(&permission.input) > DEEPEST_INPUT => {
                ("deny", Decision::Deny(format!("its arguments nest deeper than {DEEPEST_INPUT}")))
            }
            Ruling::Ask => {
                let subject = Subject::Permission(permission, self.policy_of(session));
                self.open_ask(session.owner(), Blocked::Call { session, call }, subject, None);
                return;
            }
        };
        let action = format!("{verdict} by policy");
        self.audit(Principal::System, &action, call.0.clone(), Some(session), &permission.title());
        self.tell_agent(session, call, decision);
    }

    pub(crate) fn take_questions(
        &mut self,
        session: SessionId,
        call: CallId,
        questions: Vec<Question>,
    ) {
        if !self.is_new_call(session, &call) {
            return;
        }
        if questions.is_empty() {
            return self.tell_agent(session, call, Decision::Answers(Vec::new()));
        }
        for question in questions {
            // Where nobody will answer, the first denial settles the call.
            if self[session].stay.as_ref().is_some_and(|stay| !stay.decisions.contains_key(&call)) {
                let blocks = Blocked::Call { session, call: call.clone() };
                self.open_ask(session.owner(), blocks, Subject::Question(question), None);
            }
        }
    }

    fn is_new_call(&self, session: SessionId, call: &CallId) -> bool {
        let session = &self[session];
        let is_known =
            |stay: &Stay| stay.decisions.contains_key(call) || stay.asks.contains_key(call);
        session.takes_turns() && !session.stay.as_ref().is_some_and(is_known)
    }

    fn policy_of(&self, session: SessionId) -> Policy {
        let policy = &self[session.owner()].charter.policy;
        Policy {
            mode: self[session].spec.as_ref().map_or(policy.mode, |spec| spec.mode),
            ..policy.clone()
        }
    }

    pub(super) fn rule_on(&self, session: SessionId, permission: &Permission) -> Ruling {
        let Some(spec) = &self[session].spec else { return Ruling::Ask };
        let rules: Vec<_> =
            self[session.owner()].rules.iter().map(|rule| rule.pattern.clone()).collect();
        let ground = Ground {
            directory: &spec.directory,
            private: &self.settings.private,
            profile: &spec.profile,
            rules: &rules,
        };
        self.policy_of(session).judge(permission, &ground)
    }

    pub(crate) fn open_gate(&mut self, run: RunId, key: Key, gate: Gate) -> AskId {
        let expires_at = gate.timeout.map(|timeout| self.now + timeout.into());
        self.open_ask(Owner::Run(run), Blocked::Script(key), Subject::Gate(gate), expires_at)
    }

    pub(crate) fn open_ask(
        &mut self,
        owner: Owner,
        blocks: Blocked,
        subject: Subject,
        expires_at: Option<Time>,
    ) -> AskId {
        let id = AskId(Stem::new(self.random.u64(..)));
        let ask = Ask { id, blocks, subject, opened_at: self.now, expires_at, closure: None };
        let session = ask.session();
        self.record(owner, Event::AskOpened(Box::new(ask)));
        if let Some(session) = session {
            let title = self[owner].asks[&id].title();
            self.note(session, Note::Said(format!("ask {id}: {title}")));
            self.watch_session(session);
        }
        self.pursue(owner, id);
        id
    }

    /// Sets going whatever may decide an open ask without a person.
    fn pursue(&mut self, owner: Owner, id: AskId) {
        let (work, ask) = (&self[owner], &self[owner].asks[&id]);
        // Changes keep, so somebody can decide on them later.
        let unattended = work.charter.unattended && ask.blocks != Blocked::Apply;
        if matches!(ask.subject, Subject::Permission(..)) && self.settings.permission_tool.is_some()
        {
            let ask = Box::new(self.view_of_ask(work, ask));
            self.effect(Effect::Consult { owner, ask, or_deny: unattended });
        } else if unattended {
            self.conclude(owner, id, Verdict::Deny(Some(UNATTENDED.into())), Principal::System);
        } else if let (Some(expires_at), Owner::Run(run)) = (ask.expires_at, owner) {
            self.timers.set(Timer::Gate(run, id), expires_at);
        }
    }

    pub(crate) fn recover_asks(&mut self, owner: Owner) {
        for id in self.open_asks_where(owner, |_| true) {
            if self[owner].asks[&id].closure.is_none() {
                self.pursue(owner, id);
            }
        }
    }

    pub(crate) fn expire_gate(&mut self, run: RunId, id: AskId) {
        let owner = Owner::Run(run);
        if self.work(owner).is_some_and(|work| work.asks[&id].closure.is_none()) {
            self.conclude(
                owner,
                id,
                Verdict::Deny(Some("its time ran out".into())),
                Principal::System,
            );
        }
    }

    /// Of one call, or of all.
    pub(crate) fn withdraw_asks(&mut self, of: SessionId, only: Option<&CallId>) {
        self.withdraw(of.owner(), |blocks| {
            matches!(blocks, Blocked::Call { session, call } if *session == of && only.is_none_or(|only| only == call))
        });
        self.watch_session(of);
    }

    pub(crate) fn withdraw_gates(&mut self, run: RunId) {
        self.withdraw(Owner::Run(run), |blocks| {
            matches!(blocks, Blocked::Script(_) | Blocked::Start(_))
        });
    }

    pub(crate) fn withdraw(&mut self, owner: Owner, which: impl Fn(&Blocked) -> bool) {
        for id in self.open_asks_where(owner, |ask| which(&ask.blocks)) {
            self.record(owner, Event::AskClosed(id, Closure::Withdrawn));
        }
    }

    pub(crate) fn open_asks_where(&self, owner: Owner, which: impl Fn(&Ask) -> bool) -> Vec<AskId> {
        self[owner].open_asks().filter(|ask| which(ask)).map(|ask| ask.id).collect()
    }
}
