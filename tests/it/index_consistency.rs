//! Random adds, replacements, edits, deletes, purges and restarts, against a map of what should be there.
//!
//! The indexes are read directly, since a search would hide stale entries by confirming its hits.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lorebase::service::{Allowance, Description, DocumentEdit, NewBase, Service, Session};
use lorebase_catalog::{DataFolder, DocumentMetadata, Filter, Metadata};
use lorebase_common::config::Settings;
use lorebase_indexes::Predicate;
use proptest::prelude::*;
use serde_json::{Value, json};

const BASE: &str = "test";

#[derive(Debug, Clone)]
enum Operation {
    /// A text of no sections fails, and leaves the document as it was.
    Put {
        id: u8,
        sections: Vec<u8>,
        metadata: Metadata,
    },
    Edit {
        id: u8,
        metadata: Metadata,
    },
    Delete {
        id: u8,
    },
    Purge,
    Restart(Mishap),
}

#[derive(Debug, Clone, Copy)]
enum Mishap {
    None,
    /// The indexes are as they were at the start before, as if their later writes had been lost.
    Stale,
    Missing,
    Damaged,
}

#[derive(Clone, Default)]
struct Expected {
    /// What answers.
    sections: Vec<u8>,
    metadata: Metadata,
}

fn scalar() -> impl Strategy<Value = Value> {
    let times = [
        json!("2026-01-01T08:00:00+08:00"),
        json!("2026-01-01T00:00:00Z"),
        json!("2026-06-01T00:00:00Z"),
    ];
    let others = [
        json!(-1),
        json!(0),
        json!(-0.0),
        json!(2),
        json!(2.0),
        json!(2.5),
        json!("2"),
        json!("1"),
        json!(true),
    ];
    prop::sample::select([&times[..], &others].concat())
}

fn key() -> impl Strategy<Value = String> {
    prop::sample::select(vec!["a", "a.b", "键"]).prop_map(String::from)
}

fn metadata() -> impl Strategy<Value = Metadata> {
    let value = prop_oneof![4 => scalar(), 1 => Just(json!(["2", "2026-06-01T00:00:00Z"])), 1 => Just(json!([]))];
    prop::collection::btree_map(key(), value, 0..4)
        .prop_map(|entries| Metadata(entries.into_iter().collect()))
}

fn filter() -> impl Strategy<Value = Filter> {
    let key = || prop_oneof![5 => key(), 1 => Just("document_id".to_owned())];
    let kinds = prop::sample::select(vec!["eq", "ne", "gt", "gte", "lt", "lte"]);
    let lists = (
        prop::sample::select(vec!["in", "nin"]),
        prop::collection::vec(scalar(), 0..3).prop_map(Value::from),
    );
    let comparison = (key(), prop_oneof![3 => (kinds, scalar()), 1 => lists])
        .prop_map(|(key, (kind, value))| json!({ "key": key, "type": kind, "value": value }))
        .prop_filter("ranges take numbers and times", |filter| Filter::parse(filter, 1).is_ok());
    let nested = comparison.prop_recursive(2, 6, 3, |inner| {
        let group = (prop::sample::select(vec!["and", "or"]), prop::collection::vec(inner, 1..3));
        group.prop_map(|(kind, filters)| json!({ "type": kind, "filters": filters }))
    });
    (nested, any::<bool>()).prop_map(|(filter, is_of_a_key)| {
        let filter = Filter::parse(&filter, 16).unwrap();
        if is_of_a_key { filter.on_given_metadata() } else { filter }
    })
}

fn operation() -> impl Strategy<Value = Operation> {
    let mishaps = prop::sample::select(vec![
        Mishap::None,
        Mishap::Stale,
        Mishap::Stale,
        Mishap::Missing,
        Mishap::Damaged,
    ]);
    prop_oneof![
        8 => (0..6_u8, prop::collection::vec(0..9_u8, 0..4), metadata())
            .prop_map(|(id, sections, metadata)| Operation::Put { id, sections, metadata }),
        2 => (0..6_u8, metadata()).prop_map(|(id, metadata)| Operation::Edit { id, metadata }),
        3 => (0..6_u8).prop_map(|id| Operation::Delete { id }),
        2 => Just(Operation::Purge),
        2 => mishaps.prop_map(Operation::Restart),
    ]
}

fn section_text(section: u8) -> String {
    format!("This is section {section}.")
}

fn shell(folder: &Path, script: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-ec", script])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}

async fn start(settings: &str, folder: &DataFolder) -> (Arc<Service>, Session) {
    let service = Service::start(Settings::from_toml(settings).unwrap(), folder).await.unwrap();
    (service.clone(), service.session(None, Allowance::Requests).await.unwrap())
}

async fn run(settings: &str, operations: Vec<Operation>, filters: Vec<Filter>) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = DataFolder::open(scratch.path()).unwrap();
    shell(scratch.path(), "mkdir before");
    let (mut service, mut session) = start(settings, &folder).await;
    session
        .create_base(NewBase {
            name: BASE.into(),
            profile: Some("english".into()),
            ..NewBase::default()
        })
        .await
        .unwrap();
    let mut model: BTreeMap<String, Expected> = BTreeMap::new();
    for operation in operations {
        match operation {
            Operation::Put { id, sections, metadata } => {
                // What a failed upload leaves answering depends on whether the one before it was done.
                if sections.is_empty() {
                    settle(&service).await;
                }
                let text = (0..)
                    .zip(&sections)
                    .map(|(n, section)| format!("# Part {n}\n\n{}\n\n", section_text(*section)));
                let description = Description {
                    id: Some(id.to_string()),
                    metadata: Some(metadata.clone()),
                    ..Description::default()
                };
                let mut uploading = session.begin_upload(BASE, false).await.unwrap();
                uploading.add_text(description, text.collect()).await.unwrap();
                uploading.finish(None).await.unwrap();
                let expected = model.entry(id.to_string()).or_default();
                if !sections.is_empty() {
                    *expected = Expected { sections, metadata };
                }
            }
            Operation::Edit { id, metadata } => {
                let edit =
                    DocumentEdit { metadata: Some(metadata.clone()), ..DocumentEdit::default() };
                let edited = session.edit_document(BASE, &id.to_string(), edit).await;
                assert_eq!(
                    edited.is_ok(),
                    model
                        .get_mut(&id.to_string())
                        .map(|expected| expected.metadata = metadata)
                        .is_some()
                );
            }
            Operation::Delete { id } => {
                let deleted = session.delete_document(BASE, &id.to_string()).await;
                assert_eq!(deleted.is_ok(), model.remove(&id.to_string()).is_some());
            }
            Operation::Purge => {
                let base = service.searcher().catalog.base(BASE).await.unwrap();
                service.searcher().indexes.purge(&base.generation).await.unwrap();
            }
            Operation::Restart(mishap) => {
                service.stop().await;
                let script = match mishap {
                    Mishap::None => "rm -r before; cp -R indexes before",
                    Mishap::Stale => "mv indexes now; mv before indexes; mv now before",
                    Mishap::Missing => "rm -r indexes",
                    Mishap::Damaged => {
                        "find indexes -name '*.json' | while read -r file; do echo broken > \"$file\"; done"
                    }
                };
                shell(scratch.path(), script);
                (service, session) = start(settings, &folder).await;
                compare(&service, &model, &filters[..3]).await;
            }
        }
    }
    compare(&service, &model, &filters).await;
    service.stop().await;
}

async fn settle(service: &Service) {
    while service.searcher().catalog.count_jobs().await.unwrap() > 0 {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

async fn compare(service: &Service, model: &BTreeMap<String, Expected>, filters: &[Filter]) {
    settle(service).await;
    let (catalog, indexes) = (&service.searcher().catalog, &service.searcher().indexes);
    let base = catalog.base(BASE).await.unwrap();
    let (last, followers) =
        (catalog.last_change(base.id).await.unwrap(), indexes.of(&base.generation));
    followers.catch_up().await.unwrap();
    let keyword = followers.keyword.at(last).await.unwrap();
    for filter in filters.iter().map(Some).chain([None]) {
        let passing = model.iter().filter(|(id, expected)| {
            let (all, given) = (expected.metadata.clone(), expected.metadata.clone());
            filter.is_none_or(|filter| {
                filter.matches(id, &DocumentMetadata { all, given, ..Default::default() })
            })
        });
        let mut wanted: Vec<_> = passing
            .flat_map(|(id, expected)| {
                expected.sections.iter().map(|n| (id.clone(), section_text(*n)))
            })
            .collect();
        wanted.sort();
        let predicate = filter.map(Predicate::from);
        let nearest = match base.generation.model {
            Some(_) => followers
                .vector
                .search(last, vec![0.05; 384], predicate.as_ref(), 1_000)
                .await
                .unwrap(),
            None => Vec::new(),
        };
        let by_vector = nearest.iter().map(|hit| hit.chunk_id).collect();
        for (name, chunk_ids) in
            [("keyword", keyword.chunk_ids(predicate.as_ref()).unwrap()), ("vector", by_vector)]
        {
            let passages = catalog.passages(base.generation.id, &chunk_ids).await.unwrap();
            assert_eq!(
                passages.len(),
                chunk_ids.len(),
                "the {name} index holds a chunk twice, or one that is gone"
            );
            let mut held: Vec<_> = passages
                .into_iter()
                .map(|passage| (passage.document_id, passage.chunk.text))
                .collect();
            held.sort();
            assert_eq!(held, wanted, "the {name} index under {filter:?}");
        }
    }
    let checked = indexes.check(&base, false).await.unwrap();
    assert!(checked.ok, "{checked:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..lorebase_testing::seeded(8) })]

    #[test]
    fn both_indexes_hold_what_a_simple_model_holds(
        operations in prop::collection::vec(operation(), 40),
        filters in prop::collection::vec(filter(), 60),
    ) {
        tokio::runtime::Runtime::new().unwrap().block_on(run("", operations, filters));
    }

    #[test]
    #[ignore = "needs a Qdrant server at TEST_QDRANT_URL"]
    fn a_qdrant_server_holds_what_a_simple_model_holds(
        operations in prop::collection::vec(operation(), 40),
        filters in prop::collection::vec(filter(), 60),
    ) {
        let settings = format!("qdrant_url = '{}'", std::env::var("TEST_QDRANT_URL").unwrap());
        tokio::runtime::Runtime::new().unwrap().block_on(run(&settings, operations, filters));
    }
}
