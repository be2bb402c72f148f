//! A message that has been rolled: its reply, its place in the history, and the way back from there.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Button, Campaign, Data, Outside, Reply, again, reroll};
use crate::report::markup::{Line, Rank, clipped};
use crate::roll::{FaceSource, Recorder, Rolled, Scripted};
use crate::rules::program::Program;
use crate::rules::saved::Saved;
use crate::rules::{Library, compile};
use crate::store::{Entry, MOST_DAYS, MOST_ROLLS, Secrecy};
use crate::syntax::{Code, Fault};

/// A larger roll stays in the history without its faces, or without its saved texts.
const MOST_FACES: usize = 2_000;
const MOST_SAVED_BYTES: usize = 32_000;
const LONGEST_RESULT: usize = 200;

pub(super) struct Thrown {
    typed: String,
    pub program: Program,
    pub results: Vec<Vec<Rolled>>,
    faces: Vec<i64>,
    pub is_rerolled: bool,
}

/// Stored as JSON with each roll.
#[derive(Serialize, Deserialize)]
pub(super) struct Replay {
    saved: Option<Vec<Saved>>,
    faces: Option<Vec<i64>>,
    is_rerolled: bool,
}

/// A roll from the history, ready to run as it did then.
pub(super) struct Recalled {
    pub entry: Entry,
    pub library: Arc<Library>,
    pub program: Program,
    faces: Option<Vec<i64>>,
}

impl Thrown {
    pub fn new(typed: &str, program: Program, source: &mut dyn FaceSource) -> Result<Thrown, Fault> {
        let mut recorder = Recorder::new(source);
        let results = crate::roll::roll(&program, &mut recorder)?;
        Ok(Thrown { typed: typed.to_owned(), program, results, faces: recorder.faces, is_rerolled: false })
    }

    pub fn lines(&self) -> Vec<Line> {
        crate::report::roll::lines(&self.program.rolls, &self.results)
    }

    /// Puts it in the history. If that fails, it stands all the same, without buttons.
    pub fn publish(self, lines: Vec<Line>, campaign: Option<&Campaign>) -> Reply {
        let mut buttons = Vec::new();
        if let Some(campaign) = campaign.filter(|campaign| campaign.keeps_rolls) {
            let replay = self.replay();
            if let Ok(number) = self.record(campaign, &replay, None)
                && replay.saved.is_some()
                && campaign.server.is_none_or(|server| campaign.store.likely_settings(server).has_buttons)
            {
                buttons.push(Button::new("Roll again", &again::AGAIN, number));
                buttons.push(Button::new("Odds", &again::ODDS_OF, number));
                let is_pool = replay.faces.is_some() && reroll::is_pool(&self.results);
                buttons.extend(is_pool.then(|| Button::new("Reroll some", &reroll::CHOOSE, number)));
            }
        }
        Reply { buttons, ..self.reply(lines) }
    }

    /// Puts it in the history, whole, and gives its number there.
    pub fn hide(&self, campaign: &Campaign, secrecy: Secrecy) -> Result<i64, Fault> {
        let replay = self.replay();
        if replay.faces.is_none() || replay.saved.is_none() {
            return Err(Fault::new(
                Code::Limit,
                "A secret roll can throw at most 2,000 dice, and use 32 KB of saved text.",
            ));
        }
        self.record(campaign, &replay, Some(secrecy))
    }

    pub fn reply(self, lines: Vec<Line>) -> Reply {
        let rolls = self.program.rolls.iter().zip(self.results).flat_map(|(roll, results)| {
            results.into_iter().map(|rolled| (rolled.value, roll.typed.comment.clone()))
        });
        Reply::new(lines, Data::Rolls(rolls.collect()))
    }

    fn replay(&self) -> Replay {
        let saved_bytes: usize = self.program.saved().map(|saved| saved.source.len()).sum();
        Replay {
            saved: (saved_bytes <= MOST_SAVED_BYTES).then(|| self.program.saved().cloned().collect()),
            faces: (self.faces.len() <= MOST_FACES).then(|| self.faces.clone()),
            is_rerolled: self.is_rerolled,
        }
    }

    fn record(&self, campaign: &Campaign, replay: &Replay, secrecy: Option<Secrecy>) -> Result<i64, Fault> {
        let lines = self.lines();
        let results: Vec<String> =
            lines.iter().filter(|line| line.rank == Rank::Result).map(Line::unstyled).collect();
        let entry = Entry {
            number: 0,
            rolled_at: campaign.now,
            player: campaign.player,
            player_name: campaign.player_name.clone(),
            secrecy,
            typed: self.typed.clone(),
            result: clipped(&results.join("; "), LONGEST_RESULT)
                + if self.is_rerolled { " (rerolled)" } else { "" },
            replay: serde_json::to_string(replay)
                .map_err(|error| Fault::new(Code::System, error.to_string()))?,
        };
        Ok(campaign.store.record(campaign.channel, &entry)?)
    }
}

impl Recalled {
    /// The roll in this channel whose number opens `text`, if `viewer` may see it.
    pub fn new(text: &str, viewer: Option<u64>, outside: &Outside) -> Result<Recalled, Fault> {
        let campaign = outside.campaign()?;
        let gone = || {
            Fault::new(
                Code::Value,
                format!(
                    "That roll has left the history, which keeps {MOST_ROLLS} for {MOST_DAYS} days. Type it again."
                ),
            )
        };
        let number = text.split(' ').next().and_then(|number| number.parse().ok()).ok_or_else(gone)?;
        let entry = campaign.store.entry(campaign.channel, number, campaign.now)?.ok_or_else(gone)?;
        if !entry.is_seen_by(viewer) {
            return Err(Fault::new(Code::Argument, "That roll is hidden from you."));
        }
        let Ok(Replay { saved: Some(saved), faces, .. }) = serde_json::from_str(&entry.replay) else {
            return Err(gone());
        };
        let library = Arc::new(outside.library.with_saved(saved, Vec::new()));
        let program = compile(&entry.typed, library.clone()).map_err(Fault::unplaced)?;
        Ok(Recalled { entry, library, program, faces })
    }

    /// Its dice as they fell.
    pub fn faces(&self) -> Scripted {
        Scripted::new(self.faces.clone().unwrap_or_default())
    }
}
