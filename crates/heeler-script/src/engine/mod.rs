//! Runs a script.
//!
//! The dialect's globals are JavaScript, in `prelude/`. They reach Rust through [`bridge`], and all
//! that must be right for replay is kept on this side, in [`host`].

mod bridge;
mod calls;
mod cpu;
mod heap;
mod host;
mod interrupt;
mod leash;
mod meter;
mod scopes;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use heeler_core::script::{Output, Program, Settlement};

use bridge::Interpreter;
use host::Host;
pub use leash::Leash;
use meter::{Halt, Meter};

/// The stack that the thread of a [`Script`] needs.
pub const STACK_BYTES: usize = 2 * bridge::STACK_BYTES;

/// One pass over a script. It stays on the thread that made it.
pub struct Script {
    /// Taken when the script starts.
    program: Option<Program>,
    /// Dropped when the script ends.
    interpreter: Option<Interpreter>,
    host: Rc<RefCell<Host>>,
    meter: Rc<Meter>,
}

impl Script {
    /// Nothing runs before [`Self::advance`].
    pub fn new(program: Program, leash: Arc<Leash>) -> Self {
        let meter = Rc::new(Meter::new(leash));
        let host = Rc::new(RefCell::new(Host::new(&program, meter.clone())));
        Self { program: Some(program), interpreter: None, host, meter }
    }

    /// Remembers how a call ended. The script need not have made that call yet.
    pub fn learn(&mut self, settlement: Settlement) {
        self.host.borrow_mut().calls.learn(settlement);
    }

    /// Runs until the script ends, or waits only for calls whose settlements are unknown.
    ///
    /// Known settlements are delivered one at a time, the lowest `order` first, and the script goes
    /// as far as it can after each. So races end as they did before.
    pub fn advance(&mut self) -> Vec<Output> {
        if self.program.is_none() && self.interpreter.is_none() {
            return Vec::new();
        }
        let fault = self.run().err();
        self.meter.rest();
        let mut host = self.host.borrow_mut();
        if fault.is_none() && !host.calls.any_open() {
            self.meter.halt(Halt::Deadlock);
        }
        let outputs = host.take_outputs(fault);
        drop(host);
        if self.meter.halted().is_some() {
            self.interpreter = None;
        }
        outputs
    }

    fn run(&mut self) -> Result<(), host::Fault> {
        if let Some(program) = self.program.take() {
            self.meter.restart();
            let interpreter = self.interpreter.insert(Interpreter::new(&self.host, &self.meter)?);
            interpreter.start(&program)?;
        }
        while let Some(interpreter) = &self.interpreter
            && self.meter.halted().is_none()
            && let Some((call, outcome)) = self.next_delivery()
        {
            self.meter.restart();
            interpreter.settle(call, &outcome)?;
        }
        Ok(())
    }

    fn next_delivery(&self) -> Option<(calls::CallId, host::Outcome)> {
        self.host.borrow_mut().next_delivery()
    }
}
