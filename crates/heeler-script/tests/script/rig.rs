//! Plays the daemon: answers a script's calls, and keeps a journal to replay.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use heeler_core::json::Json;
use heeler_core::schema::rehearse;
use heeler_core::script::{
    AgentCall, BudgetView, Call, Key, Output, Program, Settlement, WorkflowRef,
};
use heeler_script::{STACK_BYTES, Script, parse};
use serde_json::Value;

pub const META: &str = "export const meta = { name: 'test', description: 'A test' }";

/// The body begins on line 2.
pub fn program(body: &str) -> Program {
    Program {
        workflow: parse("test.js", &format!("{META}\n{body}")).unwrap(),
        args: None,
        budget: BudgetView { total: Some(100), spent: 0 },
        max_entries: 4096,
        agent_types: Default::default(),
    }
}

pub fn on_script_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    thread::scope(|scope| builder.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[derive(Debug, Default)]
pub struct Pass {
    pub outputs: Vec<Output>,
    pub journal: Vec<Settlement>,
    /// The prompts that the journal had no answer to.
    pub paid: Vec<String>,
}

/// Which of the waiting calls is answered next.
#[derive(Clone, Copy)]
pub enum Turn {
    Oldest,
    Newest,
}

pub fn run(body: &str) -> Pass {
    play(program(body), &[], Turn::Oldest)
}

pub fn play(program: Program, journal: &[Settlement], turn: Turn) -> Pass {
    on_script_thread(|| {
        let mut script = Script::new(program, Arc::default());
        let mut pass = Pass { journal: journal.to_vec(), ..Pass::default() };
        journal.iter().for_each(|settlement| script.learn(settlement.clone()));
        let mut waiting = VecDeque::new();
        loop {
            for output in script.advance() {
                if let Output::Call(key, call) = &output
                    && journal.iter().all(|known| known.key != *key)
                {
                    waiting.push_back((*key, call.clone()));
                }
                pass.outputs.push(output);
            }
            if let Some(Output::Returned(_) | Output::Threw(_)) = pass.outputs.last() {
                assert_eq!(script.advance(), []);
                return pass;
            }
            let next = match turn {
                Turn::Oldest => waiting.pop_front(),
                Turn::Newest => waiting.pop_back(),
            };
            let (key, call) = next.expect("a script that has not ended waits for a call");
            script.learn(pass.answer(key, call));
        }
    })
}

impl Pass {
    /// An agent echoes its prompt. It writes if that begins with `edit`, and fails at `fail`.
    /// A workflow's name is its body.
    fn answer(&mut self, key: Key, call: Call) -> Settlement {
        let outcome = match &call {
            Call::Agent(call) if &*call.prompt == "fail" => Err("no answer".into()),
            Call::Agent(call) if call.schema.is_some() => Ok(rehearse(call.schema.as_ref())),
            Call::Agent(call) => Ok(Json::of(&call.prompt)),
            Call::Load(WorkflowRef::Name(body)) => {
                Ok(Json::of(&parse("child.js", &format!("{META}\n{body}")).unwrap()))
            }
            Call::Load(WorkflowRef::Path(_)) => Err("no such file".into()),
            Call::Ask(_) => Ok(Json::of(&true)),
            Call::Sleep(_) => Ok(Json::null()),
        };
        let mut wrote = false;
        if let Call::Agent(call) = call {
            wrote = call.prompt.starts_with("edit");
            self.paid.push(call.prompt.to_string());
        }
        let order = self.journal.len() as u64 + 1;
        let budget = BudgetView { total: Some(100), spent: order * 10 };
        let settlement = Settlement { head: None, key, order, outcome, wrote, budget };
        self.journal.push(settlement.clone());
        settlement
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        match self.outputs.last() {
            Some(Output::Returned(result)) => serde_json::from_str(result.text()).unwrap(),
            other => panic!("the script ended with {other:?}"),
        }
    }

    #[track_caller]
    pub fn error(&self) -> &str {
        match self.outputs.last() {
            Some(Output::Threw(error)) => error,
            other => panic!("the script ended with {other:?}"),
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.outputs.iter().filter_map(|output| match output {
            Output::Call(_, call) => Some(call),
            _ => None,
        })
    }

    pub fn requests(&self) -> impl Iterator<Item = &AgentCall> {
        self.calls().filter_map(|call| match call {
            Call::Agent(call) => Some(&**call),
            _ => None,
        })
    }
}
