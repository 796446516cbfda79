//! Deciding an ask, once, and passing the decision on to what waits for it.

use super::{Ask, Blocked, Closure, Form, Subject, Verdict};
use crate::Core;
use crate::agent::{CallId, Decision, Order};
use crate::authority::{self, Principal, RuleView, Ruling};
use crate::id::{AskId, Owner, RuleId, SessionId, Stem};
use crate::json::Json;
use crate::refusal::{Code, Refusal};
use crate::session::{self, Note};
use crate::work::Event;

impl Core {
    pub(crate) fn decide(
        &mut self,
        owner: Owner,
        id: AskId,
        verdict: Verdict,
        binding: Option<&str>,
        by: Principal,
    ) -> Result<(), Refusal> {
        let ask = self[owner]
            .asks
            .get(&id)
            .ok_or_else(|| Code::NotFound.because(format!("no ask is {id}")))?;
        ask.check_open()?;
        if binding.is_some_and(|binding| !ask.binding().matches(binding)) {
            let refusal =
                Code::BindingMismatch.because(format!("that is not the binding of ask {id}"));
            return Err(refusal.hint("look at it again: heeler asks"));
        }
        let verdict = ask.fit(verdict)?;
        if matches!(verdict, Verdict::ApproveLike(_)) && self.is_beyond_rules(ask) {
            let refusal =
                Code::BadInput.because("no rule covers an agent that heeler only watches");
            return Err(refusal.hint(format!("heeler approve {id}")));
        }
        if let (Subject::Apply(change), Verdict::Approve) = (&ask.subject, &verdict) {
            self.check_can_land(owner, change)?;
        }
        self.conclude(owner, id, verdict.clone(), by);
        if let Verdict::ApproveLike(Some(pattern)) = verdict {
            self.add_rule(owner, pattern, by);
        }
        Ok(())
    }

    pub(super) fn conclude(&mut self, owner: Owner, id: AskId, verdict: Verdict, by: Principal) {
        let ask = self[owner].asks[&id].clone();
        self.audit(by, verdict.verb(), id.to_string(), ask.session(), &ask.title());
        self.record(owner, Event::AskClosed(id, Closure::Decided(verdict.clone(), by)));
        match (&ask.blocks, owner) {
            (Blocked::Call { session, call }, _) => {
                self.note(
                    *session,
                    Note::Said(format!("ask {id}: {} by {by}", verdict.participle())),
                );
                if let Some(decision) = self.decision(*session, call, verdict) {
                    self.tell_agent(*session, call.clone(), decision);
                }
            }
            (Blocked::Script(key), Owner::Run(run)) => {
                let value = match (verdict, ask.form()) {
                    (Verdict::Answer(text), _) => Json::of(&text),
                    (Verdict::Deny(_), Form::Choice(_) | Form::Text(_)) => Json::null(),
                    (verdict, _) => Json::of(&(verdict == Verdict::Approve)),
                };
                self.settle_call(run, *key, Ok(value));
            }
            (Blocked::Script(_), Owner::Session(_)) => {}
            (Blocked::Start(run), _) => self.settle_proposal(*run, verdict, by),
            (Blocked::Setup, _) => self.decide_setup(owner, &verdict),
            (Blocked::Apply, _) => {
                if let (Subject::Apply(change), Verdict::Approve) = (ask.subject, verdict) {
                    self.land(owner, change, None);
                }
            }
        }
    }

    /// `None` while other questions of the same call are open.
    fn decision(&self, session: SessionId, call: &CallId, verdict: Verdict) -> Option<Decision> {
        match verdict {
            Verdict::Approve | Verdict::ApproveLike(_) => Some(Decision::Allow),
            Verdict::Deny(why) => {
                Some(Decision::Deny(why.unwrap_or_else(|| "the user denied this".into())))
            }
            Verdict::Answer(_) => {
                let answer = |id| match &self[session.owner()].asks[id].closure {
                    Some(Closure::Decided(Verdict::Answer(text), _)) => Some(text.clone()),
                    _ => None,
                };
                let asks = self[session].asks_of(call)?;
                asks.iter().map(answer).collect::<Option<_>>().map(Decision::Answers)
            }
        }
    }

    pub(super) fn tell_agent(&mut self, session: SessionId, call: CallId, decision: Decision) {
        if matches!(decision, Decision::Deny(_)) {
            self.count_denial(session);
        }
        self.record_session(
            session,
            session::Event::Decided { call: call.clone(), decision: decision.clone() },
        );
        self.withdraw_asks(session, Some(&call));
        self.order(session, Order::Decide { call, decision });
    }

    pub(super) fn is_beyond_rules(&self, ask: &Ask) -> bool {
        ask.session().is_some_and(|session| self.is_watched(session))
    }

    fn add_rule(&mut self, owner: Owner, pattern: String, by: Principal) {
        let id = RuleId(Stem::new(self.random.u64(..)));
        self.audit(by, "add a rule", id.to_string(), None, &pattern);
        self.record(owner, Event::RuleAdded(RuleView { id, owner, pattern }));
        let now_allowed = self.open_asks_where(owner, |ask| match (&ask.subject, ask.session()) {
            (Subject::Permission(permission, _), Some(session)) => {
                matches!(self.rule_on(session, permission), Ruling::Allow)
            }
            _ => false,
        });
        now_allowed.into_iter().for_each(|ask| self.conclude(owner, ask, Verdict::Approve, by));
    }

    pub(crate) fn revoke_rule(&mut self, owner: Owner, rule: RuleId, by: Principal) {
        self.audit(by, "revoke a rule", rule.to_string(), None, "");
        self.record(owner, Event::RuleRevoked(rule));
    }
}

impl Ask {
    fn check_open(&self) -> Result<(), Refusal> {
        let what = match &self.closure {
            None => return Ok(()),
            Some(Closure::Decided(verdict, by)) => {
                format!("already {} by {by}", verdict.participle())
            }
            Some(Closure::Withdrawn) => "withdrawn, as nothing waits for it any more".into(),
        };
        Err(Code::AlreadyDecided
            .because(format!("ask {} was {what}", self.id))
            .hint("see what is open: heeler asks"))
    }

    /// The verdict in its exact form, if this ask can take it.
    fn fit(&self, verdict: Verdict) -> Result<Verdict, Refusal> {
        let id = self.id;
        let misfit = |why: String, hint: String| Err(Code::BadInput.because(why).hint(hint));
        match (verdict, self.form()) {
            (verdict @ Verdict::Deny(_), _) | (verdict @ Verdict::Approve, Form::Approval) => {
                Ok(verdict)
            }
            (Verdict::ApproveLike(pattern), Form::Approval) => {
                let Some(pattern) =
                    pattern.or_else(|| self.like()).filter(|_| self.session().is_some())
                else {
                    return misfit(
                        format!("no rule can cover ask {id}"),
                        format!("heeler approve {id}"),
                    );
                };
                authority::check_pattern(&pattern)?;
                Ok(Verdict::ApproveLike(Some(pattern)))
            }
            (Verdict::Answer(text), Form::Approval) => {
                match (&self.subject, &*text.trim().to_lowercase()) {
                    (Subject::Gate(_), "yes" | "y") => Ok(Verdict::Approve),
                    (Subject::Gate(_), "no" | "n") => Ok(Verdict::Deny(None)),
                    _ => misfit(
                        format!("ask {id} takes yes or no"),
                        format!("heeler approve {id}, or heeler deny {id}"),
                    ),
                }
            }
            (Verdict::Answer(text), Form::Text(_)) => Ok(Verdict::Answer(text)),
            (Verdict::Answer(text), Form::Choice(choices)) => match choose(&choices, text.trim()) {
                Some(choice) => Ok(Verdict::Answer(choice.clone())),
                None => misfit(
                    format!("`{text}` is no choice of ask {id}"),
                    format!("answer one of: {}", choices.join(", ")),
                ),
            },
            (Verdict::Approve | Verdict::ApproveLike(_), _) => {
                misfit(format!("ask {id} takes an answer"), format!("heeler answer {id} TEXT"))
            }
        }
    }
}

fn choose<'a>(choices: &'a [String], text: &str) -> Option<&'a String> {
    (choices.iter().find(|choice| *choice == text))
        .or_else(|| choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)))
        .or_else(|| choices.get(text.parse::<usize>().ok()?.checked_sub(1)?))
}

impl Verdict {
    fn verb(&self) -> &'static str {
        match self {
            Self::Approve | Self::ApproveLike(_) => "approve",
            Self::Deny(_) => "deny",
            Self::Answer(_) => "answer",
        }
    }

    fn participle(&self) -> &'static str {
        match self {
            Self::Approve | Self::ApproveLike(_) => "approved",
            Self::Deny(_) => "denied",
            Self::Answer(_) => "answered",
        }
    }
}
