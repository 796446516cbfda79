//! Unwinds a script that must halt.

#![expect(unsafe_code, reason = "the safe call needs the lock that a running script holds")]

use std::rc::Rc;

use rquickjs::{Context, qjs};

use super::meter::Meter;

pub fn install(context: &Context, meter: Rc<Meter>) {
    let runtime = context.get_runtime_ptr();
    context.runtime().set_interrupt_handler(Some(Box::new(move || {
        let halted = meter.interrupts();
        if halted {
            // Some built-ins, such as `new Promise`, turn the interrupt into a rejection. With no
            // stack left, the loop around one cannot enter it again, and takes the next interrupt.
            // SAFETY: the runtime owns this handler, and calls it on its own thread.
            unsafe { qjs::JS_SetMaxStackSize(runtime, 1) };
        }
        halted
    })));
}
