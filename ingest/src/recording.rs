//! Speech, which the host's transcription model turns into text.

use lorebase_document::{Block, Content, Extracted, Failure, FailureCode, Host, Place, Utterance};

pub(crate) fn read(
    bytes: &[u8],
    container: &str,
    host: &mut dyn Host,
) -> Result<Extracted, Failure> {
    let block = |utterance: Utterance| Block {
        content: Content::Paragraph { text: utterance.text.trim().to_owned() },
        place: Place { time_s: utterance.start, time_end_s: utterance.end, ..Place::default() },
    };
    let utterances = host.transcribe(bytes, container)?;
    let blocks: Vec<_> =
        utterances.into_iter().map(block).filter(|block| !block.content.is_blank()).collect();
    if blocks.is_empty() {
        return Err(Failure::new(
            FailureCode::Empty,
            "no speech was heard in the recording; check that it plays",
        ));
    }
    Ok(blocks.into())
}
