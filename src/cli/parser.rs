//! The parser process: reads one file, or draws one page, under a memory limit, and ends.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use lorebase_common::process;
use lorebase_document::{
    Block, Extracted, Failure, FailureCode, Figure, Host, ImageTask, Region, Utterance,
};
use lorebase_sandbox::wire::{self, Event, Input};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The [weight](Block::weight) of the blocks in one frame, which the service stores as one part.
const PART_WEIGHT: usize = 256_000;
/// What a box adds to that.
const BOX_WEIGHT: usize = 64;

/// The socket to the service. It comes as standard input, so that a library's stray print cannot reach it.
struct Service(UnixStream);

pub fn run(memory_bytes: u64) -> anyhow::Result<()> {
    process::lower_thread_priority();
    // Unlike the address space, the data limit counts only memory that can be written. Tesseract inherits it.
    let (_, ceiling) = rlimit::Resource::DATA.get()?;
    if let Err(error) = rlimit::Resource::DATA.set(memory_bytes.min(ceiling), ceiling)
        && cfg!(target_os = "linux")
    {
        return Err(error.into());
    }
    rlimit::Resource::CORE.set(0, 0)?;
    // When the machine runs out, the kernel then kills a parser, and not the service.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    end_with_parent();

    let mut service = Service(std::io::stdin().as_fd().try_clone_to_owned()?.into());
    let outcome = match service.receive()? {
        (Input::File(options), bytes) => lorebase_ingest::extract(&bytes, &options, &mut service),
        (Input::PostedText, bytes) => service.read_text(&String::from_utf8_lossy(&bytes)),
        (Input::Page { options, number, width }, bytes) => {
            let drawn = lorebase_ingest::draw_page(&bytes, &options, number, width);
            let picture = drawn.as_deref().unwrap_or_default();
            return Ok(service.send(&drawn.as_ref().map(drop), picture)?);
        }
    };
    let outcome = outcome.and_then(|mut extracted| {
        service.offer_blocks(&mut extracted.blocks)?;
        Ok(extracted)
    });
    Ok(service.send(&Event::Done(outcome), &[])?)
}

/// A service that was killed cannot stop a parser that hangs.
fn end_with_parent() {
    let parent = std::os::unix::process::parent_id();
    std::thread::spawn(move || {
        while std::os::unix::process::parent_id() == parent {
            std::thread::sleep(Duration::from_millis(500));
        }
        process::kill_group(std::process::id());
    });
}

impl Service {
    fn read_text(&mut self, text: &str) -> Result<Extracted, Failure> {
        self.send_parts(lorebase_ingest::extract_text(text)?).map(Extracted::from)
    }

    /// Returns the last part, unsent.
    fn send_parts(&mut self, blocks: impl Iterator<Item = Block>) -> Result<Vec<Block>, Failure> {
        let (mut part, mut weight) = (Vec::new(), 0);
        for block in blocks {
            if weight >= PART_WEIGHT {
                self.send(&Event::Blocks(std::mem::take(&mut part)), &[]).map_err(service_gone)?;
                weight = 0;
            }
            weight += block.weight() + BOX_WEIGHT * block.place.boxes.len();
            part.push(block);
        }
        Ok(part)
    }

    fn send(&mut self, message: &impl Serialize, bytes: &[u8]) -> std::io::Result<()> {
        self.0.write_all(&wire::head(message, bytes)?)?;
        self.0.write_all(bytes)
    }

    fn receive<T: DeserializeOwned>(&mut self) -> std::io::Result<(T, Vec<u8>)> {
        let mut header = [0; wire::HEADER_BYTES];
        self.0.read_exact(&mut header)?;
        let [mut json, mut bytes] = wire::lengths(header).map(|length| vec![0; length as usize]);
        self.0.read_exact(&mut json)?;
        self.0.read_exact(&mut bytes)?;
        Ok((serde_json::from_slice(&json)?, bytes))
    }

    fn ask<T: DeserializeOwned>(&mut self, event: &Event, bytes: &[u8]) -> Result<T, Failure> {
        self.send(event, bytes).and_then(|()| self.receive()).map_err(service_gone)?.0
    }
}

impl Host for Service {
    fn progress(&mut self, done: u32, total: u32) {
        let _ = self.send(&Event::Progress { done, total }, &[]);
    }

    fn offer_blocks(&mut self, blocks: &mut Vec<Block>) -> Result<(), Failure> {
        *blocks = self.send_parts(std::mem::take(blocks).into_iter())?;
        Ok(())
    }

    fn member(&mut self, path: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.send(&Event::Member { path: path.into() }, bytes).map_err(service_gone)
    }

    fn figure(&mut self, figure: &Figure, picture: &[u8]) -> Result<Option<u32>, Failure> {
        self.ask(&Event::Figure(figure.clone()), picture)
    }

    fn read_layout(&mut self, png: &[u8]) -> Result<Vec<Region>, Failure> {
        self.ask(&Event::ReadLayout, png)
    }

    fn read_image(&mut self, png: &[u8], task: ImageTask) -> Result<String, Failure> {
        self.ask(&Event::ReadImage { task }, png)
    }

    fn transcribe(&mut self, audio: &[u8], extension: &str) -> Result<Vec<Utterance>, Failure> {
        self.ask(&Event::Transcribe { extension: extension.into() }, audio)
    }
}

fn service_gone(error: std::io::Error) -> Failure {
    Failure::new(
        FailureCode::Unreadable,
        format!("the parser lost touch with the service: {error}"),
    )
}
