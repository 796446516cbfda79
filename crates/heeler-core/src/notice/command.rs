//! The core's commands and queries for notices.

use super::{Address, Audience, Category, Hush, Notice, Recipient, RecipientId, Subject};
use crate::Core;
use crate::api::HushView;
use crate::authority::{Authority, Principal};
use crate::card::Tone;
use crate::id::TokenId;
use crate::refusal::{Code, Refusal};
use crate::time::Time;

const MOST_RECIPIENTS: usize = 100;

impl Core {
    /// Channels and devices.
    pub fn recipients(&self) -> Vec<Recipient> {
        self.outbox.recipients().cloned().collect()
    }

    /// What is snoozed or muted.
    pub fn hushes(&self, now: Time) -> Vec<HushView> {
        let hushes = self.outbox.hushes(now).into_iter();
        hushes.map(|(subject, hush)| HushView { subject, hush: Some(hush) }).collect()
    }

    pub(crate) fn register_device(
        &mut self,
        device: Recipient,
        by: Principal,
    ) -> Result<(), Refusal> {
        match self.outbox.recipient(&device.id) {
            Some(known) => check_is_device(known)?,
            None if self.outbox.recipients().count() >= MOST_RECIPIENTS => {
                let refusal = Code::TooLarge
                    .because(format!("there are {MOST_RECIPIENTS} devices and channels already"));
                return Err(refusal.hint("drop one first"));
            }
            None => {}
        }
        self.audit(by, "register a device", device.id.to_string(), None, "");
        self.outbox.register(Recipient { token: by.token(), ..device });
        self.follow_recipients();
        Ok(())
    }

    pub(crate) fn drop_device(&mut self, id: &RecipientId, by: Principal) -> Result<(), Refusal> {
        let device = self.known_recipient(id)?;
        check_is_device(device)?;
        let may_drop_any = by.authority() >= Authority::Manage || by == Principal::System;
        if !may_drop_any && device.token != by.token() {
            return Err(Code::Forbidden.because(format!("{by} did not register {id}")));
        }
        self.audit(by, "drop a device", id.to_string(), None, "");
        self.outbox.drop_devices(|device| device.id == *id);
        self.follow_recipients();
        Ok(())
    }

    pub(crate) fn drop_devices_of(&mut self, token: TokenId) {
        self.outbox.drop_devices(|device| device.token == Some(token));
        self.follow_recipients();
    }

    pub(crate) fn send_test(&mut self, id: RecipientId) -> Result<(), Refusal> {
        self.known_recipient(&id)?;
        self.outbox.revive(&id);
        let (title, body) = ("A test from heeler".into(), format!("Notices reach {id}."));
        let notice = Notice::new(Subject::Inbox, Category::Machine, title, body);
        self.rules.raise(Notice { tone: Tone::Info, audience: Audience::Test(id), ..notice });
        Ok(())
    }

    pub(crate) fn hush(&mut self, subject: Subject, hush: Option<Hush>) {
        self.outbox.hush(subject, hush, self.now);
    }

    fn known_recipient(&self, id: &RecipientId) -> Result<&Recipient, Refusal> {
        let unknown = || {
            Code::NotFound
                .because(format!("no channel or device is named `{id}`"))
                .hint("`heeler channel list` lists them")
        };
        self.outbox.recipient(id).ok_or_else(unknown)
    }
}

fn check_is_device(recipient: &Recipient) -> Result<(), Refusal> {
    if let Address::Channel(_) = recipient.address {
        let refusal = Code::BadInput.because(format!("`{}` is a channel", recipient.id));
        return Err(refusal.hint("change it in the config"));
    }
    Ok(())
}
