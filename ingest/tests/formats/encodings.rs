//! Text with a damaged byte, or with a declaration that is no longer true.

use crate::support::{lines, read, try_read, warnings};

#[test]
fn one_bad_byte_is_named_and_never_leaves_nonsense_in_silence() {
    let chinese = "每年第一次霜冻之前，必须把水泵里的水全部排干。";
    let gbk = encoding_rs::GBK.encode(chinese).0;
    for text in
        [chinese.as_bytes(), &gbk, "The café is shut. ".as_bytes(), "It’s shut. ".as_bytes()]
    {
        for (name, start) in [
            ("a.txt", ""),
            ("a.md", ""),
            ("a.html", "<meta charset=gb2312><p>"),
            ("a.eml", "MIME-Version: 1.0\n\n"),
        ] {
            match try_read(name, [start.as_bytes(), text, b"\xFF", text].concat()) {
                Ok(file) => {
                    assert_eq!(warnings(&file), ["damaged_characters"], "{:?}", lines(&file))
                }
                Err(failure) => assert!(failure.message.contains("a damaged byte"), "{failure}"),
            }
        }
    }
}

#[test]
fn a_bad_byte_in_what_says_it_is_utf8_costs_one_character() {
    for start in ["\u{feff}<p>", "<meta charset=utf-8><p>"] {
        let file = read(
            "a.html",
            [start.as_bytes(), "排干".as_bytes(), b"\xFF", "水泵".as_bytes()].concat(),
        );
        assert_eq!(lines(&file), ["排干\u{FFFD}水泵"]);
        assert_eq!(warnings(&file), ["damaged_characters"]);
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
