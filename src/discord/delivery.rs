//! Getting an answer to those who may see it, and to nobody else.

use std::time::Duration;

use serenity::Error;
use serenity::all::{Builder, CreateInteractionResponse, Http, HttpError, InteractionId, Message, UserId};
use tokio::time::timeout;

use super::handler::describe;
use super::outgoing::Outgoing;
use crate::commands::Audience;
use crate::report::markup::Line;

/// Discord allows three seconds for a first response, its journey included.
const PATIENCE: Duration = Duration::from_millis(800);
/// Replying to a message needs Read Message History.
const CANNOT_REPLY: isize = 160_002;

/// An interaction that awaits its response.
pub(super) struct Pending<'a> {
    pub id: InteractionId,
    pub token: &'a str,
    /// Whether only its sender will see the response.
    pub is_private: bool,
    /// Whether the response takes the place of the message that was clicked.
    pub replaces: bool,
}

pub(super) async fn answer_message(http: &Http, message: &Message, outgoing: Outgoing) -> Result<(), Error> {
    let author = message.author.id;
    let public = match outgoing.audience {
        Audience::Asker if message.guild_id.is_some() => {
            Outgoing::notice(if send_directly(http, author, &outgoing).await {
                "Sent to you by direct message."
            } else {
                "**Not sent.** Your direct messages are closed to me. The slash command shows it to you alone."
            })
        }
        Audience::Hidden { asker, .. } => whisper(http, asker.then_some(author), outgoing).await,
        _ => outgoing,
    };
    let sent = message.channel_id.send_message(http, public.clone().message(Some(message))).await;
    if matches!(&sent, Err(Error::Http(HttpError::UnsuccessfulRequest(response))) if response.error.code == CANNOT_REPLY)
    {
        return message.channel_id.send_message(http, public.message(None)).await.map(drop);
    }
    sent.map(drop)
}

impl Pending<'_> {
    pub async fn answer(&self, http: &Http, answer: impl Future<Output = Outgoing>) -> Result<(), Error> {
        let mut answer = std::pin::pin!(answer);
        let (outgoing, is_deferred) = match timeout(PATIENCE, &mut answer).await {
            Ok(outgoing) => (outgoing, false),
            Err(_) => {
                let deferral = if self.replaces {
                    CreateInteractionResponse::Acknowledge
                } else {
                    Outgoing::deferral(self.is_private)
                };
                // The answer is awaited even if deferring fails, or its place would be freed while it still runs.
                let (deferred, outgoing) =
                    tokio::join!(deferral.execute(http, (self.id, self.token)), answer);
                deferred.map(|()| (outgoing, true))?
            }
        };
        let shown = match outgoing.audience {
            Audience::Channel => return self.respond(http, outgoing, is_deferred).await,
            _ if !self.is_private => {
                Outgoing::notice("That is for your eyes only, so it cannot be shown here.")
            }
            Audience::Hidden { asker: false, .. } => {
                Outgoing::notice("Rolled blind. Only the game master can see it.")
            }
            _ => outgoing.clone(),
        };
        let responded = self.respond(http, shown, is_deferred).await;
        if let Audience::Hidden { .. } = outgoing.audience {
            whisper(http, None, outgoing).await.follow_up().execute(http, (None, self.token)).await?;
        }
        responded
    }

    async fn respond(&self, http: &Http, outgoing: Outgoing, is_deferred: bool) -> Result<(), Error> {
        match (is_deferred, self.replaces) {
            (false, false) => outgoing.response(self.is_private).execute(http, (self.id, self.token)).await,
            (false, true) => outgoing.update().execute(http, (self.id, self.token)).await,
            (true, true) if outgoing.is_refusal => {
                outgoing.follow_up().execute(http, (None, self.token)).await.map(drop)
            }
            (true, _) => outgoing.edit().execute(http, self.token).await.map(drop),
        }
    }
}

/// Sends a hidden roll to `roller` and its game master. Gives what the channel is told.
async fn whisper(http: &Http, roller: Option<UserId>, outgoing: Outgoing) -> Outgoing {
    let Audience::Hidden { master, notice, buttons, .. } = outgoing.audience.clone() else { return outgoing };
    let mut lines = vec![notice];
    for user in roller.into_iter().chain(master.map(UserId::new)) {
        if !send_directly(http, user, &outgoing).await {
            lines.push(
                Line::small()
                    .plain("No direct message could be sent to ")
                    .player(user.get())
                    .plain(", who can press Show me"),
            );
        }
    }
    Outgoing::of_lines(lines, buttons)
}

/// Says whether it arrived.
async fn send_directly(http: &Http, user: UserId, outgoing: &Outgoing) -> bool {
    let sent = user.direct_message(http, outgoing.clone().message(None)).await;
    sent.inspect_err(|error| tracing::info!("could not send a direct message: {}", describe(error))).is_ok()
}
