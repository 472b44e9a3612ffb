//! What a DOCX file shows in a line.

use super::{docx_lines, paragraph, paragraph_of, run, run_in, table};
use crate::make::word_part;

const RAISED: &str = r#"<w:vertAlign w:val="superscript"/>"#;

fn line(runs: &[String]) -> String {
    docx_lines(&[paragraph_of("", runs)], &[]).join("\n")
}

fn raw(content: &str) -> String {
    format!("<w:r>{content}</w:r>")
}

fn field(form: &str, instruction: &str) -> String {
    raw(&format!(r#"<w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar>"#))
        + &raw(&format!("<w:instrText>{instruction}</w:instrText>"))
        + &raw(r#"<w:fldChar w:fldCharType="end"/>"#)
}

#[test]
fn symbols_are_the_characters_that_their_font_draws() {
    let symbol = |font, code| raw(&format!(r#"<w:sym w:font="{font}" w:char="{code}"/>"#));
    assert_eq!(
        line(&[run("40"), symbol("Symbol", "F0B1"), run("2 "), symbol("Symbol", "006D"), run("m")]),
        "40±2 μm"
    );
    let ticks = [
        ("Wingdings", "F0FE"),
        ("Wingdings", "F0A8"),
        ("Wingdings", "F0FC"),
        ("Wingdings 2", "0052"),
        ("Wingdings 2", "00A3"),
    ];
    assert_eq!(line(&ticks.map(|(font, code)| symbol(font, code))), "☑☐✓☑☐");
    assert_eq!(
        line(&[run_in(r#"<w:rFonts w:ascii="Symbol"/>"#, "5 W\u{F0B3}"), run("\u{F0B0}")]),
        "5 Ω≥°"
    );
    assert_eq!(line(&[run("3"), symbol("Webdings", "F0FF"), run("5")]), "3•5");
    assert_eq!(line(&[field("", r#"SYMBOL 163 \f "Symbol" \s 10"#), run("60")]), "≤60");
}

#[test]
fn a_fixed_hyphen_stays_and_an_optional_one_goes() {
    let hyphens = [
        run("3"),
        raw("<w:noBreakHyphen/>"),
        run("5 work"),
        raw("<w:softHyphen/>"),
        run("ing da\u{AD}ys"),
    ];
    assert_eq!(line(&hyphens), "3-5 working days");
}

#[test]
fn text_under_a_phonetic_guide_is_read() {
    let ruby = raw(&format!(
        "<w:ruby><w:rt>{}</w:rt><w:rubyBase>{}</w:rubyBase></w:ruby>",
        run("bó"),
        run("亳")
    ));
    let old = field("", r#"EQ \* jc2 \* "Font:宋体" \* hps10 \o\ad(\s\up 9(zhōu),州)"#);
    assert_eq!(line(&[ruby, old, run("市"), field("", r"eq \o\ac(□,√)")]), "亳州市☑");
}

#[test]
fn forms_give_their_ticks_and_choices() {
    let check = |state: &str| field(&format!("<w:checkBox>{state}</w:checkBox>"), "FORMCHECKBOX");
    let choice = |chosen: &str| {
        let entries = r#"<w:listEntry w:val="Low"/><w:listEntry w:val="High"/>"#;
        field(&format!("<w:ddList>{chosen}{entries}</w:ddList>"), "FORMDROPDOWN")
    };
    let states = [
        r#"<w:default w:val="1"/>"#,
        r#"<w:default w:val="1"/><w:checked w:val="0"/>"#,
        "<w:checked/>",
        "",
    ];
    assert_eq!(line(&states.map(check)), "☒☐☒☐");
    assert_eq!(line(&[r#"<w:result w:val="1"/>"#, ""].map(choice)), "HighLow");
    let control = |kind: &str, shown| {
        format!(
            "<w:sdt><w:sdtPr>{kind}</w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>",
            run(shown)
        )
    };
    let ticked = r#"<w:checkbox><w:checked w:val="1"/></w:checkbox>"#;
    assert_eq!(line(&[control(ticked, "R"), control("<w:text/>", " Insured")]), "☒ Insured");
}

#[test]
fn raised_and_lowered_text_joins_no_number() {
    assert_eq!(line(&[run("2×10"), run_in(RAISED, "-"), run_in(RAISED, "6")]), "2×10⁻⁶");
    assert_eq!(line(&[run("CO"), run_in(r#"<w:vertAlign w:val="subscript"/>"#, "2")]), "CO₂");
    let moved = |size| run_in(&format!(r#"<w:position w:val="8"/><w:sz w:val="{size}"/>"#), "3");
    assert_eq!(line(&[run("10"), moved(12), run(" 4"), moved(20)]), "10³ 43");
    let note = format!(r#"<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="2"/></w:r>"#);
    let notes = word_part(
        "footnotes",
        &format!(r#"<w:footnote w:id="2">{}</w:footnote>"#, paragraph("Net.")),
    );
    assert_eq!(
        docx_lines(&[paragraph_of("", &[run("$250"), note])], &[notes]),
        ["$250[^1]", "[^1]: Net."]
    );
}

#[test]
fn struck_out_hidden_and_deleted_text_is_left_out() {
    for font in ["<w:strike/>", "<w:dstrike/>", "<w:vanish/>"] {
        assert_eq!(line(&[run("每天"), run_in(font, "80"), run("120元")]), "每天120元");
    }
    assert_eq!(line(&[run_in(r#"<w:strike w:val="0"/>"#, "80")]), "80");
    let joined = [paragraph_of("<w:rPr><w:del/></w:rPr>", &[run("Pay ")]), paragraph("today")];
    assert_eq!(docx_lines(&joined, &[]), ["Pay today"]);
    let rows = [["Part", "Price"], ["seal", "4"]].map(|row| row.map(paragraph));
    let rows = table(&rows).replace("</w:tbl>", "<w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p><w:r><w:t>gone</w:t></w:r></w:p></w:tc></w:tr></w:tbl>");
    assert_eq!(docx_lines(&[rows], &[]), ["[[Part|Price]]", "[seal|4]"]);
}

#[test]
fn styles_raise_and_strike_out_too() {
    let styles = format!(
        r#"<w:style w:type="character" w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>
        <w:style w:type="character" w:styleId="Power"><w:basedOn w:val="Up"/></w:style>
        <w:style w:type="character" w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>
        <w:style w:type="paragraph" w:styleId="Void"><w:basedOn w:val="Void"/><w:rPr><w:strike/></w:rPr></w:style>"#
    );
    let styled = |style, text| run_in(&format!(r#"<w:rStyle w:val="{style}"/>"#), text);
    let body = [
        paragraph_of("", &[styled("Old", "9"), run("10"), styled("Power", "5")]),
        paragraph_of(
            r#"<w:pStyle w:val="Void"/>"#,
            &[run("repealed"), styled("Old", "struck twice")],
        ),
    ];
    assert_eq!(docx_lines(&body, &[word_part("styles", &styles)]), ["10⁵", "struck twice"]);
}

#[test]
fn equations_become_latex() {
    let text = |text| format!("<m:r><m:t>{text}</m:t></m:r>");
    let power = format!("<m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup>", text("r"), text("2"));
    let formula = format!(
        "<m:oMath>{}<m:f><m:num>{}{power}</m:num><m:den>{}</m:den></m:f></m:oMath>",
        text("A="),
        text("π"),
        text("4")
    );
    assert_eq!(line(&[formula]), r"A=\frac{πr^{2}}{4}");
}
