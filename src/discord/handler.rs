//! What the bot does with each event.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serenity::all::{
    Command, CommandInteraction, ComponentInteraction, Context, EventHandler, HttpError, Interaction,
    Message, MessageFlags, Ready, UserId,
};
use serenity::{Error, async_trait};

use super::asker::Asker;
use super::delivery::{Pending, answer_message};
use super::engine::Engine;
use super::outgoing::Outgoing;
use super::{buttons, slash, trigger};

pub(super) struct Handler {
    engine: Engine,
    own_id: OnceLock<UserId>,
    has_registered: AtomicBool,
}

#[async_trait]
impl EventHandler for Handler {
    async fn ready(&self, context: Context, ready: Ready) {
        self.own_id.get_or_init(|| ready.user.id);
        tracing::info!(name = ready.user.name, servers = ready.guilds.len(), "connected");
        if !self.has_registered.swap(true, Ordering::Relaxed)
            && let Err(error) = Command::set_global_commands(&context.http, slash::definitions()).await
        {
            self.has_registered.store(false, Ordering::Relaxed);
            tracing::error!("could not register the slash commands: {}", describe(&error));
        }
    }

    async fn message(&self, context: Context, message: Message) {
        if message.author.bot || message.webhook_id.is_some() {
            return;
        }
        let own_id = self.own_id.get().map(|id| id.get());
        let settings = self.engine.settings(message.guild_id).await;
        let Some(request) = trigger::request(&message.content, own_id, message.guild_id.is_none(), &settings)
        else {
            return;
        };
        let asker = Asker::of_message(&message);
        let outgoing = self.engine.answer(request, asker.clone(), &context.http).await;
        if outgoing.is_empty() {
            return;
        }
        let awaiting = outgoing.awaited_by;
        let sent = answer_message(&context.http, &message, outgoing).await;
        self.engine.settle(awaiting, sent.is_ok(), asker, &context.http).await;
        if let Err(error) = sent {
            tracing::warn!(channel = %message.channel_id, "could not answer a message: {}", describe(&error));
        }
    }

    async fn interaction_create(&self, context: Context, interaction: Interaction) {
        let (channel, answered) = match &interaction {
            Interaction::Command(command) => (command.channel_id, self.answer_slash(&context, command).await),
            Interaction::Component(click) => (click.channel_id, self.answer_click(&context, click).await),
            Interaction::Autocomplete(typing) => {
                let (data, asker) = (typing.data.clone(), asker(typing));
                let choices = self
                    .engine
                    .with_campaign(asker, &context.http, move |campaign| slash::choices(&data, campaign));
                let Some(choices) = choices.await else { return };
                (typing.channel_id, typing.create_response(&context.http, choices).await)
            }
            _ => return,
        };
        if let Err(error) = answered {
            tracing::warn!(%channel, "could not answer an interaction: {}", describe(&error));
        }
    }
}

impl Handler {
    pub fn new(engine: Engine) -> Handler {
        Handler { engine, own_id: OnceLock::new(), has_registered: AtomicBool::new(false) }
    }

    async fn answer_slash(&self, context: &Context, command: &CommandInteraction) -> Result<(), Error> {
        let Some(request) = slash::request(&command.data) else {
            let notice = Outgoing::notice("This bot has no such command. `/help` lists them.");
            return command.create_response(&context.http, notice.response(true)).await;
        };
        let mut asker = asker(command);
        asker.is_private = request.does().is_private();
        let pending =
            Pending { id: command.id, token: &command.token, is_private: asker.is_private, replaces: false };
        let mut awaiting = None;
        let answer = async {
            let outgoing = self.engine.answer(request, asker.clone(), &context.http).await;
            awaiting = outgoing.awaited_by;
            outgoing
        };
        let sent = pending.answer(&context.http, answer).await;
        self.engine.settle(awaiting, sent.is_ok(), asker, &context.http).await;
        sent
    }

    async fn answer_click(&self, context: &Context, click: &ComponentInteraction) -> Result<(), Error> {
        let refuse = |words| click.create_response(&context.http, Outgoing::notice(words).response(true));
        let Some(buttons::Click { request, only_for, replaces }) = buttons::read(click) else {
            return refuse("This button does nothing here. Ask again.").await;
        };
        if only_for.is_some_and(|user| user != click.user.id.get()) {
            return refuse("This button is for whoever asked. Give the command yourself.").await;
        }
        let mut asker = Asker::of_interaction(
            click.id,
            &click.user,
            click.member.as_ref(),
            click.channel_id,
            click.guild_id,
        );
        let was_private = click.message.flags.is_some_and(|flags| flags.contains(MessageFlags::EPHEMERAL));
        asker.is_private = if replaces { was_private } else { request.does().is_private() };
        let pending = Pending { id: click.id, token: &click.token, is_private: asker.is_private, replaces };
        pending.answer(&context.http, self.engine.answer(request, asker, &context.http)).await
    }
}

fn asker(command: &CommandInteraction) -> Asker {
    let mut asker = Asker::of_interaction(
        command.id,
        &command.user,
        command.member.as_deref(),
        command.channel_id,
        command.guild_id,
    );
    asker.attachment = command.data.resolved.attachments.values().next().cloned();
    asker
}

/// An error without its URL, which can hold an interaction's token.
pub(super) fn describe(error: &Error) -> String {
    match error {
        Error::Http(HttpError::UnsuccessfulRequest(response)) => {
            format!("Discord answered {} (code {})", response.status_code, response.error.code)
        }
        Error::Http(HttpError::Request(error)) if error.is_timeout() => "the request timed out".to_owned(),
        Error::Http(_) => "the request failed".to_owned(),
        Error::Gateway(error) => error.to_string(),
        Error::Model(error) => error.to_string(),
        _ => "the connection failed, or the answer could not be read".to_owned(),
    }
}
