//! Archives and mailboxes, which are unpacked in memory, one member at a time.

mod names;
mod seven_zip;
mod tar;
mod zip;

use lorebase_document::{Extracted, Failure, FailureCode, Options, Warning};

use crate::budget::Budget;
use crate::kind::{self, Kind};
use crate::{faults, mail};
use names::Paths;

const MOST_WARNINGS: usize = 100;

type TakeMember<'a> = dyn FnMut(&str, &[u8]) -> Result<(), Failure> + 'a;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    Zip,
    SevenZip,
    Tar,
    Gzip,
    Bzip2,
    Mailbox,
}

impl Packing {
    /// Those that their first bytes give away. A ZIP file may be a document.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'7', b'z', 0xBC, 0xAF, 0x27, 0x1C, ..] => Some(Self::SevenZip),
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', _, rest @ ..] if rest.starts_with(b"1AY&SY") => Some(Self::Bzip2),
            _ => tar::is_tar(bytes).then_some(Self::Tar),
        }
    }
}

/// Gives each member to `take`, those of nested archives too.
pub(crate) fn read(
    bytes: &[u8],
    packing: Packing,
    options: &Options,
    budget: &mut Budget,
    take: &mut TakeMember,
) -> Result<Extracted, Failure> {
    let mut unpacker = Unpacker {
        password: options.password.as_deref(),
        take,
        folder: String::new(),
        paths: Paths::default(),
        taken: 0,
        skipped: Vec::new(),
        is_refused: false,
    };
    unpacker.unpack(bytes, packing, &options.name, budget)?;
    let Unpacker { taken, skipped, .. } = unpacker;
    if taken == 0 {
        let empty = || {
            Failure::new(
                FailureCode::Empty,
                "the archive holds no files; check that it is the one you meant",
            )
        };
        return Err(skipped.into_iter().next().map_or_else(empty, |(_, failure)| failure));
    }
    let mut warnings: Vec<Warning> = skipped
        .iter()
        .take(MOST_WARNINGS)
        .map(|(part, failure)| faults::skipped(part, failure))
        .collect();
    if let Some((_, failure)) = skipped.get(MOST_WARNINGS) {
        warnings.push(faults::skipped(
            &format!("a further group of {}", skipped.len() - MOST_WARNINGS),
            failure,
        ));
    }
    Ok(Extracted { warnings, ..Extracted::default() })
}

struct Unpacker<'a, 't> {
    password: Option<&'a str>,
    take: &'a mut TakeMember<'t>,
    /// The path of the nested archive in hand, with a `/` after it.
    folder: String,
    paths: Paths,
    taken: usize,
    skipped: Vec<(String, Failure)>,
    /// Whether `take` failed, which ends the reading from any depth.
    is_refused: bool,
}

impl Unpacker<'_, '_> {
    fn unpack(
        &mut self,
        bytes: &[u8],
        packing: Packing,
        name: &str,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        budget.nested(|budget| match packing {
            Packing::Zip => zip::unpack(bytes, self, budget),
            Packing::SevenZip => seven_zip::unpack(bytes, self, budget),
            Packing::Tar => {
                budget.spend_bytes(bytes.len() as u64)?;
                tar::unpack(bytes, self, budget)
            }
            Packing::Gzip => {
                let stream = flate2::bufread::MultiGzDecoder::new(bytes);
                tar::unpack_compressed(stream, name, self, budget)
            }
            Packing::Bzip2 => {
                let stream = bzip2::bufread::MultiBzDecoder::new(bytes);
                tar::unpack_compressed(stream, name, self, budget)
            }
            Packing::Mailbox => self.unpack_mailbox(bytes, budget),
        })
    }

    fn unpack_mailbox(&mut self, bytes: &[u8], budget: &mut Budget) -> Result<(), Failure> {
        budget.spend_members(mail::mailbox::mails(bytes).count())?;
        budget.spend_bytes(bytes.len() as u64)?;
        mail::mailbox::mails(bytes).try_for_each(|stored| {
            let (name, mail) = mail::mailbox::as_file(stored);
            self.member(&name, Ok(&mail), budget)
        })
    }

    /// `path` is a safe one, within the archive in hand.
    fn member(
        &mut self,
        path: &str,
        content: Result<&[u8], &Failure>,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        let path = self.paths.unique(format!("{}{path}", self.folder));
        let failure = match content.map(|bytes| (bytes, kind::detect(bytes, &path))) {
            Ok((bytes, Ok(Kind::Archive(packing)))) => {
                let outer = std::mem::replace(&mut self.folder, format!("{path}/"));
                let unpacked = self.unpack(bytes, packing, &path, budget);
                self.folder = outer;
                let Err(failure) = unpacked else { return Ok(()) };
                if failure.code == FailureCode::TooLarge || self.is_refused {
                    return Err(failure);
                }
                failure
            }
            Ok((bytes, _)) => {
                self.taken += 1;
                return (self.take)(&path, bytes).inspect_err(|_| self.is_refused = true);
            }
            Err(failure) => failure.clone(),
        };
        self.skipped.push((format!("`{path}`"), failure));
        Ok(())
    }

    /// Notes that whatever came after the members so far is lost.
    fn cut_short(&mut self) {
        let archive = self.folder.strip_suffix('/').map(|path| format!("`{path}`"));
        let part = format!("the end of {}", archive.as_deref().unwrap_or("the archive"));
        self.skipped.push((part, faults::damaged("archive")));
    }
}

fn unknown_compression() -> Failure {
    Failure::new(
        FailureCode::UnsupportedFormat,
        "the archive uses a rare compression or encryption; pack it again as ZIP or 7z with the default settings",
    )
}
