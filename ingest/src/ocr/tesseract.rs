//! Runs the `tesseract` program.

use std::io::Write;
use std::process::{Command, Stdio};

use image::DynamicImage;

use super::words::Words;
use crate::pdf::layout::Page;

/// Mean confidence, out of 100, from which a page is taken to be the right way up.
const CONFIDENT: f32 = 70.0;
/// The score from which Tesseract's guess at the orientation is not checked by reading the page other ways.
const SURE_OF_TURN: f32 = 4.0;
/// Tesseract refuses a picture with a side over 32,767 pixels.
const LONGEST_SIDE: u32 = 32_000;

pub(super) struct Tesseract {
    /// As its `-l` takes them.
    languages: String,
}

impl Tesseract {
    /// Gives `None` unless the program is installed with a language.
    pub fn find() -> Option<Self> {
        let listing = run(&["--list-langs"], &[])?;
        let installed: Vec<&str> =
            listing.lines().skip(1).map(str::trim).filter(|name| *name != "osd").collect();
        let mut languages: Vec<&str> = ["chi_sim", "eng", "chi_tra"].into();
        languages.retain(|language| installed.contains(language));
        // Each language slows the reading, so a machine with all of them installed gets only ours.
        let others: Vec<&str> =
            installed.iter().filter(|name| !languages.contains(name)).copied().collect();
        if others.len() <= 3 {
            languages.extend(others);
        }
        (!languages.is_empty()).then(|| Self { languages: languages.join("+") })
    }

    pub fn read(&self, picture: &DynamicImage) -> Option<Page> {
        let picture = prepared(picture);
        let (guess, score) = orientation(&picture).unwrap_or((0, 0.0));
        let others =
            [0, 90, 270, 180].into_iter().filter(|turn| *turn != guess && score < SURE_OF_TURN);
        let mut best = self.words(&turned(&picture, guess))?;
        for turn in others {
            if best.confidence() >= CONFIDENT {
                break;
            }
            let words = self.words(&turned(&picture, turn))?;
            if words.confidence() > best.confidence() {
                best = words;
            }
        }
        Some(best.into_page())
    }

    /// Gives `None` unless the picture is surely turned.
    pub fn set_upright(&self, picture: &DynamicImage) -> Option<DynamicImage> {
        let (turn, score) = orientation(&prepared(picture))?;
        (turn != 0 && score >= SURE_OF_TURN).then(|| turned(picture, turn))
    }

    fn words(&self, picture: &DynamicImage) -> Option<Words> {
        let arguments =
            ["stdin", "stdout", "-l", &self.languages, "--psm", "3", "-c", "tessedit_create_tsv=1"];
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

/// The degrees to turn a picture clockwise, and Tesseract's score for that guess.
fn orientation(picture: &DynamicImage) -> Option<(u32, f32)> {
    let report = run(&["stdin", "stdout", "--psm", "0"], &portable_greymap(picture))?;
    let value = |name: &str| report.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    Some((value("Rotate:")?.parse().ok()?, value("Orientation confidence:")?.parse().ok()?))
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
