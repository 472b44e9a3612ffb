//! Cuts a reply into what claims something and what does not.

use std::ops::Range;

use lorebase_document::{BETWEEN_CELLS, patterns};

use crate::{sentences, units};

patterns! {
    HEADING = r"^(?:#{1,6} .*|\*\*[^*0-9]*[^*0-9.。]\*\*[:：]?)$";
    RULE = r"^[|:\s]*[-*_=]{3}[-*_=|:\s]*$|^\|[-|: ]+$";
    BARE_REPLY = r"(?i)^(?:yes|no|sure|certainly|of course|是的?|不是|对|不|可以|不可以|不行|能|不能|好的)[.!。！]$";
    DISCLAIMER = r"(?xi)
        \b(?:I|we)(?:'m|\ am)?\ (?:really\ )?(?:do\ not|don['’]t|cannot|can['’]t|could\ not|couldn['’]t|(?:was\ )?unable\ to|(?:was\ )?not\ able\ to)
            \ (?:know|find|answer|determine|tell|have\ (?:\w+\ ){0,2}(?:information|answer|details))
      | \bI(?:'m|\ am)\ not\ sure | \bI\ have\ no\ information
      | \b(?:passages?|documents?|context|sources?|texts?|knowledge\ base|information)(?:\ \w+)?\ (?:do(?:es)?\ not|do(?:es)?n['’]t)
            \ (?:\w+ly\ )?(?:mention|say|specify|state|answer|address|(?:contain|provide|include|give|hold)\ (?:\w+\ ){0,2}(?:information|answer|details))
      | \bthere\ is\ no\ (?:information|mention|answer)\b
      | \bnot\ (?:\w+ly\ )?(?:mentioned|specified|stated|provided|found|available)\ in\ the\ (?:\w+\ )?(?:passages?|documents?|context|sources?|text)
      | 我(?:也|并)?(?:不知道|不清楚|不确定) | 无法(?:回答|从.{0,12}(?:得知|确定|找到))
      | (?:文档|资料|段落|材料|文中|上下文|知识库|提供的(?:信息|内容)).{0,4}(?:没有|未)(?:明确)?(?:提到|提及|说明|找到|包含|相关|关于|涉及|提供)
      | (?:没有|未)找到.{0,20}(?:信息|内容|答案)";
}

pub struct Part {
    pub range: Range<usize>,
    pub kind: Kind,
}

#[derive(PartialEq)]
pub enum Kind {
    Sentence,
    /// A table's row, as it reads with its columns' names.
    Row(String),
    /// A fenced block.
    Code,
    /// A heading, a table's header, a rule, or a line that leads into a list.
    Frame,
    /// A bare "Yes.", which only the question gives a meaning.
    BareReply,
    /// A sentence that says that the answer is not known.
    Disclaimer,
}

/// In the order of the text, which has no marks.
pub fn parts(text: &str) -> Vec<Part> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for block in sentences::code_blocks(text) {
        push_lines(text, start..block.start, &mut parts);
        start = block.end;
        parts.push(Part { range: block, kind: Kind::Code });
    }
    push_lines(text, start..text.len(), &mut parts);
    parts
}

fn push_lines(text: &str, within: Range<usize>, parts: &mut Vec<Part>) {
    let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    let lines: Vec<_> = units::lines(&text[within.clone()])
        .into_iter()
        .map(|line| shifted(line, within.start))
        .collect();
    let mut columns: Vec<String> = Vec::new();
    for (at, range) in lines.iter().cloned().enumerate() {
        let line = &text[range.clone()];
        let is_row = line.contains('|');
        let is_header =
            is_row && lines.get(at + 1).is_some_and(|next| RULE.is_match(&text[next.clone()]));
        if is_header || !is_row {
            columns = if is_header { cells(line).map(String::from).collect() } else { Vec::new() };
        }
        if is_header || RULE.is_match(line) || HEADING.is_match(line) {
            parts.push(Part { range, kind: Kind::Frame });
        } else if !columns.is_empty() {
            let row = Vec::from_iter(cells(line)).join(BETWEEN_CELLS);
            parts.push(Part {
                range,
                kind: Kind::Row(units::labelled(&row, &columns).unwrap_or(row)),
            });
        } else {
            let sentence = |own: Range<usize>| Part {
                kind: kind_of(&line[own.clone()]),
                range: shifted(own, range.start),
            };
            parts.extend(sentences::split(line).into_iter().map(sentence));
        }
    }
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim_matches('|').split('|').map(str::trim)
}

fn kind_of(sentence: &str) -> Kind {
    let is_lead_in = sentence.trim_end_matches('*').ends_with([':', '：'])
        && !sentences::without_list_number(sentence).contains(char::is_numeric);
    let is_empty_item =
        sentence.len() <= 3 && sentences::without_list_number(&format!("{sentence} ")).is_empty();
    match () {
        _ if DISCLAIMER.is_match(sentence) => Kind::Disclaimer,
        _ if BARE_REPLY.is_match(sentence) => Kind::BareReply,
        _ if is_lead_in || is_empty_item || !sentence.contains(char::is_alphanumeric) => {
            Kind::Frame
        }
        _ => Kind::Sentence,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_sentences_and_rows_claim_anything() {
        let text = "## Fees\nYes. They are:\n\n| Item | Fee |\n|---|---|\n| Kit | 40 |\n\n```sh\nrun. Now\n```\n**Pay 5 euros.**";
        let claims: Vec<_> = parts(text)
            .into_iter()
            .filter_map(|Part { range, kind }| match kind {
                Kind::Sentence => Some(text[range].to_owned()),
                Kind::Row(reading) => Some(reading),
                _ => None,
            })
            .collect();
        assert_eq!(claims, ["Item: Kit | Fee: 40", "**Pay 5 euros.**"]);
    }

    #[test]
    fn not_knowing_is_told_from_a_negative_fact() {
        for (sentence, is_disclaimer) in [
            ("I don't know.", true),
            ("Sorry, I could not find that.", true),
            ("The provided passages do not contain any information on parking.", true),
            ("The price is not mentioned in the given context.", true),
            ("抱歉，提供的资料中没有提到停车费。", true),
            ("根据以上内容，我无法回答这个问题。", true),
            ("The document does not need a signature.", false),
            ("没有发票的费用不予报销。", false),
        ] {
            assert_eq!(kind_of(sentence) == Kind::Disclaimer, is_disclaimer, "{sentence}");
        }
    }

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn parts_follow_each_other_and_lose_no_word(text in "(```|\n|\\||---|# |\\. |word|字|。| ){0,24}") {
            let (mut end, mut kept) = (0, String::new());
            for Part { range, .. } in parts(&text) {
                prop_assert!(end <= range.start);
                end = range.end;
                kept += &text[range];
            }
            let letters = |text: &str| text.matches(char::is_alphabetic).count();
            prop_assert_eq!(letters(&kept), letters(&text));
        }
    }
}
