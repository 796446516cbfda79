//! A unit of the user's systemd.

use std::path::{Path, PathBuf};

use heeler_core::api::Environment;
use heeler_core::refusal::Refusal;

use super::{Job, Manager, tell};

pub struct Systemd;

impl Manager for Systemd {
    fn file(&self, name: &str, environment: &Environment) -> Option<PathBuf> {
        let path = |name: &str| environment.get(name).map(PathBuf::from).filter(|it| it.has_root());
        let config = path("XDG_CONFIG_HOME").or_else(|| Some(path("HOME")?.join(".config")))?;
        Some(config.join(format!("systemd/user/{name}.service")))
    }

    fn definition(&self, _: &str, Job { command, environment }: &Job) -> String {
        let arguments = command[1..].iter().map(|word| self.spell(&word.replace('$', "$$")));
        let command: Vec<_> = std::iter::once(self.spell(&command[0])).chain(arguments).collect();
        let variable =
            |(name, value)| format!("Environment={}\n", self.spell(&format!("{name}={value}")));
        format!(
            "[Unit]
Description=heeler, which runs coding agents

[Service]
ExecStart={}
{}Restart=always
RestartSec=10
# The daemon and its agents outlive this process, and each other.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
",
            command.join(" "),
            environment.iter().map(variable).collect::<String>(),
        )
    }

    fn spell(&self, word: &str) -> String {
        let escaped = word.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
        format!("\"{}\"", escaped.replace('%', "%%"))
    }

    fn enable(&self, name: &str, file: &Path) -> Result<(), Refusal> {
        // It fails if no manager runs, where `enable` would leave a link behind.
        tell("systemctl", &["--user", "daemon-reload"])?;
        // By its path, as the manager may have another XDG_CONFIG_HOME than this shell.
        tell("systemctl", &["--user", "enable", &file.to_string_lossy()])?;
        tell("systemctl", &["--user", "restart", name])
    }

    fn disable(&self, name: &str) -> Result<(), Refusal> {
        tell("systemctl", &["--user", "disable", "--now", name])
    }

    fn advice(&self) -> Option<&'static str> {
        Some("it runs while you are logged in; `loginctl enable-linger` has it run from boot")
    }
}
