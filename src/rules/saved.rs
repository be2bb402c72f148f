//! What players and servers have saved, as a layer of the library.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::Library;
use super::check::{Signature, check_saved, declare};
use super::program::Definition;
use super::sight::Sight;
use crate::syntax::tree::{Body, Expr, ExprKind};
use crate::syntax::{Code, Depth, Fault, SavedText, Span, Vocabulary, is_spelling, parse_saved, saved_name};

/// Goes up when the grammar changes, so that what was saved before can be read as it was then.
pub(crate) const LANGUAGE: i64 = 1;
/// Among the names that a text uses, marks those that are saved and not built in.
const SAVED_MARK: char = '@';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bot", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub(crate) enum Owner {
    Player,
    Server,
}

/// Its JSON is kept in the history, so it has to stay readable.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bot", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Saved {
    pub owner: Owner,
    pub name: String,
    /// As typed, with its name.
    pub source: String,
    /// The only names that it can see. With `None`, it sees all.
    pub uses: Option<Vec<String>>,
    pub language: i64,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub saved: Saved,
    /// Whether it stands for its rolls, and is no definition.
    pub is_roll: bool,
    pub signature: Signature,
    checked: OnceLock<Result<Checked, Fault>>,
}

#[derive(Debug)]
pub(super) struct Checked {
    pub definition: Option<Definition>,
    /// The entries that it names.
    pub entries: Vec<usize>,
}

impl Saved {
    pub fn saved_names_used(&self) -> impl Iterator<Item = &str> {
        self.uses.iter().flatten().filter_map(|name| name.strip_prefix(SAVED_MARK))
    }
}

impl Entry {
    pub fn may_use(&self, name: &str, is_saved: bool) -> bool {
        let is_it =
            |used: &String| if is_saved { used.strip_prefix(SAVED_MARK) == Some(name) } else { used == name };
        self.saved.uses.as_ref().is_none_or(|uses| uses.iter().any(is_it))
    }

    pub fn definition(&self) -> &Definition {
        let checked = self.checked.get().and_then(|checked| checked.as_ref().ok()?.definition.as_ref());
        checked.expect("a program is made only once all that it calls has been checked")
    }
}

impl Library {
    /// What is built in here, with `saved`. Each is checked only when something uses it.
    pub fn with_saved(&self, saved: impl IntoIterator<Item = Saved>, other_names: Vec<String>) -> Library {
        let nothing = Library::default();
        let entry = |(saved, index): (Saved, usize)| {
            let is_roll = !matches!(saved_name(&saved.source, &nothing.sight()), Ok((_, true)));
            let outline = (!is_roll).then(|| parse_saved(&saved.source, &nothing.sight(), Depth::Outline));
            let signature = match outline {
                Some(Ok(SavedText::Definition(outline))) => {
                    declare(&[outline], index).ok().and_then(|names| names.into_values().next())
                }
                _ => None,
            };
            Entry {
                saved,
                is_roll,
                signature: signature.unwrap_or(Signature::bare(index)),
                checked: OnceLock::new(),
            }
        };
        let saved = saved.into_iter().zip(self.shelf.definitions..).map(entry).collect();
        Library { shelf: self.shelf.clone(), saved, other_names }
    }

    pub fn saved(&self, entry: usize) -> &Saved {
        &self.saved[entry].saved
    }

    /// `typed` as it would be saved, before it is checked. Refuses a name that is built in.
    pub fn draft(&self, typed: &str, owner: Owner) -> Result<(Saved, Span), Fault> {
        let built_in = Sight::built_in(self);
        let (name, _) = saved_name(typed, &built_in)?;
        if built_in.signature(&name.it).is_some()
            || built_in.is_function(&name.it)
            || is_spelling(&name.it, &built_in)
        {
            let fault =
                Fault::new(Code::UnknownName, format!("`{}` is built in, so it cannot be taken.", name.it));
            return Err(fault
                .at(name.span)
                .replacing(name.span.before(), if owner == Owner::Player { "my_" } else { "our_" }));
        }
        Ok((
            Saved { owner, name: name.it, source: typed.to_owned(), uses: None, language: LANGUAGE },
            name.span,
        ))
    }

    /// Checks a draft, with faults placed in its own text, and gives it with the names that it uses.
    pub fn finished(&self, entry: usize) -> Result<Saved, Fault> {
        let (saved, sight) = (self.saved(entry), Sight::of_saved(self, entry));
        let text = parse_saved(&saved.source, &sight, Depth::Whole)?;
        let uses = names_used(&text, sight);
        self.require(check_saved(text, sight, true)?.entries.into_iter().map(|entry| (entry, None)))?;
        Ok(Saved { uses: Some(uses), source: saved.source.trim().to_owned(), ..saved.clone() })
    }

    /// Checks these entries and all that they use, and gives them all. A fault is put at the place beside its entry.
    pub fn require(
        &self,
        entries: impl IntoIterator<Item = (usize, Option<Span>)>,
    ) -> Result<Vec<usize>, Fault> {
        let (mut waiting, mut found) = (Vec::from_iter(entries), Vec::new());
        while let Some((entry, span)) = waiting.pop() {
            if found.contains(&entry) {
                continue;
            }
            found.push(entry);
            match self.saved[entry].checked.get_or_init(|| self.check_entry(entry)) {
                Ok(checked) => waiting.extend(checked.entries.iter().map(|&used| (used, span))),
                Err(fault) => {
                    let message = format!(
                        "The saved `{}` does not work here. {}",
                        self.saved(entry).name,
                        fault.message()
                    );
                    return Err(Fault::new(fault.code(), message).at(span));
                }
            }
        }
        Ok(found)
    }

    /// Whether it, or what it uses, was saved with a saved name in sight that is not here.
    pub fn lacks_saved_names(&self, entry: usize) -> bool {
        let mut found = vec![entry];
        for at in 0.. {
            let Some(&user) = found.get(at) else { break };
            for name in self.saved(user).saved_names_used() {
                let Some(used) = Sight::of_saved(self, user).entry(name) else { return true };
                found.extend((!found.contains(&used)).then_some(used));
            }
        }
        false
    }

    fn check_entry(&self, entry: usize) -> Result<Checked, Fault> {
        let (saved, sight) = (self.saved(entry), Sight::of_saved(self, entry));
        if saved.language > LANGUAGE {
            return Err(Fault::new(Code::System, "It was saved by a later version of Teosel."));
        }
        check_saved(parse_saved(&saved.source, &sight, Depth::Whole)?, sight, false)
    }
}

fn names_used(text: &SavedText, sight: Sight) -> Vec<String> {
    let roots: Vec<&Expr> = match text {
        SavedText::Rolls(rolls) => rolls.iter().map(|roll| &roll.expr).collect(),
        SavedText::Definition(definition) => match &definition.body {
            Body::Formula { parameters, expr } => {
                parameters.iter().flat_map(|parameter| &parameter.default).chain([expr]).collect()
            }
            Body::Table(table) => table.rows.iter().flat_map(|row| &row.cells).chain(&table.dice).collect(),
        },
    };
    let named = |name: &str| match sight.entry(name) {
        Some(_) => Some(format!("{SAVED_MARK}{name}")),
        None => (sight.signature(name).is_some() || sight.is_function(name)).then(|| name.to_owned()),
    };
    let parts = roots.into_iter().flat_map(Expr::parts).filter(|part| part.span.is_typed());
    let names = parts.filter_map(|part| match &*part.kind {
        ExprKind::Name(name) => named(name),
        ExprKind::Call { name, .. } => named(&name.it),
        ExprKind::Saved(entry, _) => named(&sight.library.saved(*entry).name),
        ExprKind::Spelled { spelling, .. } => Some(sight.spellings()[*spelling].game.clone()),
        _ => None,
    });
    names.collect::<BTreeSet<_>>().into_iter().collect()
}
