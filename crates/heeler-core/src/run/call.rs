//! Taking what a script says. A replay says it all again, and only what is new has an effect.

use std::sync::Arc;

use super::request::Outcome;
use super::{Event, LineKind, Pending, Rest, ScriptId};
use crate::Core;
use crate::batch::Effect;
use crate::id::{Owner, RequestId, RunId};
use crate::json::Json;
use crate::refusal::Refusal;
use crate::script::{AgentCall, Call, Gate, Key, Output, Settlement, Workflow};
use crate::time::Millis;
use crate::timer::Timer;

impl Core {
    pub(crate) fn take_outputs(&mut self, script: ScriptId, outputs: Vec<Output>) {
        let id = script.run;
        if self.run(id).and_then(|run| run.script.as_ref()).is_none_or(|live| live.id != script) {
            return;
        }
        if self[id].suspicion > 0 {
            self.record_run(id, Event::Replayed);
        }
        for output in outputs {
            match output {
                Output::Call(key, Call::Agent(call)) => self.take_agent_call(id, key, call),
                Output::Call(key, _) if self[id].journal.contains_key(&key) => {}
                Output::Call(key, Call::Sleep(length)) => self.take_sleep(id, key, length),
                Output::Call(key, Call::Ask(gate)) => self.take_gate(id, key, gate),
                Output::Call(key, Call::Load(workflow)) => {
                    self.effect(Effect::Load { run: id, key, workflow });
                }
                Output::Merge(merge, heads) => self.take_merge(id, merge, heads),
                Output::Phase(title) => self.narrate(id, LineKind::Phase, title),
                Output::Log(text) => self.narrate(id, LineKind::Log, text),
                Output::Dropped(text) => self.narrate(id, LineKind::Dropped, text),
                Output::Items(items) if items == self[id].items => {}
                Output::Items(items) => self.record_run(id, Event::Items(items)),
                Output::Returned(result) => return self.bring_to_rest(id, Rest::Finished(result)),
                Output::Threw(error) => return self.bring_to_rest(id, Rest::Failed(error)),
            }
        }
    }

    fn narrate(&mut self, id: RunId, kind: LineKind, text: String) {
        let run = self.run_mut(id);
        let Some(script) = &mut run.script else { return };
        script.narrated += 1;
        if script.narrated > run.narrated {
            self.record_run(id, Event::Narrated(kind, text));
        }
    }

    fn take_agent_call(&mut self, id: RunId, key: Key, call: Arc<AgentCall>) {
        let run = self.run_mut(id);
        let known = match run.calls.get(&key) {
            Some(&Pending::Request(number)) if run.request(number).pass == run.pass => return,
            Some(&Pending::Request(number)) => Some(number),
            _ => None,
        };
        if call.exec.is_none()
            && run.counts.total >= run.plan.max_agents
            && !run.journal.contains_key(&key)
        {
            if let Some(script) = &mut run.script {
                script.overflowed = true;
            }
            self.may_admit = true;
            return;
        }
        let (number, event) = match known {
            Some(request) => {
                let call = Some(call).filter(|call| *call != run.request(request).call);
                (request, Event::Recalled { request, call })
            }
            None => (run.requests.len() as u32 + 1, Event::Requested { key, call }),
        };
        self.record_run(id, event);
        self.vet(RequestId { run: id, number });
    }

    fn take_sleep(&mut self, id: RunId, key: Key, length: Millis) {
        let until = match self[id].calls.get(&key) {
            Some(&Pending::Sleep { until }) => until,
            _ => {
                let until = self.now + length.into();
                self.record_run(id, Event::SleepBegan { key, until });
                until
            }
        };
        self.timers.set(Timer::Sleep(id, key), until);
    }

    pub(crate) fn end_sleep(&mut self, id: RunId, key: Key) {
        if self.run(id).is_some_and(|run| run.is_under_way()) {
            self.settle_call(id, key, Ok(Json::null()));
        }
    }

    fn take_gate(&mut self, id: RunId, key: Key, gate: Gate) {
        let asks = &self[Owner::Run(id)].asks;
        let is_open = |ask| asks.get(ask).is_some_and(|ask| ask.closure.is_none());
        if !matches!(self[id].calls.get(&key), Some(Pending::Gate(ask)) if is_open(ask)) {
            let ask = self.open_gate(id, key, gate);
            self.record_run(id, Event::GateOpened { key, ask });
        }
    }

    pub(crate) fn take_workflow(
        &mut self,
        id: RunId,
        key: Key,
        workflow: Result<Workflow, Refusal>,
    ) {
        if self.run(id).is_some_and(|run| run.is_under_way() && !run.journal.contains_key(&key)) {
            self.record_run(id, Event::Loaded(key));
            self.settle_call(id, key, workflow.map(|it| Json::of(&it)).map_err(|it| it.in_full()));
        }
    }

    /// For a call that is no request.
    pub(crate) fn settle_call(&mut self, id: RunId, key: Key, outcome: Result<Json, String>) {
        if !self[id].journal.contains_key(&key) {
            self.deliver(id, self.settlement(id, key, outcome), Outcome::Done);
        }
    }

    pub(super) fn deliver(&mut self, id: RunId, settlement: Settlement, outcome: Outcome) {
        self.record_run(id, Event::Settled { settlement: settlement.clone(), outcome });
        self.effect(Effect::Settle(id, settlement));
    }
}
