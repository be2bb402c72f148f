//! The tables in a Markdown page, each named from the heading or caption before it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::grid::{self, Record};
use super::sheet::Sheet;
use super::{Warnings, naming};
use crate::syntax::Fault;

/// `None` if it has no tables.
pub(super) fn read(text: &str, warnings: &mut Warnings) -> Result<Option<Vec<Sheet>>, Fault> {
    if !text.contains('|') {
        return Ok(None);
    }
    let tables = tables(text);
    naming::check_count(tables.len())?;
    let any_has_keys = tables.iter().any(|(_, records)| grid::has_keys(records));
    let (is_empty, mut sheets) = (tables.is_empty(), Vec::new());
    for (at, (title, records)) in tables.iter().enumerate() {
        if any_has_keys && !grid::has_keys(records) {
            warnings.push(format!(
                "Line {}: this table has no column of rolls, so it is left out.",
                records[0].line
            ));
            continue;
        }
        let shares_title = tables.iter().enumerate().any(|(other, (its, _))| other != at && its == title);
        sheets.extend(grid::sheets(records.clone(), title.clone(), true, warnings)?.into_iter().map(
            |mut sheet| {
                if let ([only], true) = (&sheet.columns[..], shares_title) {
                    sheet.title = format!("{title} {}", only.replace('_', " "));
                }
                sheet
            },
        ));
    }
    Ok((!is_empty).then_some(sheets))
}

fn tables(text: &str) -> Vec<(String, Vec<Record>)> {
    let (mut tables, mut title, mut words) =
        (Vec::<(String, Vec<Record>)>::new(), String::new(), String::new());
    let (mut line, mut counted) = (1, 0);
    for (event, place) in
        Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
            .into_offset_iter()
    {
        let records = tables.last_mut().map(|(_, records)| records);
        match (event, records) {
            (Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::TableCell), _) => words.clear(),
            (Event::Text(text) | Event::Code(text), _) => words += &text,
            (Event::SoftBreak | Event::HardBreak, _) => words += " ",
            (Event::InlineHtml(tag), _) if tag.starts_with("<br") => words += " ",
            (Event::End(TagEnd::Heading(_)), _) => title = caption(&words),
            (Event::End(TagEnd::Paragraph), _) if is_all_bold(text[place.clone()].trim()) => {
                title = caption(&words)
            }
            (Event::Start(Tag::Table(_)), _) => tables.push((title.clone(), Vec::new())),
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(records)) => {
                (line, counted) = (line + text[counted..place.start].matches('\n').count(), place.start);
                records.push(Record { line, cells: Vec::new() });
            }
            (Event::End(TagEnd::TableCell), Some(records)) => {
                records.last_mut().into_iter().for_each(|record| record.cells.push(words.trim().to_owned()))
            }
            _ => {}
        }
    }
    tables
}

fn is_all_bold(paragraph: &str) -> bool {
    paragraph
        .strip_prefix("**")
        .and_then(|inner| inner.strip_suffix("**"))
        .is_some_and(|inner| !inner.contains("**"))
}

/// Without a leading `Table:`.
fn caption(words: &str) -> String {
    let rest =
        words.strip_prefix("Table").and_then(|rest| rest.trim_start().strip_prefix([':', '-', '–', '—']));
    rest.unwrap_or(words).trim().to_owned()
}
