//! A document's pages and figures as images.

use lorebase_catalog::{Base, StoredFile};
use lorebase_common::error::{Code, Error, Result};
use lorebase_document::{FailureCode, PageFault};
use tokio::sync::Semaphore;

use super::{Level, Session};

const DEFAULT_WIDTH: u32 = 1_400;
const WIDTHS: std::ops::RangeInclusive<u32> = 100..=3_000;
const DRAWN_AT_ONCE: usize = 2;
const WAITING_TO_BE_DRAWN: usize = 62;

/// Bounds the processes that draw pages, and the queue for them.
pub(super) struct Easels {
    admitted: Semaphore,
    drawing: Semaphore,
}

/// A PNG or JPEG.
pub struct Picture {
    /// Changes whenever the bytes may.
    pub tag: String,
    /// `None` if the caller has them.
    pub bytes: Option<Vec<u8>>,
}

/// Which upload of which document.
pub struct UploadName<'a> {
    pub base: &'a str,
    pub id: &'a str,
    /// By default the one that answers, or the newest if none does.
    pub version: Option<i64>,
}

impl Easels {
    pub(super) fn new() -> Self {
        Self {
            admitted: Semaphore::new(DRAWN_AT_ONCE + WAITING_TO_BE_DRAWN),
            drawing: Semaphore::new(DRAWN_AT_ONCE),
        }
    }
}

impl Session {
    /// Draws the page unless the caller `has` the picture with its tag.
    pub async fn page(
        &self,
        upload: UploadName<'_>,
        number: u32,
        width: Option<u32>,
        has: impl Fn(&str) -> bool,
    ) -> Result<Picture> {
        let (base, file) = self.stored_file(upload).await?;
        let width = width.unwrap_or(DEFAULT_WIDTH);
        if !WIDTHS.contains(&width) {
            let (least, most) = WIDTHS.into_inner();
            let detail = format!("`width` must be between {least} and {most}");
            return Err(Code::InvalidRequest.because(detail));
        }
        // A version's row has its id only in this catalog, which the generation's UUID stands for.
        let of = (env!("CARGO_PKG_VERSION"), &base.generation.uuid, file.version_id, number, width);
        let tag = blake3::hash(format!("{of:?}").as_bytes()).to_hex()[..20].to_owned();
        let bytes = if has(&tag) { None } else { Some(self.draw(file, number, width).await?) };
        Ok(Picture { tag, bytes })
    }

    pub async fn figure(
        &self,
        upload: UploadName<'_>,
        id: &str,
        has: impl Fn(&str) -> bool,
    ) -> Result<Picture> {
        let (_, file) = self.stored_file(upload).await?;
        let bytes = self.0.catalog.figure(file.version_id, id).await?.ok_or_else(|| {
            Code::FigureNotFound
                .because("the document has no such figure; a hit or a chunk lists its `figures`")
        })?;
        Ok(Picture { tag: id.into(), bytes: Some(bytes).filter(|_| !has(id)) })
    }

    async fn stored_file(&self, upload: UploadName<'_>) -> Result<(Base, StoredFile)> {
        let base = self.open(upload.base, Level::Read).await?;
        let document = self.0.catalog.document_within(&base, upload.id, self.scope(&base)).await?;
        Ok((base, document.file(upload.version)?))
    }

    async fn draw(&self, file: StoredFile, number: u32, width: u32) -> Result<Vec<u8>> {
        let (Easels { admitted, drawing }, settings) = (&self.0.easels, self.settings());
        let name = file.name.ok_or_else(|| error_of(PageFault::NoPages))?;
        let _admitted = admitted.try_acquire().map_err(|_| {
            Code::Overloaded.because("too many pages are waiting to be drawn; try again shortly")
        })?;
        let _turn = drawing.acquire().await;
        let bytes = self.0.catalog.file(file.version_id, file.size).await?;
        let options = settings.reading(name, None);
        match lorebase_sandbox::draw_page(bytes, options, number, width, &settings.limits).await {
            Ok(drawn) => drawn.map_err(error_of),
            Err(error) if error.is(Code::Internal) => Err(Error::internal(error.message)),
            Err(error) => Err(not_drawn(&error.message)),
        }
    }
}

fn error_of(fault: PageFault) -> Error {
    match fault {
        PageFault::NoPages => Code::NoPages.because(
            "only the pages of PDFs and pictures can be drawn; `/file` gives this document",
        ),
        PageFault::NoSuchPage { pages } => {
            Code::PageNotFound.because(format!("this document's pages are numbered 1 to {pages}"))
        }
        PageFault::Damaged => not_drawn("the file is damaged; save or export it again"),
        PageFault::Failed(failure) if failure.code == FailureCode::NeedsPassword => not_drawn(
            "the file is encrypted, and passwords are not kept; upload a copy without one",
        ),
        PageFault::Failed(failure) => not_drawn(&failure.message),
    }
}

fn not_drawn(cause: &str) -> Error {
    Code::UnreadableDocument.because(format!("the page cannot be drawn: {cause}"))
}
