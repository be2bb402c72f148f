//! What players and servers keep, in SQLite or PostgreSQL. Knows nothing of dice.
//!
//! Every call blocks, and gives up after a short while, so a store that is down cannot hold up a roll for long.

mod batch;
mod connect;
mod definitions;
mod history;
mod seals;
mod settings;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use sqlx::{AnyConnection, AnyPool, Connection};
use tokio::runtime::Runtime;
use tokio::sync::OnceCell;

use connect::Address;
pub(crate) use definitions::{Definition, Owner};
pub(crate) use history::{Entry, Filter, MOST_DAYS, MOST_ROLLS, Secrecy};
pub(crate) use seals::{Added, Addition, Seal, Stage};
pub(crate) use settings::Settings;

const PATIENCE: Duration = Duration::from_secs(2);
/// For start-up and upkeep.
const LONG_PATIENCE: Duration = Duration::from_secs(3_600);
/// How long a store that did not answer is left alone.
const REST: Duration = Duration::from_secs(3);

pub(crate) struct Store {
    address: Result<Address, Down>,
    runtime: OnceLock<Result<Runtime, Down>>,
    pool: OnceCell<AnyPool>,
    /// SQLite has one writer. Queueing here is quicker than its own sleeping and trying again.
    writer: tokio::sync::Mutex<()>,
    recording: batch::Batches<(u64, Entry), Stored<i64>>,
    resting: Mutex<Option<(Instant, Down)>>,
    settings: Mutex<settings::Cache>,
    /// The channels last seen with an open seal, for when the store is down.
    sealed: Mutex<HashSet<u64>>,
}

/// Why the store did not do something.
#[derive(Clone, Debug)]
pub(crate) struct Down(String);

pub(crate) type Stored<T> = Result<T, Down>;

/// What a write has to survive. PostgreSQL's survive both.
#[derive(Clone, Copy)]
enum Survives {
    Crash,
    PowerCut,
}

impl Store {
    /// The store that `DATABASE_URL` names, or else a file in the user's data folder. Opens nothing yet.
    pub fn from_environment() -> Store {
        Store::at(&std::env::var_os("DATABASE_URL").unwrap_or_default().to_string_lossy())
    }

    pub fn at(url: &str) -> Store {
        Store {
            address: Address::parse(url),
            runtime: OnceLock::new(),
            pool: OnceCell::new(),
            writer: tokio::sync::Mutex::new(()),
            recording: batch::Batches::default(),
            resting: Mutex::new(None),
            settings: Mutex::default(),
            sealed: Mutex::default(),
        }
    }

    /// Refuses an address that can never work.
    pub fn check_address(&self) -> Stored<()> {
        self.address.as_ref().map(drop).map_err(Down::clone)
    }

    /// Whether it is a file that nothing has been written to.
    pub fn is_missing(&self) -> bool {
        matches!(&self.address, Ok(Address::File(path)) if !path.exists())
    }

    /// Creates and migrates it, however long that takes.
    pub fn prepare(&self) -> Stored<()> {
        self.run(LONG_PATIENCE, async |_| Ok(()))
    }

    /// Writes a consistent copy of a SQLite store to a new file, while others go on using it.
    pub fn back_up(&self, to: &Path) -> Stored<()> {
        // Relative, a name could be read as one of SQLite's URIs.
        let path = std::path::absolute(to).ok();
        let refuse = |why: &str| Err(Down(why.to_owned()));
        match (self.address.as_ref().map_err(Down::clone)?, path.as_deref().and_then(Path::to_str)) {
            (Address::Server(_), _) => refuse("this store is in PostgreSQL, so use pg_dump"),
            _ if self.is_missing() => refuse("nothing has been stored yet"),
            _ if to.exists() => refuse("that file exists already"),
            (_, Some(path)) => self.run(LONG_PATIENCE, async |pool| {
                sqlx::query("VACUUM INTO $1").bind(path).execute(pool).await.map(drop)
            }),
            _ => refuse("that is no usable name for a file"),
        }
    }

    pub fn ping(&self) -> Stored<()> {
        self.read(async |pool| sqlx::query("SELECT 1 FROM channels LIMIT 1").execute(pool).await.map(drop))
    }

    pub fn is_open(&self) -> bool {
        self.pool.initialized()
    }

    /// Folds SQLite's log into its file.
    pub fn close(&self) {
        if self.is_open() {
            // What was written is safe either way.
            _ = self.read(async |pool| {
                pool.close().await;
                Ok(())
            });
        }
    }

    fn is_file(&self) -> bool {
        matches!(self.address, Ok(Address::File(_)))
    }

    fn read<T>(&self, work: impl AsyncFnOnce(&AnyPool) -> sqlx::Result<T>) -> Stored<T> {
        self.run(PATIENCE, work)
    }

    /// One transaction. Its first statement has to write, so that SQLite takes its lock at once.
    fn write<T>(
        &self,
        survives: Survives,
        work: impl AsyncFnOnce(&mut AnyConnection) -> sqlx::Result<T>,
    ) -> Stored<T> {
        let is_file = self.is_file();
        self.run(PATIENCE, async |pool| {
            let _turn = if is_file { Some(self.writer.lock().await) } else { None };
            let mut connection = pool.acquire().await?;
            if is_file {
                let level = match survives {
                    Survives::Crash => "PRAGMA synchronous = NORMAL",
                    Survives::PowerCut => "PRAGMA synchronous = FULL",
                };
                sqlx::raw_sql(level).execute(&mut *connection).await?;
            }
            let mut transaction = connection.begin().await?;
            let result = work(&mut transaction).await?;
            transaction.commit().await.map(|()| result)
        })
    }

    fn run<T>(&self, patience: Duration, work: impl AsyncFnOnce(&AnyPool) -> sqlx::Result<T>) -> Stored<T> {
        let address =
            self.address.as_ref().map_err(Down::clone).inspect_err(|down| tracing::warn!("{down}"))?;
        if let Some((_, down)) = lock(&self.resting).as_ref().filter(|(since, _)| since.elapsed() < REST) {
            return Err(down.clone());
        }
        let runtime = self.runtime.get_or_init(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
            runtime.map_err(|error| Down(error.to_string()))
        });
        let outcome = runtime.as_ref().map_err(Down::clone)?.block_on(async {
            let done = async { work(self.pool.get_or_try_init(|| address.open()).await?).await };
            tokio::time::timeout(patience, done).await.unwrap_or(Err(sqlx::Error::PoolTimedOut))
        });
        outcome.map_err(|error| {
            let is_silent = matches!(error, sqlx::Error::PoolTimedOut);
            let down = Down(if is_silent { "it does not answer".to_owned() } else { error.to_string() });
            // Upkeep may be under way as the program ends.
            if !matches!(error, sqlx::Error::PoolClosed) {
                tracing::warn!(error = %down, "the store failed");
            }
            // One refused statement must not shut everyone out.
            if is_silent || !self.is_open() {
                *lock(&self.resting) = Some((Instant::now(), down.clone()));
            }
            down
        })
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

impl fmt::Display for Down {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
