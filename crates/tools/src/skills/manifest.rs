//! A `SKILL.md`: YAML front matter, then instructions.

use std::collections::HashMap;
use std::path::Path;

use saphyr_parser::{Event, Parser};

use super::Skill;
use crate::Fault;

const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1_024;

pub fn parse(text: &str, folder: &Path) -> Result<Skill, Fault> {
    let text = text.replace("\r\n", "\n");
    let (yaml, body) = (text.trim_start().strip_prefix("---"))
        .and_then(|rest| rest.split_once("\n---"))
        .ok_or("SKILL.md must begin with front matter between two lines of `---`")?;
    let fields = top_level_texts(yaml)?;
    let field = |key: &str| {
        let words: Vec<_> = fields.get(key)?.split_whitespace().collect();
        (!words.is_empty()).then(|| words.join(" "))
    };
    let description = field("description").ok_or("its front matter has no `description`")?;
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = field("name").unwrap_or(folder_name.to_string());
    if name.chars().count() > MAX_NAME_CHARS || description.chars().count() > MAX_DESCRIPTION_CHARS
    {
        return Err(Fault(format!(
            "`name` may have {MAX_NAME_CHARS} characters, and `description` {MAX_DESCRIPTION_CHARS}"
        )));
    }
    let is_word = |word: &str| {
        !word.is_empty()
            && word.chars().all(|letter| letter.is_alphanumeric() && !letter.is_uppercase())
    };
    if name != folder_name || !name.split('-').all(is_word) {
        tracing::warn!(name, "a skill should be named as its folder, in lowercase with hyphens");
    }
    let body = body.trim_start_matches('-').trim().to_owned();
    Ok(Skill { name, description, body, folder: folder.into() })
}

/// The keys of the outermost mapping whose values are text.
fn top_level_texts(yaml: &str) -> Result<HashMap<String, String>, Fault> {
    let (mut items, mut depth) = (Vec::new(), 0);
    for event in Parser::new_from_str(yaml) {
        let (event, _) = event.map_err(|fault| {
            Fault(format!("its front matter is not YAML ({fault}); quote text that holds a colon"))
        })?;
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                items.extend((depth == 1).then_some(None));
                depth += 1;
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(text, ..) if depth == 1 => items.push(Some(text.into_owned())),
            Event::Alias(_) if depth == 1 => items.push(None),
            _ => {}
        }
    }
    Ok(items.chunks_exact(2).filter_map(|pair| pair[0].clone().zip(pair[1].clone())).collect())
}
