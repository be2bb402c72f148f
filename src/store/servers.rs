//! Deleting the data of a server some time after it has removed the bot, and that of a private channel.

use quick_cache::sync::Cache;

use super::{Durability, Store, StoreResult};
use crate::ids::{ChannelId, ServerId};

/// Time enough to invite it back.
const DAYS_KEPT: i64 = 30;
const MAX_REMEMBERED: usize = 200_000;

/// The channels whose server is known to be stored.
pub(super) type PlacedChannels = Cache<ChannelId, ()>;

pub(super) fn placed_channels() -> PlacedChannels {
    Cache::new(MAX_REMEMBERED)
}

impl Store {
    /// Never blocks.
    pub fn is_placed(&self, channel: ChannelId) -> bool {
        self.placed.get(&channel).is_some()
    }

    pub fn place(&self, channel: ChannelId, server: ServerId) -> StoreResult<()> {
        const PLACE: &str = "INSERT INTO server_channels VALUES ($1, $2) ON CONFLICT DO NOTHING";
        let query = sqlx::query(PLACE).bind(i64::from(channel)).bind(i64::from(server));
        self.write(Durability::Crash, async |store| query.execute(store).await)?;
        self.placed.insert(channel, ());
        Ok(())
    }

    pub fn note_departure(&self, server: ServerId, now: i64) -> StoreResult<()> {
        const LEFT: &str =
            "INSERT INTO departures VALUES ($1, $2) ON CONFLICT (server) DO UPDATE SET left_at = $2";
        let query = sqlx::query(LEFT).bind(i64::from(server)).bind(now);
        self.write(Durability::Crash, async |store| query.execute(store).await.map(drop))
    }

    /// Reads first, since a chat tells of every server each time that it connects.
    pub fn note_arrival(&self, server: ServerId) -> StoreResult<()> {
        let query = |sql| sqlx::query(sql).bind(i64::from(server));
        let left = query("SELECT 1 FROM departures WHERE server = $1");
        if self.read(async |pool| left.fetch_optional(pool).await)?.is_some() {
            let back = query("DELETE FROM departures WHERE server = $1");
            self.write(Durability::PowerCut, async |store| back.execute(store).await)?;
        }
        Ok(())
    }

    /// For a channel of no server, whose only player is forgotten too.
    pub fn forget_channel(&self, channel: ChannelId) -> StoreResult<()> {
        const STEPS: [&str; 2] = [
            "DELETE FROM state WHERE is_channel = 1 AND owner = $1",
            "DELETE FROM channels WHERE channel = $1",
        ];
        self.write(Durability::Crash, async |store| {
            for step in STEPS {
                sqlx::query(step).bind(i64::from(channel)).execute(&mut *store).await?;
            }
            Ok(())
        })
    }

    pub(super) fn expire_servers(&self, now: i64) -> StoreResult<()> {
        // One server at a time. Each step finds the same one, until the last.
        macro_rules! server {
            () => {
                "(SELECT MIN(server) FROM departures WHERE left_at <= $1)"
            };
        }
        macro_rules! channels {
            () => {
                concat!("(SELECT channel FROM server_channels WHERE server = ", server!(), ")")
            };
        }
        const STEPS: [&str; 12] = [
            concat!("DELETE FROM rolls WHERE channel IN ", channels!()),
            concat!("DELETE FROM seals WHERE channel IN ", channels!()),
            concat!("DELETE FROM state WHERE is_channel = 1 AND owner IN ", channels!()),
            concat!("DELETE FROM state_players WHERE channel IN ", channels!()),
            concat!("DELETE FROM channels WHERE channel IN ", channels!()),
            concat!("DELETE FROM identities WHERE id IN ", channels!()),
            concat!("DELETE FROM server_channels WHERE server = ", server!()),
            concat!("DELETE FROM table_files WHERE is_server = 1 AND owner = ", server!()),
            concat!("DELETE FROM definitions WHERE is_server = 1 AND owner = ", server!()),
            concat!("DELETE FROM owners WHERE is_server = 1 AND owner = ", server!()),
            concat!("DELETE FROM servers WHERE server = ", server!()),
            concat!("DELETE FROM departures WHERE server = ", server!()),
        ];
        let delete_one = || {
            self.write(Durability::PowerCut, async |store| {
                let mut deleted = 0;
                for step in STEPS {
                    let query = sqlx::query(step).bind(now - DAYS_KEPT * 24 * 60 * 60);
                    deleted = query.execute(&mut *store).await?.rows_affected();
                }
                Ok(deleted > 0)
            })
        };
        while delete_one()? {
            self.placed.clear();
            self.empty_log()?;
        }
        Ok(())
    }
}
