//! Damaged and odd documents give text or a failure.

use lorebase_document::FailureCode;
use proptest::prelude::*;
use proptest::sample::select;

use super::{doc, has_no_blank_block, paragraph};
use crate::make::{damage, docx, open_document};
use crate::support::{failure, lines, read, seeded};

/// Elements from `tags`, each a name and its attributes, nested at random around bits of text.
fn markup(tags: &'static [&'static str]) -> impl Strategy<Value = String> {
    "(泵|7| |\u{F0FE}){0,2}".prop_recursive(6, 40, 4, move |inner| {
        (select(tags), prop::collection::vec(inner, 0..4)).prop_map(|(tag, inside)| {
            format!("<{tag}>{}</{}>", inside.concat(), tag.split(' ').next().unwrap())
        })
    })
}

const WORD_TAGS: &[&str] = &[
    "w:p",
    "w:p",
    "w:r",
    "w:t",
    "w:t",
    "w:tbl",
    "w:tr",
    "w:tc",
    "w:tcPr",
    "w:vMerge",
    "w:gridSpan w:val='2147483647'",
    "w:pPr",
    "w:numPr",
    "w:numId w:val='1'",
    "w:ilvl w:val='99'",
    "w:fldChar w:fldCharType='begin'",
    "w:fldChar w:fldCharType='end'",
    "w:instrText",
    "w:footnoteReference w:id='1'",
    "w:pict",
    "w:txbxContent",
    "w:sym w:char='D800'",
    "m:oMath",
    "m:f",
];
const OPEN_TAGS: &[&str] = &[
    "text:p",
    "text:p",
    "text:h text:outline-level='255'",
    "text:list",
    "text:list-item text:start-value='4294967295'",
    "table:table",
    "table:table-row",
    "table:table-cell table:number-columns-repeated='9' table:number-rows-spanned='65535'",
    "text:note",
    "text:note-body",
    "office:annotation",
    "draw:frame",
    "draw:text-box",
    "text:s text:c='99999999'",
];
const RTF: &str = r"(\{|\{|\}|\}|\\\*|\\'[0-9a-f]{2}|泵|a |\\(par|cell|row|nestcell|nestrow|intbl|itap|cellx|clvmrg|clmrg|field|fldinst|fldrslt|footnote|header|shptxt|upr|u|uc|bin|ls|ilvl|outlinelevel|dn|listtable|list|listlevel|moMath|mf|pict|objdata)(-?(2|2147483647))? ){0,60}";

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_docx_markup(body in markup(WORD_TAGS), note in markup(WORD_TAGS)) {
        let file = docx(&body, &format!("<w:footnote w:id='1'>{note}</w:footnote>"));
        prop_assert!(has_no_blank_block(&file));
    }

    #[test]
    fn any_odt_markup(body in markup(OPEN_TAGS)) {
        prop_assert!(has_no_blank_block(&open_document("text", &body)));
    }

    #[test]
    fn any_rtf(content in RTF) {
        let file = format!(r"{{\rtf1 {content}}}");
        prop_assert!(has_no_blank_block(file.as_bytes()));
    }

    #[test]
    fn any_damage_to_a_doc(in_main in damage(), in_tables in damage()) {
        let [main, tables, data] = doc::full().streams();
        prop_assert!(has_no_blank_block(&doc::file(&[in_main.to(main), in_tables.to(tables), data])));
    }
}

#[test]
fn deep_nesting_is_read_up_to_a_limit_and_then_refused() {
    let nested = |depth| {
        docx(
            &("<w:tbl><w:tr><w:tc/><w:tc>".repeat(depth)
                + &paragraph("seal")
                + &"</w:tc></w:tr></w:tbl>".repeat(depth)),
            "",
        )
    };
    assert_eq!(lines(&read("a.docx", nested(80))), ["[seal]"]);
    assert_eq!(failure("a.docx", nested(1_000)), FailureCode::TooLarge);
    for group in ["{", r"{\footnote "] {
        assert_eq!(
            failure("a.rtf", format!(r"{{\rtf1 {}", group.repeat(10_000))),
            FailureCode::TooLarge
        );
    }
}
