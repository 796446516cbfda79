//! The user service: a small process, under systemd or launchd, that keeps a daemon up.
//!
//! It is not the daemon itself. So it does not matter who started the daemon that runs, an upgrade
//! replaces that one as ever, and nothing that the manager does to the service reaches an agent.

mod launchd;
mod systemd;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io, thread};

use heeler_core::api::Environment;
use heeler_core::digest::Digest;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::text;
use heeler_home::Home;
use serde::Serialize;

use crate::client::Client;
use crate::error::{Exit, Result, cannot};

/// Whoever ended the daemon to upgrade it gets to start the next.
const GRACE: Duration = Duration::from_secs(1);
/// For the daemon's own calls: of git, of `gh`, to the desktop and to channels. Agents get the
/// environment of the command that started their work.
const CARRIED: [&str; 6] =
    ["PATH", "DISPLAY", "WAYLAND_DISPLAY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

#[derive(Serialize)]
pub struct Service {
    name: String,
    pub file: PathBuf,
    #[serde(skip)]
    pub manager: &'static dyn Manager,
    #[serde(skip)]
    job: Job,
    #[serde(skip)]
    home: Home,
}

/// What the manager is to run.
pub struct Job {
    command: Vec<String>,
    environment: Environment,
}

pub trait Manager {
    fn file(&self, name: &str, environment: &Environment) -> Option<PathBuf>;
    fn definition(&self, name: &str, job: &Job) -> String;
    /// A word of the command, as the definition spells it.
    fn spell(&self, word: &str) -> String;
    /// From now on, and at each login. Restarts one that runs.
    fn enable(&self, name: &str, file: &Path) -> Result<(), Refusal>;
    fn disable(&self, name: &str) -> Result<(), Refusal>;
    fn advice(&self) -> Option<&'static str>;
}

pub enum Standing {
    Absent,
    Outdated,
    Stopped,
    Running,
}

impl Service {
    /// Each home has its own.
    pub fn of(client: &Client) -> Result<Self, Refusal> {
        let manager: &dyn Manager =
            if cfg!(target_os = "macos") { &launchd::Launchd } else { &systemd::Systemd };
        let (home, mut environment) = (client.home().clone(), client.environment());
        let [program, config, state] =
            [client.program(), &home.config, &home.state].map(Path::to_string_lossy);
        let name = match home == Home::at(&home.state) {
            true => format!("heeler-{:.8}", Digest::of_bytes(&*state)),
            false => "heeler".into(),
        };
        let file = manager.file(&name, &environment).ok_or_else(|| {
            Code::BadInput.because("a user service needs a home directory").hint("set HOME")
        })?;
        let command = [&program, "service", "run", "--config", &config, "--state", &state];
        environment.retain(|name, _| CARRIED.contains(&name.to_uppercase().as_str()));
        let job = Job { command: command.map(Into::into).into(), environment };
        Ok(Self { name, file, manager, job, home })
    }

    /// Leaves no file behind if the manager refuses.
    pub fn install(&self) -> Result {
        let definition = self.manager.definition(&self.name, &self.job);
        // A proxy's address may hold a password.
        (self.file.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| heeler_home::write_privately(&self.file, definition.as_bytes()))
            .map_err(self.cannot("write"))?;
        let enabled = self.manager.enable(&self.name, &self.file);
        Ok(enabled.inspect_err(|_| _ = fs::remove_file(&self.file))?)
    }

    pub fn remove(&self) -> Result {
        self.manager.disable(&self.name)?;
        Ok(fs::remove_file(&self.file).map_err(self.cannot("remove"))?)
    }

    pub fn standing(&self) -> Standing {
        match fs::read_to_string(&self.file) {
            Err(_) => Standing::Absent,
            Ok(it) if !it.contains(&self.manager.spell(&self.job.command[0])) => Standing::Outdated,
            Ok(_) if self.home.ring_service() => Standing::Running,
            Ok(_) => Standing::Stopped,
        }
    }

    fn cannot(&self, verb: &str) -> impl FnOnce(io::Error) -> Refusal {
        cannot(format!("{verb} {}", self.file.display()), "check its folder's permissions")
    }
}

/// Starts a daemon whenever there is none, but not between `heeler daemon stop` and the next
/// command. Returns only if one cannot start, after which the manager tries again.
pub fn keep_daemon(home: &Home, heeler: &Path) -> Result {
    let unable = || cannot("keep the daemon up", "run `heeler doctor`");
    loop {
        let bell = home.create().and_then(|()| home.hang_service_bell()).map_err(unable())?;
        // There is no lock to wait for before the first daemon.
        home.wait_for_exit().ok();
        thread::sleep(GRACE);
        if home.is_stopped() {
            bell.recv(&mut [0]).ok();
            continue;
        }
        let ended = home.daemon_command(heeler).stderr(Stdio::inherit()).status();
        if ended.map_err(unable())?.code().is_some_and(|code| code != 0) {
            return Err(Exit::Failed.into());
        }
    }
}

/// Runs a command of the manager's.
fn tell(program: &str, arguments: &[&str]) -> Result<(), Refusal> {
    let why = match Command::new(program).args(arguments).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => text::flatten(&String::from_utf8_lossy(&output.stderr)),
        Err(error) => error.to_string(),
    };
    Err(Code::Unavailable
        .because(format!("`{program} {}` failed: {why}", arguments.join(" ")))
        .hint(
            "log in as this user, and not by su or sudo. Without a service manager, have cron run \
         `heeler runs` at @reboot",
        ))
}
