//! Cells that a spreadsheet keeps as text.

/// With an apostrophe first, unless no spreadsheet could take it for a formula, a number, a date or a truth.
pub(super) fn as_text(cell: &str) -> String {
    let is_words = cell.starts_with(char::is_alphabetic)
        && !cell.contains(|letter: char| letter.is_numeric())
        && !["true", "false"].iter().any(|truth| cell.trim().eq_ignore_ascii_case(truth));
    let mut text = String::from(if is_words { "" } else { "'" });
    // Where a semicolon or a tab separates cells, what follows one opens a cell too.
    let mut may_open_cell = false;
    for letter in cell.chars() {
        if may_open_cell && "=+-@\"".contains(letter) {
            text.push('\'');
        }
        may_open_cell = ";\t\n\r".contains(letter) || may_open_cell && letter == ' ';
        text.push(letter);
    }
    text
}
