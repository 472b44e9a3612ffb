//! OpenDocument texts.

use crate::make::styled_open_document;
use crate::support::{lines, read};

#[track_caller]
fn odt(body: &str, styles: &str) -> Vec<String> {
    lines(&read("a.odt", styled_open_document("text", body, styles)))
}

#[test]
fn styles_raise_strike_out_and_hide() {
    let style = |(name, font)| {
        format!(
            r#"<style:style style:family="text" style:name="{name}"><style:text-properties {font}/></style:style>"#
        )
    };
    let styles = [
        ("up", r#"style:text-position="super 58%""#),
        ("down", r#"style:text-position="-33% 58%""#),
        ("old", r#"style:text-line-through-style="solid""#),
        ("off", r#"text:display="none""#),
        ("sign", r#"style:font-name="Symbol""#),
    ];
    let span =
        |(style, text)| format!(r#"<text:span text:style-name="{style}">{text}</text:span>"#);
    let spans =
        [("", "10"), ("up", "5"), ("old", "80"), ("off", "x"), ("sign", "\u{F0B1}"), ("down", "2")]
            .map(span);
    let ruby = "<text:ruby><text:ruby-base>亳</text:ruby-base><text:ruby-text>bó</text:ruby-text></text:ruby>";
    let deleted = "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion></text:tracked-changes>";
    let styles = format!("<office:styles>{}</office:styles>", styles.map(style).concat());
    assert_eq!(
        odt(&format!("{deleted}<text:p>{}{ruby}</text:p>", spans.concat()), &styles),
        ["10⁵±₂亳"]
    );
}

#[test]
fn lists_and_headings_have_their_numbers() {
    let styles = r#"<office:styles><text:outline-style>
        <text:outline-level-style text:level="1" style:num-format="I"/>
        <text:outline-level-style text:level="2" style:num-format="01, 02, 03, ..." text:display-levels="2"/></text:outline-style>
        <text:list-style style:name="L">
        <text:list-level-style-number text:level="1" style:num-format="一, 二, 三, ..." style:num-prefix="第" style:num-suffix="条" text:start-value="10"/>
        <text:list-level-style-number text:level="2" style:num-format="甲, 乙, 丙, ..." style:num-suffix="、"/></text:list-style></office:styles>"#;
    let list = |attributes: &str, content: &str| {
        format!("<text:list {attributes}><text:list-item>{content}</text:list-item></text:list>")
    };
    let body = [
        r#"<text:h text:outline-level="1">Fees</text:h><text:h text:outline-level="2">Late</text:h>"#.to_owned(),
        list(r#"text:style-name="L""#, &format!("<text:p>a</text:p>{}", list("", "<text:p>b</text:p>"))),
        list(r#"text:style-name="L" text:continue-numbering="true""#, "<text:p>c</text:p>"),
        list(r#"text:style-name="L""#, "<text:p>d</text:p>"),
    ];
    assert_eq!(
        odt(&body.concat(), styles),
        ["# I Fees", "## I.01 Late", "- 第十条 a", "- 甲、b", "- 第十一条 c", "- 第十条 d"]
    );
}

#[test]
fn headers_notes_comments_boxes_and_forms_are_read() {
    let styles = r#"<office:master-styles><style:master-page style:name="Standard"><style:header>
        <text:p>QP-7 <text:page-number>2</text:page-number></text:p></style:header></style:master-page>
        <style:master-page style:name="Unused"><style:header><text:p>Draft</text:p></style:header></style:master-page></office:master-styles>"#;
    let body = r#"<office:forms><form:form><form:checkbox form:id="c" form:current-state="checked" form:label="Paid"/></form:form></office:forms>
        <text:p>$250<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Net.</text:p></text:note-body></text:note><office:annotation>
        <dc:creator>Auditor</dc:creator><text:p>Why?</text:p></office:annotation></text:p>
        <text:p><draw:control draw:control="c"/><draw:frame><draw:text-box><text:p>Mind the frost</text:p></draw:text-box></draw:frame></text:p>"#;
    assert_eq!(
        odt(body, styles),
        ["QP-7", "$250[^1]", "[^1]: Net.", "Comment (Auditor): Why?", "☒ Paid", "Mind the frost"]
    );
}
