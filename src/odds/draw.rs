//! The odds of a draw from a table.

use std::rc::Rc;

use super::budget::Work;
use super::die::standing_face;
use super::gather::Tally;
use super::numbers::Numbers;
use super::spread::{Outcome, Spread};
use super::walk::{Calculator, Names, STEP};
use crate::rules::die::DieRule;
use crate::rules::scope::Scope;
use crate::rules::table::{Draw, Table};
use crate::rules::value::Want;

impl<'p> Calculator<'p> {
    pub fn draw(&mut self, table: &'p Table, options: &Names<'p>) -> Work<Spread> {
        self.budget.spend(table.rows.len() * STEP)?;
        let options: Vec<Outcome> = options.values().iter().filter_map(Spread::certain).cloned().collect();
        self.draw_rest(table, &table.draw(&options)?, &mut Vec::new())
    }

    fn draw_rest(&mut self, table: &'p Table, draw: &Draw, drawn: &mut Vec<Outcome>) -> Work<Spread> {
        if drawn.len() == draw.count {
            self.budget.spend(drawn.iter().map(|value| STEP + value.text_bytes()).sum())?;
            return Ok(Spread::Certain(draw.combine(drawn)?));
        }
        let rows = Rc::new(self.row_chances(table, draw)?).into();
        self.given(&rows, |this, row| {
            let row = row.number()? as usize;
            this.budget.spend(draw.rows.len())?;
            let mut rest = draw.clone();
            rest.use_row(row);
            let values = this.spread(&table.rows[row].value, &Scope::EMPTY, Want::Total)?;
            this.given(&values, |this, value| {
                drawn.push(value.clone());
                let spread = this.deeper(|this| this.draw_rest(table, &rest, drawn));
                drawn.pop();
                spread
            })
        })
    }

    /// The distribution of the next row's index.
    fn row_chances(&mut self, table: &'p Table, draw: &Draw) -> Work<Numbers> {
        let Some(dice) = &table.dice else {
            let die = DieRule::plain(table.weighted_die(&draw.rows)?);
            return standing_face(&die, self.budget)?.map(|number| Ok(number - 1), self.budget);
        };
        let totals = self.numbers(dice, &Scope::EMPTY)?;
        self.budget.spend(totals.len() * STEP)?;
        let mut hits = Vec::new();
        for (total, chance) in totals.outcomes() {
            hits.extend(table.row_at(draw, total)?.map(|row| (row, chance)));
        }
        if hits.is_empty() && totals.tail < super::MAX_TAIL {
            return Err(table.runs_out().into());
        }
        // A miss is thrown again, so the hits share its chance.
        let reached = hits.iter().map(|&(_, chance)| chance).sum::<f64>() + totals.tail;
        let mut rows = Tally::default();
        hits.into_iter().try_for_each(|(row, chance)| rows.add(row as i64, chance / reached, self.budget))?;
        rows.finish(totals.tail / reached, self.budget)
    }
}
