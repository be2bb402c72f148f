//! What the channel's game makes of a roll that has no dice, or that leaves something out.

use super::book::Role;
use super::ending::Ending;
use super::opening::word_starts;
use crate::error::{Doubt, Fix};
use crate::syntax::Printed;
use crate::syntax::channel::Opening;
use crate::syntax::comment::Closing;
use crate::syntax::grammar::{Grammar, next_token};
use crate::syntax::token::{self, at_word_end, between, blanks, starts_dice};
use crate::syntax::tree::{ArgumentForm, Binary, Edge, Expr, ExprKind};

/// Of a stat's name, or of a label before a bonus.
const MAX_WORDS: usize = 4;

/// Numbers and stats with signs between them.
struct Sum<'a> {
    opening: Opening,
    /// Without spaces.
    text: String,
    stats: Vec<String>,
    rest: &'a str,
}

impl<'a> Grammar<'a> {
    /// Gives the game's dice to a roll that opens with none.
    pub(super) fn channel_opening(&self, input: &'a str) -> Option<Fix> {
        let game = self.vocabulary.channel_game()?;
        if let Some((fix, _)) = self.spelling_at(input, true, Role::Respell, &[game.channel.phrases()]) {
            return Some(fix);
        }
        if self.longest_spelling(input).is_some() {
            return None;
        }
        let template = |opening| game.template(opening, self.vocabulary.slots(&game.name.it)?);
        let (label, sum) = match self.diceless_sum(input) {
            Some(sum) => (sum.stats.join(", ").replace('_', " "), sum),
            None if self.closing_word(input).is_ok() && !self.has_later_roll(input) => {
                return Some(Fix::new(self.span(input, input), template(Opening::Alone)? + " "));
            }
            None => self.labelled_sum(input)?,
        };
        let is_added_to = |rest: &str| rest.starts_with(['+', '-']) && sum.opening != Opening::Bonus;
        let next = blanks(sum.rest);
        if next.starts_with(['*', '/', '%', '^', '×'])
            || sum.rest.strip_prefix(['.', ',']).is_some_and(token::starts_with_digit)
            || is_added_to(next)
            || token::die_letter(next).is_ok()
            || self.times_letter(next).is_ok()
            || self.has_later_roll(sum.rest)
        {
            return None;
        }
        let roll = template(sum.opening)?.replace("{sum}", &sum.text);
        let remark = if label.is_empty() { label } else { format!("[{label}] ") };
        Some(Fix::new(self.span(input, sum.rest), remark + roll.as_str()))
    }

    /// The same for `7 hunger 2`, where the notation would take the 7 for a repeat of the stat at `input`.
    pub(super) fn channel_number(&self, whole: &'a str, input: &'a str) -> Option<Fix> {
        between(whole, input).trim_end().parse::<u32>().ok().and(self.stat(input))?;
        let gap = &whole[between(whole, input).trim_end().len()..];
        self.channel_opening(whole)
            .or_else(|| self.channel_opening(input).map(|_| Fix::new(self.span(gap, input), "#")))
    }

    /// For `strength brawl`, of which only the first is rolled.
    pub(super) fn unjoined_stat(&self, input: &'a str) -> Option<Doubt> {
        let rest = self.diceless_sum(input).filter(|sum| !sum.stats.is_empty())?.rest;
        let (_, stat) = self.stat(blanks(rest))?;
        let slots = self.slots(&self.vocabulary.channel_game()?.name.it)?;
        let doubt =
            Doubt::new(format!("`{stat}` was not added."), Fix::new(self.span(rest, blanks(rest)), "+"));
        slots.iter().all(|slot| slot.name != stat).then_some(doubt)
    }

    /// Whether `remark` is the one that a channel's game makes of the stats that it rolls.
    pub(super) fn names_stats(&self, remark: &str, words: &'a str) -> bool {
        let is_stat = |words: &'a str| self.stat(words).is_some_and(|(rest, _)| rest.is_empty());
        self.vocabulary.channel_game().is_some()
            && remark.starts_with('[')
            && (words.split(", ").all(is_stat)
                || word_starts(words).all(|word| self.order_at(word).is_none()))
    }

    /// Whether dice follow that are no bonus and no target, so that all before them is their label.
    fn has_later_roll(&self, mut at: &'a str) -> bool {
        while !self.ends_roll(at) {
            let before = self.before(at).trim_end();
            let word = before.rsplit(' ').next().unwrap_or_default();
            if self.starts_roll(at) && !before.ends_with(['+', '-']) && token::versus(word).is_err() {
                return true;
            }
            at = next_token(at);
        }
        false
    }

    fn diceless_sum(&self, input: &'a str) -> Option<Sum<'a>> {
        let mut sum = Sum { opening: Opening::Bonus, text: String::new(), stats: Vec::new(), rest: input };
        loop {
            let next = blanks(sum.rest);
            let sign = &next[..usize::from(next.starts_with(['+', '-']))];
            let term = blanks(&next[sign.len()..]);
            let (rest, opening, text) = match token::digits(term) {
                _ if sign.is_empty() && !sum.text.is_empty() || starts_dice(term) => break,
                Ok((rest, digits)) if at_word_end(rest) => (rest, Opening::Number, digits.to_owned()),
                Ok((rest, digits)) if let Ok((rest, ())) = token::keyword("d")(rest) => {
                    (rest, Opening::Pool, digits.to_owned())
                }
                _ if let Some((rest, stat)) = self.stat(term) => {
                    sum.stats.push(stat.clone());
                    (rest, Opening::Stat, stat)
                }
                _ => break,
            };
            if sign.is_empty() {
                sum.opening = opening;
            }
            sum.text.extend([sign, &text]);
            sum.rest = rest;
        }
        (!sum.text.is_empty()).then_some(sum)
    }

    /// The saved number with the longest name here, which may have spaces for its underscores.
    fn stat(&self, input: &'a str) -> Option<(&'a str, String)> {
        let names =
            self.word_ends(input).map(|rest| (rest, between(input, rest).to_lowercase().replace(' ', "_")));
        let worked_out = || {
            let (rest, rolls) = self.saved_rolls(input).ok()?;
            let is_sum = |part: &Expr| {
                matches!(
                    *part.kind,
                    ExprKind::Number(_) | ExprKind::Saved(..) | ExprKind::Binary(..) | ExprKind::Unary(..)
                )
            };
            (rolls.len() == 1 && rolls[0].expr.parts().all(is_sum))
                .then(|| (rest, between(input, rest).to_lowercase()))
        };
        names.filter(|(_, name)| self.saved_number(name).is_some()).last().or_else(worked_out)
    }

    pub(super) fn saved_number(&self, name: &str) -> Option<i64> {
        self.vocabulary.saved_roll(name)?.source.split_once('=')?.1.trim().parse().ok()
    }

    fn word_ends(&self, input: &'a str) -> impl Iterator<Item = &'a str> {
        let after_word =
            |at: &'a str| token::word(at).ok().filter(|_| !starts_dice(at)).map(|(rest, _)| rest);
        std::iter::successors(after_word(input), move |rest| after_word(rest.strip_prefix(' ')?))
            .take(MAX_WORDS)
    }

    /// `stealth +5`, where the first word names nothing.
    fn labelled_sum(&self, input: &'a str) -> Option<(String, Sum<'a>)> {
        let (_, first) = self.name(input).ok()?;
        let is_known = self.is_callable(&first.it) || self.is_value(&first.it) || self.title(input).is_some();
        if is_known || self.order_at(input).is_some() {
            return None;
        }
        self.word_ends(input).take_while(|rest| self.closing_word(blanks(rest)).is_err()).find_map(|rest| {
            let sum = self.diceless_sum(blanks(rest.strip_prefix(':').unwrap_or(rest)))?;
            // Touching a sign, it is more likely a stat that is missing.
            let is_label = sum.stats.is_empty() && !rest.starts_with(['+', '-']);
            is_label.then(|| (self.source.typed(input, rest).to_owned(), sum))
        })
    }

    pub(in crate::syntax) fn review_in_channel(&self, ending: &Ending<'a, '_>) {
        if self.is_reviewing()
            && let Some(fix) = self.argument_from_sheet(ending).or_else(|| self.die_against_target(ending))
        {
            self.rewrite(fix, None);
        }
    }

    fn argument_from_sheet(&self, ending: &Ending<'a, '_>) -> Option<Fix> {
        let game = self.vocabulary.channel_game()?;
        let (_, call) = *ending.rolled().terms().first()?;
        self.game_of(call).filter(|called| called.name == game.name)?;
        let (arguments, spelled) = match &*call.kind {
            ExprKind::Call { arguments, .. } => (&arguments[..], &[][..]),
            ExprKind::Spelled { numbers, .. } => (&[][..], &numbers[..]),
            _ => (&[][..], &[][..]),
        };
        let later = ending.closings.iter().filter_map(|closing| match closing {
            Closing::Argument(argument) => Some(argument),
            _ => None,
        });
        let named = arguments.iter().chain(later).filter_map(|argument| match &argument.form {
            ArgumentForm::Named(name) => Some(&name.it),
            _ => None,
        });
        let given: Vec<&String> = named.chain(spelled.iter().map(|(name, _)| name)).collect();
        let in_order = arguments.iter().filter(|argument| argument.form == ArgumentForm::Plain).count();
        let name = ending.slots.iter().skip(in_order).map(|slot| &slot.name).find(|name| {
            game.channel.from_sheet.contains(name) && !given.contains(name) && self.vocabulary.is_saved(name)
        })?;
        Some(Fix::new(self.span(ending.after_roll, ending.after_roll), format!(" {name} {name}")))
    }

    /// Puts the game's own call in place of a plain die, so that its rules for the target hold.
    fn die_against_target(&self, ending: &Ending<'a, '_>) -> Option<Fix> {
        let game = self.vocabulary.channel_game()?;
        let operator = match (&*ending.roll.expr.kind, ending.closings.iter().find_map(Closing::target)) {
            (ExprKind::Binary(Binary::Versus, left, right), _) => left.span.after().to(right.span.before()),
            (_, Some((operator, _))) if operator.it == Binary::Versus => operator.span,
            _ => return None,
        };
        let words = self.source.text_at(operator).to_lowercase();
        let rule =
            game.channel.against.iter().find(|rule| rule.words.iter().any(|word| words.contains(word)))?;
        let die = ending.dice().find(|dice| dice.sides() == Some(rule.sides))?;
        if !die.span.is_typed() {
            return self.saved_spelled_out(ending, "");
        }
        let edge = [Edge::Advantage, Edge::Disadvantage].into_iter().find(|&edge| die.has_edge(edge));
        let is_plain = die.count() == Some(1) && die.modifiers().is_empty()
            || edge.is_some() && die.count() == Some(2) && die.modifiers().len() == 1;
        let mut terms =
            ending.rolled().terms().into_iter().skip_while(|(_, term)| term.bare().literal().is_some());
        if !is_plain || !terms.next().is_some_and(|(is_taken, term)| !is_taken && std::ptr::eq(term, die)) {
            let message = format!(
                "Only the total was compared. {} has more to say of a plain d{} that opens the roll.",
                game.title, rule.sides
            );
            self.doubt(Doubt::new(message, Fix::NONE));
            return None;
        }
        let place = ending.roll.edge.map_or(die.span, |sign| sign.span.to(die.span));
        let edge = edge.or(ending.roll.edge.map(|sign| sign.it)).map(|edge| format!(" {edge}"));
        let after = self.span(ending.after_roll, ending.after_roll);
        Some(Fix::new(place, &rule.call).replacing(after, edge.unwrap_or_default()))
    }

    /// The roll with its saved names written out, so that its dice can be edited. `last_words` go to the last of several.
    pub(super) fn saved_spelled_out(&self, ending: &Ending<'a, '_>, last_words: &str) -> Option<Fix> {
        let text = Printed::new(ending.rolled(), false).text;
        let Ok((after_name, rolls)) = self.saved_rolls(ending.opening) else {
            return Some(Fix::new(ending.rolled().span, text));
        };
        let edge = rolls[0].edge.map(|edge| format!(" {}", edge.it)).unwrap_or_default();
        let repeat = if rolls[0].repeat > 1 { format!("{}#", rolls[0].repeat) } else { String::new() };
        let name = self.source.typed(ending.opening, after_name);
        let mut after = format!(" # {}\n", rolls[0].comment.as_deref().unwrap_or(name));
        for (at, roll) in rolls.iter().enumerate().skip(1) {
            let words = if at + 1 == rolls.len() { last_words } else { "" };
            let comment = roll.comment.as_deref().unwrap_or_default();
            after.push_str(&format!("{} {words} # {comment}\n", roll.without_comment()));
        }
        let next = blanks(ending.rest);
        let end = match next.chars().next() {
            Some(';' | ',') => &next[1..],
            Some('#' | '!') => {
                let end = next.trim_start_matches(|ch| ch != '\n');
                after = after.replacen('\n', &format!(" {}\n", self.source.typed(&next[1..], end)), 1);
                end
            }
            _ => ending.rest,
        };
        let opened = Fix::new(ending.rolled().span, repeat + text.as_str());
        Some(opened.replacing(self.span(ending.rest, end), edge + after.as_str()))
    }

    /// Whether the roll opens with a name that stands for several.
    pub(super) fn opens_several(&self, ending: &Ending<'a, '_>) -> bool {
        self.saved_rolls(ending.opening).is_ok_and(|(_, rolls)| rolls.len() > 1)
    }
}
