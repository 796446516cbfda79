//! What an attempt needs of a process, and how such a process is started.

use std::path::PathBuf;
use std::{fs, io};

use heeler_core::agent::{Failure, FailureClass, Spec};
use heeler_core::api::Environment;
use heeler_core::id::Owner;

use super::Shared;
use super::paths::resolve;
use crate::adapter::{self, FILES, HEELER, Launch, Reuse, Surroundings};
use crate::keeper::{Folder, Job, Link};

/// With these, git in a worktree would work on the user's checkout.
const NAME_THE_CHECKOUT: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub struct Plan {
    pub owner: Owner,
    pub launch: Launch,
    directory: PathBuf,
    environment: Environment,
    shielded: bool,
}

impl Plan {
    pub fn new(shared: &Shared, owner: Owner, spec: &Spec) -> Result<Self, Failure> {
        let home = &shared.home;
        let environment = home.environment(owner).map_err(|error| {
            let cause = format!("the environment of {owner} cannot be read ({error})");
            FailureClass::Refused.because(format!("{cause}; resume it to give it a new one"))
        })?;
        let private = [&*home.private(), &*home.config_file()];
        let around = Surroundings { environment: &environment, private: &private };
        let mut launch =
            adapter::launch(spec, &around).map_err(|why| FailureClass::Refused.because(why))?;
        // A background session has nobody to share with.
        if spec.alone || matches!(owner, Owner::Session(_)) {
            launch.reuse = Reuse::Never;
        }
        Ok(Self {
            owner,
            launch,
            directory: spec.directory.clone(),
            environment,
            shielded: spec.shielded,
        })
    }

    /// A set-up is the user's own command, so no shield keeps it from `sudo`.
    pub fn for_errand(shared: &Shared, owner: Owner, directory: PathBuf) -> io::Result<Self> {
        let environment = shared.home.environment(owner)?;
        Ok(Self { owner, launch: crate::exec::launch(), directory, environment, shielded: false })
    }

    /// A process started for one of them is as good for the other.
    pub fn matches(&self, other: &Self) -> bool {
        // An agent that holds several conversations at once is told each one's directory.
        let is_placed = self.launch.reuse == Reuse::AtOnce || self.directory == other.directory;
        self.owner == other.owner
            && is_placed
            && self.shielded == other.shielded
            && self.launch == other.launch
            && self.environment == other.environment
    }

    pub fn start(&self, shared: &Shared) -> io::Result<Link> {
        let folder = Folder::create(&shared.home, self.owner)?;
        let link = self
            .write_files(&folder)
            .and_then(|()| Link::start(folder.clone(), self.owner, &self.job(shared, &folder)));
        link.inspect_err(|_| folder.remove())
    }

    fn write_files(&self, folder: &Folder) -> io::Result<()> {
        self.launch.files.iter().try_for_each(|(name, content)| {
            let path = folder.files().join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, content)
        })
    }

    fn job(&self, shared: &Shared, folder: &Folder) -> Job {
        let files = folder.files();
        let fill = |text: &String| match &**text {
            HEELER => shared.heeler.to_string_lossy().into(),
            _ => text.replace(FILES, &files.to_string_lossy()),
        };
        let mut environment = self.environment.clone();
        if self.directory.starts_with(resolve(&shared.home.worktrees())) {
            environment.retain(|name, _| !NAME_THE_CHECKOUT.contains(&name.as_str()));
        }
        for (name, value) in &self.launch.variables {
            match value {
                Some(value) => environment.insert(name.clone(), fill(value)),
                None => environment.remove(name),
            };
        }
        Job {
            home: shared.home.clone(),
            heeler: shared.heeler.clone(),
            command: self.launch.command.iter().map(fill).collect(),
            directory: self.directory.clone(),
            shield: self.shielded.then_some(files),
            tethered: shared.is_tethered,
            environment,
        }
    }
}
