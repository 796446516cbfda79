//! The daemon's end of a keeper.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net;
use std::process::Stdio;
use std::time::Duration;

use heeler_core::id::Owner;
use heeler_home::Home;
use serde::Serialize;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::time::timeout;

use super::frame::{Buffer, FAREWELL, Kind, NO_ROOM, READ_ON, is_passing};
use super::spool::Reader;
use super::{Folder, Job, Tag, VERSION, tree};
use crate::os::{self, Mark};

/// A keeper takes longer to greet only if it is stopped, or the disk is full.
const GREETING: Duration = Duration::from_secs(5);
const ENDING: Duration = Duration::from_secs(2);

/// Dropping it ends nothing: the keeper takes that for the daemon's death.
pub struct Link {
    pub folder: Folder,
    pub tag: Tag,
    pub spool: Reader,
    /// `None` once the keeper is gone.
    stream: Option<UnixStream>,
    unsent: Buffer,
    last_word: u8,
}

impl Link {
    /// Starts a keeper, which starts the job only once this link is awaited.
    pub fn start(folder: Folder, owner: Owner, job: &Job) -> io::Result<Self> {
        File::create(folder.spool())?;
        // Listening from before the keeper runs until it is gone, the socket tells if it lives.
        let listener = net::UnixListener::bind(folder.socket()?.path())?;
        let stream = connect(&folder)?;

        let mut command = tokio::process::Command::new(&job.heeler);
        command.arg("keeper").arg(folder.path()).current_dir("/");
        command.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(Stdio::null());
        let child = command.spawn()?;
        let keeper = child.id().and_then(os::process).ok_or(ErrorKind::NotFound)?.identity;
        let tag = Tag { version: VERSION, owner, keeper, mark: Mark::new() };
        folder.write_tag(&tag)?;

        let mut link = Self::new(folder, tag, Some(stream));
        link.unsent.push(Kind::Job, 0, &serde_json::to_vec(job)?);
        Ok(link)
    }

    /// Takes over a keeper, live or dead, whose spool then holds all that earlier daemons sent.
    /// A folder that is of no use is cleared away.
    pub async fn adopt(home: &Home, folder: Folder) -> io::Result<Option<Self>> {
        let tag = match folder.tag() {
            Ok(tag) => tag,
            Err(error) if is_absent(&error) => {
                folder.remove();
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let stream = match connect(&folder) {
            Ok(stream) => Some(stream).filter(|_| tag.version == VERSION),
            Err(error) if is_absent(&error) => None,
            Err(error) => return Err(error),
        };
        let mut link = Self::new(folder, tag, stream);
        if tag.version != VERSION {
            link.sweep(home).await;
            link.folder.remove();
            return Ok(None);
        }
        timeout(GREETING, link.changed()).await.ok();
        Ok(Some(link))
    }

    fn new(folder: Folder, tag: Tag, stream: Option<UnixStream>) -> Self {
        let spool = Reader::new(folder.spool());
        Self { folder, tag, spool, stream, unsent: Buffer::default(), last_word: READ_ON }
    }

    /// The whole spool, whatever has been read of it.
    pub fn history(&self) -> Reader {
        Reader::new(self.folder.spool())
    }

    pub fn is_alive(&self) -> bool {
        self.stream.is_some()
    }

    /// The keeper cannot spool, so its agent is held up.
    pub fn lacks_room(&self) -> bool {
        self.is_alive() && self.last_word == NO_ROOM
    }

    pub fn note(&mut self, note: &impl Serialize) {
        self.send_json(Kind::Note, note);
    }

    pub fn census(&mut self, note: &impl Serialize) {
        self.send_json(Kind::Census, note);
    }

    fn send_json(&mut self, kind: Kind, body: &impl Serialize) {
        self.unsent.push(kind, 0, &serde_json::to_vec(body).expect("notes are JSON"));
    }

    /// Reaches the agent once, however often it is sent. Numbers must rise.
    pub fn input(&mut self, number: u64, lines: &[String]) {
        if !lines.is_empty() {
            self.unsent.push(Kind::Input, number, (lines.join("\n") + "\n").as_bytes());
        }
    }

    /// Ends the tree. The exit comes through the spool.
    pub fn stop(&mut self) {
        self.unsent.push(Kind::Stop, 0, &[]);
    }

    /// Sends what is due, until the spool has grown or the keeper is gone. Safe to cancel.
    pub async fn changed(&mut self) {
        while let Some(stream) = &self.stream {
            // A keeper that cannot be written to is gone, which the read will show.
            let is_full = self.unsent.flush(Sink(stream)).is_err_and(|error| is_passing(&error));
            let mut words = [0; 1024];
            match stream.try_read(&mut words) {
                Ok(count @ 1..) => {
                    self.last_word = words[count - 1];
                    return;
                }
                Err(error) if is_passing(&error) => {
                    let both = Interest::READABLE | Interest::WRITABLE;
                    stream.ready(if is_full { both } else { Interest::READABLE }).await.ok();
                }
                _ => self.stream = None,
            }
        }
    }

    /// Returns when the keeper and its tree are gone, by force if need be. The spool stays.
    pub async fn end(&mut self, home: &Home) {
        self.unsent.push(Kind::End, 0, &[]);
        let gone = async {
            while self.is_alive() {
                self.changed().await;
            }
        };
        timeout(ENDING, gone).await.ok();
        if self.last_word != FAREWELL {
            self.sweep(home).await;
        }
    }

    async fn sweep(&mut self, home: &Home) {
        let (home, tag) = (home.clone(), self.tag);
        tokio::task::spawn_blocking(move || tree::sweep(&home, &tag)).await.ok();
        self.stream = None;
    }
}

/// Not awaited: hundreds of adoptions would each hold a second descriptor meanwhile. A keeper that
/// ends just now fails the first read instead.
fn connect(folder: &Folder) -> io::Result<UnixStream> {
    let stream = net::UnixStream::connect(folder.socket()?.path())?;
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}

/// Missing, cut short by a crash, or with nobody listening any more.
fn is_absent(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        NotFound
            | NotADirectory
            | InvalidData
            | UnexpectedEof
            | ConnectionRefused
            | ConnectionReset
    )
}

struct Sink<'a>(&'a UnixStream);

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;
    use std::pin::pin;

    use heeler_core::id::Stem;

    use super::*;

    #[tokio::test]
    async fn an_adoption_holds_only_its_socket_and_outlives_the_keeper() {
        let root = tempfile::tempdir().unwrap();
        let home = Home::at(&root.path().canonicalize().unwrap());
        home.create().unwrap();
        let owner = Owner::Session(Stem::new(1));
        let folder = Folder::create(&home, owner).unwrap();
        let keeper = os::Identity { pid: 0, start: 0 };
        folder.write_tag(&Tag { version: VERSION, owner, keeper, mark: None }).unwrap();
        let listener = net::UnixListener::bind(folder.socket().unwrap().path()).unwrap();

        let mut adoption = pin!(Link::adopt(&home, folder.clone()));
        assert!(timeout(Duration::ZERO, &mut adoption).await.is_err());
        let descriptors = fs::read_dir("/proc/self/fd").unwrap().flatten();
        let mut held = descriptors.flat_map(|descriptor| fs::read_link(descriptor.path()));
        assert_eq!(held.find(|path| path.starts_with(&home.state)), None);

        drop(listener);
        assert!(!adoption.await.unwrap().unwrap().is_alive());
    }
}
