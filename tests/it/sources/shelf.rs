//! The notes that a double holds, and the pages in which it lists them.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// Small, so that every list has several pages.
pub const PAGE: usize = 2;

#[derive(Clone, Default)]
pub struct Shelf(Arc<Mutex<BTreeMap<String, Note>>>);

#[derive(Clone)]
pub struct Note {
    pub name: String,
    pub text: String,
    pub version: u32,
}

impl Shelf {
    pub fn set(&self, name: &str, text: Option<&str>) {
        let mut notes = self.0.lock();
        let version = notes.remove(name).map_or(1, |note| note.version + 1);
        let note = text.map(|text| Note { name: name.into(), text: text.into(), version });
        notes.extend(note.map(|note| (name.into(), note)));
    }

    pub fn get(&self, name: &str) -> Option<Note> {
        self.0.lock().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Note> {
        self.0.lock().values().cloned().collect()
    }
}

/// The page that `token` names, and the token of the next.
pub fn page_of<T: Clone>(all: &[T], token: Option<String>) -> (Vec<T>, Option<String>) {
    let start = token.map_or(0, |token| token.parse().unwrap());
    let next = (start + PAGE < all.len()).then(|| (start + PAGE).to_string());
    (all.iter().skip(start).take(PAGE).cloned().collect(), next)
}
