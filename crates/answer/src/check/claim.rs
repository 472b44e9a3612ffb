//! A sentence that is to be checked, taken apart.

use lorebase_document::patterns;
use lorebase_indexes::analyser;

use super::quantities::{Kind, Quantity, quantities};
use super::wording::{self, clauses, words};
use crate::marks::{Mark, marks};
use crate::sentences;

patterns! {
    /// What only says where the rest comes from.
    ATTRIBUTION = r"(?xi)^(?:answer:\ |答案?[:：]|(?:yes|no),\ |是的[,，])?(?:
        (?:according\ to|based\ on|as\ (?:stated|described|mentioned)\ in)\ [^,]{0,50}(?:passage|document|page|manual|policy|handbook|source|context)[^,]{0,40},\ 
      | (?:the\ )?(?:passage|document|page|source)[^,:]{0,50}?\ (?:says|states|mentions)(?:\ that\ |:\ )
      | (?:根据|按照|依据)[^，]{0,24}(?:文档|资料|段落|手册|制度|规定|内容|信息|页)[^，]{0,8}，)?";
}

pub struct Claim {
    pub text: String,
    pub is_chinese: bool,
    /// Apart from its amounts, whose spelling does not matter.
    pub words: Vec<String>,
    pub pairs: Vec<String>,
    pub clauses: Vec<Clause>,
    pub marks: Vec<Mark>,
}

pub struct Clause {
    pub text: String,
    pub words: Vec<String>,
    pub quantities: Vec<Quantity>,
}

impl Claim {
    pub fn new(sentence: &str) -> Self {
        let text =
            sentences::without_list_number(sentence.trim_start_matches(['-', '*', '•', '>', ' ']));
        let text = ATTRIBUTION.replace(&text.replace(['*', '`'], ""), "").into_owned();
        let folded = analyser::fold(&text);
        let mut quantities = quantities(&folded);
        quantities.retain(|quantity| quantity.kind != Kind::Doubtful);
        let ranges: Vec<_> = quantities.iter().map(|quantity| quantity.range.clone()).collect();
        let mut rest = folded.clone();
        for amount in quantities.iter().filter(|quantity| quantity.kind == Kind::Amount) {
            rest.replace_range(amount.range.clone(), &"\n".repeat(amount.range.len()));
        }
        let clause = |range: std::ops::Range<usize>| Clause {
            words: words(&rest[range.clone()]),
            quantities: quantities
                .iter()
                .filter(|one| range.contains(&one.range.start))
                .cloned()
                .collect(),
            text: folded[range].trim().into(),
        };
        Self {
            is_chinese: analyser::is_chinese(&text),
            words: words(&rest),
            pairs: rest
                .lines()
                .flat_map(|run| Vec::from_iter(wording::pairs(&wording::units(run))))
                .collect(),
            clauses: clauses(&folded, &ranges).into_iter().map(clause).collect(),
            marks: marks(&text),
            text,
        }
    }

    pub fn quantities(&self) -> impl Iterator<Item = &Quantity> {
        self.clauses.iter().flat_map(|clause| &clause.quantities)
    }
}
