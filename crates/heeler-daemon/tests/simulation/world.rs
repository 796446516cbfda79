//! One run of the real core and script engine among stand-ins, on a simulated clock.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use heeler_core::agent::{Agent, Agents as Roster, Profile, Protocol};
use heeler_core::api::Limits;
use heeler_core::ask::Verdict;
use heeler_core::authority::{Policy, Principal};
use heeler_core::batch::Effect;
use heeler_core::command::Command;
use heeler_core::id::{Owner, RunId, SessionId, Stem};
use heeler_core::json::Json;
use heeler_core::run::{NewRun, RequestState, Resumption, RunState, RunView, ScriptId};
use heeler_core::settings::Settings;
use heeler_core::time::Time;
use heeler_core::usage::Caps;
use heeler_core::work::Charter;
use heeler_core::{Core, schema};
use heeler_script::Script;

use crate::agents::{Agents, COST_OF_A_TURN};
use crate::disk::Disk;
use crate::worker::{self, Worker};

/// Under the number of expired claims that fails a request.
const MOST_REBOOTS: u32 = 15;

pub struct World {
    luck: fastrand::Rng,
    faulty: bool,
    reboots: u32,
    now: Time,
    run: RunId,
    cap: f64,
    core: Core,
    disk: Disk,
    pub agents: Agents,
    worker: Option<Worker>,
    script: Option<(ScriptId, Script)>,
    /// On their way to the core, and lost in a crash.
    commands: VecDeque<Command>,
    /// Every answer that was ever sent, to send again late.
    echoes: Vec<Command>,
    answered: BTreeSet<SessionId>,
}

fn settings() -> Settings {
    Settings {
        reserve_cost: COST_OF_A_TURN.into(),
        attempts: 10,
        external_agents: [worker::AGENT.into()].into(),
        ..Settings::default()
    }
}

fn roster() -> Roster {
    let agent = |name: &str, protocol| {
        (
            name.into(),
            Agent {
                name: name.into(),
                protocol,
                command: Vec::new(),
                shared: false,
                models: [].into(),
            },
        )
    };
    Roster {
        found: [
            agent("paid", Protocol::Acp),
            agent("rehearsal", Protocol::Rehearsal),
            agent(worker::AGENT, Protocol::External),
        ]
        .into(),
        ..Roster::default()
    }
}

impl World {
    pub fn start(seed: u64, faulty: bool, with_worker: bool) -> Self {
        let mut luck = fastrand::Rng::with_seed(seed);
        let (run, now, disk) = (RunId(Stem::new(seed)), Time(1 << 40), Disk::default());
        let mut world = Self {
            core: disk.restore(Owner::Run(run), settings(), luck.u64(..), now),
            cap: if faulty { luck.u8(1..20).into() } else { 100.0 },
            luck,
            faulty,
            reboots: 0,
            now,
            run,
            disk,
            agents: Agents::default(),
            worker: with_worker.then(Worker::default),
            script: None,
            commands: VecDeque::new(),
            echoes: Vec::new(),
            answered: BTreeSet::new(),
        };
        let limits = Limits { concurrency: Some(world.luck.u32(1..6)), ..world.limits() };
        let charter = Charter {
            isolation: Default::default(),
            directory: "/work".into(),
            agents: roster(),
            policy: Policy::default(),
            caps: limits.caps,
            inherited: Profile::default(),
            starter: Principal::User,
            unattended: false,
        };
        let workflow = heeler_script::parse("workflow.js", include_str!("workflow.js")).unwrap();
        let new = NewRun {
            id: run,
            charter,
            workflow,
            args: Some(Json::of(&serde_json::json!({ "worker": with_worker }))),
            agent: "paid".into(),
            agent_types: [].into(),
            limits,
            tied: false,
            conversation: None,
        };
        world.as_user(Command::StartRun(Box::new(new)));
        world.commit(false);
        world
    }

    fn limits(&self) -> Limits {
        Limits {
            caps: Caps { cost: Some(self.cap.into()), ..Caps::default() },
            ..Limits::default()
        }
    }

    fn owner(&self) -> Owner {
        Owner::Run(self.run)
    }

    pub fn view(&mut self) -> RunView {
        self.disk.load(&mut self.core, Owner::Run(self.run), self.now);
        self.core.run_view(self.run, true, self.now).unwrap()
    }

    fn as_user(&mut self, command: Command) {
        self.disk.load(&mut self.core, Owner::Run(self.run), self.now);
        self.core.handle(command, Principal::User, self.now).unwrap();
    }

    fn tell(&mut self, command: Command) {
        self.core.handle(command, Principal::System, self.now).unwrap();
    }

    /// One thing that is meant to happen.
    pub fn step(&mut self) {
        if let Some(worker) = self.worker.as_mut().filter(|_| self.luck.u8(..8) == 0) {
            worker.act(&mut self.core, &mut self.luck, self.now);
        }
        match self.luck.u8(..10) {
            0..3 => _ = self.agents.work(&mut self.luck),
            3..6 => self
                .agents
                .next_report(&mut self.luck)
                .into_iter()
                .for_each(|it| self.tell(Command::Report(it))),
            6 => self.commands.pop_front().into_iter().for_each(|command| self.tell(command)),
            7 => {
                if self.luck.bool() {
                    self.core.take_early_effects().into_iter().for_each(|it| self.perform(it));
                }
                let outputs =
                    self.script.as_mut().map(|(id, script)| Command::Script(*id, script.advance()));
                self.commands.extend(outputs);
            }
            8 => self.commit(false),
            _ => {
                self.now = self.now + Duration::from_millis(self.luck.u64(..300));
                self.tell(Command::Tick);
                self.act_as_a_person();
            }
        }
    }

    /// One thing that is not.
    pub fn fault(&mut self) {
        match self.luck.u8(..7) {
            0 => self.crash(),
            1 => {
                self.commit(true);
                self.crash();
            }
            2 if self.reboots < MOST_REBOOTS => {
                self.reboots += 1;
                self.agents.reboot(&mut self.luck);
                self.crash();
            }
            3 => self.luck.choice(self.echoes.clone()).into_iter().for_each(|echo| self.tell(echo)),
            4 => {
                let slept = Duration::from_mins(self.luck.u64(1..3000));
                self.now = self.now + slept;
                self.tell(Command::Woke(slept));
                self.commit(false);
            }
            5 => self.now = Time(self.now.0 - self.luck.u64(..5000)),
            _ if self.view().state.is_at_rest() => {}
            _ => self.as_user(Command::PauseRun(self.run)),
        }
    }

    fn act_as_a_person(&mut self) {
        let view = self.view();
        if let Some(ask) = self.luck.choice(self.core.open_asks()) {
            let binding = Some(ask.binding.to_string());
            self.as_user(Command::Decide {
                owner: self.owner(),
                ask: ask.id,
                verdict: Verdict::Approve,
                binding,
            });
        } else if view.state == RunState::Paused {
            if view.budget_share >= Some(100) {
                self.cap += f64::from(self.luck.u8(1..10));
            }
            self.as_user(Command::ResumeRun(Box::new(Resumption {
                isolation: Default::default(),
                run: self.run,
                workflow: None,
                directory: view.directory,
                agents: roster(),
                agent_types: [].into(),
                limits: self.limits(),
                ceiling: Caps::default(),
                unattended: false,
                tied: false,
            })));
        }
    }

    /// With `cut_short`, the daemon dies among the effects.
    pub fn commit(&mut self, cut_short: bool) {
        let mut batch = self.core.take_batch();
        self.disk.commit(&batch);
        if cut_short {
            batch.effects.truncate(self.luck.usize(..=batch.effects.len()));
            self.check_replay_equals_live_state();
        }
        batch.effects.into_iter().for_each(|effect| self.perform(effect));

        let view = self.view();
        let answered =
            view.requests.iter().flatten().filter(|it| it.state == RequestState::Answered);
        self.answered.extend(answered.map(|request| SessionId::Request(request.id)));
        let (spent, cap) =
            (view.usage.cost_usd.map_or(0.0, f64::from), view.caps.cost.map_or(0.0, f64::from));
        assert!(spent <= cap + COST_OF_A_TURN, "${spent} is spent under a cap of ${cap}");
    }

    fn check_replay_equals_live_state(&mut self) {
        let essence = |view: RunView| RunView { working: Vec::new(), stalled_ms: None, ..view };
        let replayed = self
            .disk
            .restore(self.owner(), settings(), 0, self.now)
            .run_view(self.run, true, self.now);
        assert_eq!(replayed.map(essence), Some(essence(self.view())));
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::RehearseExec(_) | Effect::Git(..) => unreachable!("the workflow uses neither"),
            Effect::StartScript { script, program, journal } => {
                let mut engine = Script::new(*program, Default::default());
                journal.into_iter().for_each(|settlement| engine.learn(settlement));
                self.script = Some((script, engine));
            }
            Effect::Settle(_, settlement) => {
                self.script.iter_mut().for_each(|(_, it)| it.learn(settlement.clone()))
            }
            Effect::StopScript(_) => self.script = None,
            Effect::Rehearse { claim, schema } => {
                let answer = Command::Answer(claim, schema::rehearse(schema.as_ref()));
                self.echoes.push(answer.clone());
                self.commands.push_back(answer);
            }
            Effect::Order(attempt, order) => {
                let prompted = self.agents.order(attempt, order, &mut self.luck, self.faulty);
                assert!(
                    !(prompted && self.answered.contains(&attempt.session)),
                    "an answer is asked for again"
                );
            }
            Effect::Hand(_, view) => self.worker.as_mut().unwrap().take(*view),
            Effect::Retire(owner) => self.commands.push_back(Command::Retired(owner)),
            Effect::Cluster(_) => unreachable!("the run is not remote"),
            Effect::Deliver(_) => unreachable!("there is no recipient"),
            Effect::Note(..)
            | Effect::Load { .. }
            | Effect::Consult { .. }
            | Effect::Sweep
            | Effect::Disconnect(_) => {}
        }
    }

    fn crash(&mut self) {
        (self.script, self.commands) = (None, VecDeque::new());
        while self.luck.bool() && self.agents.work(&mut self.luck) {}
        self.core = self.disk.restore(self.owner(), settings(), self.luck.u64(..), self.now);
        let held = Some(self.agents.rewind());
        while let Some(report) = self.agents.next_report(&mut self.luck) {
            self.echoes.push(Command::Report(report.clone()));
            self.tell(Command::Report(report));
        }
        self.tell(Command::Recover { held });
    }
}
