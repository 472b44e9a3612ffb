//! The bound on open indexes, each of which takes memory, mappings and files.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Follower;
use crate::Index;

/// The followers of one kind whose indexes may be open.
pub struct OpenIndexes<I> {
    most: usize,
    followers: Mutex<Vec<Weak<Follower<I>>>>,
}

impl<I: Index> OpenIndexes<I> {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, followers: Mutex::default() })
    }

    /// Closes those that were used longest ago. One that is in use stays, and the requests' own limits bound those.
    pub(super) async fn make_room_for(&self, new: &Weak<Follower<I>>) {
        let mut others: Vec<_> = {
            let mut followers = self.followers.lock();
            followers.retain(|known| !known.ptr_eq(new) && known.strong_count() > 0);
            let others = followers.iter().filter_map(Weak::upgrade).collect();
            followers.push(new.clone());
            others
        };
        others.sort_by_cached_key(|other: &Arc<Follower<I>>| *other.last_used.lock());
        for other in others {
            if self.followers.lock().len() <= self.most {
                return;
            }
            let Ok(mut open) = other.writing.try_lock() else { continue };
            if other.close_if_unused(&mut open).await {
                self.followers.lock().retain(|known| !known.ptr_eq(&other.itself));
            }
        }
    }
}
