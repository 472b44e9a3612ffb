//! Office files under a password, as [MS-OFFCRYPTO] describes them.
//!
//! `office-crypto` opens DOC and PPT. It knows neither XLS nor Office 2010's packages, and cannot
//! tell whether a package's password is right, so those are opened here.

mod package;
mod workbook;

use std::io::Cursor;

use lorebase_document::Failure;
use office_crypto::DecryptError;
use office_oxide::cfb::CfbReader;

use crate::faults;

/// Excel encrypts a workbook that is only protected from changes with this, and asks for none.
const EXCELS_OWN_PASSWORD: &str = "VelvetSweatshop";
/// Under rights management, the text that can be read only says that the rest cannot.
const MANAGED_CONTENT: &str = "\tDRMContent";

type File<'a> = CfbReader<Cursor<&'a [u8]>>;

enum Fault {
    WrongPassword,
    UnknownScheme,
    Damaged,
}

pub(crate) fn is_encrypted(file: &mut File) -> bool {
    const ENCRYPTED_SLIDES: u32 = 0xF3D1_C4DF;
    if file.has_root_entry("EncryptedPackage") || file.has_root_entry(MANAGED_CONTENT) {
        true
    } else if let Ok(document) = file.open_stream("WordDocument") {
        document.get(11).is_some_and(|flags| flags & 1 != 0)
    } else if let Ok(user) = file.open_stream("Current User") {
        number(&user, 12).is_ok_and(|token| token == ENCRYPTED_SLIDES)
    } else {
        file.open_stream("Workbook").is_ok_and(|book| workbook::lock(&book).is_some())
    }
}

/// The file as it would have been saved without a password.
pub(crate) fn open(bytes: &[u8], password: Option<&str>) -> Result<Vec<u8>, Failure> {
    for password in password.into_iter().chain([EXCELS_OWN_PASSWORD]) {
        match decrypt(bytes, password) {
            Ok(plain) => return Ok(plain),
            Err(Fault::WrongPassword) => {}
            Err(Fault::UnknownScheme) => return Err(faults::encrypted_office_file()),
            Err(Fault::Damaged) => return Err(faults::damaged("file")),
        }
    }
    Err(faults::needs_password("file"))
}

fn decrypt(bytes: &[u8], password: &str) -> Result<Vec<u8>, Fault> {
    let mut file = File::new(Cursor::new(bytes)).map_err(|_| Fault::Damaged)?;
    if file.has_root_entry(MANAGED_CONTENT) {
        return Err(Fault::UnknownScheme);
    }
    let wide: Vec<u8> = password.encode_utf16().flat_map(u16::to_le_bytes).collect();
    if let Ok(package) = file.open_stream("EncryptedPackage") {
        // A file under rights management has a licence in place of this.
        let info = file.open_stream("EncryptionInfo").map_err(|_| Fault::UnknownScheme)?;
        return package::decrypt(&info, package, &wide);
    }
    if let Ok(book) = file.open_stream("Workbook") {
        return workbook::decrypt(book, &wide);
    }
    // It panics on some damaged files.
    match std::panic::catch_unwind(|| office_crypto::decrypt_from_bytes(bytes.to_vec(), password)) {
        Ok(Ok(plain)) => Ok(plain),
        Ok(Err(DecryptError::InvalidStructure)) => Err(Fault::WrongPassword),
        Ok(Err(DecryptError::Unimplemented(_))) => Err(Fault::UnknownScheme),
        _ => Err(Fault::Damaged),
    }
}

/// What Windows' CryptoAPI keeps of a password, in Office 2007's packages and in older workbooks.
struct Verifier<'a> {
    algorithm: u32,
    key_bytes: usize,
    salt: &'a [u8],
    /// Sixteen random bytes and then their hash, encrypted.
    proof: Vec<u8>,
}

impl<'a> Verifier<'a> {
    /// `info` starts with its version.
    fn read(info: &'a [u8]) -> Result<Self, Fault> {
        let end_of_header = (number(info, 8)? as usize).saturating_add(12);
        let rest =
            info.get(end_of_header..).filter(|rest| rest.len() >= 60).ok_or(Fault::Damaged)?;
        Ok(Self {
            algorithm: number(info, 20)?,
            key_bytes: number(info, 28)? as usize / 8,
            salt: &rest[4..20],
            proof: [&rest[20..36], &rest[40..rest.len().min(72)]].concat(),
        })
    }
}

fn number(bytes: &[u8], at: usize) -> Result<u32, Fault> {
    let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or(Fault::Damaged)?;
    Ok(u32::from_le_bytes(*word))
}

type Hash = fn(&[&[u8]]) -> Vec<u8>;

fn hash<H: sha1::Digest>(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().fold(H::new(), H::chain_update).finalize().to_vec()
}
