//! Turning what runners send into commands. The subject says who speaks, never the message.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_nats::Subscriber;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use heeler_core::agent::Attempt;
use heeler_core::authority::Principal;
use heeler_core::command::Command;
use heeler_core::id::Stem;
use heeler_core::refusal::Refusal;
use heeler_core::runner::{News, RunnerId, Word};
use heeler_core::text::Secrets;

use crate::Daemon;
use crate::nats::{self, Changes, Lasting, Letter, subject, unseal};

type Report = (Attempt, News<Changes>);

impl Daemon {
    pub(super) async fn hear_queries(&self, mut messages: Subscriber) -> Lasting {
        while let Some(message) = messages.next().await {
            // With any other address it could have the daemon publish where it may not itself.
            let own = subject::runner_in(&message.subject).map(|it| subject::inbox(it) + ".");
            let reply_to = message.reply.filter(|to| own.is_some_and(|own| to.starts_with(&own)));
            let word = unseal(&message.payload).and_then(|(life, query)| {
                let reply_to = reply_to.ok_or("it wants a reply outside its own inbox")?;
                Ok((life, Word::Query(query, reply_to.to_string())))
            });
            self.hear(&message.subject, word);
        }
        Err("its messages have stopped".into())
    }

    pub(super) async fn hear_presence(&self, mut messages: Subscriber) -> Lasting {
        while let Some(message) = messages.next().await {
            let word = unseal(&message.payload).map(|(life, it)| (life, Word::Present(it)));
            self.hear(&message.subject, word);
        }
        Err("its messages have stopped".into())
    }

    /// Returns once they are committed. Each runner's are taken in order.
    pub(super) async fn hear_reports(&self, letters: Vec<Letter<Report>>) -> nats::Result<()> {
        let mut by_runner = BTreeMap::<_, Vec<_>>::new();
        for Letter { subject, content } in letters {
            match (subject::runner_in(&subject), content) {
                (Some(name), Ok((life, report))) => {
                    by_runner.entry(RunnerId { name: name.into(), life }).or_default().push(report);
                }
                (_, content) => self.set_aside(&subject, content.err()),
            }
        }
        try_join_all(by_runner.into_iter().map(|(by, all)| self.take_reports(by, all))).await?;
        Ok(())
    }

    async fn take_reports(&self, runner: RunnerId, reports: Vec<Report>) -> Result<(), Refusal> {
        let mut words = Vec::new();
        for (attempt, news) in reports {
            let news = match news {
                News::Placed(placement) => News::Placed(placement),
                News::Report { position, events } => News::Report { position, events },
                News::Changed(Err(why)) => News::Changed(Err(why)),
                News::Changed(Ok(changes)) => {
                    News::Changed(self.take_changes(&runner, attempt, changes).await?)
                }
            };
            words.push(Word::About(attempt, news));
        }
        let RunnerId { name, life } = runner;
        self.mailbox.command(Principal::Runner(life), Command::Runner(name, words)).await
    }

    fn hear(&self, subject: &str, word: Result<(Stem, Word), String>) {
        match (subject::runner_in(subject), word) {
            (Some(name), Ok((life, word))) => self.tell_word(name.into(), life, word),
            (_, word) => self.set_aside(subject, word.err()),
        }
    }

    /// Without a reason, the fault is in the subject.
    fn set_aside(&self, subject: &str, why: Option<String>) {
        let why = Secrets::default().mask(why.as_deref().unwrap_or("that is no runner's name"));
        nats::log_set_aside(subject, &why);
        if let Some(name) = subject::runner_in(subject) {
            self.tell_word(name.into(), Stem::new(0), Word::Unreadable(why));
        }
    }

    fn tell_word(&self, name: Arc<str>, life: Stem, word: Word) {
        self.mailbox.tell_as(Principal::Runner(life), Command::Runner(name, vec![word]));
    }
}
