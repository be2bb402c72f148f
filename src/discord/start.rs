//! From settings to a running bot.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use serenity::Error;
use serenity::all::{ClientBuilder, GatewayError, GatewayIntents, Http, HttpBuilder, HttpError, StatusCode};

use super::engine::Engine;
use super::handler::{Handler, describe};
use crate::store::Store;

const HTTP_TIMEOUT: Duration = Duration::from_secs(20);
const BETWEEN_EXPIRIES: Duration = Duration::from_secs(3_600);
const BAD_TOKEN: &str =
    "Discord refused DISCORD_TOKEN. Copy the token anew from the Bot page of the Developer Portal.";

struct Settings {
    token: String,
    /// Stands in for Discord. With it, nothing may go to Discord itself.
    api_url: Option<String>,
}

pub(crate) fn run() -> ExitCode {
    // It lives as long as the process, and is not dropped among async tasks.
    let store: &'static Store = Box::leak(Box::new(Store::from_environment()));
    let outcome = Settings::from_environment().and_then(|settings| {
        store.check_address().map_err(|down| down.to_string())?;
        // If it is down, it has said so in the log, and is tried again at each use.
        _ = store.prepare();
        std::thread::spawn(move || expire_rolls(store));
        let runtime = tokio::runtime::Runtime::new().map_err(|error| format!("could not start: {error}"))?;
        runtime.block_on(async {
            tokio::select! {
                outcome = serve(&settings, store) => outcome,
                Ok(()) = tokio::signal::ctrl_c() => Ok(()),
            }
        })
    });
    store.close();
    outcome.map_or_else(
        |problem| {
            tracing::error!("{problem}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn expire_rolls(store: &Store) {
    loop {
        // A roll that is too old is never shown, so this can wait for the next round.
        _ = store.expire(time::OffsetDateTime::now_utc().unix_timestamp());
        std::thread::sleep(BETWEEN_EXPIRIES);
    }
}

async fn serve(settings: &Settings, store: &'static Store) -> Result<(), String> {
    let messages = GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
    let handler = Arc::new(Handler::new(Engine::new(
        store,
        settings.api_url.as_ref().and_then(|url| url.parse().ok()),
    )));
    let mut outcome = connect(settings, &handler, messages | GatewayIntents::MESSAGE_CONTENT).await?;
    if let Err(Error::Gateway(GatewayError::DisallowedGatewayIntents)) = outcome {
        tracing::warn!(
            "!commands will not work in servers until Message Content Intent is switched on, on the Bot page of the \
             Developer Portal. Carrying on with slash commands, mentions and direct messages."
        );
        outcome = connect(settings, &handler, messages).await?;
    }
    outcome.map_err(|error| explain(&error))
}

/// The outer error is from starting; the inner one is how the connection ended.
async fn connect(
    settings: &Settings,
    handler: &Arc<Handler>,
    intents: GatewayIntents,
) -> Result<Result<(), Error>, String> {
    let http = settings.http()?;
    // serenity would go on to Discord's own gateway if this failed.
    let gateway = http.get_gateway().await.map_err(|error| explain(&error))?.url;
    let builder = ClientBuilder::new_with_http(http, intents).event_handler_arc(handler.clone());
    let mut client = builder.await.map_err(|error| explain(&error))?;
    *client.ws_url.lock().await = gateway;
    Ok(client.start().await)
}

fn explain(error: &Error) -> String {
    match error {
        Error::Gateway(GatewayError::InvalidAuthentication) => BAD_TOKEN.to_owned(),
        Error::Http(HttpError::UnsuccessfulRequest(response))
            if response.status_code == StatusCode::UNAUTHORIZED =>
        {
            BAD_TOKEN.to_owned()
        }
        other => format!("could not reach Discord: {}", describe(other)),
    }
}

impl Settings {
    fn from_environment() -> Result<Settings, String> {
        let read = |name| {
            std::env::var_os(name)
                .map(|value| value.to_string_lossy().trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let token = read("DISCORD_TOKEN").ok_or(
            "Set DISCORD_TOKEN to the bot's token, from the Bot page of Discord's Developer Portal.",
        )?;
        let api_url = read("DISCORD_API_URL")
            .map(|url| url.trim_end_matches('/').trim_end_matches("/api/v10").to_owned());
        if api_url
            .as_ref()
            .is_some_and(|url| !reqwest::Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http")))
        {
            return Err("DISCORD_API_URL must be an address like http://127.0.0.1:3000.".to_owned());
        }
        Ok(Settings { token, api_url })
    }

    fn http(&self) -> Result<Http, String> {
        let client = reqwest::Client::builder()
            .timeout(HTTP_TIMEOUT)
            .build()
            .map_err(|error| format!("could not start: {error}"))?;
        let builder = HttpBuilder::new(&self.token).client(client);
        // serenity's rate limiter ignores the proxy, so a proxy has to do the limiting itself.
        Ok(match &self.api_url {
            Some(url) => builder.proxy(url).ratelimiter_disabled(true).build(),
            None => builder.build(),
        })
    }
}
