//! The special tokens around one text or two.

use std::collections::HashMap;

use serde::Deserialize;

use super::Fallible;

/// One position of a model's input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token {
    pub id: u32,
    /// BERT's token type.
    pub segment: u8,
}

/// The `post_processor` of `tokenizer.json`.
#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum PostProcessor {
    TemplateProcessing {
        single: Vec<Item>,
        pair: Vec<Item>,
        special_tokens: HashMap<String, Special>,
    },
    BertProcessing {
        cls: (String, u32),
        sep: (String, u32),
    },
    RobertaProcessing {
        cls: (String, u32),
        sep: (String, u32),
    },
    Sequence {
        processors: Vec<PostProcessor>,
    },
    /// Changes only offsets.
    ByteLevel {},
}

#[derive(Deserialize)]
pub enum Item {
    SpecialToken { id: String, type_id: u8 },
    Sequence { id: String, type_id: u8 },
}

#[derive(Deserialize)]
pub struct Special {
    ids: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Special(u32),
    First,
    Second,
}

/// Slots with their segments. Each text comes once and there is a special token, so a filled
/// template is never empty and never longer than its parts.
pub struct Template(Vec<(Slot, u8)>);

pub struct Templates {
    pub single: Template,
    pub pair: Template,
}

impl Templates {
    pub fn new(processor: &PostProcessor) -> Fallible<Self> {
        use Slot::{First, Second};
        let (single, pair) = match processor {
            PostProcessor::TemplateProcessing { single, pair, special_tokens } => {
                (slots(single, special_tokens)?, slots(pair, special_tokens)?)
            }
            PostProcessor::BertProcessing { cls, sep }
            | PostProcessor::RobertaProcessing { cls, sep } => {
                let (cls, sep) = (Slot::Special(cls.1), Slot::Special(sep.1));
                let single = vec![(cls, 0), (First, 0), (sep, 0)];
                let rest: &[_] = match processor {
                    PostProcessor::BertProcessing { .. } => &[(Second, 1), (sep, 1)],
                    _ => &[(sep, 0), (Second, 0), (sep, 0)],
                };
                (single.clone(), [&single, rest].concat())
            }
            PostProcessor::Sequence { processors } => {
                let adding =
                    processors.iter().find(|step| !matches!(step, PostProcessor::ByteLevel {}));
                return Self::new(adding.unwrap_or(&PostProcessor::ByteLevel {}));
            }
            PostProcessor::ByteLevel {} => (vec![(First, 0)], vec![(First, 0), (Second, 0)]),
        };
        Ok(Self { single: Template::new(single, 0)?, pair: Template::new(pair, 1)? })
    }
}

fn slots(items: &[Item], special_tokens: &HashMap<String, Special>) -> Fallible<Vec<(Slot, u8)>> {
    let mut slots = Vec::new();
    for item in items {
        match item {
            Item::Sequence { id, type_id } => {
                slots.push((if id == "A" { Slot::First } else { Slot::Second }, *type_id));
            }
            Item::SpecialToken { id, type_id } => {
                let special = special_tokens
                    .get(id)
                    .ok_or_else(|| format!("the special token `{id}` has no id"))?;
                slots.extend(special.ids.iter().map(|id| (Slot::Special(*id), *type_id)));
            }
        }
    }
    Ok(slots)
}

impl Template {
    fn new(slots: Vec<(Slot, u8)>, second_texts: usize) -> Fallible<Self> {
        let count = |wanted| slots.iter().filter(|(slot, _)| *slot == wanted).count();
        if count(Slot::First) != 1
            || count(Slot::Second) != second_texts
            || slots.len() == 1 + second_texts
        {
            return Err("the post-processor must place each text once among special tokens".into());
        }
        Ok(Self(slots))
    }

    pub fn special_tokens(&self) -> usize {
        self.0.iter().filter(|(slot, _)| matches!(slot, Slot::Special(_))).count()
    }

    pub fn fill(&self, first: &[u32], second: &[u32]) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.0.len() + first.len() + second.len());
        for (slot, segment) in &self.0 {
            let ids = match slot {
                Slot::Special(id) => std::slice::from_ref(id),
                Slot::First => first,
                Slot::Second => second,
            };
            tokens.extend(ids.iter().map(|id| Token { id: *id, segment: *segment }));
        }
        tokens
    }
}
