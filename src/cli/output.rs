//! Writing to the terminal. `console` leaves out colour in a pipe and under `NO_COLOR`.

use std::io::{Result, Write};

use console::{Alignment, measure_text_width, pad_str, style};
use serde_json::Value;

/// Unlike `println!`, it does not panic when the reader has left.
pub fn line(text: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}")
}

pub fn error(text: &str) {
    eprintln!("{} {}", style("error:").red().bold().for_stderr(), printable(text));
}

pub fn warning(text: &str) {
    eprintln!("{} {}", style("warning:").yellow().bold().for_stderr(), printable(text));
}

/// Keeps a document or a model from sending commands to the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "")
}

/// A string or number of a reply, ready to print.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text),
        other => other.to_string(),
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Warns of each stage of a search or an answer that was skipped.
pub fn warn_of_skipped_stages(reply: &Value) {
    for (stage, reason) in reply["degraded_reasons"].as_object().into_iter().flatten() {
        warning(&format!("the {stage} stage was skipped: {}", shown(reason)));
    }
}

pub fn table<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> Result<()> {
    let header = header.map(String::from);
    let all = || std::iter::once(&header).chain(rows);
    let widths: [usize; N] = std::array::from_fn(|column| {
        all().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    for (number, row) in all().enumerate() {
        let cells = row.iter().zip(widths);
        let cells = cells.map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        let text = cells.collect::<Vec<_>>().join("  ");
        let text = style(text.trim_end());
        line(if number == 0 { text.bold() } else { text })?;
    }
    Ok(())
}
