//! Splits a stream of bytes into the lines of server-sent events or of NDJSON.

#[derive(Default)]
pub struct Lines {
    /// Bytes rather than text, since a read can end inside a character.
    unfinished: Vec<u8>,
}

impl Lines {
    /// The lines that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            lines.extend(piece.ends_with(b"\n").then(|| std::mem::take(&mut self.unfinished)));
        }
        lines
    }

    pub fn pending(&self) -> usize {
        self.unfinished.len()
    }
}

/// What a line carries, unless it is blank, a comment or another field of an event.
pub fn payload(line: &[u8]) -> Option<&[u8]> {
    let bare = line.starts_with(b"{").then_some(line);
    line.strip_prefix(b"data:")
        .or(bare)
        .map(<[u8]>::trim_ascii)
        .filter(|payload| !payload.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(lorebase_testing::seeded(256))]

        #[test]
        fn payloads_survive_any_cutting(
            events in prop::collection::vec(("\\{[a-z中😀:]{0,6}\\}", "|data:|data: ", "\n|\r\n|\n\n|\n: ping\n\nevent: x\n"), 0..6),
            size in 1..9_usize,
        ) {
            let stream: String = events.iter().map(|(json, field, end)| format!("{field}{json}{end}")).collect();
            let mut lines = Lines::default();
            let read: Vec<_> = stream.as_bytes().chunks(size).flat_map(|bytes| lines.push(bytes)).collect();
            let payloads: Vec<_> = read.iter().filter_map(|line| payload(line)).collect();
            prop_assert_eq!(payloads, events.iter().map(|(json, ..)| json.as_bytes()).collect::<Vec<_>>());
        }
    }
}
