//! What HTML and Markdown strike out, raise, tick and number.

use proptest::prelude::*;

use crate::support::{chunks, lines, read, seeded, try_read};

fn page(html: &str) -> Vec<String> {
    lines(&read("a.html", html))
}

fn markdown(text: &str) -> Vec<String> {
    lines(&read("a.md", text))
}

#[test]
fn tags_and_inline_styles_read_alike_in_both() {
    let cases = [
        ("Under 10<sup>5</sup> in H<sub>2</sub>O", "Under 10⁵ in H₂O"),
        ("Pay $250<SUP><a href='#n'>1</a></SUP> by the 3<sup>rd</sup>", "Pay $250¹ by the 3rd"),
        (
            "At 2<sup>1.5</sup> V<sub>DD</sub> Pump<sup>®</sup> 40<sup>[2]</sup>",
            "At 2^(1.5) V_(DD) Pump® 40[2]",
        ),
        ("Leaks 10<span style='vertical-align: super'>-6</span>", "Leaks 10⁻⁶"),
        ("每天<del>80</del><ins>120</ins>元", "每天120元"),
        ("It is <s><b>free</b></s> <strike>cheap</strike> dear", "It is dear"),
        (
            "It is <span style=\"color: red; TEXT-DECORATION: underline line-through\">free</span> dear",
            "It is dear",
        ),
        (
            "设在<ruby>亳<rp>(</rp><rt>bó</rt><rp>)</rp></ruby><ruby>州<rt>zhōu</ruby>市",
            "设在亳州市",
        ),
        ("Go <input type=\"checkbox\" checked> now", "Go ☒ now"),
        ("<sub>Prices are without tax</sub>", "Prices are without tax"),
    ];
    for (written, shown) in cases {
        assert_eq!([page(written), markdown(written)], [[shown]; 2]);
    }
}

#[test]
fn a_pages_own_rules_count_by_their_rank() {
    let rules = "@import url(a.css);<!-- span.msoDel {mso-style-name:''; text-decoration:line-through} -->
        /* notes */ .c1, .note b {vertical-align:super} .c2 {vertical-align:baseline} .c3.c4 {text-decoration:line-through}
        .c4 {text-decoration:none} @media print {p {text-decoration:line-through} .c5 {vertical-align:sub}}
        a:hover {text-decoration:line-through} sup {vertical-align:baseline; top:-.5em}";
    let text = "<p>Pay <span class=msoDel>40</span>75<span class=c1>1</span><p>10<i class='c2 c1'>5</i> <i class='c3 c4'>old</i>
        <a class='c4 c5'>a</a><p class=note>m<b>2</b> m<sup>3</sup> <math><msup><mn>10</mn> <mn>9</mn></msup></math>";
    assert_eq!(page(&format!("<style>{rules}</style>{text}")), ["Pay 75¹", "105 a", "m² m³ 10⁹"]);
}

#[test]
fn a_struck_cell_or_item_keeps_its_place() {
    let struck = "style='text-decoration:line-through'";
    let text = format!(
        "<table><tr><th>Part<th>Old<th>New<tr><td>seal<td {struck}>4<td>5<tr {struck}><td>tap<td>1<td>2</table>
        <ol><li {struck}>drain<li>dry</ol><pre>a <del>-f </del>b</pre>"
    );
    assert_eq!(page(&text), ["[[Part|Old|New]]", "[seal||5]", "- 2. dry", "<a b>"]);
}

#[test]
fn a_form_shows_what_is_filled_in() {
    let form = "<p><label><input type=radio name=a> Granted</label> <label>Refused <input type=radio name=a checked></label>
        <p><input type=checkbox id=i checked><label for=i>Insured</label><input type=checkbox id=menu-toggle>
        <p>Passed: yes <input type=CHECKBOX checked> no <input type=checkbox>
        <p>Risk: <select><option>Low<option selected>Severe</select> Shift: <select><option>Day<option>Night</select>
        <p>Room: <input value=12><input type=hidden value=x><input type=password value=y> <textarea>Leaks</textarea>
        <p><span role=checkbox aria-checked=true>Signed</span>";
    assert_eq!(
        page(form),
        [
            "☐ Granted ☒ Refused",
            "☒ Insured",
            "Passed: ☒ yes ☐ no",
            "Risk: Severe Shift: Day",
            "Room: 12 Leaks",
            "☒ Signed"
        ]
    );
}

#[test]
fn a_list_counts_as_a_browser_does() {
    let lists = "<style>.law {list-style-type: cjk-ideographic}</style><ol type=a start=26><li>x<li value=28>x</ol>
        <ol type=I><li value=9>x<li>x</ol><ol reversed><li>x<li>x</ol><ol start=0><li>x</ol><ol class=law start=11><li>x</ol>";
    assert_eq!(
        page(lists),
        ["- z. x", "- ab. x", "- IX. x", "- X. x", "- 2. x", "- 1. x", "- 0. x", "- 十一、x"]
    );
}

#[test]
fn confluence_macros_give_what_they_show() {
    let parameter =
        |name, value| format!("<ac:parameter ac:name=\"{name}\">{value}</ac:parameter>");
    let with = |name, inside: String| {
        format!("<ac:structured-macro ac:name=\"{name}\">{inside}</ac:structured-macro>")
    };
    let task = |status, body| {
        format!(
            "<ac:task><ac:task-id>7</ac:task-id><ac:task-status>{status}</ac:task-status><ac:task-body>{body}</ac:task-body></ac:task>"
        )
    };
    let code = "<ac:plain-text-body><![CDATA[drain <in >log &&\n  echo ]]]]><![CDATA[>]]></ac:plain-text-body>";
    let storage = [
        "<ac:structured-macro ac:name=\"toc\" /><p>See <ac:link><ri:page ri:content-title=\"Pumps\" /></ac:link> by <time datetime=\"2024-03-01\" />: ".into(),
        with("status", parameter("colour", "Green") + &parameter("title", "DONE")) + "</p>",
        with("code", parameter("language", "bash") + code),
        with("info", parameter("title", "Mind") + "<ac:rich-text-body>It drips.</ac:rich-text-body>"),
        format!("<ac:task-list>{}{}</ac:task-list>", task("complete", "Drain"), task("incomplete", "Dry")),
        "<ul class=inline-task-list><li class=checked>Oil</ul>".into(),
    ];
    assert_eq!(
        lines(&read("page", storage.concat())),
        [
            "See Pumps by 2024-03-01: DONE",
            "<drain <in >log &&\n  echo ]]>>",
            "Mind",
            "It drips.",
            "- ☒ Drain",
            "- ☐ Dry",
            "- ☒ Oil"
        ]
    );
}

#[test]
fn markdown_strikes_between_double_tildes_only() {
    let text = "On ~~12 **May**~~ 30 June.\n\n~~旧价不变。~~新价另定。\n\n1. ~~drain\n   it~~\n2. [x] dry\n\n<del>\n\nOld\n\n</del>\n\n\
        3~5天，7~9天 `~~a~~` ~~ b ~~ <s>~~open";
    assert_eq!(
        markdown(text),
        ["On 30 June.", "新价另定。", "- 2. ☒ dry", "3~5天，7~9天 ~~a~~ ~~ b ~~ ~~open"]
    );
}

#[test]
fn tables_keep_their_header_rows_and_bold_groups() {
    let shown =
        ["[[Job|Price 2024|Price 2025]]", "[oil|4|5]", "[Trucks|Trucks|Trucks]", "[axle|8|9]"];
    let text = "|Job|Price||\n|-|-|-|\n||2024|2025|\n|oil|4|5|\n|**Trucks**|\n|axle|8|9|";
    assert_eq!(markdown(text), shown);
    let html = "<table><thead><tr><td>Job<td>Price<td>Price<tr><td><td>2024<td>2025<tbody><tr><td>oil<td>4<td>5
        <tr><th>Trucks<tr><td>axle<td>8<td>9</table>";
    assert_eq!(page(html), shown);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_marks_give_text_or_a_failure(
        name in "a\\.(md|html)",
        text in "(~~|~|泵|7| |\n|：|</?(s|sup|sub|rt|ruby|label|select|ol|li|style|ac:task|ac:link|ac:task-body)>|<input type=radio>|<!\\[CDATA\\[|\\]\\]>|b\\{|\\}|vertical-align:sub){0,30}",
    ) {
        if let Ok(file) = try_read(&name, text) {
            prop_assert!(!chunks(&file.blocks, 32).is_empty());
        }
    }
}
