//! Reading what hooks have posted, and following the agents that they speak for.

use std::path::Path;
use std::{fs, io};

use futures_util::future::join_all;
use heeler_agents::hook::{Followed, Follower, Letter, News};
use heeler_core::Core;
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::session::watched::{REMEMBERED_SIGHTINGS, Sign};
use tokio::net::UnixDatagram;
use tokio::sync::{mpsc, oneshot, watch};

use crate::Daemon;

/// The daemon's handle on its [`Postman`].
#[derive(Clone)]
pub struct Post {
    pub followed: Followed,
    /// Changes when the user goes away or comes back.
    pub presence: watch::Sender<()>,
    catch_ups: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

/// Callers of [`Post::catch_up`] that wait.
pub struct CatchUps(mpsc::UnboundedReceiver<oneshot::Sender<()>>);

/// There is one, so letters keep their order.
pub struct Postman {
    daemon: Daemon,
    follower: Follower,
}

impl Post {
    pub fn new() -> (Self, CatchUps) {
        let (catch_ups, receiver) = mpsc::unbounded_channel();
        let post =
            Self { followed: Followed::default(), presence: watch::Sender::new(()), catch_ups };
        (post, CatchUps(receiver))
    }

    /// Returns once the core has every letter that was posted before.
    pub async fn catch_up(&self) {
        let (done, caught_up) = oneshot::channel();
        self.catch_ups.send(done).ok();
        caught_up.await.ok();
    }
}

impl Postman {
    /// Returns once the letters that waited are read, so that no caller is taken for the user
    /// because its agent is not yet known.
    pub async fn start(daemon: Daemon, catch_ups: CatchUps) -> io::Result<()> {
        let bell = UnixDatagram::from_std(daemon.home.hang_bell()?)?;
        let mut postman = Self { follower: Follower::new(daemon.post.followed.clone()), daemon };
        let known = postman.daemon.mailbox.read(Core::watched_processes).await;
        for (session, process) in known.unwrap_or_default() {
            postman.follower.follow(session, &process);
        }
        postman.read_letters().await;
        tokio::spawn(postman.run(bell, catch_ups));
        Ok(())
    }

    async fn run(mut self, bell: UnixDatagram, CatchUps(mut catch_ups): CatchUps) {
        let mut ring = [0];
        loop {
            tokio::select! {
                _ = bell.recv(&mut ring) => self.read_letters().await,
                Some(done) = catch_ups.recv() => {
                    self.read_letters().await;
                    done.send(()).ok();
                }
                all = self.follower.next() => for news in all {
                    self.pass_on(news).await;
                },
            }
        }
    }

    /// A letter is deleted only once it is committed.
    async fn read_letters(&mut self) {
        for bundle in self.daemon.home.letters().chunks(REMEMBERED_SIGHTINGS) {
            let letters = bundle.iter().filter_map(|letter| open(letter)).collect();
            if !self.deliver(letters).await {
                return;
            }
            bundle.iter().for_each(|letter| _ = fs::remove_file(letter));
        }
    }

    async fn pass_on(&mut self, news: News) {
        // A turn or a process may have ended in good order, and a hook have said so just now.
        if matches!(news.1, Sign::Gone | Sign::Interrupted) {
            self.read_letters().await;
        }
        let watched = self.daemon.mailbox.read(Core::watched_processes).await.unwrap_or_default();
        if Follower::still_holds(&news) {
            let (process, sign) = news;
            let sessions = watched.into_iter().filter(|(_, its)| *its == process);
            self.deliver(
                sessions.map(|(session, _)| Letter::about(session, sign.clone())).collect(),
            )
            .await;
        }
    }

    /// Whether they are stored.
    async fn deliver(&mut self, letters: Vec<Letter>) -> bool {
        let commands = letters.into_iter().map(|Letter { sighting, environment }| {
            if let Some(process) = sighting.origin.as_ref().and_then(|it| it.process.as_ref()) {
                self.follower.follow(sighting.session, process);
            }
            let command = Command::Sighted(Box::new(sighting));
            self.daemon.mailbox.command_in(environment, Principal::System, command)
        });
        // Each is sent when it is first polled, which is in order.
        join_all(commands).await.iter().all(Result::is_ok)
    }
}

fn open(letter: &Path) -> Option<Letter> {
    let read = fs::read(letter).and_then(|json| Ok(serde_json::from_slice(&json)?));
    read.inspect_err(|error| tracing::warn!("cannot read {}: {error}", letter.display())).ok()
}
