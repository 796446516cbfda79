//! The events that heeler hooks into, as the `hooks` of an agent's settings.

use std::io;

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};
use jsonc_parser::json;

use crate::adapter::settings;
use crate::hook::Vendor;

const PERMISSION: &str = "PermissionRequest";
/// An ask may wait a day for its person.
const PERMISSION_SECONDS: u32 = 24 * 60 * 60;
const SHARED_EVENTS: [&str; 9] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    PERMISSION,
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
];
const GEMINI_EVENTS: [&str; 7] = [
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "Notification",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
];

/// Afterwards the text has `command` once for each event, and no other hook of heeler's.
pub fn set_hooks(text: &str, vendor: Vendor, command: Option<&str>) -> io::Result<String> {
    let wanted = command.map_or(Vec::new(), |command| {
        events(vendor).into_iter().map(|event| (event, command)).collect()
    });
    settings::edit(text, |root| {
        let present = root.object_value().map_or(Vec::new(), |it| keep_only(&it, vendor, &wanted));
        for (event, command) in wanted.iter().filter(|(event, _)| !present.contains(event)) {
            let object = root
                .object_value_or_create()
                .ok_or_else(|| io::Error::other("it holds no object"))?;
            let groups = object
                .object_value_or_create("hooks")
                .and_then(|it| it.array_value_or_create(event));
            groups
                .ok_or_else(|| io::Error::other("its `hooks` have an unknown shape"))?
                .append(group(event, command));
        }
        Ok(())
    })
}

fn events(vendor: Vendor) -> Vec<&'static str> {
    match vendor {
        Vendor::Claude => {
            [&SHARED_EVENTS[..], &["PostToolUseFailure", "StopFailure", "Notification"]].concat()
        }
        Vendor::Codex => [&SHARED_EVENTS[..], &["Interrupt"]].concat(),
        Vendor::Gemini => GEMINI_EVENTS.into(),
        Vendor::Opencode => Vec::new(),
    }
}

fn group(event: &str, command: &str) -> CstInputValue {
    let mut hook = vec![("type".into(), "command".into()), ("command".into(), command.into())];
    if event == PERMISSION {
        hook.push(("timeout".into(), PERMISSION_SECONDS.into()));
    }
    let hook = CstInputValue::Object(hook);
    json!({ "hooks": [hook] })
}

/// Removes heeler's other hooks, with whatever that leaves empty. Gives the events that have theirs.
fn keep_only<'a>(settings: &CstObject, vendor: Vendor, wanted: &[(&'a str, &str)]) -> Vec<&'a str> {
    let (mark, mut present) = (format!(" hook {} --config ", vendor.name()), Vec::new());
    let Some(events) = settings.object_value("hooks") else { return present };
    let mut emptied = false;
    for event in events.properties() {
        let Some((name, groups)) = event.decoded_name().zip(event.array_value()) else { continue };
        let own = wanted.iter().find(|(event, _)| *event == name);
        let removed = remove_where(&groups, |command| match own {
            Some((event, own)) if command == *own && !present.contains(event) => {
                present.push(*event);
                false
            }
            _ => command.contains(&mark),
        });
        if removed && own.is_none() && groups.elements().is_empty() {
            event.remove();
            emptied = true;
        }
    }
    if emptied && events.properties().is_empty() {
        settings.get("hooks").into_iter().for_each(|hooks| hooks.remove());
    }
    present
}

/// Whether it removed a whole group.
fn remove_where(groups: &CstArray, mut is_stale: impl FnMut(&str) -> bool) -> bool {
    let command =
        |hook: &CstObject| hook.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
    let mut removed = false;
    for group in objects(groups) {
        let Some(hooks) = group.array_value("hooks") else { continue };
        let stale: Vec<_> =
            objects(&hooks).filter(|it| command(it).is_some_and(|it| is_stale(&it))).collect();
        if !stale.is_empty() && stale.len() == hooks.elements().len() {
            group.remove();
            removed = true;
        } else {
            stale.into_iter().for_each(CstObject::remove);
        }
    }
    removed
}

fn objects(array: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    array.elements().into_iter().filter_map(|element| element.as_object())
}
