//! Whoever has sent a message, and the way back to them.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::roster::{PersonId, host};
use super::session::{Errand, IrcSession, Recipient};
use super::text::{LEAD, Layout, UNSEEN, typed};
use super::wire::Received;
use crate::chat::{Delivered, Formatter, Heard, Rendered, Responder, Sent, after_name};
use crate::error::Result;
use crate::framework::{Caller, Capabilities, Files, Host, Upload};
use crate::ids::{ChannelId, ServerId, UserId};
use crate::report::markup::Line;

/// A channel is its own server, since that is as far as an operator's rights go.
const CAPABILITIES: Capabilities = Capabilities {
    has_other_players: true,
    has_buttons: false,
    files: Files::Never,
    has_unforeseeable_ids: false,
    keeps_history: true,
    manager: "channel operator",
    server: "a channel",
};

const CUT: &str =
    "Not done. This fills a whole line, so IRC may have cut off its end. Shorten it, or `!save` it in parts.";

struct Speaker {
    session: Arc<IrcSession>,
    person: PersonId,
    is_stranger: bool,
    is_guest: bool,
    /// `None` in private.
    channel: Option<String>,
    caller: Caller,
}

/// Gives a `PRIVMSG` to the bot, unless it is a Teosel's, an old one played back, or not for the whole of a channel.
pub(super) fn hear(session: &Arc<IrcSession>, received: &Received, target: &str, text: &str) -> Option<()> {
    let (nick, mask) = received.sender().filter(|_| received.tag("batch").is_none())?;
    let text = typed(text)?;
    let mut roster = session.roster.lock();
    let channel = roster.channel(target).map(|_| roster.identity("channel", target));
    if roster.is_own(nick) || channel.is_none() && !roster.is_own(target) {
        return None;
    }
    let member = roster.find(nick);
    let person = member.or_else(|| roster.admit_stranger(nick, &mask))?;
    if roster.features.tags_accounts {
        roster.set_account(person, received.tag("account"));
    }
    let guest = roster.person(person)?.guest();
    let addressed = after_name(&text, &[&roster.own_nick]);
    let heard = Heard {
        sender: if member.is_some() { guest } else { UserId(roster.identity("host", host(&mask)).id) },
        server: channel.as_ref().map(|channel| ServerId(channel.id)),
        text: addressed.unwrap_or(&text).to_owned(),
        is_addressed: addressed.is_some(),
        fault: received.is_full.then_some(CUT),
    };
    drop(roster);
    let mut speaker = Speaker {
        session: session.clone(),
        person,
        is_stranger: member.is_none(),
        is_guest: true,
        channel: channel.as_ref().map(|_| target.to_owned()),
        caller: Caller {
            name: nick.to_owned(),
            server: heard.server,
            is_private: channel.is_none(),
            ..Caller::default()
        },
    };
    session.bot.hear(heard, async move {
        let identity = speaker.session.identify(speaker.person).await?;
        let user = UserId(speaker.session.bot.claim(identity).await?);
        let channel = match channel {
            Some(channel) => speaker.session.bot.claim(channel).await?,
            None => user.0,
        };
        (speaker.caller.user, speaker.caller.channel, speaker.is_guest) =
            (user, ChannelId(channel), user == guest);
        Some(speaker)
    });
    Some(())
}

impl Drop for Speaker {
    fn drop(&mut self) {
        if self.is_stranger {
            self.session.update(|roster| roster.remove(self.person));
        }
    }
}

impl Speaker {
    fn layout<T>(&self, work: impl FnOnce(Layout) -> T) -> T {
        work(Layout {
            roster: &self.session.roster.lock(),
            channel: self.channel.as_deref(),
            caller: self.person,
        })
    }

    fn recipient(&self) -> Recipient {
        self.channel.clone().map_or(Recipient::Person(self.person), Recipient::Channel)
    }

    /// One line at a time, so that a long reply takes turns with other players' replies.
    async fn say<'a>(&self, recipient: Recipient, lead: &str, lines: impl Iterator<Item = &'a str>) -> Sent {
        for line in lines {
            if !self.session.run(|done| Errand::Say(recipient.clone(), format!("{lead}{line}"), done)).await {
                return Err("the connection or the recipient has gone".to_owned());
            }
        }
        Ok(Delivered::Whole)
    }
}

impl Host for Speaker {
    fn capabilities(&self) -> &Capabilities {
        &CAPABILITIES
    }

    fn file(&self, _: &str) -> Result<Option<Upload>> {
        Ok(None)
    }

    fn is_manager(&self) -> Result<bool> {
        let roster = self.session.roster.lock();
        let modes = self.channel.as_ref().and_then(|name| roster.channel(name)?.members.get(&self.person));
        Ok(modes.is_some_and(|modes| roster.features.is_operator(modes)))
    }

    fn guest_warning(&self) -> Option<&str> {
        self.is_guest.then_some(match self.is_stranger {
            true => "But it is not kept: log in to a services account, or join one of my channels.",
            false => "You are not logged in to services, so this lasts only while you stay connected and in my channels.",
        })
    }

    fn player_named(&self, word: &str) -> Option<UserId> {
        let person = self.session.roster.lock().find(word.strip_prefix('@').unwrap_or(word))?;
        let identity = Handle::current().block_on(self.session.identify(person))?;
        self.session.bot.claim_blocking(&identity).map(UserId)
    }

    fn mention(&self, player: UserId) -> String {
        self.layout(|layout| format!("@{}", layout.name(player)))
    }
}

impl Formatter for Speaker {
    fn format(&self, lines: &[Line]) -> String {
        self.layout(|layout| layout.format(lines))
    }

    fn length(&self, text: &str) -> usize {
        self.layout(|layout| layout.length(text))
    }

    fn max_length(&self) -> usize {
        self.layout(|layout| layout.max_length())
    }
}

impl Responder for Speaker {
    fn caller(&self) -> &Caller {
        &self.caller
    }

    fn formatter(&self) -> &dyn Formatter {
        self
    }

    fn names_caller(&self) -> bool {
        true
    }

    async fn reply(&self, message: &Rendered) -> Sent {
        let lead =
            if self.caller.is_private { LEAD.to_owned() } else { format!("{LEAD}{}: ", self.caller.name) };
        self.say(self.recipient(), &lead, message.content.lines()).await
    }

    async fn call(&self, _: UserId, message: &Rendered) -> Sent {
        self.say(self.recipient(), LEAD, message.content.replace(UNSEEN, "").lines()).await
    }

    async fn send_directly(&self, to: UserId, message: &Rendered) -> Sent {
        let person = match to == self.caller.user {
            true => self.person,
            false => self
                .session
                .locate(to, self.channel.as_deref().unwrap_or_default())
                .await
                .ok_or("they are not here")?,
        };
        let mut lines = message.content.lines();
        let first = format!("{LEAD}{}", lines.next().unwrap_or_default());
        if !self.session.run(|done| Errand::Whisper(person, first, done)).await {
            return Err("the server did not pass it on".to_owned());
        }
        self.say(Recipient::Person(person), LEAD, lines).await
    }
}
