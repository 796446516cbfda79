//! The channels in config, and the edits that add and remove one.

use std::collections::BTreeMap;
use std::time::Duration;

use heeler_core::notice::{ChannelEntry, ChannelKind};
use heeler_core::refusal::{Code, Refusal};
use heeler_notify::{Channel, Endpoint, Expo, Token, has_desktop};
use schemars::JsonSchema;
use serde::Deserialize;
use toml_edit::{Document, DocumentMut, Item, Table};

use super::push::PushEntry;
use super::value::Span;

const DESKTOP: &str = "desktop";

/// It has no dot, which keeps it apart from the name of every device.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ChannelName(pub String);

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExpoEntry {
    /// The push service. Unset, `https://exp.host`.
    #[schemars(with = "Option<String>")]
    url: Option<Endpoint>,
    /// Needed if the project has push security on.
    #[schemars(with = "Option<String>")]
    token: Option<Token>,
    /// When the receipts of pushes are fetched.
    #[schemars(extend("default" = ExpoEntry::default().receipts_after()))]
    receipts_after: Option<Span>,
}

/// Where pushes go.
#[derive(Clone, Default)]
pub struct Channels {
    pub named: BTreeMap<String, Channel>,
    /// The desktop is among them without an entry in config.
    pub has_default: bool,
    pub expo: ExpoEntry,
    pub push: PushEntry,
}

impl TryFrom<String> for ChannelName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_allowed = |it: char| it.is_alphanumeric() || "-_".contains(it);
        let fits = (1..=40).contains(&name.chars().count()) && name.chars().all(is_allowed);
        fits.then_some(Self(name)).ok_or("a channel's name is up to 40 letters, digits, - and _")
    }
}

impl ExpoEntry {
    pub fn service(&self) -> Expo {
        Expo::new(self.url.clone(), self.token.clone())
    }

    pub fn receipts_after(&self) -> Duration {
        self.receipts_after.map_or(Duration::from_mins(15), |span| span.0)
    }
}

impl super::Config {
    pub fn channels(&self) -> Channels {
        let mut named: BTreeMap<_, _> =
            self.channels.iter().map(|(name, it)| (name.0.clone(), it.clone())).collect();
        let is_replaced =
            named.iter().any(|(name, it)| name == DESKTOP || it.kind() == ChannelKind::Desktop);
        let has_default = !is_replaced && self.desktop.unwrap_or_else(has_desktop);
        named.extend(has_default.then(|| (DESKTOP.into(), Channel::desktop())));
        let own_site = || self.server.public_url.clone()?.0.try_into().ok();
        let push =
            PushEntry { contact: self.push.contact.clone().or_else(own_site), ..self.push.clone() };
        Channels { named, has_default, expo: self.expo.clone(), push }
    }
}

pub fn with_channel(text: &str, name: &str, entry: &ChannelEntry) -> Result<String, Refusal> {
    let mut config = parse(text)?;
    let mut table = toml_edit::ser::to_document(entry).map_err(broken)?.into_table();
    table.set_position(None);
    let last_comments = config.trailing().as_str().unwrap_or_default().to_owned();
    let channels = config.entry("channels").or_insert_with(|| {
        let mut channels = Table::new();
        channels.set_implicit(true);
        channels.into()
    });
    if channels.get(name).is_some() {
        let refusal = Code::BadInput.because(format!("there is a channel named `{name}` already"));
        return Err(refusal.hint("give another with --name, or remove that one first"));
    }
    if channels.is_table() {
        // They stay above the new table.
        table.decor_mut().set_prefix(last_comments + "\n");
        channels[name] = table.into();
        config.set_trailing("");
    } else {
        channels[name] = table.into_inline_table().into();
    }
    Ok(config.to_string())
}

pub fn without_channel(text: &str, name: &str, kind: ChannelKind) -> Result<String, Refusal> {
    let mut config = parse(text)?;
    if kind == ChannelKind::Desktop {
        config[DESKTOP] = false.into();
    }
    if let Some(channels) = config.get_mut("channels").and_then(Item::as_table_like_mut) {
        match channels.get_mut(name) {
            Some(Item::Table(table)) => table.clear(),
            _ => _ = channels.remove(name),
        }
    }
    // The header is cut from the text, as the comments above it would go with its table.
    let mut text = config.to_string();
    let emptied = Document::parse(text.clone()).map_err(broken)?;
    if let Some(header) = emptied.get("channels").and_then(|channels| channels.get(name)?.span()) {
        let end = header.end + usize::from(text[header.end..].starts_with('\n'));
        text.replace_range(header.start..end, "");
    }
    Ok(text)
}

fn parse(text: &str) -> Result<DocumentMut, Refusal> {
    // The whole error would quote a line, which may hold a credential.
    text.parse().map_err(|error: toml_edit::TomlError| broken(error.message()))
}

fn broken(cause: impl std::fmt::Display) -> Refusal {
    Code::BadConfig.because(format!("cannot edit the config: {cause}")).hint("edit it by hand")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn names(text: &str) -> Vec<String> {
        let config: Config = toml::from_str(text).unwrap();
        config.channels.into_keys().map(|name| name.0).collect()
    }

    #[test]
    fn edits_keep_comments_and_other_channels_however_they_are_written() {
        let entry = ChannelEntry::new(ChannelKind::Slack, Some("http://127.0.0.1/new".into()));
        let configs = [
            "# mine\n[channels.old]\nkind = 'desktop'\n\n[server]\n# last\n",
            "\u{feff}# mine\r\n[channels.old]\r\nkind = 'desktop'\r\n# last\r\n",
            "# mine\n[channels]\nold = { kind = 'desktop' }\n# last\n",
            "# mine\n[channels]\nold.kind = 'desktop'\n# last\n",
            "# mine\nchannels = { old = { kind = 'desktop' } }\n# last\n",
            "# mine\n[channels.old]\nkind = 'desktop'\n[channels.old.quiet_hours]\n\
             start = '22:00'\nend = '07:00'\ntime_zone = 'UTC'\n[server]\n# last\n",
        ];
        for config in configs {
            let added = with_channel(config, "new", &entry).unwrap();
            assert_eq!(names(&added), ["new", "old"], "{added}");
            assert!(with_channel(&added, "new", &entry).is_err());
            let removed = without_channel(&added, "old", ChannelKind::Desktop).unwrap();
            assert_eq!(names(&removed), ["new"], "{removed}");
            assert!(removed.contains("# mine") && removed.contains("# last"), "{removed}");
        }
    }
}
