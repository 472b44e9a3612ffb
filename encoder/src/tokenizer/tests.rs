//! The pipelines against the `tokenizers` crate, on random text.

use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::normalizers::Precompiled;

use super::*;
use crate::tests::plain::Random;

const FRAGMENTS: [&str; 30] = [
    "a", "b", "ab", "A", "e", "1", " ", " ", "  ", "\t", "\r\n", ",", "#", "中", "文", "书", "，",
    "Ａ", "é", "É", "\u{301}", "\u{a0}", "\u{200b}", "\0", "\u{b}", "▁", "🙂", "𠀀", "İ", "new",
];
const SPECIAL: [&str; 3] = ["<unk>", "<s>", "</s>"];

fn tokenizer_json(normalizer: Value, pre_tokenizer: Value, model: Value) -> Value {
    let added = SPECIAL.iter().enumerate().map(|(id, content)| added_token(id, content, true));
    json!({
        "added_tokens": added.collect::<Vec<_>>(),
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": { "type": "RobertaProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2], "trim_offsets": true, "add_prefix_space": false },
        "model": model,
    })
}

fn added_token(id: usize, content: &str, special: bool) -> Value {
    json!({
        "id": id, "content": content, "special": special,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
    })
}

fn numbered(pieces: &str) -> serde_json::Map<String, Value> {
    let pieces = SPECIAL.into_iter().chain(pieces.split(' '));
    pieces.zip(0..).map(|(piece, id)| (piece.to_owned(), id.into())).collect()
}

fn wordpiece(lowercase: bool, chinese: bool) -> Value {
    tokenizer_json(
        json!({ "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": chinese, "lowercase": lowercase }),
        json!({ "type": "BertPreTokenizer" }),
        json!({
            "vocab": numbered("a b ab aba A e é i 1 , # 中 文 ， ##a ##b ##ba ##A ##e ##1 ##文"),
            "unk_token": "<unk>", "continuing_subword_prefix": "##", "max_input_chars_per_word": 5,
        }),
    )
}

/// A SentencePiece character map: a double-array trie with a block of 256 units for each node.
fn character_map() -> Value {
    let (mut units, mut replacements) = (vec![0_u32; 512], String::new());
    units[0] = 256 << 10;
    for (from, to) in
        [("Ａ", "A"), ("，", ","), ("e\u{301}", "é"), ("\t", " "), ("\u{b}", ""), ("İ", "a b")]
    {
        let (mut node, mut block) = (0, 256);
        for byte in from.bytes() {
            node = block ^ usize::from(byte);
            if units[node] == 0 {
                units[node] = ((node ^ units.len()) << 10) as u32 | u32::from(byte);
                units.extend([0; 256]);
            }
            block = node ^ (units[node] >> 10) as usize;
        }
        units[node] |= 1 << 8;
        units[block] = 1 << 31 | replacements.len() as u32;
        replacements += &format!("{to}\0");
    }
    let bytes = [4 * units.len() as u32].into_iter().chain(units).flat_map(u32::to_le_bytes);
    json!(Precompiled::from(&bytes.chain(replacements.bytes()).collect::<Vec<_>>()).unwrap())
}

fn unigram(split_on_whitespace: bool) -> Value {
    let pieces = numbered("▁ a b ab ba ▁a ▁ab A e é , 中 中文 文书 ▁中 1 11 < > / s");
    let mut vocab: Vec<_> =
        pieces.iter().map(|(piece, id)| (id.as_i64().unwrap(), piece)).collect();
    vocab.sort();
    // Few different scores, so that splits tie.
    let vocab: Vec<_> = vocab.into_iter().map(|(id, piece)| (piece, -2 - id % 3)).collect();
    let metaspace = json!({ "type": "Metaspace", "replacement": "▁" });
    let sequence =
        json!({ "type": "Sequence", "pretokenizers": [{ "type": "WhitespaceSplit" }, metaspace] });
    let pre_tokenizer = if split_on_whitespace { sequence } else { metaspace };
    tokenizer_json(
        character_map(),
        pre_tokenizer,
        json!({ "type": "Unigram", "unk_id": 0, "vocab": vocab }),
    )
}

fn with_added_word(mut file: Value) -> Value {
    file["added_tokens"].as_array_mut().unwrap().push(added_token(24, "new", false));
    file
}

fn bpe() -> Value {
    tokenizer_json(
        Value::Null,
        json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true }),
        json!({ "type": "BPE", "vocab": numbered("a b Ġ ab Ġa < > / s"), "merges": ["a b", "Ġ a"] }),
    )
}

fn save(file: &Value) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("tokenizer.json"), file.to_string()).unwrap();
    folder
}

#[test]
fn every_pipeline_gives_the_ids_of_the_library() {
    let mut random = Random(5);
    let files = [
        wordpiece(true, true),
        wordpiece(false, false),
        unigram(true),
        unigram(false),
        with_added_word(unigram(true)),
        bpe(),
    ];
    for (index, file) in files.iter().enumerate() {
        let ours = Tokenizer::load(save(file).path()).unwrap();
        let library = tokenizers::Tokenizer::from_bytes(file.to_string()).unwrap();
        for _ in 0..3000 {
            let text: String =
                (0..random.below(10)).map(|_| FRAGMENTS[random.below(FRAGMENTS.len())]).collect();
            let expected = library.encode(&*text, false).unwrap();
            assert_eq!(ours.ids(&text).unwrap(), expected.get_ids(), "file {index}, {text:?}");
            assert_eq!(ours.count(&text), expected.len());
        }
    }
}

#[test]
fn special_tokens_in_a_text_stay_text() {
    for file in [
        wordpiece(true, true),
        unigram(true),
        unigram(false),
        with_added_word(unigram(true)),
        bpe(),
    ] {
        let ids = Tokenizer::load(save(&file).path()).unwrap().ids("<s>a</s> </s>").unwrap();
        assert!(ids.len() >= 12 && !ids.contains(&1) && !ids.contains(&2), "{ids:?}");
    }
}

#[test]
fn padding_and_truncation_are_off() {
    for mut file in [wordpiece(true, true), bpe()] {
        file["truncation"] = json!({ "max_length": 2, "strategy": "LongestFirst", "stride": 0 });
        file["padding"] = json!({
            "strategy": { "Fixed": 9 }, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>",
        });
        assert_eq!(Tokenizer::load(save(&file).path()).unwrap().count("a a a a"), 4);
    }
}

#[test]
fn other_files_can_ask_for_lower_case() {
    for name in ["tokenizer_config.json", "sentence_bert_config.json"] {
        let folder = save(&wordpiece(false, true));
        let cased = Tokenizer::load(folder.path()).unwrap();
        assert_ne!(cased.ids("A").unwrap(), cased.ids("a").unwrap());
        std::fs::write(folder.path().join(name), r#"{"do_lower_case": true}"#).unwrap();
        assert_eq!(
            Tokenizer::load(folder.path()).unwrap().ids("A").unwrap(),
            cased.ids("a").unwrap()
        );
    }
}

#[test]
fn a_file_has_one_live_instance_until_it_changes() {
    let folder = save(&wordpiece(true, true));
    let first = Tokenizer::load(folder.path()).unwrap();
    assert!(Arc::ptr_eq(&first, &Tokenizer::load(&folder.path().join(".")).unwrap()));
    std::fs::write(folder.path().join("tokenizer.json"), bpe().to_string()).unwrap();
    assert!(!Arc::ptr_eq(&first, &Tokenizer::load(folder.path()).unwrap()));
}

#[test]
fn damaged_parts_are_errors() {
    let no_text =
        json!({ "type": "TemplateProcessing", "single": [], "pair": [], "special_tokens": {} });
    for (mut file, pointer, value, cause) in [
        (unigram(true), "/normalizer/precompiled_charsmap", json!("AA=="), "precompiled_charsmap"),
        (unigram(true), "/model/unk_id", json!(999), "UnkIdNotInVocabulary"),
        (unigram(true), "/post_processor", no_text, "each text once"),
        (wordpiece(true, true), "/model/unk_token", json!("?"), "unk_token"),
    ] {
        *file.pointer_mut(pointer).unwrap() = value;
        let message = Tokenizer::load(save(&file).path()).err().unwrap().to_string();
        assert!(message.contains("tokenizer.json: ") && message.contains(cause), "{message}");
    }
}
