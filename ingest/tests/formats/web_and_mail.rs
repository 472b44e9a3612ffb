//! HTML, MHTML, EML and mbox.

use lorebase_document::{FailureCode, Limits};
use serde_json::json;

use crate::make::zip;
use crate::support::{Recorder, failure_under, lines, named, read, warnings};

#[test]
fn a_page_loses_its_navigation_and_scripts() {
    let page = read(
        "saved",
        "<!DOCTYPE html><title>Pumps | Farm shop</title><script>track()</script><style>p{}</style>
        <nav>Home</nav><div><a href=a>One</a><a href=b>Two</a><a href=c>Three</a><a href=d>Four</a></div>
        <div class='has-sidebar'><h1>Pumps<a href='#p'>#</a></h1><p>Drain the <b>pump</b>s as the <a href=m>manual</a>
        says,<br>每年\n一次。</p><p style='display: none'>secret</p><ol start=3><li>open<ul><li>slowly</ul><li>wait</ol>
        <pre>a\n  b</pre><details><summary>Why?</summary>Frost &amp; ice</details></div><footer>All rights reserved</footer>",
    );
    assert_eq!(page.title.as_deref(), Some("Pumps"));
    assert_eq!(
        lines(&page),
        [
            "# Pumps",
            "Drain the pumps as the manual says,\n每年一次。",
            "- 3. open",
            "- slowly",
            "- 4. wait",
            "<a\n  b>",
            "Why?",
            "Frost & ice"
        ]
    );
}

#[test]
fn a_page_of_links_keeps_them() {
    let links = "<ul><li><a href=a>One</a><li><a href=b>Two</a><li><a href=c>Three</a><li><a href=d>Four</a></ul>";
    assert_eq!(
        lines(&read("a.html", format!("<h1>Index</h1>{links}"))),
        ["# Index", "- One", "- Two", "- Three", "- Four"]
    );
}

#[test]
fn a_table_of_data_is_rows_and_a_table_for_layout_is_not() {
    let data = "<table><caption>Prices</caption><tr><th>Part<th>Size<tr><td rowspan=2>seal<td>S<tr><td>M</table>";
    let page = read(
        "a.html",
        format!("<table><tr><td><h2>Shop</h2><td>{data}<tr><td>Open<td>daily</table>"),
    );
    assert_eq!(
        lines(&page),
        ["## Shop", "Prices", "[[Part|Size]]", "[seal|S]", "[seal|M]", "Open", "daily"]
    );
}

#[test]
fn a_page_is_read_in_the_encoding_that_it_declares() {
    assert_eq!(
        lines(&read("a.html", encoding_rs::BIG5.encode("<html><meta charset=big5><p>泵").0)),
        ["泵"]
    );
}

fn mail(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut mail = b"From: Depot <depot@example.com>\r\nTo: a@example.com, b@example.com\r\nSubject: =?gb2312?B?y66xww==?=\r\n\
        Date: Fri, 1 Mar 2024 09:00:00 +0800\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=cut\r\n"
        .to_vec();
    for (headers, body) in parts {
        mail.extend([format!("\r\n--cut\r\n{headers}\r\n\r\n").as_bytes(), body].concat());
    }
    [&mail[..], b"\r\n--cut--\r\n"].concat()
}

#[test]
fn a_mail_holds_its_attachments() {
    let attached = |name| {
        format!(
            "Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename={name}"
        )
    };
    let file = read(
        "message",
        mail(&[
            (
                "Content-Type: text/html; charset=gb2312\r\nContent-Transfer-Encoding: quoted-printable",
                b"<p>=CB=AE=B1=C3</p>",
            ),
            ("Content-Type: image/png\r\nContent-ID: <logo>", b"\x89PNG\r\n\x1A\n\0"),
            (
                "Content-Type: text/csv\r\nContent-Disposition: attachment; filename=a.csv",
                &encoding_rs::GBK.encode("名称,价格\n离心水泵,400").0,
            ),
            (&attached("b.zip"), &zip(&[("c.md", "# Care\nDrain it")])),
            (&attached("d.bin"), b"\0\x01\x02\x03"),
            ("Content-Type: message/rfc822", b"Subject: Before\r\n\r\nAn older note"),
        ]),
    );
    assert_eq!(file.title.as_deref(), Some("水泵"));
    assert_eq!(
        json!(file.metadata),
        json!({"from": "depot@example.com", "to": ["a@example.com", "b@example.com"], "date": "2024-03-01T09:00:00+08:00"})
    );
    assert_eq!(
        lines(&file)[1..],
        [
            "水泵",
            "# a.csv",
            "[[名称|价格]]",
            "[离心水泵|400]",
            "# b.zip/c.md",
            "## Care",
            "Drain it",
            "# attachment 4.eml",
            "Subject: Before",
            "An older note"
        ]
    );
    assert_eq!(warnings(&file), ["unsupported_format"]);
    assert!(file.warnings[0].message.contains("d.bin"));
}

#[test]
fn the_plain_alternative_is_read_unless_it_is_a_stub() {
    let body = |plain: &str| {
        let alternatives = format!(
            "MIME-Version: 1.0\nContent-Type: multipart/alternative; boundary=or\n\n--or\n\n{plain}\n--or\n\
             Content-Type: text/html\n\n<p>Drain the pump before the frost</p>\n--or--\n"
        );
        lines(&read("a.eml", alternatives))
    };
    assert_eq!(body("Drain the pump in autumn"), ["Drain the pump in autumn"]);
    assert_eq!(body("See HTML"), ["Drain the pump before the frost"]);
}

#[test]
fn mails_inside_mails_are_limited() {
    let nested =
        "MIME-Version: 1.0\nContent-Type: message/rfc822\n\n".repeat(5) + "Subject: a\n\nb";
    assert_eq!(failure_under(Limits::default(), nested.as_bytes()), FailureCode::TooLarge);
}

#[test]
fn text_that_only_the_html_alternative_strikes_out_is_not_read() {
    let mail = "MIME-Version: 1.0\nContent-Type: multipart/alternative; boundary=or\n\n--or\n\n\
                The fee is 80120\n--or\nContent-Type: text/html\n\nThe fee is <s>80</s>120\n--or--\n";
    assert_eq!(lines(&read("a.eml", mail)), ["The fee is 120"]);
}

pub const MAILBOX: &str = "From - Fri Mar  1 09:00:00 2024\nMessage-ID: <1@example.com>\nSubject: In/out\n\n\
    >From the depot\n\nFrom now on\nNote: drain it\n\n\
    From \nFrom: yard@example.com\nSubject: =?gb2312?B?y66xww==?=\n\nDry it\n\n\
    From - Sun Mar  3 09:00:00 2024\nSubject: In/out\n\nOil it\n";

#[test]
fn each_mail_of_a_mailbox_is_a_document() {
    for mailbox in ["\n", "\r\n", "\r"].map(|end| MAILBOX.replace('\n', end)) {
        let mut host = Recorder::default();
        lorebase_ingest::extract(mailbox.as_bytes(), &named("Inbox"), &mut host).unwrap();
        let body = |(path, mail): &(String, Vec<u8>)| {
            format!("{path}: {}", lines(&read(path, mail))[1..].join(" / "))
        };
        assert_eq!(
            Vec::from_iter(host.members.iter().map(body)),
            [
                "In out.eml: From the depot / From now on\nNote: drain it",
                "水泵.eml: Dry it",
                "In out (2).eml: Oil it"
            ]
        );
    }
    let few = Limits { members: 2, ..Limits::default() };
    assert_eq!(failure_under(few, MAILBOX.as_bytes()), FailureCode::TooLarge);
}

pub fn saved_page(headers: &str, charset: &str, html: &str) -> String {
    format!(
        "{headers}MIME-Version: 1.0\nContent-Type: multipart/related; boundary=cut\n\nOne file.\n\n--cut\n\
         Content-Type: text/html; {charset}\nContent-Transfer-Encoding: quoted-printable\n\n{html}\n--cut\n\
         Content-Type: text/css\n\np {{ margin: 0 }}\n--cut\n\
         Content-Type: text/html\nContent-Location: frame.html\n\n<p>In a frame\n--cut--\n"
    )
}

#[test]
fn a_page_saved_as_one_file_is_a_page_and_not_a_mail() {
    let html = |word| {
        format!(
            "<meta charset=3Dgb2312><title>Care</title><nav>Home</nav><p>Drain the {word} daily"
        )
    };
    let (utf8, gbk) = (html("=E6=B0=B4=\n=E6=B3=B5"), html("=CB=AE=B1=C3"));
    for (name, file) in [
        ("a.mhtml", saved_page("From: <Saved by Blink>\nSubject: Care\n", "", &gbk)),
        ("a.mht", saved_page("", "charset=gb2312", &gbk)),
        ("a.doc", saved_page("Subject: Exported From Confluence\n", "charset=UTF-8", &utf8)),
    ] {
        let page = read(name, file);
        assert_eq!(lines(&page), ["Drain the 水泵 daily", "In a frame"]);
        assert_eq!(page.title.as_deref(), Some("Care"));
        assert!(page.metadata.is_empty() && page.warnings.is_empty());
    }
    let mail = read("a.eml", saved_page("From: yard@example.com\n", "", "<p>Drain it"));
    assert_eq!(lines(&mail)[..2], ["From: yard@example.com", "Drain it"]);
}
