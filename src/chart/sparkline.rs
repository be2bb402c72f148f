//! The chart as short runs of block characters, for a chat with no pictures and few lines.

use super::bins::Bins;
use super::{Chart, ChartRow, Curve, Graph, Plot, Tally, Target};
use crate::format::whole;

const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// Stands where nothing can come up.
const GAP: char = '_';
const MAX_BLOCKS: usize = 24;

impl Chart {
    /// One for each series, between its lowest and highest value: `2 ▁▃▄▅▇█▇▅▄▃▁ 12`.
    pub fn sparklines(&self) -> Vec<String> {
        let of_panels = self.panels.iter().flat_map(|panel| {
            let lines = match &panel.plot {
                Plot::Bars(curve, target) => curves(&[curve], *target),
                Plot::Stacks(curve, _) => curves(&[curve], None),
                Plot::Overlay(curve, line) => curves(&[curve, line], None),
                Plot::Lines(all) => curves(&Vec::from_iter(all), None),
                Plot::Graph(graph) => traces(graph),
                Plot::Rows(all) => vec![rows(all)],
                Plot::Tallies(all) => all.iter().map(tally).collect(),
            };
            lines.into_iter().map(|line| named(panel.heading.as_deref(), line))
        });
        of_panels.collect()
    }
}

fn named(name: Option<&str>, line: String) -> String {
    name.map(|name| format!("{name}: {line}")).unwrap_or(line)
}

/// `share` is of the tallest block.
fn block(share: f64) -> char {
    if share > 0.0 { BLOCKS[((share * 8.0).round() as usize).clamp(1, 8) - 1] } else { GAP }
}

/// All to one scale. A `|` stands where passing starts or ends.
fn curves(curves: &[&Curve], target: Option<Target>) -> Vec<String> {
    let bins = Bins::new(curves, target, MAX_BLOCKS);
    let binned: Vec<_> = curves.iter().map(|curve| bins.fill(&curve.points)).collect();
    let tallest = binned.iter().flat_map(|binned| binned.chances.iter().copied()).fold(0.0, f64::max);
    let passes = |bin: usize| target.map(|target| target.holds(bins.ranges[bin].0));
    let lines = curves.iter().zip(&binned).map(|(curve, binned)| {
        let line = if bins.stride.is_none() {
            // The totals are unevenly apart, so each needs its label.
            let labelled = |(bin, chance): (usize, f64)| {
                format!("{} {}", whole(bins.ranges[bin].0), block(chance / tallest))
            };
            Vec::from_iter(binned.possible().map(labelled)).join(", ")
        } else {
            let mut blocks = String::new();
            for (bin, chance) in binned.chances.iter().enumerate() {
                blocks.extend((bin > 0 && passes(bin) != passes(bin - 1)).then_some('|'));
                blocks.push(block(chance / tallest));
            }
            // A bin at an end may reach past what can come up.
            let ends =
                curves.iter().flat_map(|curve| [curve.points[0].0, curve.points[curve.points.len() - 1].0]);
            let low = bins.ranges[0].0.max(ends.clone().min().unwrap_or(0).into());
            let high = bins.ranges[bins.ranges.len() - 1].1.min(ends.max().unwrap_or(0).into());
            let [below, above] = [binned.below, binned.above].map(|cut| if cut > 0.0 { "…" } else { "" });
            format!("{below}{} {blocks} {}{above}", whole(low), whole(high))
        };
        named((curves.len() > 1).then_some(&curve.name), line)
    });
    lines.collect()
}

fn traces(graph: &Graph) -> Vec<String> {
    let heights =
        || graph.traces.iter().flat_map(|trace| &trace.points).map(|&(_, value)| graph.scale.height(value));
    let floor = heights().fold(0.0, f64::min);
    let range = heights().fold(floor, f64::max) - floor;
    let lines = graph.traces.iter().map(|trace| {
        let points = Vec::from_iter(trace.points.iter().step_by(trace.points.len().div_ceil(MAX_BLOCKS)));
        let blocks = String::from_iter(
            points.iter().map(|point| block((graph.scale.height(point.1) - floor) / range)),
        );
        let [first, last] = [points[0], points[points.len() - 1]]
            .map(|&(position, value)| format!("{} ({})", whole(position), graph.scale.figure(value)));
        format!("{}, by {}: {first} {blocks} {last}", trace.name, graph.across)
    });
    lines.collect()
}

fn rows(rows: &[ChartRow]) -> String {
    let tallest = rows.iter().map(|row| row.chance).fold(0.0, f64::max);
    Vec::from_iter(rows.iter().map(|row| format!("{} {}", row.label, block(row.chance / tallest)))).join(", ")
}

fn tally(tally: &Tally) -> String {
    let tallest = tally.bars.iter().map(|bar| bar.1).max().unwrap_or(0) as f64;
    let blocks = String::from_iter(tally.bars.iter().map(|bar| block(bar.1 as f64 / tallest)));
    format!("{}: {} {blocks} {}", tally.name, tally.bars[0].0, tally.bars[tally.bars.len() - 1].0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(name: &str, points: impl IntoIterator<Item = (i64, f64)>) -> Curve {
        Curve { name: name.to_owned(), points: points.into_iter().collect(), mean: 0.0 }
    }

    #[test]
    fn curves_share_their_scale_and_show_the_target() {
        let two_dice =
            curve("2d6", (2..=12).map(|total: i64| (total, (6 - (total - 7).abs()) as f64 / 36.0)));
        let one_die = curve("1d12", (1..=12).map(|total| (total, 1.0 / 12.0)));
        let target = Target { low: 10, high: i64::MAX, inside: true };
        assert_eq!(curves(&[&two_dice], Some(target)), ["2 ▁▃▄▅▇█▇▅|▄▃▁ 12"]);
        assert_eq!(
            curves(&[&two_dice, &one_die], None),
            ["2d6: 1 _▁▃▄▅▇█▇▅▄▃▁ 12", "1d12: 1 ▄▄▄▄▄▄▄▄▄▄▄▄ 12"]
        );
    }

    #[test]
    fn scattered_totals_are_each_named() {
        let scattered = curve("", [(0, 0.5), (1, 0.25), (500, 0.25)]);
        assert_eq!(curves(&[&scattered], None), ["0 █, 1 ▄, 500 ▄"]);
    }
}
