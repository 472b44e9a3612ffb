//! A small model with random weights and awkward sizes.

use std::collections::BTreeMap;

use half::{bf16, f16};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::plain::{self, Random};

pub const WIDTH: usize = 78;
const HEADS: usize = 3;
const INNER: usize = 100;
const LAYERS: usize = 2;
pub const POSITIONS: usize = 80;
pub const CLS: usize = 1;
pub const SEP: usize = 2;

pub struct Toy {
    pub config: Value,
    /// Rows and values, by name.
    pub tensors: BTreeMap<String, (usize, Vec<f32>)>,
}

/// The letters are words, with ids from 3.
pub fn ids(text: &str) -> Vec<usize> {
    text.split_whitespace().map(|letter| usize::from(letter.as_bytes()[0] - b'a') + 3).collect()
}

impl Toy {
    pub fn new(model_type: &str) -> Self {
        let mut random = Random(7);
        let mut tensors = BTreeMap::new();
        let mut add = |name: String, rows, width, size| {
            // Multiples of 1/128, which every encoding holds exactly.
            let values =
                random.values(rows * width, size).into_iter().map(|x| (x * 128.0).round() / 128.0);
            tensors.insert(name, (rows, values.collect()));
        };
        for (table, rows) in [("word", 29), ("position", POSITIONS), ("token_type", 2)] {
            add(format!("embeddings.{table}_embeddings.weight"), rows, WIDTH, 1.0);
        }
        let mut norms = vec!["embeddings.LayerNorm".to_owned()];
        let [pooler, output] = head_names(model_type);
        let mut denses = vec![(pooler.to_owned(), WIDTH, WIDTH), (output.to_owned(), 1, WIDTH)];
        for layer in 0..LAYERS {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            for part in ["self.query", "self.key", "self.value", "output.dense"] {
                denses.push((name(&format!("attention.{part}")), WIDTH, WIDTH));
            }
            denses.extend([
                (name("intermediate.dense"), INNER, WIDTH),
                (name("output.dense"), WIDTH, INNER),
            ]);
            norms.extend([name("attention.output.LayerNorm"), name("output.LayerNorm")]);
        }
        for (name, outputs, inputs) in denses {
            add(format!("{name}.weight"), outputs, inputs, 0.25);
            add(format!("{name}.bias"), 1, outputs, 0.1);
        }
        for name in norms {
            add(format!("{name}.weight"), 1, WIDTH, 1.5);
            add(format!("{name}.bias"), 1, WIDTH, 0.1);
        }
        let config = json!({
            "model_type": model_type, "hidden_size": WIDTH, "intermediate_size": INNER,
            "num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "hidden_act": "gelu",
        });
        Self { config, tensors }
    }

    pub fn save(&self) -> TempDir {
        self.save_as("F32", str::to_owned)
    }

    pub fn save_as(&self, dtype: &str, rename: impl Fn(&str) -> String) -> TempDir {
        let (mut header, mut data) = (json!({ "__metadata__": { "format": "pt" } }), Vec::new());
        for (name, (rows, values)) in &self.tensors {
            let start = data.len();
            for value in values {
                match dtype {
                    "F16" => data.extend(f16::from_f32(*value).to_le_bytes()),
                    "BF16" => data.extend(bf16::from_f32(*value).to_le_bytes()),
                    _ => data.extend(value.to_le_bytes()),
                }
            }
            let shape = [*rows, values.len() / rows];
            header[rename(name)] =
                json!({ "dtype": dtype, "shape": shape, "data_offsets": [start, data.len()] });
        }
        let header = header.to_string().into_bytes();

        let letters = ('a'..='z').map(String::from);
        let pieces = ["[UNK]", "[CLS]", "[SEP]"].map(String::from).into_iter().chain(letters);
        let tokenizer = json!({
            "pre_tokenizer": { "type": "BertPreTokenizer" },
            "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", CLS], "sep": ["[SEP]", SEP] },
            "model": {
                "vocab": pieces.zip(0..).collect::<BTreeMap<_, u32>>(), "unk_token": "[UNK]",
                "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
            },
        });

        let folder = TempDir::new().unwrap();
        let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
        write(
            "model.safetensors",
            &[&(header.len() as u64).to_le_bytes()[..], &header, &data].concat(),
        );
        write("config.json", self.config.to_string().as_bytes());
        write("tokenizer.json", tokenizer.to_string().as_bytes());
        folder
    }

    /// The last layer's rows, for a first segment and a second.
    pub fn states(&self, first: &[usize], second: &[usize]) -> Vec<f32> {
        let is_bert = self.config["model_type"] == "bert";
        let table = |name: &str, row: usize| {
            &self.tensor(&format!("embeddings.{name}_embeddings"), "weight")[row * WIDTH..]
        };
        let mut tokens = Vec::new();
        for (index, id) in first.iter().chain(second).enumerate() {
            let segment = table("token_type", usize::from(is_bert && index >= first.len()));
            tokens.extend(table("word", *id)[..WIDTH].iter().zip(segment).map(|(a, b)| a + b));
        }
        let mut hidden = self.norm(
            "embeddings.LayerNorm",
            &tokens,
            table("position", if is_bert { 0 } else { 2 }),
        );
        for layer in 0..LAYERS {
            let name = |part: &str| format!("encoder.layer.{layer}.{part}");
            let [queries, keys, values] = ["query", "key", "value"]
                .map(|part| self.dense(&name(&format!("attention.self.{part}")), &hidden));
            let context = plain::attention(&queries, &keys, &values, HEADS, WIDTH / HEADS);
            let merged = self.dense(&name("attention.output.dense"), &context);
            hidden = self.norm(&name("attention.output.LayerNorm"), &hidden, &merged);
            let inner: Vec<f32> = self
                .dense(&name("intermediate.dense"), &hidden)
                .into_iter()
                .map(plain::gelu)
                .collect();
            hidden = self.norm(
                &name("output.LayerNorm"),
                &hidden,
                &self.dense(&name("output.dense"), &inner),
            );
        }
        hidden
    }

    /// A logit for each label.
    pub fn logits(&self, first: &[usize], second: &[usize]) -> Vec<f32> {
        let [pooler, output] = head_names(self.config["model_type"].as_str().unwrap());
        let pooled = self.dense(pooler, &self.states(first, second)[..WIDTH]);
        self.dense(output, &pooled.into_iter().map(f32::tanh).collect::<Vec<_>>())
    }

    fn tensor(&self, name: &str, part: &str) -> &[f32] {
        &self.tensors[&format!("{name}.{part}")].1
    }

    fn dense(&self, name: &str, input: &[f32]) -> Vec<f32> {
        plain::dense(input, self.tensor(name, "weight"), self.tensor(name, "bias"))
    }

    fn norm(&self, name: &str, input: &[f32], addends: &[f32]) -> Vec<f32> {
        plain::add_and_norm(input, addends, self.tensor(name, "weight"), self.tensor(name, "bias"))
    }
}

fn head_names(model_type: &str) -> [&'static str; 2] {
    if model_type == "bert" {
        ["pooler.dense", "classifier"]
    } else {
        ["classifier.dense", "classifier.out_proj"]
    }
}
