//! Hides heeler's store and config from one process tree, in a mount namespace of its own.
//!
//! Landlock could not do this: it only lists what is allowed, so hiding a folder would forbid new
//! files in every folder above it.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use heeler_home::Home;
use rustix::fd::AsRawFd;
use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind, mount_change, mount_remount,
};
use rustix::process::{getgid, getuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// The command will see nothing of the home's private folder but `files`. It fails to start where
/// the system allows no namespace.
///
/// The calling process must have one thread.
#[expect(unsafe_code, reason = "only the child itself can enter a namespace")]
pub fn shield(command: &mut Command, home: &Home, files: PathBuf) {
    let home = home.clone();
    let in_child = move || {
        // SAFETY: neither flag touches the table of file descriptors.
        enter(|flags| Ok(unsafe { unshare_unsafe(flags) }?))?;
        hide(&home, &files)
    };
    // SAFETY: with no other thread at the fork, the child finds no lock held.
    unsafe { command.pre_exec(in_child) };
}

fn enter(unshare: impl Fn(UnshareFlags) -> io::Result<()>) -> io::Result<()> {
    let (user, group) = (getuid(), getgid());
    if user.is_root() {
        // In a user namespace root would lose its hold on other users' files.
        unshare(UnshareFlags::NEWNS)?;
    } else if would_break_ssh() {
        return Err(io::ErrorKind::Unsupported.into());
    } else {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{0} {0} 1", user.as_raw()))?;
        fs::write("/proc/self/gid_map", format!("{0} {0} 1", group.as_raw()))?;
    }
    Ok(mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?)
}

/// In a user namespace root's files seem to be nobody's, and ssh refuses to include such a file.
fn would_break_ssh() -> bool {
    fs::read_dir("/etc/ssh/ssh_config.d").is_ok_and(|mut included| included.next().is_some())
}

fn hide(home: &Home, files: &Path) -> io::Result<()> {
    fs::create_dir_all(files)?;
    let own = fs::File::open(files)?;
    mount("heeler", home.private(), "tmpfs", MountFlags::empty(), c"mode=700")?;
    fs::create_dir_all(files)?;
    mount_bind(format!("/proc/self/fd/{}", own.as_raw_fd()), files)?;
    fs::write(home.shield_sign(), "")?;
    mount_remount(home.private(), MountFlags::RDONLY, "")?;

    // Only a file that exists can be covered, and the agent must not be the one to make it.
    let config = home.config_file();
    if !config.exists() {
        fs::create_dir_all(&home.config)?;
        // The user may be saving it at this very moment.
        fs::File::options().append(true).create(true).open(&config)?;
    }
    Ok(mount_bind(home.shield_sign(), config)?)
}
