//! The Discord bot: events to a `Request`, and the `Reply` to a message.

mod asker;
mod buttons;
mod delivery;
mod engine;
mod handler;
pub(crate) mod markdown;
mod outgoing;
mod slash;
mod start;
mod trigger;

pub(crate) use start::run;
