//! `lorebase extract`: what the service would read in a file.

use std::collections::VecDeque;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{bail, ensure};
use async_trait::async_trait;
use indicatif::ProgressBar;
use lorebase_common::config::{Secret, Settings};
use lorebase_common::error::Result;
use lorebase_document::{
    Block, Chunk, ChunkOptions, Content, Extracted, Figure, FigureName, Names, Place, opening_date,
};
use lorebase_models::Models;
use serde_json::json;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  lorebase extract report.pdf --chunks")]
pub struct Arguments {
    /// The file to read
    file: PathBuf,
    /// Show chunks in place of blocks; this loads the profile's embedding model
    #[arg(long)]
    chunks: bool,
    /// Print a line of JSON for the file, and one for each member of an archive
    #[arg(long)]
    json: bool,
    /// The password of an encrypted file
    #[arg(long)]
    password: Option<String>,
    /// The profile whose tokenizer and size the chunks follow [default: the setting default_profile]
    #[arg(long)]
    profile: Option<String>,
}

/// Shows progress, and keeps an archive's members for their turn.
struct Queue {
    bar: ProgressBar,
    files: VecDeque<(String, Vec<u8>)>,
    /// The first of the file that is being read.
    blocks: Vec<Block>,
    figures: Vec<FigureName>,
}

#[async_trait]
impl lorebase_sandbox::Listener for Queue {
    async fn progress(&mut self, done: u32, total: u32) -> Result<()> {
        self.bar.set_length(total.into());
        self.bar.set_position(done.into());
        Ok(())
    }

    async fn blocks(&mut self, mut blocks: Vec<Block>) -> Result<()> {
        self.blocks.append(&mut blocks);
        Ok(())
    }

    async fn member(&mut self, path: String, bytes: Vec<u8>) -> Result<()> {
        self.files.push_back((path, bytes));
        Ok(())
    }

    async fn figure(&mut self, figure: Figure, _: Vec<u8>) -> Result<Option<u32>> {
        let number = self.figures.len() as u32 + 1;
        self.figures.push(FigureName { figure, ..number.into() });
        Ok(Some(number))
    }
}

pub async fn run(settings: &Settings, arguments: Arguments) -> anyhow::Result<()> {
    let limits = &settings.limits;
    let size = fs_err::metadata(&arguments.file)?.len();
    ensure!(
        size <= limits.file_bytes(),
        "too_large: the file is over {} MB; split it, or raise `limits.file_mb`",
        limits.file_mb
    );
    let name = arguments.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut queue = Queue {
        bar: ProgressBar::no_length(),
        files: [(name, fs_err::read(&arguments.file)?)].into(),
        blocks: Vec::new(),
        figures: Vec::new(),
    };
    let (models, mut out, mut is_member) =
        (Models::new(settings), BufWriter::new(std::io::stdout()), false);
    while let Some((name, bytes)) = queue.files.pop_front() {
        let mut options =
            settings.reading(name.clone(), arguments.password.clone().map(Secret::from));
        options.skips_figures |= !arguments.json;
        let outcome = lorebase_sandbox::parse(
            bytes,
            lorebase_sandbox::Input::File(options),
            limits,
            &models,
            &mut queue,
        )
        .await;
        queue.bar.finish_and_clear();
        let first_blocks = std::mem::take(&mut queue.blocks);
        let figures = std::mem::take(&mut queue.figures);
        let mut extracted = match outcome {
            Ok(extracted) => extracted,
            Err(error) if !is_member => bail!("{}: {}", error.code, error.message),
            Err(error) => {
                eprintln!("warning: {name}: {}: {}", error.code, error.message);
                continue;
            }
        };
        extracted.blocks.splice(..0, first_blocks);
        let mut chunks = None;
        if arguments.chunks {
            let profile = settings
                .profile(arguments.profile.as_ref().unwrap_or(&settings.default_profile))?;
            let model = models.embedder(&profile.embedding).await?;
            let options = ChunkOptions {
                max_tokens: profile.chunk_tokens.min(model.max_passage_tokens()),
                overlap_tokens: 0,
            };
            let count = |text: &str| model.count_tokens(text);
            let names =
                Names { id: &name, file_name: Some(&name), title: extracted.title.as_deref() };
            chunks = Some(lorebase_document::chunk(
                &extracted.blocks,
                Some(&names.label(opening_date(&extracted.blocks))),
                &options,
                &count,
            ));
        }
        let member = is_member.then_some(name.as_str());
        if arguments.json {
            print_json(&mut out, member, extracted, &figures, chunks)?
        } else {
            print_text(&mut out, member, &extracted, chunks)?
        }
        is_member = true;
    }
    Ok(out.flush()?)
}

fn print_json(
    out: &mut impl Write,
    member: Option<&str>,
    extracted: Extracted,
    figures: &[FigureName],
    chunks: Option<Vec<Chunk>>,
) -> std::io::Result<()> {
    let Extracted { title, metadata, blocks, warnings } = extracted;
    let mut line =
        json!({ "member": member, "title": title, "metadata": metadata, "warnings": warnings });
    line["figures"] = json!(figures);
    match chunks {
        Some(chunks) => line["chunks"] = json!(chunks),
        None => line["blocks"] = json!(blocks),
    }
    writeln!(out, "{line}")
}

fn print_text(
    out: &mut impl Write,
    member: Option<&str>,
    extracted: &Extracted,
    chunks: Option<Vec<Chunk>>,
) -> std::io::Result<()> {
    for warning in &extracted.warnings {
        eprintln!("warning: {}: {}", warning.code, warning.message);
    }
    for (label, value) in [("member", member), ("title", extracted.title.as_deref())] {
        value.map_or(Ok(()), |value| writeln!(out, "=== {label}: {value}"))?;
    }
    for (key, value) in &extracted.metadata {
        writeln!(out, "=== {key}: {value}")?;
    }
    let Some(chunks) = chunks else { return print_blocks(out, &extracted.blocks) };
    for (number, Chunk { text, heading, span, .. }) in (1..).zip(chunks) {
        let rows = span.row.zip(span.row_end).map(|(first, last)| format!("rows {first}-{last}"));
        let place = describe(&Place {
            page: span.page,
            sheet: span.sheet,
            time_s: span.time_s,
            ..Place::default()
        });
        let labels = [
            Some(format!("chunk {number}")),
            place,
            rows,
            Some(heading.join(" > ")).filter(|path| !path.is_empty()),
        ];
        writeln!(
            out,
            "--- {}\n{text}\n",
            labels.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )?;
    }
    Ok(())
}

fn print_blocks(out: &mut impl Write, blocks: &[Block]) -> std::io::Result<()> {
    let mut shown = None;
    for Block { content, place } in blocks {
        if let Some(place) = describe(place).filter(|place| Some(place) != shown.as_ref()) {
            writeln!(out, "--- {}", shown.insert(place))?;
        }
        match content {
            Content::Heading { level, text } => {
                writeln!(out, "{} {text}", "#".repeat((*level).into()))?
            }
            Content::Paragraph { text } | Content::ListItem { text } => writeln!(out, "{text}")?,
            Content::Code { text } => writeln!(out, "```\n{text}\n```")?,
            Content::TableHeader { cells } => writeln!(out, "|| {} ||", cells.join(" || "))?,
            Content::TableRow { cells } => writeln!(out, "| {} |", cells.join(" | "))?,
        }
    }
    Ok(())
}

fn describe(place: &Place) -> Option<String> {
    let page = place.page.map(|page| format!("page {page}"));
    page.or(place.sheet.as_ref().map(|sheet| format!("sheet {sheet}")))
        .or(place.time_s.map(|time| format!("at {time:.0} s")))
}
