//! Decides when a script must halt. A script cannot catch that.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::cpu;
use super::leash::Leash;

const MAX_CPU: Duration = Duration::from_secs(5);
pub const MAX_MEMORY: usize = 512 << 20;
/// From this size on, an allocation marks a built-in that is slow enough to be worth a look at the
/// clock. QuickJS itself asks only once in thousands of operations, however long each takes.
const LARGE: usize = 64 << 10;
/// Room to unwind in. QuickJS needs memory for the very error that cannot be caught.
const GRACE: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Halt {
    Ended,
    Stopped,
    Cpu,
    Memory,
    Spinning,
    Deadlock,
}

impl Halt {
    /// Why the script fails, where this is its own fault.
    pub fn complaint(self) -> Option<String> {
        Some(match self {
            Self::Ended | Self::Stopped => return None,
            Self::Cpu => format!(
                "the script used {} s of CPU time without waiting; look for an endless loop",
                MAX_CPU.as_secs()
            ),
            Self::Memory => format!("the script used more than {} MiB of memory", MAX_MEMORY >> 20),
            Self::Spinning => "the script goes from one brief timer or workflow() to the next \
                without end; look for an endless loop, or sleep for longer"
                .into(),
            Self::Deadlock => "the script waits for a promise that can never settle".into(),
        })
    }
}

pub struct Meter {
    leash: Arc<Leash>,
    halt: Cell<Option<Halt>>,
    deadline: Cell<Duration>,
    used: Cell<usize>,
    ceiling: Cell<usize>,
}

impl Meter {
    pub fn new(leash: Arc<Leash>) -> Self {
        let (halt, deadline, used) = Default::default();
        Self { leash, halt, deadline, used, ceiling: MAX_MEMORY.into() }
    }

    /// Gives the script its CPU time anew.
    pub fn restart(&self) {
        self.deadline.set(cpu::time_of_this_thread() + MAX_CPU);
        self.leash.set_deadline(Some(self.deadline.get()));
    }

    /// The script waits, or has ended.
    pub fn rest(&self) {
        self.leash.set_deadline(None);
    }

    /// The first reason stands.
    pub fn halt(&self, why: Halt) {
        if self.halt.get().is_none() {
            self.halt.set(Some(why));
            self.grant_grace();
        }
    }

    pub fn halted(&self) -> Option<Halt> {
        if self.leash.is_stopped() {
            self.halt(Halt::Stopped);
        }
        self.halt.get()
    }

    /// QuickJS's interrupt handler.
    pub fn interrupts(&self) -> bool {
        let halted = self.overdue();
        if halted {
            self.grant_grace();
        }
        halted
    }

    /// Whether the script may have this much more memory.
    pub fn admits(&self, bytes: usize) -> bool {
        let fits = || self.used.get().saturating_add(bytes) <= self.ceiling.get();
        if !fits() {
            self.halt(Halt::Memory);
        }
        fits() && (bytes < LARGE || !self.overdue())
    }

    pub fn record(&self, freed: usize, taken: usize) {
        self.used.set(self.used.get() - freed + taken);
    }

    fn overdue(&self) -> bool {
        if cpu::time_of_this_thread() > self.deadline.get() {
            self.halt(Halt::Cpu);
        }
        self.halted().is_some()
    }

    fn grant_grace(&self) {
        self.ceiling.set(self.used.get() + GRACE);
    }
}
