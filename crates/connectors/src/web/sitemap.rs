//! Sitemaps: XML or one address a line, plain or gzipped.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use lorebase_common::error::{Code, Error, Result};
use roxmltree::{Document, Node, ParsingOptions};

/// The protocol's own limit.
pub const MAX_BYTES: usize = 50 << 20;
/// Ample for the protocol's 50,000 addresses.
const MAX_NODES: u32 = 4_000_000;

#[derive(Debug, PartialEq)]
pub enum Sitemap {
    Pages(Vec<String>),
    /// The addresses of further sitemaps.
    Index(Vec<String>),
}

pub fn parse(mut bytes: Vec<u8>) -> Result<Sitemap> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut unpacked = Vec::new();
        let mut reader = MultiGzDecoder::new(&*bytes).take(MAX_BYTES as u64 + 1);
        reader.read_to_end(&mut unpacked).map_err(malformed)?;
        bytes = unpacked;
    }
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| lorebase_document::decode(error.as_bytes(), None));
    let text = text.trim_start_matches('\u{feff}').trim();
    if !text.starts_with('<') {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        // An error message in plain text must not pass for a list.
        if lines.clone().any(|line| !line.starts_with("http")) {
            return Err(malformed("it is neither XML nor one address a line"));
        }
        return Ok(Sitemap::Pages(lines.map(String::from).collect()));
    }
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(malformed)?;
    let root = document.root_element();
    match root.tag_name().name() {
        "urlset" => Ok(Sitemap::Pages(locations(root))),
        "sitemapindex" => Ok(Sitemap::Index(locations(root))),
        _ => Err(malformed("it starts with neither <urlset> nor <sitemapindex>")),
    }
}

pub fn too_large() -> Error {
    Code::SourceUnavailable.because("it is over 50 MB; split it under an index of sitemaps")
}

/// A `loc` further down belongs to a page's picture or video.
fn locations(root: Node) -> Vec<String> {
    let location = |entry: Node| {
        let location = entry.children().find(|child| child.tag_name().name() == "loc")?;
        Some(location.text()?.trim().to_owned())
    };
    root.children().filter_map(location).collect()
}

fn malformed(fault: impl std::fmt::Display) -> Error {
    Code::SourceUnavailable.because(format!("it cannot be read as a sitemap: {fault}"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(bytes).unwrap();
        packed.finish().unwrap()
    }

    #[test]
    fn every_way_of_saving_it_gives_the_same_pages() {
        let xml = "\n<?xml version='1.0'?><urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9' xmlns:i='i'>
            <url><i:image><i:loc>http://h/i.png</i:loc></i:image><loc> http://h/?a&amp;b </loc></url>
            <!-- next --><url><loc>\n<![CDATA[http://h/页]]></loc></url></urlset>";
        let marked = format!("\u{feff}{xml}");
        let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let lines = "http://h/?a&b\r\n\r\nhttp://h/页\r\n";
        for bytes in [xml.into(), marked.into(), wide, gzip(xml.as_bytes()), lines.into()] {
            let pages = vec!["http://h/?a&b".into(), "http://h/页".into()];
            assert_eq!(parse(bytes).unwrap(), Sitemap::Pages(pages));
        }
    }

    #[test]
    fn what_is_no_whole_sitemap_is_an_error_and_never_a_short_list() {
        let whole =
            b"<urlset><url><loc>http://h/a</loc></url><url><loc>http://h/b</loc></url></urlset>";
        let packed = gzip(whole);
        let cut = (1..whole.len()).map(|end| whole[..end].to_vec());
        let cut = cut.chain((1..packed.len()).map(|end| packed[..end].to_vec()));
        let others = ["<html><p>Sign in</p></html>".into(), "Down for repairs".into()];
        for bytes in cut.chain(others).chain([gzip(&vec![b' '; MAX_BYTES + 1])]) {
            assert_eq!(parse(bytes).unwrap_err().code, Code::SourceUnavailable);
        }
    }
}
