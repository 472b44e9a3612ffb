//! Embedders and cross-encoders against plain loops, on every kernel that this CPU can run.

use super::plain::{Random, dot};
use super::toy::{CLS, POSITIONS, SEP, Toy, WIDTH, ids};
use crate::kernel::Kernel;
use crate::{CrossEncoder, Embedder, Pooling, Precision};

fn letters(count: usize) -> String {
    (0..count).flat_map(|index| [char::from(b'a' + (index * 7 % 26) as u8), ' ']).collect()
}

fn framed(text: &str) -> Vec<usize> {
    [vec![CLS], ids(text), vec![SEP]].concat()
}

#[test]
fn embedders_agree_and_cut_at_the_position_table() {
    for (family, room) in [("bert", POSITIONS - 2), ("xlm-roberta", POSITIONS - 4)] {
        let toy = Toy::new(family);
        let folder = toy.save();
        for length in [0, 9, 200] {
            let states = toy.states(&framed(&letters(length.min(room))), &[]);
            let sums: Vec<f32> =
                (0..WIDTH).map(|i| states[i..].iter().step_by(WIDTH).sum()).collect();
            for (pooling, expected) in
                [(Pooling::Mean, &sums[..]), (Pooling::Cls, &states[..WIDTH])]
            {
                for kernel in Kernel::available() {
                    for (precision, least) in [(Precision::F32, 0.99999), (Precision::Int8, 0.999)]
                    {
                        let embedder =
                            Embedder::load_with(kernel, folder.path(), precision, Some(pooling))
                                .unwrap();
                        assert_eq!((embedder.dimension(), embedder.max_tokens()), (WIDTH, room));
                        let actual = embedder.embed(&letters(length)).unwrap();
                        let cosine = dot(&actual, expected) / dot(expected, expected).sqrt();
                        assert!(
                            (least..1.00001).contains(&cosine),
                            "{kernel:?} {precision:?}: {cosine}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn cross_encoders_agree_and_cut_the_longer_text_first() {
    for (family, room) in [("bert", POSITIONS - 3), ("roberta", POSITIONS - 5)] {
        let toy = Toy::new(family);
        let folder = toy.save();
        let half = room / 2;
        for (given, kept) in [
            ((3, 10), (3, 10)),
            ((3, 200), (3, room - 3)),
            ((200, 0), (room, 0)),
            ((90, 90), (half, half + 1)),
            ((91, 90), (half + 1, half)),
        ] {
            let expected = toy.logits(&framed(&letters(kept.0)), &framed(&letters(kept.1))[1..])[0];
            for kernel in Kernel::available() {
                for (precision, tolerance) in [(Precision::F32, 1e-3), (Precision::Int8, 0.1)] {
                    let reranker =
                        CrossEncoder::load_with(kernel, folder.path(), precision).unwrap();
                    let actual = reranker.score(&letters(given.0), &letters(given.1)).unwrap();
                    assert!(
                        (actual - expected).abs() < tolerance,
                        "{kernel:?}: {actual} for {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn two_labels_score_their_difference() {
    let mut toy = Toy::new("bert");
    toy.tensors.insert("classifier.weight".into(), (2, Random(1).values(2 * WIDTH, 0.3)));
    toy.tensors.insert("classifier.bias".into(), (1, vec![0.5, -0.25]));
    let logits = toy.logits(&framed("a"), &framed("b")[1..]);
    let actual =
        CrossEncoder::load(toy.save().path(), Precision::F32).unwrap().score("a", "b").unwrap();
    assert!((actual - (logits[1] - logits[0])).abs() < 1e-3);
}

#[test]
fn prefixes_old_names_and_16_bit_weights_change_nothing() {
    let toy = Toy::new("bert");
    let embed = |folder: tempfile::TempDir| {
        Embedder::load(folder.path(), Precision::F32, None).unwrap().embed("a b z").unwrap()
    };
    let old_name = |name: &str| {
        format!("bert.{name}")
            .replace("Norm.weight", "Norm.gamma")
            .replace("Norm.bias", "Norm.beta")
    };
    for dtype in ["F32", "F16", "BF16"] {
        assert_eq!(embed(toy.save_as(dtype, old_name)), embed(toy.save()));
    }
}

#[test]
fn pooling_comes_from_the_folder_unless_it_is_given() {
    let folder = Toy::new("bert").save();
    let embed = |pooling| {
        Embedder::load(folder.path(), Precision::F32, pooling).unwrap().embed("a b").unwrap()
    };
    let mean = embed(None);
    assert_ne!(mean, embed(Some(Pooling::Cls)));
    std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    for config in [
        r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#,
        r#"{"pooling_mode": "cls"}"#,
    ] {
        std::fs::write(folder.path().join("1_Pooling/config.json"), config).unwrap();
        assert_eq!(embed(None), embed(Some(Pooling::Cls)));
        assert_eq!(embed(Some(Pooling::Mean)), mean);
    }
}

#[test]
fn a_vector_does_not_depend_on_other_calls() {
    let folder = Toy::new("bert").save();
    let load = || Embedder::load(folder.path(), Precision::Int8, None).unwrap();
    let expected =
        [70, 1, 33, 5].map(|length| (letters(length), load().embed(&letters(length)).unwrap()));
    let shared = load();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for (text, vector) in expected.iter().cycle().take(20) {
                    assert_eq!(&shared.embed(text).unwrap(), vector);
                }
            });
        }
    });
}
