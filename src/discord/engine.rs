//! Runs commands off the async threads. Slow ones, such as odds, go a few at a time and one for each user; rolls
//! never wait for them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use reqwest::Url;
use serenity::all::{GuildId, Http, UserId};
use tokio::sync::Semaphore;

use super::asker::{Asker, Chat};
use super::outgoing::Outgoing;
use crate::commands::{AwaitingPost, Campaign, Libraries, Outside, Request};
use crate::roll::Random;
use crate::store::{Settings, Store};

/// Each calculation may take a core and up to the budget's memory.
const MOST_CALCULATIONS: usize = 4;
/// One running, and the rest waiting their turn.
const MOST_FOR_ONE_USER: usize = 10;

pub(super) struct Engine {
    store: &'static Store,
    libraries: Arc<Libraries>,
    api_url: Option<Url>,
    calculations: Semaphore,
    /// A user's turn lives as long as one of their requests holds it.
    turns: Mutex<HashMap<UserId, Weak<tokio::sync::Mutex<()>>>>,
}

impl Engine {
    pub fn new(store: &'static Store, api_url: Option<Url>) -> Engine {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Engine {
            store,
            libraries: Arc::default(),
            api_url,
            calculations: Semaphore::new(cores.clamp(2, MOST_CALCULATIONS)),
            turns: Mutex::default(),
        }
    }

    pub async fn settings(&self, server: Option<GuildId>) -> Settings {
        let (store, Some(server)) = (self.store, server.map(GuildId::get)) else {
            return Settings::default();
        };
        match store.cached_settings(server) {
            Some(settings) => settings,
            None => {
                tokio::task::spawn_blocking(move || store.likely_settings(server)).await.unwrap_or_default()
            }
        }
    }

    pub async fn answer(&self, request: Request, asker: Asker, http: &Arc<Http>) -> Outgoing {
        if !request.does().is_slow() {
            return self.run(request, asker, http).await;
        }
        let Some(turn) = self.turn(asker.user) else {
            return Outgoing::notice(
                "**Not done.** Your earlier requests are still being worked out. Ask again in a moment.",
            );
        };
        let _turn = turn.lock().await;
        let _place = self.calculations.acquire().await;
        self.run(request, asker, http).await
    }

    /// Tells a seal whether the post that it waited for has arrived.
    pub async fn settle(
        &self,
        awaiting: Option<AwaitingPost>,
        was_posted: bool,
        asker: Asker,
        http: &Arc<Http>,
    ) {
        if let Some(awaiting) = awaiting {
            // The store logs its own failure.
            self.with_campaign(asker, http, move |campaign| awaiting.settle(campaign, was_posted)).await;
        }
    }

    /// Runs `work` on a thread that may block. `None` if it panics.
    pub async fn with_campaign<T: Send + 'static>(
        &self,
        asker: Asker,
        http: &Arc<Http>,
        work: impl FnOnce(&Campaign) -> T + Send + 'static,
    ) -> Option<T> {
        let (store, libraries, http, api_url) =
            (self.store, self.libraries.clone(), http.clone(), self.api_url.clone());
        let work = move || {
            work(&Chat { asker: &asker, http, api_url: api_url.as_ref() }.campaign(store, &libraries))
        };
        tokio::task::spawn_blocking(work).await.ok()
    }

    async fn run(&self, request: Request, asker: Asker, http: &Arc<Http>) -> Outgoing {
        let name = request.command.name;
        let work = self.with_campaign(asker, http, move |campaign| {
            let reply = match Random::from_system() {
                Ok(mut random) => {
                    request.answer(Outside { campaign: Some(campaign), ..Outside::new(&mut random) })
                }
                Err(fault) => request.refuse(fault),
            };
            let settings = campaign.server.map(|server| campaign.store.likely_settings(server));
            Outgoing::new(reply, &settings.unwrap_or_default().prefix)
        });
        work.await.unwrap_or_else(|| {
            tracing::error!(command = name, "a command panicked");
            Outgoing::notice("**Something went wrong** on the bot's side. Nothing was rolled.")
        })
    }

    fn turn(&self, user: UserId) -> Option<Arc<tokio::sync::Mutex<()>>> {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(&user).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(user, Arc::downgrade(&turn));
        (Arc::strong_count(&turn) <= MOST_FOR_ONE_USER).then_some(turn)
    }
}
