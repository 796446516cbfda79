//! Keepers and waiting clients start the next daemon when theirs dies. A run that only sleeps or
//! waits has neither, so a shell stands by for it.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use heeler_home::Home;
use tokio::runtime;

/// Most waits are far shorter. It also spaces out the starts of a daemon that keeps crashing.
const DELAY: Duration = Duration::from_secs(1);
/// Its input ends when the daemon does. `$0` is gone if the home is.
const SCRIPT: &str = r#"read -r _; [ -d "$0" ] && exec "$@""#;

/// Dropping it ends the shell, which then starts nothing.
pub struct Standby {
    _shell: Arc<OnceLock<io::Result<Shell>>>,
}

struct Shell(Child);

impl Standby {
    pub fn begin(home: Home, heeler: PathBuf, runtime: &runtime::Handle) -> Self {
        let shell = Arc::new(OnceLock::new());
        let wanted = Arc::downgrade(&shell);
        runtime.spawn(async move {
            tokio::time::sleep(DELAY).await;
            let Some(shell) = wanted.upgrade() else { return };
            let daemon = home.daemon_command(&heeler);
            let mut command = Command::new("/bin/sh");
            command.args(["-c", SCRIPT]).arg(home.private()).arg(heeler).args(daemon.get_args());
            command.args(["--after", &std::process::id().to_string()]);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            shell.get_or_init(|| command.spawn().map(Shell));
        });
        Self { _shell: shell }
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
