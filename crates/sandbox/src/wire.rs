//! What the service and a parser process say to each other.
//!
//! A frame is two little-endian `u64` lengths, a JSON message, and bytes that belong to the message.

use lorebase_document::{Block, Extracted, Failure, Figure, ImageTask, Options};
use serde::{Deserialize, Serialize};

pub const HEADER_BYTES: usize = 16;

/// The service's first frame; its bytes are what is to be read.
#[derive(Serialize, Deserialize)]
pub enum Input {
    File(Options),
    PostedText,
    /// The one frame in reply holds a `Result<(), PageFault>` and the picture.
    Page {
        options: Options,
        number: u32,
        width: u32,
    },
}

/// The parser's frames. `Figure`, `ReadImage`, `ReadLayout` and `Transcribe` get a frame in reply.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Progress {
        done: u32,
        total: u32,
    },
    /// The next of the blocks. `Done` has the last of them.
    Blocks(Vec<Block>),
    Member {
        path: String,
    },
    Figure(Figure),
    ReadLayout,
    ReadImage {
        task: ImageTask,
    },
    Transcribe {
        extension: String,
    },
    Done(Result<Extracted, Failure>),
}

/// A frame up to its bytes.
pub fn head(message: &impl Serialize, bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let json = serde_json::to_vec(message)?;
    Ok([&(json.len() as u64).to_le_bytes()[..], &(bytes.len() as u64).to_le_bytes(), &json]
        .concat())
}

/// The lengths of a frame's message and bytes.
pub fn lengths(header: [u8; HEADER_BYTES]) -> [u64; 2] {
    let both = u128::from_le_bytes(header);
    [both as u64, (both >> 64) as u64]
}
