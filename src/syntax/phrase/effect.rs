//! A phrase's effect as edits to the text of its roll.

use std::mem::discriminant;

use super::book::PhraseMatch;
use super::ending::Ending;
use crate::error::Fix;
use crate::syntax::Printed;
use crate::syntax::comment::is_sum;
use crate::syntax::grammar::{Grammar, next_token};
use crate::syntax::modifier::{self, Sketch};
use crate::syntax::success_count::may_be_counted;
use crate::syntax::token::{self, between, starts_dice};
use crate::syntax::tree::{Expr, ExprKind, ModifierKind, Selection};

#[derive(PartialEq)]
pub(super) enum Change {
    /// The roll does it already.
    Done,
    Clear(Fix),
    /// With the likeliest edits, if there are any.
    Unclear(Fix),
}

impl Change {
    fn and(self, more: Fix) -> Change {
        match self {
            Change::Clear(fix) => Change::Clear(fix.and(more)),
            Change::Unclear(fix) if !fix.is_empty() => Change::Unclear(fix.and(more)),
            other => other,
        }
    }
}

const NO_WAY: Change = Change::Unclear(Fix::NONE);

impl<'a> Grammar<'a> {
    pub(super) fn change(
        &self,
        found: &PhraseMatch<'a, '_>,
        effect: &str,
        ending: &Ending<'a, '_>,
    ) -> Change {
        let change = if let Some(modifier) = effect.strip_prefix("DICE") {
            let (modifier, after) = modifier.split_at(modifier.find(' ').unwrap_or(modifier.len()));
            match (self.modify(&found.filled(modifier), ending), after) {
                (change, "") => change,
                (Change::Done, _) => self.wrap("", &found.filled(after), ending),
                _ if ending.target().is_some() => NO_WAY,
                (change, _) => change.and(Fix::new(ending.rolled().span.after(), found.filled(after))),
            }
        } else if let Some((before, after)) = effect.split_once("ROLL") {
            self.wrap(&found.filled(before), &found.filled(after), ending)
        } else if effect == "DOUBLED" {
            let rolled = ending.rolled();
            let text = if has_saved(rolled) {
                self.spelled_out(ending).map(|printed| printed.text)
            } else {
                Some(self.source.text_at(rolled.span).to_owned())
            };
            text.map_or(NO_WAY, |text| Change::Clear(Fix::new(rolled.span, doubled(&text))))
        } else if effect == "LAST" {
            self.saved_spelled_out(ending, found.words()).map_or(NO_WAY, Change::Clear)
        } else if effect.is_empty() {
            NO_WAY
        } else if effect.starts_with(['+', '-']) {
            // With the `and` or the comma before it, which would part two rolls.
            return Change::Clear(Fix::new(
                self.removal(found, ending).0,
                format!(" {}", found.filled(effect)),
            ));
        } else {
            let is_bracketed = effect.starts_with('(') && self.before(found.at).ends_with(['(', '[']);
            let fix = Fix::new(self.span(found.at, found.fit.rest), found.filled(effect));
            return if is_bracketed { Change::Done } else { Change::Clear(fix) };
        };
        let (words, gap) = self.removal(found, ending);
        change.and(Fix::new(words, gap))
    }

    /// Puts text on either side of the roll, short of its target.
    fn wrap(&self, before: &str, after: &str, ending: &Ending<'a, '_>) -> Change {
        let (roll, rolled) = (ending.roll, ending.rolled());
        let opening = self.span(ending.opening, ending.opening);
        if let Some(repeat) = before.strip_suffix('#') {
            return match roll.repeat {
                1 => Change::Clear(Fix::new(opening, before)),
                known if known.to_string() == repeat => Change::Done,
                _ => NO_WAY,
            };
        }
        let operator = after.trim_start();
        let is_target = token::comparator(operator).is_ok() || token::versus(operator).is_ok();
        if is_target && let Some(target) = ending.target() {
            return if after.ends_with(&format!(" {target}")) { Change::Done } else { NO_WAY };
        }
        let printed = rolled.to_string().replace(' ', "");
        let is_written =
            printed.match_indices(after).any(|(at, _)| token::at_word_end(&printed[at + after.len()..]));
        if before.is_empty() && is_written {
            return Change::Done;
        }
        let is_compound = matches!(*rolled.kind, ExprKind::Binary(..));
        let needs_brackets = before.is_empty()
            && (!is_sum(rolled)
                || is_compound && operator.starts_with(['*', '/'])
                || token::comparator(operator).is_ok() && may_be_counted(rolled));
        let (open, close) = if needs_brackets { ("(", ")") } else { (before, "") };
        // A sign for advantage has to open the roll.
        if !open.is_empty() && opening.start != rolled.span.start {
            return NO_WAY;
        }
        Change::Clear(
            Fix::new(rolled.span.before(), open).replacing(rolled.span.after(), [close, after].concat()),
        )
    }

    /// Adds a modifier to the only dice that could take it.
    fn modify(&self, modifier: &str, ending: &Ending<'a, '_>) -> Change {
        let Ok((_, sketch)) = modifier::sketch(modifier) else { return NO_WAY };
        let selects = matches!(sketch.kind, ModifierKind::Select(_));
        let candidates: Vec<&Expr> = ending.dice().filter(|dice| !selects || dice.is_pool()).collect();
        if candidates.iter().any(|dice| does_already(dice, &sketch)) {
            return Change::Done;
        }
        let Some(dice) = candidates.last() else { return NO_WAY };
        if let (ModifierKind::Select(selection), Some(count)) = (sketch.kind, dice.count())
            && dropped(count, selection, number(&sketch).unwrap_or(1)).is_none()
        {
            return NO_WAY;
        }
        let fix = if dice.span.is_typed() {
            // A test that touched it would be read as its own.
            let gap = if token::comparator(self.source.plain_from(dice.span.end)).is_ok() { " " } else { "" };
            Fix::new(dice.span.after(), [modifier, gap].concat())
        } else {
            let Some(Printed { mut text, ends, .. }) = self.spelled_out(ending) else { return NO_WAY };
            let Some(&(_, end)) = ends.iter().find(|(span, _)| *span == dice.span) else { return NO_WAY };
            text.insert_str(end, modifier);
            Fix::new(ending.rolled().span, text)
        };
        let has_rival =
            dice.modifiers().iter().any(|known| discriminant(&known.kind.it) == discriminant(&sketch.kind));
        if candidates.len() == 1 && !has_rival { Change::Clear(fix) } else { Change::Unclear(fix) }
    }

    /// The roll with its saved names spelled out, unless one stands for more than an expression.
    fn spelled_out(&self, ending: &Ending<'a, '_>) -> Option<Printed> {
        let is_lost = self.saved_rolls(ending.opening).is_ok_and(|(_, rolls)| {
            rolls.len() > 1 || rolls.iter().any(|roll| roll.repeat > 1 || roll.edge.is_some())
        });
        (!is_lost).then(|| Printed::new(ending.rolled(), false))
    }
}

fn has_saved(expr: &Expr) -> bool {
    expr.parts().any(|part| matches!(*part.kind, ExprKind::Saved(..)))
}

fn number(sketch: &Sketch) -> Option<i64> {
    sketch.number?.parse().ok()
}

fn does_already(dice: &Expr, sketch: &Sketch) -> bool {
    dice.modifiers().iter().any(|known| {
        let known_number = known.number.as_ref().and_then(Expr::literal);
        match (known.kind.it, sketch.kind, dice.count()) {
            (ModifierKind::Select(one), ModifierKind::Select(other), Some(count)) => known_number
                .is_some_and(|known| {
                    dropped(count, one, known) == dropped(count, other, number(sketch).unwrap_or(1))
                }),
            (ModifierKind::Select(_), _, _) => known.kind.it == sketch.kind && known_number == number(sketch),
            (one, other, _) => {
                discriminant(&one) == discriminant(&other)
                    && known_number.zip(number(sketch)).is_none_or(|(known, wanted)| known == wanted)
            }
        }
    })
}

/// How many of the lowest and of the highest go. `None` unless some go and some stay.
fn dropped(count: i64, selection: Selection, number: i64) -> Option<(i64, i64)> {
    let others = count.checked_sub(number).filter(|&others| others > 0 && number > 0)?;
    Some(match selection {
        Selection::KeepHighest | Selection::Nth => (others, 0),
        Selection::KeepLowest => (0, others),
        Selection::KeepMiddle => (others - others / 2, others / 2),
        Selection::DropLowest => (number, 0),
        Selection::DropHighest => (0, number),
    })
}

/// With twice as many of all its dice.
fn doubled(mut text: &str) -> String {
    let mut doubled = String::new();
    while !text.is_empty() {
        let mut word = between(text, next_token(text));
        if starts_dice(text) && !doubled.ends_with(')') {
            let (sides, count) = token::digits(word).unwrap_or((word, "1"));
            doubled.push_str(&count.parse::<u64>().unwrap_or(u64::MAX).saturating_mul(2).to_string());
            word = sides;
        }
        doubled += word;
        text = next_token(text);
    }
    doubled
}
