//! 7z archives, whose members are compressed together in blocks.

use std::io::Cursor;

use lorebase_document::{Failure, FailureCode};
use sevenz_rust2::{Archive, ArchiveEntry, Block, BlockDecoder, Error, Password};

use super::{Unpacker, names};
use crate::budget::Budget;
use crate::faults;

/// What a decoder may take. 7-Zip's strongest preset needs 256 MB.
const MOST_MEMORY_KB: usize = 600_000;

pub(super) fn unpack(bytes: &[u8], to: &mut Unpacker, budget: &mut Budget) -> Result<(), Failure> {
    let password = to.password.map_or_else(Password::empty, Password::new);
    let mut source = Cursor::new(bytes);
    let archive = Archive::read_with_memory_limit(&mut source, &password, MOST_MEMORY_KB)
        .map_err(|error| failure(&error, matches!(error, Error::MaybeBadPassword(_))))?;
    budget.spend_members(archive.files.iter().filter_map(path).count())?;
    // Litter too, since it has to be decoded to reach what follows it.
    let sizes = archive.blocks.iter().map(Block::get_unpack_size);
    budget.spend_bytes(sizes.fold(0, u64::saturating_add))?;

    let mut unread = vec![Vec::new(); archive.blocks.len()];
    for (index, file) in archive.files.iter().enumerate().rev() {
        if let Some(block) = archive.stream_map.file_block_index[index].filter(|_| file.has_stream)
        {
            unread[block].push(index);
        }
    }
    for (block, mut unread) in unread.into_iter().enumerate() {
        let mut taken = Ok(());
        let decoder = BlockDecoder::new_with_memory_limit(
            1,
            MOST_MEMORY_KB,
            block,
            &archive,
            &password,
            &mut source,
        );
        let decoded = decoder.for_each_entries(&mut |file, content| {
            if file.has_stream {
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes)?;
                unread.pop();
                taken = path(file).map_or(Ok(()), |path| to.member(&path, Ok(&bytes), budget));
            }
            Ok(taken.is_ok())
        });
        taken?;
        let Err(error) = decoded else { continue };
        for index in unread.into_iter().rev() {
            if let Some(path) = path(&archive.files[index]) {
                to.member(&path, Err(&failure(&error, archive.is_file_encrypted(index))), budget)?;
            }
        }
    }
    let empty_files = archive.files.iter().filter(|file| !file.has_stream);
    empty_files.filter_map(path).try_for_each(|path| to.member(&path, Ok(&[]), budget))
}

/// `None` for a folder, a link or litter.
fn path(file: &ArchiveEntry) -> Option<String> {
    // The upper half of the attributes is a Unix mode.
    let is_link = file.has_windows_attributes && file.windows_attributes >> 28 == 0xA;
    names::safe_path(&file.name).filter(|_| !(file.is_directory || file.is_anti_item || is_link))
}

/// The format cannot tell a wrong password from damage.
fn failure(error: &Error, is_encrypted: bool) -> Failure {
    match error {
        Error::MaxMemLimited { .. } => Failure::new(
            FailureCode::TooLarge,
            "the archive needs too much memory to unpack; pack it again with a smaller dictionary",
        ),
        Error::UnsupportedCompressionMethod(_) => super::unknown_compression(),
        Error::PasswordRequired => faults::needs_password("archive"),
        _ if is_encrypted => faults::needs_password("archive"),
        _ => faults::damaged("archive"),
    }
}
