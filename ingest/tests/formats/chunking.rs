//! Chunks from blocks.

mod groups;

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use lorebase_document::{Block, Chunk, ChunkOptions, Chunker, Content, Place, chunk};
use proptest::prelude::*;

use crate::support::{chunks, count_tokens, seeded};

fn heading(level: u8, text: &str) -> Block {
    Content::Heading { level, text: text.into() }.into()
}

fn paragraph(text: &str) -> Block {
    Content::Paragraph { text: text.into() }.into()
}

fn header(cells: &[impl ToString]) -> Block {
    Content::TableHeader { cells: cells.iter().map(ToString::to_string).collect() }.into()
}

fn row(cells: &[impl ToString]) -> Block {
    Content::TableRow { cells: cells.iter().map(ToString::to_string).collect() }.into()
}

fn on_page(page: u32, block: Block) -> Block {
    Block { place: Place { page: Some(page), ..Place::default() }, ..block }
}

fn sentences(count: usize) -> String {
    (0..count).map(|n| format!("Valve {n} opens at{} dawn. ", " about".repeat(n * n % 7))).collect()
}

fn parts_table(rows: usize) -> Vec<Block> {
    let rows =
        (0..rows).map(|n| row(&[format!("PPR-{n}"), "brass elbow".into(), (n * 3).to_string()]));
    [header(&["Code", "Name", "Stock"])].into_iter().chain(rows).collect()
}

fn texts(chunks: &[Chunk]) -> Vec<&str> {
    chunks.iter().map(|chunk| chunk.text.as_str()).collect()
}

#[test]
fn context_holds_the_title_once_and_the_headings() {
    let blocks =
        [heading(1, "Pumps"), heading(2, "Care"), paragraph("Drain it."), heading(2, "Spares")];
    let options = ChunkOptions { max_tokens: 64, overlap_tokens: 0 };
    let embedded = |title| {
        chunk(&blocks, title, &options, &count_tokens)
            .iter()
            .map(Chunk::embedded_text)
            .collect::<Vec<_>>()
    };
    assert_eq!(embedded(Some("Pumps")), ["Pumps > Care\nDrain it.", "Pumps\nSpares"]);
    assert_eq!(embedded(Some("Farm"))[0], "Farm > Pumps > Care\nDrain it.");
}

#[test]
fn a_heading_too_long_for_the_context_is_text_once() {
    let long = "how to keep a pump from bursting in a hard winter";
    let chunks = chunks(&[heading(1, long), paragraph(&sentences(12))], 32);
    assert!(
        chunks.iter().all(|chunk| chunk.heading == [long] && count_tokens(&chunk.context) <= 12)
    );
    assert_eq!(chunks.iter().filter(|chunk| chunk.text.contains(long)).count(), 1);
}

#[test]
fn every_chunk_of_a_table_has_the_header_and_whole_rows() {
    let chunks = chunks(&parts_table(500), 128);
    let rows: Vec<_> = chunks
        .iter()
        .flat_map(|chunk| chunk.text.strip_prefix("Code | Name | Stock\n").unwrap().lines())
        .collect();
    assert_eq!(
        rows,
        (0..500).map(|n| format!("PPR-{n} | brass elbow | {}", n * 3)).collect::<Vec<_>>()
    );
    assert!(chunks.len() < 55, "{}", chunks.len());
}

#[test]
fn a_row_too_wide_for_its_header_names_each_value() {
    let cells = |prefix: &str| (0..80).map(|n| format!("{prefix}{n}")).collect::<Vec<_>>();
    let chunks = chunks(&[header(&cells("h")), row(&cells("v"))], 64);
    assert!(chunks.iter().all(|chunk| chunk.text.starts_with("h0: v0 | ")));
    for n in 1..80 {
        assert_eq!(
            chunks.iter().filter(|chunk| chunk.text.contains(&format!("h{n}: v{n}"))).count(),
            1
        );
    }
}

#[test]
fn text_is_cut_between_sentences() {
    let chinese = "他说：“先关阀门，再排干水泵。”水泵必须每年检查一次！".repeat(20);
    assert!(
        chunks(&[paragraph(&chinese)], 64).iter().all(|chunk| chunk.text.ends_with(['”', '！']))
    );
    let wrapped = "Ask Dr. Who about the\nNorth pump, e.g. Its seal and\nIts valve. ".repeat(20);
    assert!(chunks(&[paragraph(&wrapped)], 64).iter().all(|chunk| chunk.text.ends_with("valve.")));
}

#[test]
fn pieces_are_even() {
    for count in 30..60 {
        let sizes: Vec<_> = chunks(&[paragraph(&sentences(count))], 256)
            .iter()
            .map(|c| count_tokens(&c.text))
            .collect();
        assert!(sizes.iter().all(|size| *size > 70), "{sizes:?}");
    }
}

#[test]
fn list_items_and_code_stay_whole_and_share_chunks() {
    let code = "fn drain() {\n    open(valve);\n\n    wait();\n}";
    let mut blocks: Vec<Block> = (0..100)
        .map(|n| Content::ListItem { text: format!("Open tap {n}. Then shut it") }.into())
        .collect();
    blocks.insert(50, Content::Code { text: code.into() }.into());
    let chunks = chunks(&blocks, 128);
    assert!(chunks.len() <= 9, "{}", chunks.len());
    assert!(chunks.iter().all(|chunk| !chunk.text.ends_with('.')));
    assert!(chunks.iter().any(|chunk| chunk.text.contains(code)));
}

#[test]
fn a_chunk_leaves_its_page_only_to_complete_a_sentence() {
    let pages = ["It is cold.", "Drain the pump before", "the first frost. Then dry it."];
    let blocks: Vec<_> =
        (36..).zip(pages).map(|(page, text)| on_page(page, paragraph(text))).collect();
    let chunks = chunks(&blocks, 128);
    assert_eq!(texts(&chunks), [pages[0], "Drain the pump before the first frost.", pages[2]]);
    let spans: Vec<_> = chunks
        .iter()
        .map(|chunk| (chunk.span.page.unwrap(), chunk.span.page_end.unwrap()))
        .collect();
    assert_eq!(spans, [(36, 36), (37, 38), (38, 38)]);
}

#[test]
fn overlap_repeats_whole_sentences() {
    let options = ChunkOptions { max_tokens: 64, overlap_tokens: 16 };
    let chunks = chunk(&[paragraph(&sentences(40))], None, &options, &count_tokens);
    assert!(chunks.len() > 4);
    for pair in chunks.windows(2) {
        let first_sentence = pair[1].text.split_inclusive('.').next().unwrap();
        assert!(first_sentence.starts_with("Valve") && pair[0].text.contains(first_sentence));
    }
}

#[test]
fn an_edit_changes_only_nearby_chunks() {
    let prose = sentences(1_500).split_inclusive(". ").map(paragraph).collect();
    for blocks in [parts_table(1_500), prose] {
        let before: HashSet<_> = chunks(&blocks, 256).into_iter().map(|chunk| chunk.text).collect();
        let mut changed = Vec::new();
        for at in (5..1_500).step_by(100) {
            let mut edited = blocks.clone();
            edited.drain(at..at + 3);
            changed.push(
                chunks(&edited, 256).iter().filter(|chunk| !before.contains(&chunk.text)).count(),
            );
        }
        assert!(
            changed.iter().sum::<usize>() <= 4 * changed.len(),
            "{changed:?} of {}",
            before.len()
        );
    }
}

#[test]
fn the_tokenizer_sees_each_byte_a_few_times() {
    for text in [sentences(2_000), "x".repeat(60_000), "泵".repeat(5_000), "word ".repeat(5_000)] {
        let seen = AtomicUsize::new(0);
        let count = |text: &str| {
            seen.fetch_add(text.len(), Ordering::Relaxed);
            count_tokens(text)
        };
        let chunks = chunk(
            &[paragraph(&text)],
            None,
            &ChunkOptions { max_tokens: 256, overlap_tokens: 0 },
            &count,
        );
        assert_eq!(texts(&chunks).concat().replace(' ', ""), text.replace(' ', ""));
        assert!(seen.into_inner() <= 3 * text.len());
    }
}

/// Several windows' worth of pages, sections, and a table and a paragraph that fill more than one.
fn long_document() -> Vec<Block> {
    let sections =
        (0..400).flat_map(|n| [heading(2, &format!("Part {n}")), paragraph(&sentences(20))]);
    let pages = (1..300).map(|page| on_page(page, paragraph(&sentences(25))));
    let start = [heading(1, "Stock")].into_iter().chain(parts_table(9_000));
    start.chain([paragraph(&sentences(9_000))]).chain(sections).chain(pages).collect()
}

#[test]
fn a_long_document_keeps_its_headers_headings_and_sentences_across_windows() {
    let chunks = chunks(&long_document(), 128);
    assert!(
        chunks
            .iter()
            .all(|chunk| chunk.heading[0] == "Stock" && chunk.context.starts_with("Stock"))
    );
    let of_the_table = || chunks.iter().filter(|chunk| chunk.text.contains("PPR-"));
    assert!(of_the_table().all(|chunk| chunk.text.matches("Code | Name | Stock\n").count() == 1));
    assert_eq!(
        of_the_table().map(|chunk| chunk.text.matches("PPR-").count()).sum::<usize>(),
        9_000
    );
    let prose = chunks.iter().filter(|chunk| chunk.text.contains("Valve"));
    assert!(prose.clone().all(|chunk| chunk.text.ends_with("dawn.")));
    assert_eq!(
        prose.map(|chunk| chunk.text.matches("Valve").count()).sum::<usize>(),
        9_000 + 400 * 20 + 299 * 25
    );
}

#[test]
fn windows_end_between_sections_and_pages_and_so_change_no_chunk_there() {
    let section =
        |n: u32| [heading(1, &format!("Part {n}")), paragraph(&sentences(20 + n as usize % 9))];
    for paged in [false, true] {
        let place = |n: u32| section(n).map(|block| if paged { on_page(n, block) } else { block });
        let one_by_one: Vec<_> = (1..600).flat_map(|n| chunks(&place(n), 64)).collect();
        assert!(chunks(&Vec::from_iter((1..600).flat_map(place)), 64) == one_by_one);
    }
}

#[test]
fn chunks_come_while_blocks_do_and_are_the_same_however_those_are_shared_out() {
    let (blocks, options) = (long_document(), ChunkOptions { max_tokens: 128, overlap_tokens: 16 });
    let whole = chunk(&blocks, Some("Depot"), &options, &count_tokens);
    for at_once in [7, 1_000] {
        let (mut chunker, mut chunks) = (Chunker::new(Some("Depot".into()), options), Vec::new());
        for part in blocks.chunks(at_once) {
            chunker.push(part.iter().cloned());
            chunks.extend(std::iter::from_fn(|| chunker.next_chunks(&count_tokens)).flatten());
        }
        assert!(chunks.len() > whole.len() * 4 / 5, "{} of {}", chunks.len(), whole.len());
        chunker.end();
        chunks.extend(std::iter::from_fn(|| chunker.next_chunks(&count_tokens)).flatten());
        assert!(chunks == whole);
    }
}

fn any_block() -> impl Strategy<Value = Block> {
    let text = || prop_oneof!["(W|泵| |\n){0,6}", "(W|WWWWWWW |泵|。|\\. |, |\n|”|é){0,120}"];
    let cells = || prop::collection::vec(text(), 0..5);
    let content = prop_oneof![
        (1..4u8, text()).prop_map(|(level, text)| Content::Heading { level, text }),
        text().prop_map(|text| Content::Paragraph { text }),
        text().prop_map(|text| Content::ListItem { text }),
        text().prop_map(|text| Content::Code { text }),
        cells().prop_map(|cells| Content::TableHeader { cells }),
        cells().prop_map(|cells| Content::TableRow { cells }),
        cells().prop_map(|cells| Content::TableRow { cells }),
        "(W|泵| ){1,60}:".prop_map(|name| Content::TableRow { cells: vec![name] }),
    ];
    content.prop_map(Block::from)
}

/// Puts a character of its own in the place of each `泵`, and returns them.
fn mark(blocks: &mut [Block]) -> Vec<char> {
    let mut marks = Vec::new();
    for block in blocks {
        let texts = match &mut block.content {
            Content::TableHeader { cells } | Content::TableRow { cells } => cells,
            Content::Heading { text, .. }
            | Content::Paragraph { text }
            | Content::ListItem { text }
            | Content::Code { text } => std::slice::from_mut(text),
        };
        for text in texts {
            let mut fresh = || {
                marks.extend(char::from_u32(0x4E00 + marks.len() as u32));
                marks[marks.len() - 1]
            };
            *text = text.chars().map(|c| if c == '泵' { fresh() } else { c }).collect();
        }
    }
    marks
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn chunks_fit_and_lose_nothing(
        mut blocks in prop::collection::vec(any_block(), 0..12),
        title in prop::option::of("[a-z ]{0,200}"),
        (max_tokens, overlap_tokens) in (32..120usize, 0..60usize),
        (tokenizer, blocks_per_page) in (0..3usize, 1..9usize),
    ) {
        // The last one counts joined texts higher than their parts.
        let count = [count_tokens, |text: &str| text.len(), |text: &str| text.len().pow(2) / 300][tokenizer];
        let marks = mark(&mut blocks);
        for (index, block) in blocks.iter_mut().enumerate() {
            block.place.page = Some((index / blocks_per_page) as u32 + 1);
        }
        let chunks = chunk(&blocks, title.as_deref(), &ChunkOptions { max_tokens, overlap_tokens }, &count);
        for chunk in &chunks {
            prop_assert!(count(&chunk.embedded_text()) <= max_tokens && !chunk.text.trim().is_empty());
            prop_assert!(chunk.span.page_end.unwrap() - chunk.span.page.unwrap() <= 1);
        }
        let embedded: HashSet<char> = chunks.iter().flat_map(|c| c.context.chars().chain(c.text.chars())).collect();
        prop_assert_eq!(marks.iter().find(|mark| !embedded.contains(mark)), None);
    }
}
