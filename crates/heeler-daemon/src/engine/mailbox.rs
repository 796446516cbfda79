//! How other threads reach the engine.

use std::sync::mpsc::Sender;

use heeler_core::Core;
use heeler_core::api::Environment;
use heeler_core::authority::{Authority, Principal};
use heeler_core::command::Command;
use heeler_core::id::Owner;
use heeler_core::refusal::{Code, Refusal};
use tokio::sync::oneshot;

use super::Engine;

pub enum Message {
    Call(Box<Call>),
    /// Runs after the next commit, so that it sees nothing that is not stored.
    Read(Read),
    Exit,
}

pub type Read = Box<dyn FnOnce(&mut Engine) + Send>;
pub type Reply = oneshot::Sender<Result<(), Refusal>>;

pub struct Call {
    pub command: Command,
    pub by: Principal,
    /// For the agents of the command's owner, if the command is accepted.
    pub environment: Option<Environment>,
    pub reply: Option<Reply>,
}

#[derive(Clone)]
pub struct Mailbox(Sender<Message>);

impl Mailbox {
    pub fn new(sender: Sender<Message>) -> Self {
        Self(sender)
    }

    /// A command from heeler itself.
    pub fn tell(&self, command: Command) {
        self.send(Message::Call(Box::new(Call::own(command))));
    }

    /// For a caller that waits for no answer.
    pub fn tell_as(&self, by: Principal, command: Command) {
        self.send(Message::Call(Box::new(Call { by, ..Call::own(command) })));
    }

    /// Answers once the command's events are committed.
    pub async fn command(&self, by: Principal, command: Command) -> Result<(), Refusal> {
        let relief =
            (command.ends_work() && by.authority() >= Authority::Manage).then(|| command.clone());
        match (self.command_in(None, by, command).await, relief) {
            (Err(refusal), Some(command)) if refusal.code == Code::Store => {
                self.draw_on_reserve().await?;
                self.command_in(None, by, command).await
            }
            (result, _) => result,
        }
    }

    /// Gives the disk some of the room that was set aside, and has the store tried again.
    pub async fn draw_on_reserve(&self) -> Result<(), Refusal> {
        self.inspect(|engine| {
            engine.world.reserve.draw();
            engine.clock.retry_now();
            Ok(())
        })
        .await
    }

    pub async fn command_in(
        &self,
        environment: Option<Environment>,
        by: Principal,
        command: Command,
    ) -> Result<(), Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(Message::Call(Box::new(Call { command, by, environment, reply: Some(reply) })));
        answer.await.map_err(|_| stopped())?
    }

    pub async fn inspect<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Engine) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.send(Message::Read(Box::new(move |engine| _ = reply.send(read(engine)))));
        answer.await.map_err(|_| stopped())?
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Core) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        self.inspect(|engine| Ok(read(&engine.core))).await
    }

    /// Reads with the owner's work in memory, if there is any.
    pub async fn read_work<T: Send + 'static>(
        &self,
        owner: Owner,
        read: impl FnOnce(&Core) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        self.inspect(move |engine| {
            engine.load(owner)?;
            engine.core.linger(owner, super::now());
            Ok(read(&engine.core))
        })
        .await
    }

    pub fn exit(&self) {
        self.send(Message::Exit);
    }

    /// Once the engine has stopped, a reply's dropped sender tells the caller.
    fn send(&self, message: Message) {
        self.0.send(message).ok();
    }
}

fn stopped() -> Refusal {
    Code::Unavailable.because("the daemon is stopping").hint("try again")
}
