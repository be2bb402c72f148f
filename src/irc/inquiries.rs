//! What the bot has asked the server and waits to hear: whose account a nick has, and whether a whisper arrived.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use irc_proto::Command;
use tokio::sync::oneshot;

use super::numerics::{END_OF_WHOIS, TRY_AGAIN, UNKNOWN_COMMAND, WHOIS_ACCOUNT, WHOIS_USER, is_refusal};
use super::roster::{PersonId, Roster};
use super::session::Errand;
use super::wire::Received;

/// After this, a person counts as logged out, and a whisper as lost.
const PATIENCE: Duration = Duration::from_secs(30);
/// The recipient may be on another server, whose refusal comes after the `PONG` of the bot's own.
const CROSSING_TIME: Duration = Duration::from_millis(400);

#[derive(Default)]
pub(super) struct Inquiries {
    /// By the folded nick that was asked about.
    whois: HashMap<String, Whois>,
    /// By the token of the `PING` that follows each. A refusal would come about as soon as its `PONG`.
    whispers: HashMap<String, Whisper>,
    whispered: u64,
}

struct Whois {
    since: Instant,
    waiting: Vec<(PersonId, oneshot::Sender<()>)>,
    mask: Option<String>,
    account: Option<String>,
}

struct Whisper {
    since: Instant,
    answered: Option<Instant>,
    nick: String,
    done: oneshot::Sender<()>,
}

impl Inquiries {
    /// `None` if the answer is known, or on its way.
    pub fn whois(&mut self, person: PersonId, done: oneshot::Sender<()>, roster: &Roster) -> Option<Command> {
        let nick = &roster.person(person).filter(|_| roster.needs_whois(person))?.nick;
        let new = || Whois { since: Instant::now(), waiting: Vec::new(), mask: None, account: None };
        let whois = self.whois.entry(roster.features.fold(nick)).or_insert_with(new);
        whois.waiting.push((person, done));
        (whois.waiting.len() == 1).then(|| Command::WHOIS(None, nick.clone()))
    }

    /// Gives the `PING` to send after it.
    pub fn whisper(&mut self, folded_nick: String, done: oneshot::Sender<()>) -> Command {
        self.whispered += 1;
        let token = format!("whisper{}", self.whispered);
        self.whispers.insert(
            token.clone(),
            Whisper { since: Instant::now(), answered: None, nick: folded_nick, done },
        );
        Command::PING(token, None)
    }

    /// Gives the questions to ask again, about people who have changed their nick meanwhile.
    pub fn apply(&mut self, received: &Received, roster: &mut Roster) -> Vec<Errand> {
        if let Command::PONG(first, second) = &received.message.command
            && let Some(whisper) = self.whispers.get_mut(second.as_ref().unwrap_or(first))
        {
            whisper.answered = Some(Instant::now());
        }
        let Some((number, words)) = received.numeric() else { return Vec::new() };
        let nick = roster.features.fold(words.first().unwrap_or(&""));
        match (number, &words[..], self.whois.get_mut(&nick)) {
            (WHOIS_USER, [_, user, host, ..], Some(whois)) => whois.mask = Some(format!("{user}@{host}")),
            (WHOIS_ACCOUNT, [_, account, _], Some(whois)) => whois.account = Some((*account).to_owned()),
            (END_OF_WHOIS, ..) => {
                return self.whois.remove(&nick).map_or(Vec::new(), |whois| whois.settle(&nick, roster));
            }
            (TRY_AGAIN | UNKNOWN_COMMAND, ["WHOIS", ..], _) => self.give_up_whois(Duration::ZERO, roster),
            // ngIRCd has the nick only at the end of its sentence.
            _ if is_refusal(number) => {
                let last =
                    roster.features.fold(words.last().and_then(|text| text.rsplit(' ').next()).unwrap_or(""));
                self.whispers.retain(|_, whisper| whisper.nick != nick && whisper.nick != last)
            }
            _ => {}
        }
        Vec::new()
    }

    /// Settles what only time can.
    pub fn tick(&mut self, roster: &mut Roster) {
        let has_arrived =
            |whisper: &Whisper| whisper.answered.is_some_and(|at| at.elapsed() >= CROSSING_TIME);
        self.whispers
            .extract_if(|_, whisper| has_arrived(whisper))
            .for_each(|(_, whisper)| _ = whisper.done.send(()));
        self.whispers.retain(|_, whisper| whisper.since.elapsed() < PATIENCE);
        self.give_up_whois(PATIENCE, roster);
    }

    fn give_up_whois(&mut self, age: Duration, roster: &mut Roster) {
        for (_, whois) in self.whois.extract_if(|_, whois| whois.since.elapsed() >= age) {
            whois.waiting.iter().for_each(|(person, _)| roster.set_account(*person, None));
        }
    }
}

impl Whois {
    /// The answer is about whoever has the nick now, who need not be the one that was asked about.
    fn settle(self, nick: &str, roster: &mut Roster) -> Vec<Errand> {
        let mut again = Vec::new();
        for (id, done) in self.waiting {
            match roster.person(id).map(|person| &person.stranger) {
                Some(None) if roster.find(nick) != Some(id) => again.push(Errand::Whois(id, done)),
                Some(Some(mask)) if self.mask.as_ref() != Some(mask) => roster.set_account(id, None),
                _ => roster.set_account(id, self.account.as_deref()),
            }
        }
        again
    }
}
