//! Logs as CSV that a spreadsheet opens as text.

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use lorebase_common::error::{Error, Result};

pub(super) const ROWS_IN_A_PAGE: i64 = 200;
/// Without it, Excel reads Chinese in the system's own encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `page` gives the rows below a row's id, newest first, each with its own.
pub(super) fn pages<const N: usize, F, Page>(
    header: [&'static str; N],
    page: F,
) -> impl Stream<Item = Result<Bytes>> + use<N, F, Page>
where
    F: Fn(i64) -> Page,
    Page: Future<Output = Result<Vec<(i64, [String; N])>>>,
{
    let rows = stream::try_unfold(i64::MAX, move |before| {
        let rows = page(before);
        async move {
            let rows = rows.await?;
            let Some(last) = rows.last().map(|(id, _)| *id) else { return Ok(None) };
            Ok(Some((lines(rows.into_iter().map(|(_, cells)| cells))?, last)))
        }
    });
    stream::iter([Ok(BYTE_ORDER_MARK.into()), lines([header.map(String::from)])]).chain(rows)
}

fn lines<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Result<Bytes> {
    // All is quoted, since some spreadsheets split at semicolons and tabs too.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(as_text)).map_err(Error::internal)?;
    }
    Ok(writer.into_inner().map_err(Error::internal)?.into())
}

fn as_text(cell: String) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || cell.starts_with(['\t', '\r', '\n']) { format!("'{cell}") } else { cell }
}
