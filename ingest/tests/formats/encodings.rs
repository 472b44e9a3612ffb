//! Text with a damaged byte, or with a declaration that is no longer true.

use crate::support::{lines, read, warnings};

#[test]
fn one_bad_byte_costs_one_character_and_is_named() {
    for (before, after) in [("每年排干", "水泵一次"), ("The café ", "is shut"), ("It’s ", "£40")]
    {
        for (name, start) in [
            ("a.txt", ""),
            ("a.md", ""),
            ("a.html", "<meta charset=gb2312><p>"),
            ("a.eml", "MIME-Version: 1.0\n\n"),
        ] {
            let file = read(
                name,
                [start.as_bytes(), before.as_bytes(), b"\xFF", after.as_bytes()].concat(),
            );
            assert_eq!(lines(&file), [format!("{before}\u{FFFD}{after}")]);
            assert_eq!(warnings(&file), ["damaged_characters"]);
        }
    }
}

#[test]
fn utf8_is_read_as_such_whatever_it_declares() {
    for charset in ["gb2312", "big5", "iso-8859-1"] {
        for text in ["每年排干水泵", "The café is shut"] {
            let page = read("a.html", format!("<meta charset={charset}><p>{text}"));
            assert_eq!((lines(&page), warnings(&page)), (vec![text.to_owned()], vec![]));
        }
    }
}

#[test]
fn a_declaration_holds_for_words_that_happen_to_be_valid_utf8() {
    let thanks = encoding_rs::GBK.encode("谢谢").0;
    assert!(str::from_utf8(&thanks).is_ok());
    let mail = [b"MIME-Version: 1.0\nContent-Type: text/plain; charset=gb2312\n\n", &thanks[..]];
    assert_eq!(lines(&read("a.eml", mail.concat())), ["谢谢"]);
}
