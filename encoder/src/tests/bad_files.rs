//! A folder that cannot be used gives an error that names the file and the cause.

use serde_json::json;
use tempfile::TempDir;

use super::toy::{Toy, WIDTH};
use crate::{CrossEncoder, Embedder, Precision};

#[track_caller]
fn assert_refused(folder: &TempDir, file: &str, cause: &str) {
    let outcome =
        Embedder::load(folder.path(), Precision::Int8, None).and_then(|model| model.embed("a z"));
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(&format!("{file}: ")) && message.contains(cause), "{message}");
}

#[test]
fn missing_empty_and_truncated_files() {
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let folder = Toy::new("bert").save();
        let file = folder.path().join(name);
        let bytes = std::fs::read(&file).unwrap();
        for length in [0, 5, 50, bytes.len() - 1] {
            std::fs::write(&file, &bytes[..length]).unwrap();
            assert_refused(&folder, name, "");
        }
        std::fs::remove_file(&file).unwrap();
        assert_refused(&folder, name, "No such file");
    }
}

#[test]
fn configurations_that_are_unsupported_or_do_not_match_the_weights() {
    for (key, value, file, cause) in [
        ("model_type", json!("mpnet"), "config.json", "`mpnet` is not supported"),
        ("position_embedding_type", json!("alibi"), "config.json", "`alibi`"),
        ("is_decoder", json!(true), "config.json", "decoders"),
        ("hidden_act", json!("swiglu"), "config.json", "`swiglu`"),
        ("num_attention_heads", json!(0), "config.json", "zero"),
        ("num_attention_heads", json!(5), "config.json", "multiple"),
        ("hidden_size", json!(3_u64 << 60), "model.safetensors", "shape"),
        ("intermediate_size", json!(u64::MAX), "model.safetensors", "rows"),
        ("num_hidden_layers", json!(u64::MAX), "model.safetensors", "is missing"),
        ("pad_token_id", json!(500), "model.safetensors", "no room"),
        ("layer_norm_eps", json!(-100), "model.safetensors", "finite"),
    ] {
        let mut toy = Toy::new("xlm-roberta");
        toy.config[key] = value;
        assert_refused(&toy.save(), file, cause);
    }
}

#[test]
fn unusable_weights() {
    let mut toy = Toy::new("bert");
    assert_refused(&toy.save_as("I32", str::to_owned), "model.safetensors", "is I32");
    toy.tensors.insert("embeddings.word_embeddings.weight".into(), (4, vec![0.5; 4 * WIDTH]));
    assert_refused(&toy.save(), "model.safetensors", "no row for token 28");
    toy.tensors.get_mut("encoder.layer.1.output.dense.weight").unwrap().1[9] = f32::NAN;
    assert_refused(&toy.save(), "model.safetensors", "finite");
}

#[test]
fn steps_that_would_be_skipped() {
    for (file, content, cause) in [
        ("modules.json", r#"[{"type": "sentence_transformers.models.Dense"}]"#, "Dense"),
        ("1_Pooling/config.json", r#"{"pooling_mode_max_tokens": true}"#, "max_tokens"),
    ] {
        let folder = Toy::new("bert").save();
        std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
        std::fs::write(folder.path().join(file), content).unwrap();
        assert_refused(&folder, file, cause);
    }
}

#[test]
fn an_embedder_is_not_a_cross_encoder() {
    let mut toy = Toy::new("bert");
    toy.tensors.remove("classifier.weight");
    let error = CrossEncoder::load(toy.save().path(), Precision::F32).err().unwrap();
    assert!(error.to_string().contains("not a cross-encoder"), "{error}");
}

#[test]
fn weights_cut_short_after_loading() {
    let folder = Toy::new("bert").save();
    let embedder = Embedder::load(folder.path(), Precision::Int8, None).unwrap();
    std::fs::write(folder.path().join("model.safetensors"), "").unwrap();
    assert!(embedder.embed("a").unwrap_err().to_string().contains("model.safetensors"));
}
