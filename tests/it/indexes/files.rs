//! The indexes in the data folder: damage to their files, and what deletes leave in them.

use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Fixture;
use crate::support::{Server, text};

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn file_ending(folder: &Path, end: &str) -> PathBuf {
    files_in(folder).find(|file| file.to_str().unwrap().ends_with(end)).unwrap()
}

fn overwrite(file: &Path, offset: u64) {
    let file = std::fs::File::options().write(true).open(file).unwrap();
    file.write_all_at(b"\x3f\x3f\x3f\x3f", offset).unwrap();
}

/// Also among those of deleted chunks. The files' bytes do not show a term as it is written.
fn has_term_with(folder: &Path, part: &str) -> bool {
    let index = tantivy::Index::open_in_dir(folder).unwrap();
    let searcher = index.reader().unwrap().searcher();
    let dictionaries = files_in(folder).filter(|file| file.extension() == Some("term".as_ref()));
    assert_eq!(dictionaries.count(), searcher.segment_readers().len(), "an old segment is left");
    searcher.segment_readers().iter().any(|segment| {
        index.schema().fields().any(|(field, entry)| {
            if !entry.is_indexed() {
                return false;
            }
            let inverted = segment.inverted_index(field).unwrap();
            let mut terms = inverted.terms().stream().unwrap();
            std::iter::from_fn(|| Some(String::from_utf8_lossy(terms.next()?.0).contains(part)))
                .any(|has| has)
        })
    })
}

fn stop(server: &mut Server) {
    Server::signal(server.process.id(), "TERM");
    server.process.wait().unwrap();
}

/// Its exit status and what it printed.
fn check_command(server: &Server, flags: &[&str]) -> (i32, String) {
    let output = server.command().args(["check", "--base", "notes"]).args(flags).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_names_each_kind_of_damage_and_repairs_it_with_no_embedding() {
    let mut fixture = Fixture::start("").await;
    fixture.add_animals().await;
    let sound = "notes: 3 chunks\n  keyword index is sound\n  vector index is sound\n";
    assert_eq!(check_command(&fixture.server, &[]), (0, sound.into()));
    stop(&mut fixture.server);
    let (folder, embedded) = (fixture.generation(), fixture.embedder.calls().len());
    let (keyword, vector) = (folder.join("keyword-2"), folder.join("vector-1"));
    let harms: [(&str, &dyn Fn()); 6] = [
        ("keyword index is missing", &|| std::fs::remove_dir_all(&keyword).unwrap()),
        ("keyword index is damaged", &|| overwrite(&file_ending(&keyword, ".idx"), 2)),
        ("keyword index is damaged", &|| overwrite(&keyword.join("meta.json"), 0)),
        ("vector index is missing", &|| std::fs::remove_dir_all(&vector).unwrap()),
        ("vector index is damaged", &|| overwrite(&file_ending(&vector, "segment.json"), 0)),
        ("1 altered", &|| overwrite(&file_ending(&vector, "vectors/chunk_0.mmap"), 8)),
    ];
    for (finding, harm) in harms {
        harm();
        let (status, said) = check_command(&fixture.server, &[]);
        assert!(status == 1 && said.contains(finding) && said.contains("is sound"), "{said}");
        let (status, said) = check_command(&fixture.server, &["--repair"]);
        assert!(status == 0 && said.contains("is repaired"), "{said}");
    }
    assert_eq!(check_command(&fixture.server, &[]), (0, sound.into()));
    assert_eq!(fixture.embedder.calls().len(), embedded);
}

#[tokio::test]
async fn files_that_go_from_under_open_indexes_are_noticed_and_repaired() {
    let fixture = Fixture::start("").await;
    fixture.add_animals().await;
    // Leaves no merge or flush to come.
    fixture.assert_sound(3).await;
    std::fs::remove_file(file_ending(&fixture.generation(), ".term")).unwrap();
    overwrite(&file_ending(&fixture.generation(), "edge_config.json"), 0);
    let checked = fixture.check(true).await;
    for index in ["keyword", "vector"] {
        assert_eq!(checked[index]["state"], "damaged", "{checked}");
        assert_eq!(checked[index]["repaired"], true, "{checked}");
    }
    assert_eq!(fixture.notes().found(json!({ "query": "trout" })).await[0], "fish");
}

#[tokio::test]
async fn an_index_of_another_base_differs() {
    let mut fixture = Fixture::start("").await;
    fixture.add_animals().await;
    let own = fixture.generation();
    let other = fixture.server.create(json!({ "name": "other", "profile": "words" })).await;
    other.add_texts(&[("a", "one"), ("b", "two"), ("c", "three")]).await;
    stop(&mut fixture.server);
    let others = std::fs::read_dir(own.parent().unwrap()).unwrap().map(|one| one.unwrap().path());
    let other = others.into_iter().find(|folder| *folder != own).unwrap();
    std::fs::remove_dir_all(&own).unwrap();
    std::fs::rename(other, &own).unwrap();
    fixture.server.restart().await;

    let checked = fixture.check(false).await;
    assert_eq!(checked["ok"], false);
    for index in ["keyword", "vector"] {
        assert_eq!(text(&checked[index]["detail"]), "chunks: 3 missing, 0 altered, 3 too many");
    }
    assert_eq!(fixture.check(true).await["ok"], true);
    assert_eq!(fixture.nearest("trout rises").await[0], "fish");
}

#[tokio::test]
async fn clean_up_rewrites_only_indexes_with_deletes_and_frees_their_space() {
    let fixture = Fixture::start("").await;
    let long: String = (0..900).map(|part| format!("# Part {part}\n\nzqxjkvw{part}\n\n")).collect();
    fixture.notes().add_texts(&[("long", &long), ("fish", "trout rises")]).await;
    fixture.notes().run("sync", json!({})).await;
    let (keyword, vector) =
        ["keyword-2", "vector-1/shard/segments"].map(|name| fixture.generation().join(name)).into();
    let blocks =
        |folder: &Path| files_in(folder).map(|file| file.metadata().unwrap().blocks()).sum::<u64>();
    let names = || files_in(&keyword).chain(files_in(&vector)).collect::<Vec<_>>();
    let (before, vector_blocks) = (names(), blocks(&vector));
    assert!(has_term_with(&keyword, "qxjkv"));
    fixture.notes().run("sync", json!({})).await;
    assert_eq!(names(), before);

    fixture.notes().delete("long").await;
    fixture.notes().run("sync", json!({})).await;
    assert!(!has_term_with(&keyword, "qxjkv"));
    let freed = (vector_blocks - blocks(&vector)) * 512;
    assert!(freed > (900 * super::DIMENSION * 4) as u64, "{freed} bytes were freed");
    assert_eq!(fixture.nearest("trout").await, ["fish"]);
    fixture.assert_sound(1).await;
}
