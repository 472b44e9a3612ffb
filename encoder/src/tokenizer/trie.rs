//! A trie of bytes in three flat arrays: nine bytes a node.

use std::collections::VecDeque;

const NO_PIECE: u32 = u32::MAX;

/// Nodes are numbered breadth first from the root, so a node's children are neighbours.
pub struct Trie {
    /// The byte that leads to each node.
    labels: Vec<u8>,
    /// The piece that ends at each node.
    ids: Vec<u32>,
    /// Where each node's children start. They end where the next node's start.
    children: Vec<u32>,
}

impl Trie {
    /// Of equal pieces, the one with the greatest id counts.
    pub fn new<'a>(pieces: impl Iterator<Item = (&'a str, u32)>) -> Self {
        let mut pieces: Vec<(&[u8], u32)> =
            pieces.map(|(piece, id)| (piece.as_bytes(), id)).collect();
        pieces.sort_unstable();
        let mut trie = Self { labels: vec![0], ids: Vec::new(), children: Vec::new() };
        let mut waiting = VecDeque::from([(&pieces[..], 0)]);
        while let Some((pieces, depth)) = waiting.pop_front() {
            let (ended, longer) =
                pieces.split_at(pieces.partition_point(|(piece, _)| piece.len() == depth));
            trie.ids.push(ended.last().map_or(NO_PIECE, |(_, id)| *id));
            trie.children.push(trie.labels.len() as u32);
            for group in longer.chunk_by(|(a, _), (b, _)| a[depth] == b[depth]) {
                trie.labels.push(group[0].0[depth]);
                waiting.push_back((group, depth + 1));
            }
        }
        trie.children.push(trie.labels.len() as u32);
        trie
    }

    /// The length and id of each piece with which `text` starts, shortest first.
    pub fn prefixes(&self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
        let path = text.iter().scan(0, |node: &mut usize, byte| {
            let (first, end) = (self.children[*node] as usize, self.children[*node + 1] as usize);
            *node = first + self.labels[first..end].binary_search(byte).ok()?;
            Some(self.ids[*node])
        });
        (1..).zip(path).filter(|(_, id)| *id != NO_PIECE)
    }
}
