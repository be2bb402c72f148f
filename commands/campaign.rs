//! Who is asking and where, and what they have saved.

use std::sync::Arc;

use crate::rules::Library;
use crate::rules::saved::{self, Saved};
use crate::store::{self, Down, Owner, Store, Stored};
use crate::syntax::{Code, Fault, text_with_names};

/// Room for the largest export.
pub(crate) const MOST_FILE_BYTES: usize = 8 << 20;

pub(crate) struct Campaign<'a> {
    pub store: &'a Store,
    pub host: &'a dyn Host,
    pub player: u64,
    pub player_name: String,
    pub channel: u64,
    pub server: Option<u64>,
    /// Whether nobody else will see the reply.
    pub is_private: bool,
    pub keeps_rolls: bool,
    /// Seconds since 1970.
    pub now: i64,
}

/// What only a front end can find out.
pub(crate) trait Host {
    /// Whether there are other players, and buttons.
    fn is_chat(&self) -> bool;
    /// Whether the asker may manage the server.
    fn may_manage(&self) -> Result<bool, Fault>;
    /// The file that came with the request, or that it `named`, cut short past [`MOST_FILE_BYTES`].
    fn file(&self, named: &str) -> Result<Vec<u8>, Fault>;
}

impl Campaign<'_> {
    /// `built_in`, with whatever saved texts `text` may use.
    pub(super) fn library(&self, text: &str, built_in: &Arc<Library>) -> Stored<Arc<Library>> {
        let Some(text) = text_with_names(text).filter(|_| !self.store.is_missing()) else {
            return Ok(built_in.clone());
        };
        let mut others = self.store.names(self.player, self.server)?;
        let mut wanted: Vec<_> = others.extract_if(.., |(_, name)| text.contains(&**name)).collect();
        let mut found = Vec::new();
        while let Some((owner, name)) = wanted.pop() {
            let Some(saved) = self.store.definition(owner, &name)?.map(|stored| loaded(owner, stored)) else {
                continue;
            };
            wanted
                .extend(others.extract_if(.., |(_, name)| saved.saved_names_used().any(|used| used == name)));
            found.push(saved);
        }
        Ok(Arc::new(built_in.with_saved(found, others.into_iter().map(|(_, name)| name).collect())))
    }

    pub(super) fn server(&self) -> Result<u64, Fault> {
        self.server.ok_or_else(|| Fault::new(Code::Argument, "This works only in a Discord server."))
    }

    /// The server, if the asker may change it.
    pub(super) fn managed_server(&self) -> Result<u64, Fault> {
        let server = self.server()?;
        if self.host.may_manage()? {
            Ok(server)
        } else {
            Err(Fault::new(Code::Argument, "This needs the Manage Server permission."))
        }
    }

    pub(super) fn require_chat(&self) -> Result<(), Fault> {
        if self.host.is_chat() {
            Ok(())
        } else {
            Err(Fault::new(Code::Argument, "This works only in Discord."))
        }
    }

    /// Whose secret rolls a reply may show.
    pub(super) fn viewer(&self) -> Option<u64> {
        self.is_private.then_some(self.player)
    }
}

pub(super) fn loaded(
    owner: Owner,
    store::Definition { name, source, uses, language }: store::Definition,
) -> Saved {
    let owner = if let Owner::Player(_) = owner { saved::Owner::Player } else { saved::Owner::Server };
    Saved { owner, name, source, uses: Some(uses), language }
}

/// The id in `<@123>`.
pub(super) fn mentioned(word: &str) -> Option<u64> {
    word.strip_prefix("<@")?.trim_start_matches('!').strip_suffix('>')?.parse().ok().filter(|&id| id != 0)
}

/// The cause goes to the log, and not to players.
impl From<Down> for Fault {
    fn from(_: Down) -> Fault {
        Fault::new(
            Code::System,
            "The store cannot be reached just now, so try again later. Plain rolls and odds still work.",
        )
    }
}
