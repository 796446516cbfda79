//! `heeler hook AGENT --config DIR --state DIR`, which agents run for each of their events.
//!
//! Whatever goes wrong, it succeeds and prints nothing, and the agent goes on as without it.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use heeler_agents::hook::{Heard, Letter, Vendor};
use heeler_core::agent::Decision;
use heeler_core::api::AwaitDecision;
use heeler_core::session::watched::Sign;
use heeler_home::Home;

use crate::client::{self, Client};
use crate::stdin;

const LARGEST_PAYLOAD: u64 = 64 << 20;
/// A daemon that cannot start is not tried for every event.
const BETWEEN_STARTS: Duration = Duration::from_secs(10);
/// How long a waiting hook bears with no daemon.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(100);

pub fn main() -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    panic::catch_unwind(hook).ok();
    ExitCode::SUCCESS
}

fn hook() -> Option<()> {
    let (vendor, home) = arguments()?;
    let payload = stdin::head(LARGEST_PAYLOAD).ok()?;
    let heard = Heard::of(vendor, &payload, &home, client::environment())?;
    if let Some(letter) = &heard.letter {
        let posted = letter.post(&home);
        summon(&home);
        posted.ok()?;
    }
    let decision = decision(&home, heard.wait.as_ref()?)?;
    writeln!(io::stdout(), "{}", heard.answer(decision)).ok()
}

fn arguments() -> Option<(Vendor, Home)> {
    let words: Vec<_> = env::args_os().skip(2).collect();
    let [agent, _, config, _, state] = words.try_into().ok()?;
    Some((Vendor::named(agent.to_str()?)?, Home { config: config.into(), state: state.into() }))
}

/// Wakes the daemon, or starts one without waiting for it.
fn summon(home: &Home) {
    if home.ring() || home.hooks_are_hushed().is_some() {
        return;
    }
    if let (Ok(()), Ok(heeler)) = (home.hush_hooks(Some(BETWEEN_STARTS)), env::current_exe()) {
        // An agent waits for all that holds its hook's pipes.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        home.daemon_command(&heeler).spawn().ok();
    }
}

/// Outlasts a crash or an upgrade of the daemon, but not `heeler daemon stop`.
fn decision(home: &Home, wait: &AwaitDecision) -> Option<Decision> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let client = Client::new(home.clone()).ok()?;
    let mut last_seen = Instant::now();
    while last_seen.elapsed() < PATIENCE && !home.is_stopped() {
        let asked = Instant::now();
        match runtime.block_on(client.call_if_there(wait)) {
            Ok(Some(outcome)) => return outcome,
            Ok(None) if asked.elapsed() > PAUSE => last_seen = Instant::now(),
            Ok(None) => {}
            Err(_) => break,
        }
        thread::sleep(PAUSE);
        summon(home);
    }
    Letter::about(wait.session, Sign::Released(wait.call.clone())).post(home).ok();
    home.ring();
    None
}
