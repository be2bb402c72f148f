//! Drawing rows from a table.

use super::walk::{Live, Names, Roller};
use crate::rules::scope::Scope;
use crate::rules::table::{Draw, Table};
use crate::rules::value::Want;
use crate::syntax::Fault;

/// Past this many throws in a row that find nothing, no row is left within the dice's reach.
const MAX_MISSES: usize = 50_000;

impl<'p> Roller<'p> {
    pub(super) fn draw(&mut self, table: &'p Table, options: &Names<'p>) -> Result<Live, Fault> {
        self.work(table.rows.len() / 4)?;
        let mut draw = table.draw(&options.values())?;
        let mut drawn = Vec::new();
        for _ in 0..draw.count {
            let row = self.pick(table, &draw)?;
            draw.use_row(row);
            drawn.push(self.run(&table.rows[row].value, &Scope::EMPTY, Want::Total)?);
        }
        let value = draw.combine(&drawn)?;
        self.work(value.text_bytes() / 8)?;
        Ok(value)
    }

    fn pick(&mut self, table: &'p Table, draw: &Draw) -> Result<usize, Fault> {
        let Some(dice) = &table.dice else {
            self.work(draw.rows.len() / 16)?;
            self.begin_die(table);
            return Ok(self.throw(&table.weighted_die(&draw.rows)?)? as usize - 1);
        };
        for _ in 0..MAX_MISSES {
            if let Some(row) = table.row_at(draw, self.number(dice, &Scope::EMPTY)?)? {
                return Ok(row);
            }
        }
        Err(table.runs_out())
    }
}
