//! Workspaces and their resources: the rules for `started` and `control`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Rules;
use super::dossier::Stage;
use crate::notice::{Audience, Category, Client, Notice, Subject};
use crate::time::Time;

const NAMES_SHOWN: usize = 5;
const MOST_RESOURCES: usize = 1000;

/// One that has work in it. Its `started` episode lasts as long as it does.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Workspace {
    /// The sessions, runs and resources that keep it going, each with a line about it. The
    /// workspace itself is among them from when it warms up.
    members: Vec<(Subject, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    Agent(String),
    Client(Client),
}

impl Rules {
    pub fn join(&mut self, path: PathBuf, member: Subject, line: String, now: Time) {
        self.note_work_in(&path, now);
        let known = self.workspaces.get(&path);
        if known.is_some_and(|known| known.members.iter().any(|(it, _)| *it == member)) {
            return;
        }
        let members = &mut self.workspaces.edit(path.clone()).members;
        members.push((member, line));
        let newest: Vec<_> = members.iter().rev().take(NAMES_SHOWN).map(|(_, it)| &**it).collect();
        let folder = path.file_name().unwrap_or(path.as_os_str());
        let (title, body) = (format!("Work started in {}", folder.display()), newest.join("\n"));
        self.raise(Notice::new(Subject::Workspace(path), Category::Started, title, body).opened());
    }

    pub(super) fn leave(&mut self, member: &Subject) {
        let holds = |workspace: &Workspace| workspace.members.iter().any(|(it, _)| it == member);
        let found = self.workspaces.iter().find(|(_, workspace)| holds(workspace));
        let Some(path) = found.map(|(path, _)| path.clone()) else { return };
        let members = &mut self.workspaces.edit(path.clone()).members;
        members.retain(|(it, _)| it != member);
        if members.is_empty() {
            self.close(path);
        }
    }

    fn close(&mut self, path: PathBuf) {
        self.workspaces.remove(&path);
        self.end(Subject::Workspace(path), Category::Started);
    }

    pub fn warm(&mut self, path: PathBuf, now: Time) {
        self.join(path.clone(), Subject::Workspace(path), "Warming up".into(), now);
    }

    /// An agent that stops its workspace has no more to do there, so no quiet minutes need pass.
    pub fn stop(&mut self, path: PathBuf, now: Time) {
        let inside = self.sessions().filter(|(_, it)| it.identity.workspace.starts_with(&path));
        for id in inside.map(|(id, _)| id).collect::<Vec<_>>() {
            self.sessions.save(&id);
            match self.sessions.jot(&id) {
                Some(dossier) if dossier.is_settling() => self.tell_ending(id, now),
                Some(dossier) => dossier.wound_up = dossier.stage != Stage::Idle,
                None => {}
            }
        }
        self.close(path);
    }

    /// `None` lets the resource go. False if there are too many resources for one more.
    pub fn drive(&mut self, name: &str, driver: Option<Driver>, path: &Path, now: Time) -> bool {
        let (key, subject) = (name.to_owned(), Subject::Resource(name.into()));
        let before = self.drivers.get(&key).cloned();
        if before == driver {
            return true;
        }
        self.leave(&subject);
        let Some(driver) = driver else { return self.drivers.remove(&key).is_some() };
        if before.is_none() && self.drivers.len() >= MOST_RESOURCES {
            return false;
        }
        let who = match &driver {
            Driver::Agent(agent) => {
                self.join(path.into(), subject.clone(), format!("{agent} drives {name}"), now);
                agent
            }
            Driver::Client(client) => client.name.as_deref().unwrap_or("Another client"),
        };
        if let Some(Driver::Client(displaced)) = before {
            let title = format!("{who} has taken over {name}");
            let notice = Notice::new(subject, Category::Control, title, String::new());
            self.raise(Notice { audience: Audience::Client(displaced), ..notice });
        }
        self.drivers.insert(key, driver);
        true
    }
}
