//! Runs the `tesseract` program.

use std::cell::RefCell;
use std::io::Write;
use std::process::{Command, Stdio};

use image::DynamicImage;

use super::ink;
use super::words::Words;
use crate::pdf::layout::Page;

/// Mean confidence, out of 100, from which a page is taken to be the right way up.
const CONFIDENT: f32 = 60.0;
/// The score from which Tesseract's guess at the orientation is not checked by reading the page other ways.
const SURE_OF_TURN: f32 = 4.0;
/// Tesseract refuses a picture with a side over 32,767 pixels.
const LONGEST_SIDE: u32 = 32_000;

const SIMPLIFIED: &str = "chi_sim";
const TRADITIONAL: &str = "chi_tra";
/// The characters on a page that settle which of the two a document is written in.
const ENOUGH_CHINESE: usize = 100;

pub(super) struct Tesseract {
    /// Each of the two Chinese models rewrites the other script as its own, so they are never used together.
    /// This holds those that the document may still be written in.
    chinese: RefCell<Vec<&'static str>>,
    other_languages: Vec<String>,
}

/// Tesseract's first look at a page.
#[derive(Default)]
struct Survey {
    /// Degrees to turn the page clockwise.
    turn: u32,
    is_sure: bool,
    is_latin: bool,
}

impl Tesseract {
    /// Gives `None` unless the program is installed with a language.
    pub fn find() -> Option<Self> {
        let listing = run(&["--list-langs"], &[])?;
        let mut others: Vec<String> =
            listing.lines().skip(1).map(|name| name.trim().into()).collect();
        let mut chinese = vec![SIMPLIFIED, TRADITIONAL];
        chinese.retain(|language| others.iter().any(|installed| installed == language));
        others.retain(|name| name != "osd" && !name.starts_with("chi_"));
        // Each language slows the reading, so a machine with all of them installed gets only ours.
        if others.len() > 4 && others.iter().any(|name| name == "eng") {
            others = vec!["eng".into()];
        }
        (chinese.len() + others.len() > 0)
            .then(|| Self { chinese: chinese.into(), other_languages: others })
    }

    pub fn read(&self, picture: &DynamicImage) -> Option<Page> {
        let picture = prepared(picture);
        let survey = survey(&picture).unwrap_or_default();
        let read = |turn, chinese| self.words(&turned(&picture, turn), chinese, survey.is_latin);
        let mut chinese = self.chinese.borrow_mut();
        let (mut best, mut best_turn) = (read(survey.turn, chinese.first().copied())?, survey.turn);
        for turn in [0, 90, 270, 180].into_iter().filter(|turn| *turn != survey.turn) {
            if survey.is_sure || best.confidence() >= CONFIDENT {
                break;
            }
            let words = read(turn, chinese.first().copied())?;
            if words.confidence() > best.confidence() {
                (best, best_turn) = (words, turn);
            }
        }
        let mut script = chinese.first().copied();
        if chinese.len() > 1 && best.chinese_characters() >= 4 {
            // The traditional model is as sure of simplified text as its own model is, so a tie goes to simplified.
            let traditional = read(best_turn, Some(TRADITIONAL))?;
            let is_traditional = traditional.confidence() > best.confidence() + 2.0;
            if is_traditional {
                (best, script) = (traditional, Some(TRADITIONAL));
            }
            if best.chinese_characters() >= ENOUGH_CHINESE && best.confidence() >= CONFIDENT {
                *chinese = vec![if is_traditional { TRADITIONAL } else { SIMPLIFIED }];
            }
        }
        let upright = turned(&picture, best_turn).into_luma8();
        let (em, sure) = (best.em(), best.sure_characters());
        let page = best.into_page(&upright, best_turn as i16);
        if page.has_garbled_table
            && let Some(again) =
                self.words(&ink::without_rules(&upright, em).into(), script, survey.is_latin)
            && again.sure_characters() > sure
        {
            return Some(again.into_page(&upright, best_turn as i16));
        }
        Some(page)
    }

    /// Gives `None` unless the picture is surely turned.
    pub fn set_upright(&self, picture: &DynamicImage) -> Option<DynamicImage> {
        let survey = survey(&prepared(picture))?;
        (survey.turn != 0 && survey.is_sure).then(|| turned(picture, survey.turn))
    }

    fn words(
        &self,
        picture: &DynamicImage,
        chinese: Option<&str>,
        is_latin: bool,
    ) -> Option<Words> {
        // Later languages are tried only on words that the first reads badly.
        let mut languages: Vec<&str> = self.other_languages.iter().map(String::as_str).collect();
        let place = if is_latin { languages.len() } else { 0 };
        languages.splice(place..place, chinese);
        let arguments = [
            "stdin",
            "stdout",
            "-l",
            &languages.join("+"),
            "--psm",
            "3",
            "-c",
            "tessedit_create_tsv=1",
        ];
        Some(Words::parse(&run(&arguments, &portable_greymap(picture))?))
    }
}

/// Makes a picture grey, and enlarges a small one, whose letters would be too few pixels high.
fn prepared(picture: &DynamicImage) -> DynamicImage {
    let grey = DynamicImage::from(picture.to_luma8());
    match grey.width().max(grey.height()) {
        ..1200 => grey.resize(
            grey.width() * 2,
            grey.height() * 2,
            image::imageops::FilterType::CatmullRom,
        ),
        LONGEST_SIDE.. => grey.thumbnail(LONGEST_SIDE, LONGEST_SIDE),
        _ => grey,
    }
}

/// Gives `None` for a page with little text.
fn survey(picture: &DynamicImage) -> Option<Survey> {
    let report = run(
        &["stdin", "stdout", "--psm", "0", "-c", "min_characters_to_try=20"],
        &portable_greymap(picture),
    )?;
    let value = |name: &str| report.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    Some(Survey {
        turn: value("Rotate:")?.parse().ok()?,
        is_sure: value("Orientation confidence:")?.parse::<f32>().ok()? >= SURE_OF_TURN,
        is_latin: value("Script:")? == "Latin",
    })
}

fn turned(picture: &DynamicImage, degrees: u32) -> DynamicImage {
    match degrees {
        90 => picture.rotate90(),
        180 => picture.rotate180(),
        270 => picture.rotate270(),
        _ => picture.clone(),
    }
}

/// Tesseract takes input that is no picture for a list of files and addresses, so it never gets a user's own bytes.
fn portable_greymap(grey: &DynamicImage) -> Vec<u8> {
    [format!("P5\n{} {}\n255\n", grey.width(), grey.height()).as_bytes(), grey.as_bytes()].concat()
}

fn run(arguments: &[&str], input: &[u8]) -> Option<String> {
    let mut child = Command::new("tesseract")
        .args(arguments)
        .env("OMP_THREAD_LIMIT", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    // It reads the whole picture before it writes, so neither pipe can block the other.
    let sent = child.stdin.take().is_some_and(|mut stdin| stdin.write_all(input).is_ok());
    let output = child.wait_with_output().ok()?;
    (sent && output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
