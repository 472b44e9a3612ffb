//! Replicas that share a collection, which one of them writes.

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::{Fixture, on_qdrant_server};
use crate::support::{Postgres, Server, eventually, provided};

async fn replica(database: &str, settings: &str) -> Fixture {
    let replica = Fixture::without_base(settings, &[("LOREBASE_DATABASE_URL", database)]).await;
    eventually("the replica is ready", async || replica.server.get("/readyz").await.status == 200)
        .await;
    replica
}

async fn move_to_shelf(replica: &Fixture, id: &str, shelf: u32) {
    let (path, edit) =
        (replica.notes().document_path(id), json!({ "metadata": { "shelf": shelf } }));
    replica.server.send(Method::PATCH, &path, edit).await.expect(200);
}

async fn on_shelf(replica: &Fixture, shelf: u32) -> Vec<String> {
    let filter = json!({ "key": "shelf", "type": "eq", "value": shelf });
    replica.notes().found(json!({ "query": "animal", "mode": "vector", "filter": filter })).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL, and a Qdrant server at TEST_QDRANT_URL"]
async fn what_one_replica_acknowledges_every_other_finds_also_when_the_writer_dies() {
    let (database, settings) =
        (Postgres::database().await, on_qdrant_server() + "lease_seconds = 5\n");
    let mut writer = replica(&database, &format!("{settings}role = 'ingest'")).await;
    writer.server.create(json!({ "name": "notes", "profile": "words" })).await;
    writer.add_animals().await;
    assert_eq!(std::fs::read_dir(writer.server.data().join("indexes")).unwrap().count(), 0);
    let checked = writer.check(false).await;
    assert!(checked["ok"] == true && checked["keyword"].is_null(), "{checked}");

    let serving = format!("{settings}role = 'serve'");
    let (one, two) = tokio::join!(replica(&database, &settings), replica(&database, &serving));
    // It was ready only once it had caught up.
    assert!(two.generation().join("keyword-2/meta.json").exists());
    for round in 10..14 {
        if round == 12 {
            writer.server.kill();
        }
        let word = format!("word{round}");
        one.notes().add_texts(&[(&word, &word), ("brief", "heron passes")]).await;
        two.notes().delete("brief").await;
        move_to_shelf(&two, "bird", round).await;
        for reader in [&one, &two] {
            assert_eq!(on_shelf(reader, round).await, ["bird"]);
            for mode in ["keyword", "vector"] {
                let request = json!({ "query": format!("{word} heron"), "mode": mode });
                let found = reader.notes().found(request).await;
                assert!(found.contains(&word) && !found.contains(&"brief".into()), "{found:?}");
            }
        }
    }
    two.assert_sound(7).await;
}

#[derive(Clone, Copy, PartialEq)]
enum Holding {
    Nothing,
    Everything,
    Writes,
}

/// Passes bytes to Qdrant unless it holds them, and tells when it holds a write.
async fn relay(holding: watch::Receiver<Holding>, holds_write: watch::Sender<bool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let target = provided("TEST_QDRANT_URL").replace("http://", "");
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (mut requests, mut to_client) = client.into_split();
            let (mut replies, mut to_qdrant) =
                TcpStream::connect(&target).await.unwrap().into_split();
            let (mut holding, holds_write) = (holding.clone(), holds_write.clone());
            tokio::spawn(async move { tokio::io::copy(&mut replies, &mut to_client).await });
            tokio::spawn(async move {
                let mut buffer = vec![0; 65_536];
                while let Ok(length @ 1..) = requests.read(&mut buffer).await {
                    let is_write = buffer[..length].windows(5).any(|bytes| bytes == b"stamp");
                    holds_write.send_modify(|holds| {
                        *holds |= is_write && *holding.borrow() != Holding::Nothing
                    });
                    let passes = |now: &Holding| {
                        *now == Holding::Nothing || *now == Holding::Writes && !is_write
                    };
                    drop(holding.wait_for(passes).await);
                    if to_qdrant.write_all(&buffer[..length]).await.is_err() {
                        return;
                    }
                }
            });
        }
    });
    url
}

#[tokio::test]
#[ignore = "needs PostgreSQL, and a Qdrant server at TEST_QDRANT_URL"]
async fn the_late_write_of_a_paused_writer_undoes_no_edit_and_what_it_brings_back_goes_again() {
    let (holding, mut holds_write) = (watch::Sender::new(Holding::Nothing), watch::channel(false));
    let (database, url) =
        (Postgres::database().await, relay(holding.subscribe(), holds_write.0).await);
    let paused = replica(&database, &format!("qdrant_url = '{url}'\nlease_seconds = 5")).await;
    paused.server.create(json!({ "name": "notes", "profile": "words" })).await;
    paused.add_animals().await;
    let other = replica(&database, &on_qdrant_server()).await;

    // Both edits go into one write, which stays on its way.
    holding.send_replace(Holding::Everything);
    move_to_shelf(&other, "fish", 7).await;
    move_to_shelf(&other, "bird", 7).await;
    holding.send_replace(Holding::Writes);
    holds_write.1.wait_for(|holds| *holds).await.unwrap();
    Server::signal(paused.server.process.id(), "STOP");
    other.notes().delete("fish").await;
    move_to_shelf(&other, "bird", 8).await;
    other.assert_sound(2).await;

    holding.send_replace(Holding::Nothing);
    let mut checked = json!({});
    eventually("the late write lands", async || {
        checked = other.check(false).await;
        checked["ok"] == false
    })
    .await;
    assert_eq!(checked["vector"]["detail"], "chunks: 0 missing, 0 altered, 1 too many");
    Server::signal(paused.server.process.id(), "CONT");
    eventually("the deleted point goes again", async || other.check(false).await["ok"] == true)
        .await;
    assert_eq!(on_shelf(&other, 8).await, ["bird"]);
}
