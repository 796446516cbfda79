//! The desktop's own notifications: through `gdbus` on Linux, and `osascript` on macOS (untested).

use std::env;
use std::path::Path;
use std::process::Stdio;

use heeler_core::notice::{Manner, Outcome, Push};
use serde_json::json;
use tokio::process::Command;

use crate::http::TIMEOUT;
use crate::text::{as_is, fit, without_markup};

const IS_MAC: bool = cfg!(target_os = "macos");
pub const WITHDRAWS: bool = !IS_MAC;

const TITLE_BYTES: usize = 200;
const BODY_BYTES: usize = 1000;
const SERVICE: &str = "org.freedesktop.Notifications";

/// Whether this process runs in a session that may show notifications.
pub fn has_desktop() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if IS_MAC {
        return is_set("XPC_SERVICE_NAME");
    }
    has_bus() && (is_set("WAYLAND_DISPLAY") || is_set("DISPLAY"))
}

fn has_bus() -> bool {
    env::var_os("DBUS_SESSION_BUS_ADDRESS").is_some()
        || env::var_os("XDG_RUNTIME_DIR").is_some_and(|it| Path::new(&it).join("bus").exists())
}

/// A failure is normal, and is not worth another try.
pub async fn deliver(push: &Push) -> Outcome {
    let shown = if IS_MAC { show_on_mac(push).await } else { show_on_bus(push).await };
    shown.map_or_else(Outcome::Rejected, Outcome::Sent)
}

async fn show_on_mac(push: &Push) -> Result<Option<String>, String> {
    const SCRIPT: &str = "on run given\ndisplay notification (item 2 of given) with title (item 1 of given)\nend run";
    let title = fit(&push.notice.title, TITLE_BYTES, as_is);
    let body = fit(&push.notice.body, BODY_BYTES, as_is);
    run(Command::new("osascript").args(["-e", SCRIPT, "--", &title, &body])).await.map(|_| None)
}

async fn show_on_bus(push: &Push) -> Result<Option<String>, String> {
    // Without this, `gdbus` would start a bus that nobody listens on.
    if !has_bus() {
        return Err("the daemon was started outside a desktop session".into());
    }
    let earlier = push.earlier.as_deref().and_then(|id| id.parse::<u32>().ok()).unwrap_or(0);
    let earlier = format!("uint32 {earlier}");
    if push.manner == Manner::Withdraw {
        return call("CloseNotification", &[&earlier]).await.map(|_| None);
    }
    let is_plain = call("GetCapabilities", &[]).await.is_ok_and(|it| !it.contains("body-markup"));
    // gdbus reads each argument as a GVariant, whose strings are written as in JSON.
    let title = json!(fit(&push.notice.title, TITLE_BYTES, as_is)).to_string();
    let escape = if is_plain { as_is } else { without_markup };
    let body = json!(fit(&push.notice.body, BODY_BYTES, escape)).to_string();
    let hints = format!("{{'urgency': <byte {}>}}", u8::from(push.manner == Manner::Alerting));
    let arguments = ["'heeler'", &earlier, "''", &title, &body, "@as []", &hints, "int32 -1"];
    let reply = call("Notify", &arguments).await?;
    Ok(reply.trim().strip_prefix("(uint32 ").and_then(|it| it.strip_suffix(",)")).map(Into::into))
}

async fn call(method: &str, arguments: &[&str]) -> Result<String, String> {
    let mut gdbus = Command::new("gdbus");
    gdbus.args(["call", "--session", "--dest", SERVICE]);
    gdbus.args(["--object-path", "/org/freedesktop/Notifications"]);
    run(gdbus.args(["--method", &format!("{SERVICE}.{method}")]).args(arguments)).await
}

async fn run(command: &mut Command) -> Result<String, String> {
    let program = command.as_std().get_program().display().to_string();
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = (tokio::time::timeout(TIMEOUT, output).await)
        .map_err(|_| "the desktop did not answer in time")?
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("the desktop did not show it: {}", said.lines().next().unwrap_or("")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
