//! As much of [SQLite's file format](https://sqlite.org/fileformat2.html) as finds the gaps in its pages.

use std::collections::BTreeSet;
use std::io::Result;
use std::path::Path;

use fs_err::File;
use fs_err::os::unix::fs::FileExt;

const LOG_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
/// The page that holds this byte is never used.
const LOCK_BYTE: u64 = 1 << 30;
const MAP_ENTRY_BYTES: u64 = 5;
/// What a pointer map calls the root of a b-tree, and its other pages.
const OF_A_TREE: [u64; 2] = [1, 5];

/// A file that nobody is writing, and whose log is empty. Pages count from 1.
pub struct Pages<'a> {
    file: &'a File,
    size: u64,
    usable: u64,
    /// 0 if the file has no pointer maps, which alone say for certain what a page is. A catalog always has them.
    pub count: u64,
}

impl<'a> Pages<'a> {
    pub fn of(file: &'a File) -> Result<Self> {
        let size = match number(file, 16, 2)? {
            1 => 65_536,
            size => size,
        };
        let has_maps = number(file, 52, 4)? > 0 && size >= 512;
        let count = if has_maps { number(file, 28, 4)? } else { 0 };
        Ok(Self { file, size, usable: size.saturating_sub(number(file, 20, 1)?), count })
    }

    /// Zeroes what lies between a b-tree page's pointers and its cells, which SQLite never reads.
    pub fn wipe_gap(&self, page: u64) -> Result<()> {
        if !self.is_of_a_tree(page)? {
            return Ok(());
        }
        let (start, mut bytes) = ((page - 1) * self.size, vec![0; self.usable as usize]);
        self.file.read_exact_at(&mut bytes, start)?;
        let header = match bytes[0] {
            2 | 5 => 12,
            10 | 13 => 8,
            _ => return Ok(()),
        };
        let field = |at: usize| usize::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        let (from, to) = (header + 2 * field(3), field(5));
        match bytes.get_mut(from..to).filter(|gap| gap.iter().any(|byte| *byte != 0)) {
            Some(gap) => {
                gap.fill(0);
                self.file.write_all_at(gap, start + from as u64)
            }
            None => Ok(()),
        }
    }

    fn is_of_a_tree(&self, page: u64) -> Result<bool> {
        if page < 3 || page > self.count {
            return Ok(false);
        }
        let (span, lock_page) = (self.usable / MAP_ENTRY_BYTES + 1, LOCK_BYTE / self.size + 1);
        let map = (page - 2) / span * span + 2;
        let map = map + u64::from(map == lock_page);
        if page <= map || page == lock_page {
            return Ok(false);
        }
        let entry = (map - 1) * self.size + MAP_ENTRY_BYTES * (page - map - 1);
        Ok(OF_A_TREE.contains(&number(self.file, entry, 1)?))
    }
}

/// The pages that a write-ahead log has frames of.
pub fn in_log(path: &Path) -> Result<BTreeSet<u64>> {
    let log = File::open(path)?;
    let Some(frames) = log.metadata()?.len().checked_sub(LOG_HEADER_BYTES) else {
        return Ok(BTreeSet::new());
    };
    let frame = FRAME_HEADER_BYTES + number(&log, 8, 4)?;
    (0..frames / frame).map(|index| number(&log, LOG_HEADER_BYTES + index * frame, 4)).collect()
}

/// Big-endian.
fn number(file: &File, offset: u64, length: usize) -> Result<u64> {
    let mut bytes = [0; 8];
    file.read_exact_at(&mut bytes[8 - length..], offset)?;
    Ok(u64::from_be_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use sqlx::{AnyConnection, Connection, Executor};

    use super::*;
    use crate::connect::SQLITE_WRITER;

    const DUMP: &str = "SELECT key || text FROM notes ORDER BY key";

    #[tokio::test]
    async fn wiping_removes_the_copies_that_secure_delete_leaves_and_changes_no_row() {
        sqlx::any::install_default_drivers();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.sqlite");
        let url = format!("sqlite:{}?mode=rwc", path.display());
        let mut database = AnyConnection::connect(&url).await.unwrap();
        database.execute(SQLITE_WRITER).await.unwrap();
        // Keys in no order and rows of all lengths, some with overflow pages, over several pointer maps.
        let fill = "CREATE TABLE notes (key INTEGER PRIMARY KEY, text TEXT);
            WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 30000)
            INSERT INTO notes SELECT n * 7919 % 30011,
                REPLACE(HEX(ZEROBLOB(n * n % 97 + (n % 50 = 0) * 2000)), '00', IIF(n % 3 = 0, 'kept text ', 'secret it '))
            FROM counted;
            DELETE FROM notes WHERE text LIKE 'secret%'; PRAGMA wal_checkpoint(TRUNCATE);";
        database.execute(fill).await.unwrap();
        let before: Vec<String> = sqlx::query_scalar(DUMP).fetch_all(&mut database).await.unwrap();
        database.close().await.unwrap();
        let holds_secret = || fs_err::read(&path).unwrap().windows(6).any(|word| word == b"secret");
        assert!(holds_secret());

        let file = fs_err::OpenOptions::new().read(true).write(true).open(&path).unwrap();
        let pages = Pages::of(&file).unwrap();
        assert!(pages.count > 2_000);
        (0..pages.count + 2).try_for_each(|page| pages.wipe_gap(page)).unwrap();
        assert!(!holds_secret());
        let mut database = AnyConnection::connect(&url).await.unwrap();
        let check = sqlx::query_scalar::<_, String>("PRAGMA integrity_check");
        assert_eq!(check.fetch_one(&mut database).await.unwrap(), "ok");
        let after: Vec<String> = sqlx::query_scalar(DUMP).fetch_all(&mut database).await.unwrap();
        assert!(after == before);
    }
}
