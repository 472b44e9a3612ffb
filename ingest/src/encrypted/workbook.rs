//! Encrypted XLS files, in which the content of most records is under RC4.

use std::io::{self, Cursor, Write};
use std::ops::Range;

use md5::Md5;
use rc4::consts::U16;
use rc4::{KeyInit, Rc4, StreamCipher};
use sha1::Sha1;

use super::{Fault, Hash, Verifier, hash};

const LOCK: u16 = 0x2F;
const END_OF_PART: u16 = 0x0A;
/// The place of the sheet, with which it starts, is not encrypted.
const SHEET: u16 = 0x85;
const NEVER_ENCRYPTED: [u16; 7] = [0x809, LOCK, 0xE1, 0x138, 0x194, 0x195, 0x196];
/// The key changes after so many bytes of the stream.
const BLOCK_BYTES: usize = 1_024;

/// The type of each record, and where its content is.
fn records(book: &[u8]) -> impl Iterator<Item = (u16, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let &[a, b, c, d] = book.get(at..)?.first_chunk()?;
        let start = at + 4;
        at = start + usize::from(u16::from_le_bytes([c, d]));
        (at <= book.len()).then_some((u16::from_le_bytes([a, b]), start..at))
    })
}

/// Where the workbook says how it is encrypted, if it is.
pub(super) fn lock(book: &[u8]) -> Option<Range<usize>> {
    let mut globals = records(book).take_while(|(kind, _)| *kind != END_OF_PART);
    globals.find(|(kind, _)| *kind == LOCK).map(|(_, content)| content)
}

/// `password` is in UTF-16.
pub(super) fn decrypt(book: Vec<u8>, password: &[u8]) -> Result<Vec<u8>, Fault> {
    let lock = lock(&book).ok_or(Fault::Damaged)?;
    let keys = Keys::from_password(&book[lock.clone()], password)?;
    let mut plain = book.clone();
    (0..).zip(plain.chunks_mut(BLOCK_BYTES)).for_each(|(index, block)| keys.apply(index, block));
    for (kind, content) in records(&book) {
        let clear_bytes = match kind {
            _ if content.end <= lock.end || NEVER_ENCRYPTED.contains(&kind) => content.len(),
            SHEET => content.len().min(4),
            _ => 0,
        };
        let clear = content.start - 4..content.start + clear_bytes;
        plain[clear.clone()].copy_from_slice(&book[clear]);
    }
    // Taking the lock out would move the sheets, so it becomes a record of no known type.
    plain[lock.start - 4..lock.start - 2].fill(0xFF);
    as_file(&plain).map_err(|_| Fault::Damaged)
}

fn as_file(book: &[u8]) -> io::Result<Vec<u8>> {
    let mut file =
        cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new()))?;
    file.create_stream("Workbook")?.write_all(book)?;
    file.flush()?;
    Ok(file.into_inner().into_inner())
}

struct Keys {
    hash: Hash,
    secret: Vec<u8>,
    key_bytes: usize,
}

impl Keys {
    fn from_password(lock: &[u8], password: &[u8]) -> Result<Self, Fault> {
        let (keys, mut proof) = match lock {
            // Excel 97's scheme.
            [1, 0, 1, 0, 1, 0, rest @ ..] if rest.len() >= 48 => {
                let hash: Hash = hash::<Md5>;
                let salted = [&hash(&[password])[..5], &rest[..16]].concat();
                let secret = hash(&[&salted.repeat(16)])[..5].to_vec();
                (Self { hash, secret, key_bytes: 16 }, rest[16..48].to_vec())
            }
            [1, 0, 2..=4, 0, 2, 0, ..] => {
                let Verifier { key_bytes, salt, proof, .. } = Verifier::read(&lock[2..])?;
                let key_bytes = match key_bytes {
                    0 | 5 => 5,
                    16 => 16,
                    _ => return Err(Fault::UnknownScheme),
                };
                let hash: Hash = hash::<Sha1>;
                (Self { hash, secret: hash(&[salt, password]), key_bytes }, proof)
            }
            _ => return Err(Fault::UnknownScheme),
        };
        keys.apply(0, &mut proof);
        let is_right = proof[16..].starts_with(&(keys.hash)(&[&proof[..16]]));
        if is_right { Ok(keys) } else { Err(Fault::WrongPassword) }
    }

    fn apply(&self, block: u32, bytes: &mut [u8]) {
        let mut key = [0; 16];
        let hashed = (self.hash)(&[&self.secret, &block.to_le_bytes()]);
        key[..self.key_bytes].copy_from_slice(&hashed[..self.key_bytes]);
        Rc4::<U16>::new(&key.into()).apply_keystream(bytes);
    }
}
