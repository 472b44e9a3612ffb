//! WebVTT and SubRip.

use proptest::prelude::*;

use crate::support::{lines, read, seeded};

pub const MEETING: &str = "WEBVTT - weekly\n\nSTYLE\n::cue { color: red }\n\n\
    a1/0\n00:01.000 --> 00:03.000 align:start\n<v Planner>The seals &amp; <i>valves</i> arrive\n\n\
    NOTE\nchecked twice\n\n\
    a1/1\n00:02.000 --> 00:02.500\n<v.quiet Chair>Good.</v>\n\n\
    00:03.000 --> 00:05.500\n<v Planner>on the ninth.</v>\n\n\
    01:00:06.000 --> 01:00:07.000\n<v Chair>42\n";

fn timed(name: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    let file = read(name, text);
    let places = file.blocks.iter().map(|it| it.place.time_s.zip(it.place.time_end_s).unwrap());
    places.zip(lines(&file)).map(|((start, end), text)| format!("{start}-{end} {text}")).collect()
}

/// Each cue lasts a second.
fn subrip(cues: &[&str]) -> String {
    let cue = |(at, text)| {
        format!("{}\r\n00:00:{at:02},000 --> 00:00:{:02},000\r\n{text}\r\n\r\n", at + 1, at + 1)
    };
    cues.iter().enumerate().map(cue).collect()
}

#[test]
fn cues_become_sentences_with_their_speakers_and_times() {
    assert_eq!(
        timed("transcript", MEETING),
        [
            "1-5.5 Planner: The seals & valves arrive on the ninth.",
            "2-2.5 Chair: Good.",
            "3606-3607 Chair: 42"
        ]
    );
}

#[test]
fn chinese_cues_are_joined_in_any_encoding() {
    let text = subrip(&[
        "{\\an8}<font color=red>仓库将在十月</font>",
        "九日搬迁，预算\r\n四万元。",
        "散会。",
    ]);
    for bytes in [text.as_bytes(), &encoding_rs::GBK.encode(&text).0] {
        assert_eq!(timed("a.srt", bytes), ["0-2 仓库将在十月九日搬迁，预算四万元。", "2-3 散会。"]);
    }
}

#[test]
fn a_name_before_most_cues_is_the_speaker() {
    let text = subrip(&["Planner: We need", "Planner: 40 seals", "Chair: Agreed"]);
    assert_eq!(timed("a.srt", text), ["0-2 Planner: We need 40 seals", "2-3 Chair: Agreed"]);
}

#[test]
fn doubled_line_ends_leave_no_numbers_in_the_text() {
    let text = subrip(&["Drain", "it."]).replace('\r', "\r\r");
    assert_eq!(timed("a.srt", text), ["0-2 Drain it."]);
}

#[test]
fn a_timetable_is_no_subtitle_file() {
    for text in ["08:00 --> 09:00\nStock count", "00:01.000 --> 00:02.000 Drain it\nDry it"] {
        assert_eq!(lines(&read("a.txt", text)), [text]);
    }
}

#[test]
fn two_languages_are_kept_apart() {
    let text = subrip(&["先排干\nDrain it and", "再擦干。\nthen dry it."]);
    assert_eq!(timed("a.srt", text), ["0-2 先排干再擦干。", "0-2 Drain it and then dry it."]);
}

#[test]
fn rolling_captions_say_each_line_once_and_end_at_a_pause() {
    let text = "WEBVTT\nKind: captions\n\n00:00.000 --> 00:02.000\n \ndrain<00:00:01.000><c> it</c>\n\n\
                00:02.000 --> 00:02.010\ndrain it\n \n\n00:02.010 --> 00:04.000\ndrain it\nthen dry it\n\n\
                00:30.000 --> 00:31.000\nthen dry it\nnow oil it\n";
    assert_eq!(timed("a.vtt", text), ["0-4 drain it then dry it", "30-31 now oil it"]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_word_is_kept_in_order(cues in prop::collection::vec("([a-c]{1,9}|泵|7|[.。] | < )+", 1..50)) {
        let file = read("a.srt", subrip(&Vec::from_iter(cues.iter().map(String::as_str))));
        prop_assert_eq!(lines(&file).concat().replace(' ', ""), cues.concat().replace(' ', ""));
    }
}
