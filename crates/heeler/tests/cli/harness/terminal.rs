//! A real terminal: a tmux server of the test's own.

use std::time::Duration;

use tempfile::TempDir;

use super::{Home, eventually};

/// Closed when dropped, as when a person closes the window.
pub struct Terminal<'a> {
    home: &'a Home,
    socket_folder: TempDir,
}

impl<'a> Terminal<'a> {
    /// Runs a shell line, then shows `[exit STATUS]`.
    pub fn open(home: &'a Home, columns: u32, line: &str) -> Self {
        Self::sized(home, columns, 40, line)
    }

    pub fn sized(home: &'a Home, columns: u32, rows: u32, line: &str) -> Self {
        let terminal = Self { home, socket_folder: TempDir::new().unwrap() };
        let line = format!("trap : INT; {line}; echo \"[exit $?]\"; cat");
        let (columns, rows) = (columns.to_string(), rows.to_string());
        terminal.tmux(&["new-session", "-d", "-x", &columns, "-y", &rows, "sh", "-c", &line]);
        terminal
    }

    /// With what has scrolled off it, and wrapped lines joined.
    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-"]).trim_end().into()
    }

    pub fn has_color(&self) -> bool {
        let styled = self.tmux(&["capture-pane", "-p", "-e"]);
        ["31m", "32m", "33m", "36m", "38;"].iter().any(|code| styled.contains(&format!("[{code}")))
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(&format!("the terminal shows {text:?}"), || self.screen().contains(text));
    }

    /// A key by tmux's name for it, such as `C-c` or `Escape`.
    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]);
    }

    pub fn type_line(&self, line: &str) {
        self.tmux(&["send-keys", "-l", &format!("{line}\r")]);
    }

    /// Types at an ask until `effect` shows, with the pause that a person takes to read it.
    #[track_caller]
    pub fn decide(&self, line: &str, effect: &str) {
        eventually(&format!("{line:?} leads to {effect:?}"), || {
            std::thread::sleep(Duration::from_secs(1));
            let decided = self.screen().contains(effect);
            if !decided {
                self.type_line(line);
            }
            decided
        });
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.home.program("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.socket_folder.path().join("tmux"));
        let output = tmux.args(arguments).output().expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into()
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("terminal:\n{}", self.screen());
        }
        self.tmux(&["kill-server"]);
    }
}
