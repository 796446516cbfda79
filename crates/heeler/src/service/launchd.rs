//! A launch agent of macOS (untested).

use std::path::{Path, PathBuf};

use heeler_core::api::Environment;
use heeler_core::refusal::Refusal;

use super::{Job, Manager, tell};

pub struct Launchd;

impl Manager for Launchd {
    fn file(&self, name: &str, environment: &Environment) -> Option<PathBuf> {
        Some(Path::new(environment.get("HOME")?).join(format!("Library/LaunchAgents/{name}.plist")))
    }

    fn definition(&self, name: &str, Job { command, environment }: &Job) -> String {
        let command: String = command.iter().map(|word| self.spell(word)).collect();
        let variable =
            |(name, value): (_, &String)| format!("<key>{name}</key>{}", self.spell(value));
        let variables: String = environment.iter().map(variable).collect();
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key><array>{command}</array>
  <key>EnvironmentVariables</key><dict>{variables}</dict>
  <key>KeepAlive</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
        )
    }

    fn spell(&self, word: &str) -> String {
        let escaped = word.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        format!("<string>{escaped}</string>")
    }

    fn enable(&self, name: &str, file: &Path) -> Result<(), Refusal> {
        self.disable(name)?;
        tell("launchctl", &["bootstrap", &domain(), &file.to_string_lossy()])
    }

    fn disable(&self, name: &str) -> Result<(), Refusal> {
        let target = format!("{}/{name}", domain());
        let is_loaded = tell("launchctl", &["print", &target]).is_ok();
        if is_loaded { tell("launchctl", &["bootout", &target]) } else { Ok(()) }
    }

    fn advice(&self) -> Option<&'static str> {
        None
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_variables_stay_text() {
        let command = vec!["/R&D/<new>/heeler".into(), "service".into()];
        let job = Job { command, environment: [("PATH".into(), "/a&b".into())].into() };
        let plist = Launchd.definition("heeler", &job);
        assert!(plist.contains("<string>/R&amp;D/&lt;new&gt;/heeler</string><string>service<"));
        assert!(plist.contains("<dict><key>PATH</key><string>/a&amp;b</string></dict>"));
    }
}
