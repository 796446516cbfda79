//! What an agent offers, and the requests that make a new session what the spec asks for.

use heeler_core::agent::{Failure, FailureClass, Spec, Start};
use heeler_core::authority::Mode;
use serde_json::{Value, json};

use super::opencode;
use crate::adapter::{Dialect, rpc};

/// Modes in which agents ask before they act, best first.
const ASKING_MODES: &[&str] = &["default", "ask", "manual", "approve", "untrusted", "read-only"];
/// Parts of the names of modes in which they do not.
const WIDE_MODES: &[&str] = &["yolo", "bypass", "auto", "accept", "full", "danger", "skip"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    New,
    Load,
    Resume,
    Fork,
    SetMode,
    SetModel,
    SetOption(Setting),
    /// A prompt that makes opencode tell what a session has cost so far, and do nothing else.
    AskCost,
    Prompt,
    Close,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Setting {
    Mode,
    Model,
    Effort,
}

impl rpc::Method for Method {
    fn wire(self) -> (&'static str, u64) {
        match self {
            Self::New => ("session/new", 2),
            Self::Prompt => ("session/prompt", 3),
            Self::Load => ("session/load", 4),
            Self::Resume => ("session/resume", 5),
            Self::Fork => ("session/fork", 6),
            Self::SetMode => ("session/set_mode", 7),
            Self::SetModel => ("session/set_model", 8),
            Self::SetOption(Setting::Mode) => ("session/set_config_option", 9),
            Self::SetOption(Setting::Model) => ("session/set_config_option", 10),
            Self::SetOption(Setting::Effort) => ("session/set_config_option", 11),
            Self::AskCost => ("session/prompt", 12),
            Self::Close => ("session/close", 13),
        }
    }
}

#[derive(Default, Clone, Copy)]
pub struct Abilities {
    load: bool,
    resume: bool,
    fork: bool,
    pub close: bool,
}

impl Abilities {
    pub fn of(capabilities: &Value) -> Self {
        let has = |name: &str| capabilities["sessionCapabilities"][name].is_object();
        let load = capabilities["loadSession"] == true;
        Self { load, resume: has("resume"), fork: has("fork"), close: has("close") }
    }

    /// The request that begins the spec's conversation.
    pub fn opening(self, spec: &Spec) -> Result<(Method, Value), Failure> {
        let mut params = json!({"cwd": spec.directory.to_string_lossy(), "mcpServers": []});
        if let Start::Resume(id) | Start::Fork(id) = &spec.start {
            params["sessionId"] = json!(id);
        }
        let cannot = |what| format!("{} cannot {what} a conversation", spec.agent.name);
        let method = match spec.start {
            Start::Fresh => Method::New,
            Start::Resume(_) if self.resume => Method::Resume,
            Start::Resume(_) if self.load => Method::Load,
            Start::Resume(_) => return Err(FailureClass::CannotResume.because(cannot("resume"))),
            Start::Fork(_) if self.fork => Method::Fork,
            Start::Fork(_) => return Err(FailureClass::Refused.because(cannot("fork"))),
        };
        Ok((method, params))
    }
}

/// One thing that can be chosen for a session.
struct Choice {
    /// It is a config option of this id, or else has a method of its own.
    option: Option<String>,
    current: Option<String>,
    values: Vec<String>,
}

/// A session's settings, as last heard.
#[derive(Default)]
pub struct Settings {
    choices: [Option<Choice>; 3],
}

impl Settings {
    /// Reads a reply or update that has `modes`, `models` or `configOptions`.
    pub fn learn(&mut self, from: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let list = |values: &Value, key: &str| -> Vec<String> {
            values.as_array().into_iter().flatten().filter_map(|it| text(&it[key])).collect()
        };
        if let modes @ Value::Object(_) = &from["modes"] {
            let (current, values) = (&modes["currentModeId"], list(&modes["availableModes"], "id"));
            self.put(Setting::Mode, Choice { option: None, current: text(current), values });
        }
        if let models @ Value::Object(_) = &from["models"] {
            let current = text(&models["currentModelId"]);
            self.put(Setting::Model, Choice { option: None, current, values: Vec::new() });
        }
        for option in from["configOptions"].as_array().into_iter().flatten() {
            let setting = match option["category"].as_str().or(option["id"].as_str()) {
                Some("mode") => Setting::Mode,
                Some("model") => Setting::Model,
                Some("thought_level" | "effort") => Setting::Effort,
                _ => continue,
            };
            let (current, values) =
                (text(&option["currentValue"]), list(&option["options"], "value"));
            self.put(setting, Choice { option: text(&option["id"]), current, values });
        }
        if let Some(mode) = from["currentModeId"].as_str().or(from["modeId"].as_str()) {
            self.assume(Setting::Mode, mode);
        }
    }

    fn put(&mut self, setting: Setting, choice: Choice) {
        self.choices[setting as usize] = Some(choice);
    }

    fn get(&self, setting: Setting) -> Option<&Choice> {
        self.choices[setting as usize].as_ref()
    }

    fn assume(&mut self, setting: Setting, value: &str) {
        if let Some(choice) = &mut self.choices[setting as usize] {
            choice.current = Some(value.to_owned());
        }
    }

    pub fn current(&self, setting: Setting) -> Option<&str> {
        self.get(setting)?.current.as_deref()
    }

    /// The mode that the session must change to so that it asks, if it is not in it.
    pub fn mode_due(&self, dialect: Dialect, spec: &Spec) -> Result<Option<String>, Failure> {
        let current = self.current(Setting::Mode).unwrap_or_default();
        let offered = self.get(Setting::Mode).map_or(&[][..], |choice| &choice.values);
        let asking = ASKING_MODES.iter().find(|mode| offered.iter().any(|it| it == *mode));
        let is_wide = WIDE_MODES.iter().any(|part| current.to_lowercase().contains(part));
        let due = match (dialect, asking) {
            (Dialect::Opencode, _) => opencode::MODE,
            (Dialect::Gemini, _) => "default",
            _ if spec.mode == Mode::Full || ASKING_MODES.contains(&current) => current,
            (_, Some(mode)) => mode,
            (_, None) if is_wide => return Err(self.too_wide(spec)),
            (_, None) => current,
        };
        Ok((due != current).then(|| due.to_owned()))
    }

    pub fn too_wide(&self, spec: &Spec) -> Failure {
        let (agent, mode) = (&spec.agent.name, self.current(Setting::Mode).unwrap_or("unknown"));
        let why = format!("{agent} stays in its mode `{mode}`, in which it may act without asking");
        FailureClass::Refused.because(why)
    }

    /// The request that sets a value, if the agent offers the choice and has another.
    /// The value is taken to hold from here on, unless the reply says otherwise.
    pub fn change(&mut self, setting: Setting, value: &str) -> Option<(Method, Value)> {
        let choice = self.get(setting).filter(|it| it.current.as_deref() != Some(value))?;
        let request = match (&choice.option, setting) {
            (_, Setting::Effort) if !choice.values.iter().any(|it| it == value) => return None,
            (Some(id), _) => (Method::SetOption(setting), json!({"configId": id, "value": value})),
            (None, Setting::Mode) => (Method::SetMode, json!({"modeId": value})),
            (None, _) => (Method::SetModel, json!({"modelId": value})),
        };
        self.assume(setting, value);
        Some(request)
    }
}
