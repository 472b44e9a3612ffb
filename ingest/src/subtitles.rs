//! WebVTT and SubRip subtitles, as whole sentences with their speakers and times.

use std::sync::LazyLock;

use lorebase_document::script::{ends_sentence, is_cjk, line_joiner, one_line};
use lorebase_document::{Block, Content, Place};
use regex::Regex;

/// Speech that never comes to a full stop is cut after a cue past this length, or at such a pause.
const LONGEST_BYTES: usize = 600;
const LONGEST_PAUSE_S: f64 = 4.0;
/// How many remarks of others a sentence may run on behind.
const MOST_INTERJECTIONS: usize = 2;

struct Cue<'a> {
    start: f64,
    end: f64,
    lines: Vec<&'a str>,
}

/// A line of a cue, or the sentence that several make.
struct Speech {
    start: f64,
    end: f64,
    speaker: Option<String>,
    /// Whether a dash says that someone else speaks now.
    is_new_turn: bool,
    text: String,
}

/// A timetable may have arrows too, but no fractions of a second, and words after them.
pub(crate) fn starts_like_subtitles(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"[0-9]+:[0-9:]+[,.][0-9]+";
        Regex::new(&format!(
            r"\A\s*(WEBVTT(\s|\z)|([0-9]+\s+)?{time} *--> *{time}( +\S+:\S+)* *\n)"
        ))
        .expect("valid")
    });
    START.is_match(text)
}

pub(crate) fn blocks(text: &str) -> impl Iterator<Item = Block> {
    let cues = cues(text);
    let has_both = |cue: &&Cue| {
        cue.lines.first().zip(cue.lines.last()).is_some_and(|(a, b)| is_chinese(a) != is_chinese(b))
    };
    let is_bilingual = 2 * cues.iter().filter(has_both).count() > cues.len();
    let mut lines = spoken_lines(&cues);
    name_speakers(&mut lines, cues.len());
    sentences(lines, is_bilingual).into_iter().map(
        |Speech { start, end, speaker, text, .. }| {
            let colon = if text.starts_with(is_cjk) { "：" } else { ": " };
            let text = speaker.map(|speaker| speaker + colon).unwrap_or_default() + &text;
            let place = Place { time_s: Some(start), time_end_s: Some(end), ..Place::default() };
            Block { content: Content::Paragraph { text }, place }
        },
    )
}

fn is_number(line: &str) -> bool {
    line.trim().parse::<u32>().is_ok()
}

fn is_chinese(line: &str) -> bool {
    line.contains(is_cjk)
}

/// The start and end in a line such as `00:01:02,500 --> 00:01:04,000`.
fn times(line: &str) -> Option<(f64, f64)> {
    let seconds = |time: &str| {
        let is_time = time.contains(':')
            && time.len() <= 16
            && time.chars().all(|c| c.is_ascii_digit() || ":.,".contains(c));
        let time = is_time.then(|| time.replace(',', "."))?;
        time.split(':').try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?))
    };
    let (start, rest) = line.split_once("-->")?;
    seconds(start.trim()).zip(seconds(rest.split_whitespace().next()?))
}

fn cues(text: &str) -> Vec<Cue<'_>> {
    let is_web = text.trim_start().starts_with("WEBVTT");
    let mut cues: Vec<Cue> = Vec::new();
    let (mut is_after_gap, mut is_in_note) = (false, false);
    let mut lines = text.lines().filter(|line| is_web || !line.trim().is_empty()).peekable();
    while let Some(line) = lines.next() {
        if let Some((start, end)) = times(line) {
            cues.push(Cue { start, end, lines: Vec::new() });
            (is_after_gap, is_in_note) = (false, false);
        } else if line.trim().is_empty() {
            // Automatic captions start a cue with a line of one space.
            is_after_gap = line.is_empty() || cues.last().is_some_and(|cue| !cue.lines.is_empty());
            is_in_note = false;
        } else {
            let first_word = line.split_whitespace().next();
            is_in_note |=
                is_web && is_after_gap && matches!(first_word, Some("NOTE" | "STYLE" | "REGION"));
            let is_id = (is_after_gap && is_web || is_number(line))
                && lines.peek().is_some_and(|next| times(next).is_some());
            if let Some(cue) = cues.last_mut().filter(|_| !is_id && !is_in_note) {
                cue.lines.push(line);
            }
            is_after_gap = false;
        }
    }
    cues
}

fn spoken_lines(cues: &[Cue]) -> Vec<Speech> {
    static VOICE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,100})>").expect("valid"));
    let mut spoken: Vec<Speech> = Vec::new();
    for cue in cues {
        let mut speaker = None;
        for (index, line) in cue.lines.iter().enumerate() {
            speaker = VOICE.captures(line).map(|voice| visible(&voice[1])).or(speaker);
            let text = visible(line);
            // Rolling captions show the last line again above the next, and for an instant between.
            let is_rolling = index == 0 && (cue.lines.len() > 1 || cue.end - cue.start < 0.05);
            let is_repeat = spoken.last().is_some_and(|last| last.text == text);
            let turn = ["- ", "– ", ">> "].iter().find_map(|dash| text.strip_prefix(dash));
            if !(text.is_empty() || is_rolling && is_repeat) {
                spoken.push(Speech {
                    start: cue.start,
                    end: cue.end,
                    speaker: speaker.clone(),
                    is_new_turn: turn.is_some(),
                    text,
                });
            }
        }
    }
    spoken
}

/// Without tags, phonetic guides, struck text and the commands that place a line on the screen.
fn visible(line: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        let hidden = r"<rt>[^<]*|<s>[^<]*|\{\\[^{}]*\}";
        let tags = r"</?(?:[bciusv]|font|lang|ruby|rt|span)(?:[\s.][^<>]*)?>|<\d+:[\d:.]+>";
        Regex::new(&format!("(?i){hidden}|{tags}")).expect("valid")
    });
    let text = MARKUP.replace_all(line, "");
    if !text.contains('&') {
        return one_line(&text);
    }
    one_line(&dom_query::Document::fragment(text.replace('<', "&lt;")).root().text())
}

/// Some programs write the speaker before a colon, in most cues.
fn name_speakers(lines: &mut [Speech], cues: usize) {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\A([^:：!?。，！？]{1,40})(?:: |：)\s*").expect("valid"));
    if lines.iter().any(|line| line.speaker.is_some())
        || 2 * lines.iter().filter(|line| NAME.is_match(&line.text)).count() <= cues
    {
        return;
    }
    let mut speaker = None;
    for line in lines {
        if let Some((label, [name])) = NAME.captures(&line.text).map(|found| found.extract()) {
            (speaker, line.text) = (Some(name.to_owned()), line.text[label.len()..].to_owned());
        }
        line.speaker.clone_from(&speaker);
    }
}

fn sentences(lines: Vec<Speech>, is_bilingual: bool) -> Vec<Speech> {
    // Chinese subtitles often have no marks at all, and then a cue ends where a comma would stand.
    let is_punctuated = lines.iter().any(|line| line.text.contains(['。', '，']));
    let mut sentences: Vec<Speech> = Vec::new();
    for line in lines {
        let same_voice = sentences.iter_mut().rev().take(1 + MOST_INTERJECTIONS).find(|before| {
            before.speaker == line.speaker
                && (!is_bilingual || is_chinese(&before.text) == is_chinese(&line.text))
        });
        let open = same_voice.filter(|before| {
            !line.is_new_turn
                && !ends_sentence(&before.text)
                && before.text.len() < LONGEST_BYTES
                && line.start - before.end < LONGEST_PAUSE_S
        });
        if let Some(open) = open {
            let joiner = if is_punctuated { line_joiner(&open.text, &line.text) } else { " " };
            open.text.extend([joiner, &line.text]);
            open.end = open.end.max(line.end);
        } else {
            sentences.push(line);
        }
    }
    sentences
}
