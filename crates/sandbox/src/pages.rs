//! Has a parser process draw a page.

use lorebase_catalog::DocumentError;
use lorebase_common::config::Limits;
use lorebase_document::{Options, PageFault};

use super::wire::Input;
use super::{Parser, Stop};

/// Page `number` as a PNG or JPEG of at most `width` pixels across. The outer error is the process's own.
/// Dropping the future kills the parser.
pub async fn draw_page(
    file: Vec<u8>,
    options: Options,
    number: u32,
    width: u32,
    limits: &Limits,
) -> Result<Result<Vec<u8>, PageFault>, DocumentError> {
    let mut parser = Parser::start(*limits)?;
    let outcome = async {
        parser.send(&Input::Page { options, number, width }, &file).await?;
        drop(file);
        let (outcome, picture): (Result<(), PageFault>, _) = parser.receive().await?;
        Ok::<_, Stop>(outcome.map(|()| picture))
    };
    let outcome = outcome.await;
    parser.end(outcome).await
}
