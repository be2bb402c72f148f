//! The Discord bot: events to a `Request`, and the `Reply` to a message.

mod asker;
mod buttons;
mod delivery;
mod engine;
mod gate;
mod gateway;
mod handler;
mod lanes;
pub(crate) mod markdown;
mod monitor;
mod outgoing;
mod rest;
mod settings;
mod slash;
mod start;
mod tap;
mod trigger;

pub(crate) use settings::HELP as SETTINGS_HELP;
pub(crate) use start::run;
pub(crate) use tap::tap;
