//! The thread that drives the core: commands in, one commit for each batch, then effects out.

mod clock;
mod mailbox;
mod script;
mod worktrees;
mod world;

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc::Receiver;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem, panic, process};

use heeler_core::Core;
use heeler_core::agent::Attempt;
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::run::RunView;
use heeler_core::settings::Settings;
use heeler_core::work::Work;
use heeler_store::Store;

use clock::Clock;
pub use clock::now;
pub use mailbox::Mailbox;
use mailbox::{Call, Message, Read, Reply};
pub use worktrees::{empty_bin, run_setup};
pub use world::World;

/// Keeps a flood of reports from delaying a commit for long.
const LARGEST_BATCH: usize = 1024;
/// How long a commit waits for a script's next calls, which would else cost one of their own.
const SCRIPT_PATIENCE: Duration = Duration::from_millis(1);
const STORE_RETRY: Duration = Duration::from_secs(1);

/// A wait does not count time that the machine sleeps, so no deadline is trusted to one for long.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Engine {
    pub core: Core,
    pub store: Store,
    /// Why nothing can be stored, while that lasts.
    pub store_error: Option<Refusal>,
    pub world: World,
    clock: Clock,
    /// What effects have answered on the spot.
    own: VecDeque<Command>,
    /// Commands since the last commit that nothing would send again.
    unrepeatable: Vec<Command>,
    replies: Vec<(Reply, Result<(), Refusal>)>,
    reads: Vec<Read>,
}

impl Engine {
    pub fn restore(store: Store, settings: Settings, world: World) -> Result<Self, Refusal> {
        let live = store.live_owners()?;
        world.drop_stray_environments(&live);
        let stranded = live.into_iter().filter_map(|owner| match owner {
            Owner::Run(run) if world.environment(owner).is_none() => Some(Command::Stranded(run)),
            _ => None,
        });
        Ok(Self {
            own: stranded.collect(),
            core: restored_core(&store, settings, &world)?,
            store,
            store_error: None,
            world,
            clock: Clock::new(),
            unrepeatable: Vec::new(),
            replies: Vec::new(),
            reads: Vec::new(),
        })
    }

    /// `messages` begins with what the pool had to report on the attempts that it holds.
    pub fn spawn(
        mut self,
        messages: Receiver<Message>,
        held: Vec<Attempt>,
    ) -> io::Result<JoinHandle<()>> {
        self.world.tell(Command::Recover { held: Some(held) });
        // It compiles every schema that a script's thread could.
        let thread = thread::Builder::new().stack_size(heeler_script::STACK_BYTES);
        thread.name("engine".into()).spawn(move || {
            // A daemon without its engine would hold the lock and do nothing. The next one recovers.
            if panic::catch_unwind(panic::AssertUnwindSafe(|| self.run(&messages))).is_err() {
                process::abort();
            }
        })
    }

    fn run(&mut self, messages: &Receiver<Message>) {
        loop {
            let first = match self.patience() {
                Some(patience) => messages.recv_timeout(patience).ok(),
                None => messages.recv().ok(),
            };
            self.probe_store();
            if self.store_error.is_none() {
                self.own.extend(self.world.reconfiguration());
            }
            if let Some(slept) = self.clock.jump() {
                self.take(Call::own(Command::Woke(slept)));
            }
            while let Some(command) = self.own.pop_front() {
                self.take(Call::own(command));
            }
            if self.gather(first, messages).is_break() {
                return self.commit();
            }
            self.take(Call::own(Command::Tick));
            self.commit();
            mem::take(&mut self.reads).into_iter().for_each(|read| read(self));
        }
    }

    /// Takes in all that the next commit is to hold. Breaks if the engine is to exit.
    fn gather(&mut self, first: Option<Message>, rest: &Receiver<Message>) -> ControlFlow<()> {
        let waiting = rest.try_iter().take(LARGEST_BATCH);
        first.into_iter().chain(waiting).try_for_each(|message| self.receive(message))?;
        let early = self.core.take_early_effects();
        if early.is_empty() {
            return ControlFlow::Continue(());
        }
        self.own.extend(self.world.perform_all(early, &self.core));
        rest.recv_timeout(SCRIPT_PATIENCE).into_iter().try_for_each(|it| self.receive(it))
    }

    fn receive(&mut self, message: Message) -> ControlFlow<()> {
        match message {
            Message::Call(call) => self.take(*call),
            Message::Read(read) => self.reads.push(read),
            Message::Exit => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    }

    fn patience(&self) -> Option<Duration> {
        if self.store_error.is_some() {
            Some(STORE_RETRY)
        } else if self.own.is_empty() {
            let deadline = self.core.next_deadline().map(|it| it.since(now()).min(LONGEST_WAIT));
            deadline.into_iter().chain(self.core.next_sweep().map(|it| it.since(now()))).min()
        } else {
            Some(Duration::ZERO)
        }
    }

    fn take(&mut self, call: Call) {
        if matches!(call.command, Command::Report(_) | Command::Recover { held: Some(_) }) {
            self.unrepeatable.push(call.command.clone());
        }
        let result = self.store_error.clone().map_or(Ok(()), Err).and_then(|()| {
            let owner = call.command.owner();
            owner.map(|owner| self.load(owner)).transpose()?;
            self.core.handle(call.command, call.by, now())?;
            // The file must be there before the commit, and a refused caller must not replace it.
            let busy = owner.filter(|owner| self.core.work(*owner).is_some_and(Work::is_busy));
            if let Some((owner, environment)) = busy.zip(call.environment) {
                self.core.learn_secrets(owner, &environment);
                self.world
                    .save_environment(owner, &environment)
                    .inspect_err(|it| self.fail(it.clone()))?;
            }
            Ok(())
        });
        self.replies.extend(call.reply.map(|reply| (reply, result)));
    }

    /// Why work cannot be written down, while that lasts.
    pub fn write_error(&self) -> Option<String> {
        self.store_error.clone().or_else(|| self.world.spool_error()).map(|it| it.in_full())
    }

    /// Adds what the core cannot know: that a failed write keeps the run from going on.
    pub fn with_hold_up(&self, mut run: RunView) -> RunView {
        if let Some(error) = self.write_error().filter(|_| !run.state.is_at_rest()) {
            run.hold_up(error);
        }
        run
    }

    /// Brings stored work into memory, with whatever started it.
    pub fn load(&mut self, owner: Owner) -> Result<(), Refusal> {
        load(&mut self.core, &self.store, owner)
    }

    fn commit(&mut self) {
        if self.store_error.is_none() {
            let batch = self.core.take_batch();
            let room =
                if batch.events.is_empty() { Ok(()) } else { self.world.reserve.check_room() };
            match room.and_then(|()| self.store.commit(&batch)) {
                Ok(()) => {
                    self.unrepeatable.clear();
                    self.own.extend(self.world.perform(batch, &self.core));
                }
                Err(refusal) => self.fail(refusal),
            }
        }
        for (reply, result) in self.replies.drain(..) {
            reply.send(self.store_error.clone().map_or(result, Err)).ok();
        }
    }

    /// Drops all that is not committed. None of it has had an effect, so the store is still true.
    fn fail(&mut self, refusal: Refusal) {
        tracing::error!("{}", refusal.in_full());
        self.store_error = Some(refusal);
        self.world.announce();
        self.world.dismiss_workers();
        self.core = restored_core(&self.store, self.core.settings().clone(), &self.world)
            .unwrap_or_else(|refusal| {
                tracing::error!("{}", refusal.in_full());
                process::exit(1)
            });
    }

    fn probe_store(&mut self) {
        let probe = || self.world.reserve.check_room().and_then(|()| self.store.probe());
        if self.store_error.is_some() && self.clock.may_retry() && probe().is_ok() {
            tracing::info!("the store can be written again");
            self.world.reserve.fill();
            self.store_error = None;
            self.own = mem::take(&mut self.unrepeatable).into();
            self.own.push_back(Command::Recover { held: None });
        }
    }
}

fn restored_core(store: &Store, settings: Settings, world: &World) -> Result<Core, Refusal> {
    let seed = getrandom::u64().expect("the system has a source of randomness");
    let mut core = Core::new(settings, store.machine()?, store.last_day()?, seed);
    for owner in store.live_owners()? {
        load(&mut core, store, owner)?;
        core.learn_secrets(owner, &world.environment(owner).unwrap_or_default());
    }
    core.restore_oversight(&store.rows()?, store.live_notices()?, now())?;
    Ok(core)
}

fn load(core: &mut Core, store: &Store, owner: Owner) -> Result<(), Refusal> {
    if core.work(owner).is_none()
        && let Some(work) = store.work(owner)?
    {
        core.restore(work, now());
    }
    let parent = core.work(owner).and_then(|work| work.parent());
    parent.map_or(Ok(()), |parent| load(core, store, parent))
}

impl Call {
    fn own(command: Command) -> Self {
        Self { command, by: Principal::System, environment: None, reply: None }
    }
}
