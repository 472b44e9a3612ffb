//! Encrypted DOCX, XLSX and PPTX files: Office 2007's standard scheme, and the later agile one.

use aes::cipher::{BlockDecryptMut, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256, Block};
use base64::prelude::{BASE64_STANDARD, Engine};
use roxmltree::{Document, Node};
use sha1::Sha1;
use sha2::{Sha256, Sha384, Sha512};

use super::{Fault, Hash, Verifier, hash, number};

const STANDARD_ROUNDS: u32 = 50_000;
/// Office hashes a password 100,000 times.
const MOST_ROUNDS: u32 = 1_000_000;
const SEGMENT_BYTES: usize = 4_096;

/// `password` is in UTF-16.
pub(super) fn decrypt(
    info: &[u8],
    mut package: Vec<u8>,
    password: &[u8],
) -> Result<Vec<u8>, Fault> {
    let length = number(&package, 0)? as usize;
    let content = package.get_mut(8..).filter(|it| it.len() >= length).ok_or(Fault::Damaged)?;
    match info {
        [4, 0, 4, 0, _, _, _, _, xml @ ..] => agile(xml, content, password)?,
        [2..=4, 0, 2, 0, ..] => standard(&Verifier::read(info)?, content, password)?,
        _ => return Err(Fault::UnknownScheme),
    }
    package.drain(..8);
    package.truncate(length);
    Ok(package)
}

fn standard(verifier: &Verifier, content: &mut [u8], password: &[u8]) -> Result<(), Fault> {
    const AES: std::ops::RangeInclusive<u32> = 0x660E..=0x6610;
    let sha1: Hash = hash::<Sha1>;
    let secret = sha1(&[&stretched(sha1, verifier.salt, password, STANDARD_ROUNDS), &[0; 4]]);
    let half = |pad: u8| {
        let masked: Vec<u8> = (0..64).map(|at| pad ^ secret.get(at).unwrap_or(&0)).collect();
        sha1(&[&masked])
    };
    let halves = [half(0x36), half(0x5C)].concat();
    let key = halves.get(..verifier.key_bytes).filter(|_| AES.contains(&verifier.algorithm));
    let key = key.ok_or(Fault::UnknownScheme)?;
    let mut proof = verifier.proof.clone();
    aes(key, None, &mut proof)?;
    if !proof[16..].starts_with(&sha1(&[&proof[..16]])) {
        return Err(Fault::WrongPassword);
    }
    aes(key, None, content)
}

fn agile(xml: &[u8], content: &mut [u8], password: &[u8]) -> Result<(), Fault> {
    let xml = String::from_utf8_lossy(xml);
    let xml = Document::parse(xml.trim_end_matches('\0')).map_err(|_| Fault::Damaged)?;
    let with = |attribute| xml.descendants().find(|node| node.has_attribute(attribute));
    // A file that is locked with a certificate has no rounds.
    let lock = Cipher::of(with("spinCount").ok_or(Fault::UnknownScheme)?)?;
    let data = xml.descendants().find(|node| node.tag_name().name() == "keyData");
    let data = Cipher::of(data.ok_or(Fault::Damaged)?)?;
    let rounds = lock.node.attribute("spinCount").and_then(|rounds| rounds.parse().ok());
    let rounds = rounds.filter(|rounds| *rounds <= MOST_ROUNDS).ok_or(Fault::UnknownScheme)?;

    let secret = stretched(lock.hash, &lock.salt, password, rounds);
    // Each value is under a key of its own, which the format's constant for it tells apart.
    let unlocked = |attribute, constant: u64| {
        let key = fitted((lock.hash)(&[&secret, &constant.to_be_bytes()]), lock.key_bytes);
        let mut value = base64(lock.node, attribute)?;
        aes(&key, Some(&fitted(lock.salt.clone(), 16)), &mut value).map(|()| value)
    };
    let random =
        fitted(unlocked("encryptedVerifierHashInput", 0xFEA7_D276_3B4B_9E79)?, lock.salt.len());
    if !unlocked("encryptedVerifierHashValue", 0xD7AA_0F6D_3061_344E)?
        .starts_with(&(lock.hash)(&[&random]))
    {
        return Err(Fault::WrongPassword);
    }
    let key = fitted(unlocked("encryptedKeyValue", 0x146E_0BE7_ABAC_D0D6)?, data.key_bytes);
    (0_u32..).zip(content.chunks_mut(SEGMENT_BYTES)).try_for_each(|(index, segment)| {
        aes(&key, Some(&fitted((data.hash)(&[&data.salt, &index.to_le_bytes()]), 16)), segment)
    })
}

/// How the agile scheme encrypts either the content or its key.
struct Cipher<'a> {
    node: Node<'a, 'a>,
    hash: Hash,
    key_bytes: usize,
    salt: Vec<u8>,
}

impl<'a> Cipher<'a> {
    fn of(node: Node<'a, 'a>) -> Result<Self, Fault> {
        let value = |attribute| node.attribute(attribute).unwrap_or_default();
        let hash: Hash = match value("hashAlgorithm") {
            "SHA1" | "SHA-1" => hash::<Sha1>,
            "SHA256" => hash::<Sha256>,
            "SHA384" => hash::<Sha384>,
            "SHA512" => hash::<Sha512>,
            _ => return Err(Fault::UnknownScheme),
        };
        let salt = base64(node, "saltValue")?;
        match (value("cipherAlgorithm"), value("cipherChaining"), value("keyBits").parse::<usize>())
        {
            ("AES", "ChainingModeCBC", Ok(bits @ (128 | 192 | 256))) if salt.len() <= 64 => {
                Ok(Self { node, hash, key_bytes: bits / 8, salt })
            }
            _ => Err(Fault::UnknownScheme),
        }
    }
}

fn base64(node: Node, attribute: &str) -> Result<Vec<u8>, Fault> {
    node.attribute(attribute).and_then(|it| BASE64_STANDARD.decode(it).ok()).ok_or(Fault::Damaged)
}

fn stretched(hash: Hash, salt: &[u8], password: &[u8], rounds: u32) -> Vec<u8> {
    (0..rounds).fold(hash(&[salt, password]), |last, round| hash(&[&round.to_le_bytes(), &last]))
}

/// Cut or padded as the format does it.
fn fitted(mut bytes: Vec<u8>, length: usize) -> Vec<u8> {
    bytes.resize(length, 0x36);
    bytes
}

/// Decrypts the whole blocks of `bytes`, chained from `iv` or each on its own.
fn aes(key: &[u8], iv: Option<&[u8]>, bytes: &mut [u8]) -> Result<(), Fault> {
    fn run(
        mut cipher: impl BlockDecryptMut<BlockSize = aes::cipher::consts::U16>,
        bytes: &mut [u8],
    ) {
        for block in bytes.chunks_exact_mut(16) {
            cipher.decrypt_block_mut(Block::from_mut_slice(block));
        }
    }
    match (key.len(), iv) {
        (16, None) => run(Aes128::new(key.into()), bytes),
        (24, None) => run(Aes192::new(key.into()), bytes),
        (32, None) => run(Aes256::new(key.into()), bytes),
        (16, Some(iv)) => run(cbc::Decryptor::<Aes128>::new(key.into(), iv.into()), bytes),
        (24, Some(iv)) => run(cbc::Decryptor::<Aes192>::new(key.into(), iv.into()), bytes),
        (32, Some(iv)) => run(cbc::Decryptor::<Aes256>::new(key.into(), iv.into()), bytes),
        _ => return Err(Fault::UnknownScheme),
    }
    Ok(())
}
