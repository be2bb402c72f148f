//! The chats that the program can be a bot in.

use std::process::ExitCode;

use crate::chat;
use crate::discord;
use crate::irc;

pub(super) struct BotCommand {
    pub name: &'static str,
    about: &'static str,
    settings: &'static str,
    pub run: fn() -> ExitCode,
}

pub(super) static BOTS: &[BotCommand] = &[
    BotCommand {
        name: "discord",
        about: "Run the Discord bot",
        settings: discord::SETTINGS_HELP,
        run: discord::run,
    },
    BotCommand { name: "irc", about: "Run the IRC bot", settings: irc::config::HELP, run: irc::run },
];

impl BotCommand {
    pub fn subcommand(&self) -> clap::Command {
        clap::Command::new(self.name)
            .about(self.about)
            .after_help([self.settings, chat::config::HELP].concat())
    }
}
