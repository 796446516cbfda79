//! QuickJS with the prelude in it, and the prelude's `host` object, which `host.d.ts` declares.

use std::cell::RefCell;
use std::rc::Rc;

use heeler_core::script::{AgentCall, Call, Output, Program, Workflow};
use heeler_core::time::Millis;
use rquickjs::context::intrinsic::{
    Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays,
};
use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, Exception, Function, Object, Persistent, Runtime, Value};
use serde::de::DeserializeOwned;

use super::calls::CallId;
use super::heap::Heap;
use super::host::{Fault, Host, Outcome};
use super::interrupt;
use super::meter::Meter;
use super::scopes::ScopeId;
use crate::source::{Wrapped, compile};

pub const STACK_BYTES: usize = 8 << 20;

/// Leaves out `performance` and `WeakRef`, which would differ in a replay.
type BuiltIns = (Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays);
type Shared = Rc<RefCell<Host>>;

const PRELUDE: &str = concat!(
    "(function (host) {",
    include_str!("../../prelude/sandbox.js"),
    include_str!("../../prelude/locale.js"),
    include_str!("../../prelude/text.js"),
    include_str!("../../prelude/scope.js"),
    include_str!("../../prelude/calls.js"),
    include_str!("../../prelude/groups.js"),
    include_str!("../../prelude/workflow.js"),
    "return { start, settle } })",
);

pub struct Interpreter {
    // Declared first, because it must be dropped before its runtime.
    prelude: Persistent<Object<'static>>,
    context: Context,
}

impl Interpreter {
    pub fn new(host: &Shared, meter: &Rc<Meter>) -> Result<Self, Fault> {
        let runtime = Runtime::new_with_alloc(Heap(meter.clone()))?;
        runtime.set_max_stack_size(STACK_BYTES);
        let context = Context::custom::<BuiltIns>(&runtime)?;
        interrupt::install(&context, meter.clone());
        let prelude = context.with(|ctx| {
            let prelude: Function = Wrapped::evaluate_text(&ctx, "<prelude>", PRELUDE)?;
            let exports: Object = prelude.call((host_object(&ctx, host)?,))?;
            rquickjs::Result::Ok(Persistent::save(&ctx, exports))
        })?;
        Ok(Self { prelude, context })
    }

    pub fn start(&self, program: &Program) -> Result<(), Fault> {
        let workflow = heeler_core::json::Json::of(&program.workflow);
        let args = program.args.as_ref().map(|args| args.text());
        self.run("start", (workflow.text(), args, program.max_entries))
    }

    pub fn settle(&self, call: CallId, outcome: &Outcome) -> Result<(), Fault> {
        match outcome {
            Ok(value) => self.run("settle", (call, true, value.text())),
            Err(message) => self.run("settle", (call, false, message.as_str())),
        }
    }

    /// Calls a function of the prelude, and then runs every job that follows from it.
    fn run(&self, name: &str, arguments: impl for<'js> IntoArgs<'js>) -> Result<(), Fault> {
        self.context.with(|ctx| {
            let function: Function = self.prelude.clone().restore(&ctx)?.get(name)?;
            function.call::<_, ()>(arguments).map_err(|_| Fault::from(ctx.catch()))?;
            ctx.drain_jobs()
                .map_err(|error| error.into_value(&ctx).map_or_else(Fault::from, Fault::from))
        })
    }
}

impl From<rquickjs::Error> for Fault {
    fn from(error: rquickjs::Error) -> Self {
        Self { message: format!("the interpreter failed: {error}"), ..Self::default() }
    }
}

impl From<Value<'_>> for Fault {
    fn from(thrown: Value) -> Self {
        let error = thrown.as_exception();
        Self {
            message: error.and_then(Exception::message).unwrap_or("the script failed".into()),
            stack: error.and_then(Exception::stack).unwrap_or_default(),
        }
    }
}

fn host_object<'js>(ctx: &Ctx<'js>, shared: &Shared) -> rquickjs::Result<Object<'js>> {
    let object = Object::new(ctx.clone())?;
    // A body runs no JavaScript while it has the host. Its error is thrown to the script.
    macro_rules! methods {
        ($($name:ident($host:ident $(, $argument:ident: $kind:ty)*) $body:block)*) => {$({
            let shared = shared.clone();
            let method = move |ctx: Ctx<'js>, $($argument: $kind),*| {
                let body = |$host: &mut Host| -> Result<_, String> { Ok($body) };
                let result = body(&mut shared.borrow_mut());
                result.map_err(|message| Exception::throw_message(&ctx, &message))
            };
            object.set(stringify!($name), Function::new(ctx.clone(), method)?)?;
        })*};
    }
    methods! {
        agent(host, scope: ScopeId, prompt: String, options: String, schema: Option<String>) {
            let schema = schema.map(|schema| host.checked_schema(schema)).transpose()?;
            let (prompt, within) = (prompt.into(), host.scopes.describe(scope));
            let call = AgentCall { prompt, schema, scope: within, ..from_json(&options)? };
            host.call(scope, Call::Agent(call.into()))
        }
        sleep(host, scope: ScopeId, millis: f64) {
            host.call(scope, Call::Sleep(Millis(millis as u64)))
        }
        ask(host, scope: ScopeId, gate: String) { host.call(scope, Call::Ask(from_json(&gate)?)) }
        load(host, scope: ScopeId, name: String) { host.call(scope, Call::Load(from_json(&name)?)) }
        abandon(host, call: CallId) { host.calls.abandon(call) }
        open(host, scope: ScopeId, size: u32, stages: usize) { host.scopes.open(scope, size, stages) }
        nextStage(host, scope: ScopeId) { host.scopes.next_stage(scope) }
        finish(host, scope: ScopeId, failed: bool) { host.scopes.finish(scope, failed) }
        join(host, scope: ScopeId) { host.scopes.join(scope) }
        dropped(host, which: String, message: String, stack: String) {
            host.drop_item(&which, &Fault { message, stack })
        }
        phase(host, title: String) { host.show(Output::Phase(title)) }
        log(host, line: String) { host.show(Output::Log(line)) }
        total(host) { host.budget.total.map(|total| total as f64) }
        spent(host) { host.budget.spent as f64 }
        returned(host, result: String) { host.end(Ok(from_json(&result)?)) }
        threw(host, message: String, stack: String) { host.end(Err(Fault { message, stack })) }
    }
    let shared = shared.clone();
    let compile = move |ctx: Ctx<'js>, workflow: String| evaluate(&ctx, &shared, &workflow);
    object.set("compile", Function::new(ctx.clone(), compile)?)?;
    Ok(object)
}

fn evaluate<'js>(ctx: &Ctx<'js>, host: &Shared, workflow: &str) -> rquickjs::Result<Function<'js>> {
    let code = from_json::<Workflow>(workflow)
        .and_then(|workflow| compile(&workflow).map_err(|refusal| refusal.in_full()))
        .map_err(|message| Exception::throw_message(ctx, &message))?;
    let name = format!("<script {}>", host.borrow().codes.len());
    let function = code.evaluate(ctx, &name)?;
    host.borrow_mut().codes.push((name, code));
    Ok(function)
}

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}
