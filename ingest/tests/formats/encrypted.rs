//! Office files under a password.

use std::io::{Cursor, Read, Write};

use aes::cipher::{BlockEncryptMut, KeyIvInit};
use base64::prelude::{BASE64_STANDARD, Engine};
use lorebase_document::{FailureCode, Options};
use lorebase_ingest::extract;
use md5::Md5;
use rc4::{KeyInit, Rc4, StreamCipher};
use sha1::{Digest, Sha1};

use crate::make::{compound_file, sheet, xls, xlsx};
use crate::support::{Recorder, lines, named, read};

const SALT: &[u8; 16] = b"sixteen of salt.";
const RANDOM: &[u8; 16] = b"sixteen by lot..";

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn sha1(parts: &[&[u8]]) -> Vec<u8> {
    Sha1::digest(parts.concat()).to_vec()
}

fn aes(key: &[u8], iv: &[u8], plain: &[u8]) -> Vec<u8> {
    let mut bytes = plain.to_vec();
    bytes.resize(plain.len().next_multiple_of(16), 0);
    let mut cipher = cbc::Encryptor::<aes::Aes128>::new(key[..16].into(), iv[..16].into());
    bytes.chunks_mut(16).for_each(|block| cipher.encrypt_block_mut(block.into()));
    bytes
}

/// An XLSX as Office 2010 encrypts it, long enough for several segments.
pub fn package(password: &str) -> Vec<u8> {
    let rows = sheet(&["Price", "=4"], &[]);
    let names = ["Stock", "a", "b", "c", "d", "e", "f", "g", "h", "i"];
    let plain = xlsx(
        &names.map(|name| (name, if name == "Stock" { &rows[..] } else { "<sheetData/>" })),
        &[],
    );
    assert!(plain.len() > 4_096);
    let secret =
        (0..3_u32).fold(sha1(&[SALT, &wide(password)]), |last, n| sha1(&[&n.to_le_bytes(), &last]));
    let locked = |constant: u64, value: &[u8]| {
        BASE64_STANDARD.encode(aes(&sha1(&[&secret, &constant.to_be_bytes()]), SALT, value))
    };
    let (key, salt) = (b"the content key.", BASE64_STANDARD.encode(SALT));
    let cipher = format!(
        "keyBits='128' cipherAlgorithm='AES' cipherChaining='ChainingModeCBC' hashAlgorithm='SHA1' saltValue='{salt}'"
    );
    let info = format!(
        "\x04\0\x04\0\x40\0\0\0<encryption><keyData {cipher}/><encryptedKey spinCount='3' {cipher} \
         encryptedVerifierHashInput='{}' encryptedVerifierHashValue='{}' encryptedKeyValue='{}'/></encryption>",
        locked(0xFEA7_D276_3B4B_9E79, RANDOM),
        locked(0xD7AA_0F6D_3061_344E, &sha1(&[RANDOM])),
        locked(0x146E_0BE7_ABAC_D0D6, key),
    );
    let mut content = (plain.len() as u64).to_le_bytes().to_vec();
    for (index, segment) in (0_u32..).zip(plain.chunks(4_096)) {
        content.extend(aes(key, &sha1(&[SALT, &index.to_le_bytes()]), segment));
    }
    let mut file =
        cfb::CompoundFile::open(Cursor::new(compound_file("EncryptedPackage", &content))).unwrap();
    file.create_stream("EncryptionInfo").unwrap().write_all(info.as_bytes()).unwrap();
    file.into_inner().into_inner()
}

/// An XLS as Excel 97 encrypts it, within one block.
pub fn workbook(password: &str) -> Vec<u8> {
    let salted = [&Md5::digest(wide(password))[..5], SALT].concat().repeat(16);
    let key = Md5::digest([&Md5::digest(salted)[..5], &[0; 4]].concat());
    let mut keystream = [0; 1_024];
    Rc4::new(&key).apply_keystream(&mut keystream);
    let mask = |bytes: &mut [u8], at: usize| {
        bytes.iter_mut().zip(&keystream[at..]).for_each(|(a, b)| *a ^= b)
    };
    let mut proof = [RANDOM, &Md5::digest(RANDOM)[..]].concat();
    mask(&mut proof, 0);
    let lock = [b"\x2F\0\x36\0\x01\0\x01\0\x01\0", &SALT[..], &proof].concat();

    let mut book = Vec::new();
    let mut plain = cfb::CompoundFile::open(Cursor::new(xls(&["Price"], &[(0, 4.0)]))).unwrap();
    plain.open_stream("Workbook").unwrap().read_to_end(&mut book).unwrap();
    book.splice(20..20, lock.iter().copied());
    let mut at = 20 + lock.len();
    while let Some(&[kind, _, length, _]) = book[at..].first_chunk() {
        let (mut start, end) = (at + 4, at + 4 + usize::from(length));
        if kind == 0x85 {
            book[start] += lock.len() as u8;
            start += 4;
        }
        if kind != 0x09 {
            mask(&mut book[start..end], start);
        }
        at = end;
    }
    compound_file("Workbook", &book)
}

#[test]
fn only_the_right_password_opens_a_file() {
    for file in [package("口令"), workbook("口令")] {
        let with = |password: Option<&str>| {
            let options = Options { password: password.map(str::to_owned), ..named("a") };
            extract(&file, &options, &mut Recorder::default())
        };
        assert_eq!(lines(&with(Some("口令")).unwrap()).last().unwrap(), "[4]");
        for refusal in [with(None).unwrap_err(), with(Some("wrong")).unwrap_err()] {
            assert_eq!(refusal.code, FailureCode::NeedsPassword);
            assert!(refusal.message.contains("the right `password`"));
        }
    }
}

#[test]
fn a_workbook_that_excel_opens_without_a_password_needs_none() {
    for file in [package("VelvetSweatshop"), workbook("VelvetSweatshop")] {
        assert_eq!(lines(&read("a", file)).last().unwrap(), "[4]");
    }
}
