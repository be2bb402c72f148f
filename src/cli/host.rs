//! The terminal as a place to play: one player, in one channel of no server.

use std::io::Read;

use crate::commands::{Campaign, Host, MOST_FILE_BYTES};
use crate::store::Store;
use crate::syntax::{Code, Fault};

/// Discord has no such id, so a store can serve both.
const ID: u64 = 0;

struct Terminal;

pub(super) fn campaign(store: &Store, keeps_rolls: bool) -> Campaign<'_> {
    Campaign {
        store,
        host: &Terminal,
        player: ID,
        player_name: "you".to_owned(),
        channel: ID,
        server: None,
        is_private: true,
        keeps_rolls,
        now: time::OffsetDateTime::now_utc().unix_timestamp(),
    }
}

impl Host for Terminal {
    fn is_chat(&self) -> bool {
        false
    }

    fn may_manage(&self) -> Result<bool, Fault> {
        Ok(false)
    }

    fn file(&self, named: &str) -> Result<Vec<u8>, Fault> {
        if named.is_empty() {
            return Err(Fault::new(Code::Argument, "Name the file, as in `import teosel-export.json`."));
        }
        let mut bytes = Vec::new();
        let read = std::fs::File::open(named)
            .and_then(|file| file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map(|_| bytes)
            .map_err(|error| Fault::new(Code::System, format!("`{named}` cannot be read: {error}.")))
    }
}
