//! The daemon's API over the home's Unix socket.

mod attachment;
mod changes;
mod launch;
mod watch;

use std::cell::Cell;
use std::path::{Path, PathBuf};

use heeler_core::api::{Environment, GUEST_HEADER, Place, Route, ShowRun, ShowSession};
use heeler_core::id::Stem;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::run::RunView;
use heeler_core::session::SessionView;
use heeler_home::{Home, SocketPath};
use reqwest::Response;

pub use attachment::Attachment;
pub use changes::Changes;
pub use heeler_daemon::new_id;

use crate::error::cannot;

/// How many daemons one call outlives before it gives up.
const TRIES: u32 = 20;

#[derive(Clone)]
pub struct Client {
    home: Home,
    /// Read at the start, because an upgrade takes the running binary's name from it.
    program: PathBuf,
    /// A daemon that is not older than this client answered the last call.
    connected: Cell<bool>,
    guest: Option<Stem>,
}

/// Why a call has no reply.
enum Miss {
    /// No daemon took the call, so nothing was done.
    Absent,
    /// The daemon went away in the middle of the call.
    Lost,
    Refused(Refusal),
}

/// What an id names, for commands that take either.
pub enum Subject {
    Run(Box<RunView>),
    Session(Box<SessionView>),
}

impl Client {
    pub fn new(home: Home) -> Result<Self, Refusal> {
        let program = std::env::current_exe()
            .map_err(cannot("find heeler's own program", "run it by its full path"))?;
        Ok(Self { home, program, connected: Cell::new(false), guest: None })
    }

    /// A client with no more than an agent's authority.
    pub async fn for_guest(&self, guest: Stem) -> Result<Self, Refusal> {
        // A guest could not replace an older daemon.
        self.connect().await?;
        Ok(Self { guest: Some(guest), ..self.clone() })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// `None` if no daemon answers. Starts nothing.
    pub async fn call_if_there<R: Route>(&self, route: &R) -> Result<Option<R::Reply>, Refusal> {
        match self.exchange(route).await {
            Ok(reply) => Ok(Some(reply)),
            Err(Miss::Refused(refusal)) if refusal.code != Code::Unavailable => Err(refusal),
            Err(_) => Ok(None),
        }
    }

    /// Starts the daemon if there is none. The call takes effect at most once.
    pub async fn call<R: Route>(&self, route: &R) -> Result<R::Reply, Refusal> {
        self.retrying(false, async || self.exchange(route).await).await
    }

    /// For a call that is safe to repeat: sends it again if the daemon dies before it answers.
    pub async fn insist<R: Route>(&self, route: &R) -> Result<R::Reply, Refusal> {
        self.retrying(true, async || self.exchange(route).await).await
    }

    pub async fn subject(&self, id: &str, requests: bool) -> Result<Subject, Refusal> {
        match self.insist(&ShowRun { id: id.into(), requests }).await {
            Err(refusal) if refusal.code == Code::NotFound => {}
            run => return run.map(|run| Subject::Run(run.into())),
        }
        match self.insist(&ShowSession { id: id.into() }).await {
            Err(refusal) if refusal.code == Code::NotFound => Err(Code::NotFound
                .because(format!("no run or session has the id `{id}`"))
                .hint("`heeler runs` and `heeler ls --all` list them")),
            session => session.map(|session| Subject::Session(session.into())),
        }
    }

    /// This command's directory and environment.
    pub fn place(&self) -> Result<Place, Refusal> {
        let directory = std::env::current_dir()
            .map_err(cannot("read the current directory", "change to one that exists"))?;
        Ok(Place { directory, environment: self.environment() })
    }

    /// With `HEELER_HOME` absolute, so that an agent finds this daemon from any directory.
    pub fn environment(&self) -> Environment {
        let mut environment = environment();
        if self.home == Home::at(&self.home.state) {
            environment.insert("HEELER_HOME".into(), self.home.state.to_string_lossy().into());
        }
        environment
    }

    async fn retrying<T>(
        &self,
        repeatable: bool,
        attempt: impl AsyncFn() -> Result<T, Miss>,
    ) -> Result<T, Refusal> {
        for _ in 0..TRIES {
            self.connect().await?;
            match attempt().await {
                Ok(reply) => return Ok(reply),
                Err(Miss::Refused(refusal)) => return Err(refusal),
                Err(Miss::Lost) if !repeatable => {
                    // The next daemon finishes what this one left half done, such as an apply.
                    self.connected.set(false);
                    self.connect().await?;
                    break;
                }
                Err(Miss::Lost | Miss::Absent) => self.connected.set(false),
            }
        }
        Err(self.unavailable("the daemon ended before it answered, so this may or may not be done"))
    }

    async fn exchange<R: Route>(&self, route: &R) -> Result<R::Reply, Miss> {
        let body = self.post(route).await?.bytes().await.map_err(|_| Miss::Lost)?;
        serde_json::from_slice(&body).map_err(|error| Miss::Refused(unreadable(error)))
    }

    async fn post<R: Route>(&self, route: &R) -> Result<Response, Miss> {
        let socket = SocketPath::new(&self.home.socket()).map_err(|_| Miss::Absent)?;
        let http =
            heeler_notify::client_without_tls().no_proxy().unix_socket(socket.path()).build()?;
        let url = format!("http://localhost/api/{}", R::NAME);
        let mut request = http.post(url).json(route);
        if let Some(guest) = self.guest {
            request = request.header(GUEST_HEADER, guest.to_string());
        }
        let response = request.send().await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let refusal = serde_json::from_slice(&response.bytes().await?);
        Err(Miss::Refused(refusal.unwrap_or_else(|_| unreadable(status))))
    }

    fn unavailable(&self, cause: impl ToString) -> Refusal {
        Code::Unavailable.because(cause).hint(format!("see {}", self.home.log().display()))
    }
}

impl From<reqwest::Error> for Miss {
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() {
            // JSON holds only text, which a path need not be.
            let refusal = Code::BadInput.because("a path is not valid UTF-8");
            Self::Refused(refusal.hint("rename it, or work from another directory"))
        } else if error.is_connect() {
            Self::Absent
        } else {
            Self::Lost
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Refusal {
    Code::Unavailable
        .because(format!("cannot read the daemon's reply: {cause}"))
        .hint("if the daemon is newer than this command, upgrade heeler")
}

/// The variables of this process that are text.
pub fn environment() -> Environment {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect()
}
