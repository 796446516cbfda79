//! Keeps the machine from idle sleep.

use std::process::{Child, Command, Stdio};

/// The machine stays awake while this lives, where the system lets a program ask for that.
pub struct Awake(Option<Child>);

impl Awake {
    pub fn hold() -> Self {
        let [program, arguments @ ..] = super::STAY_AWAKE;
        let mut command = Command::new(program);
        // `cat` ends with its input, so the hold cannot outlast a daemon that is killed.
        command.args(arguments).arg("cat");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(command.spawn().ok())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
