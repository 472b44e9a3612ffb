//! Collections on a Qdrant server: their layout, their repair and their end.

use qdrant_client::Qdrant;
use qdrant_client::qdrant::quantization_config::Quantization;
use qdrant_client::qdrant::{DeletePointsBuilder, PointStruct, UpsertPointsBuilder};
use reqwest::Method;
use serde_json::json;

use super::{DIMENSION, Fixture, on_qdrant_server};
use crate::support::{Reply, eventually, provided};

pub fn client() -> Qdrant {
    Qdrant::from_url(&provided("TEST_QDRANT_URL"))
        .timeout(120)
        .skip_compatibility_check()
        .build()
        .unwrap()
}

async fn collection_of(fixture: &Fixture) -> String {
    let generation = fixture.generation();
    let uuid = generation.file_name().unwrap().to_str().unwrap();
    let listed = client().list_collections().await.unwrap().collections;
    listed.into_iter().find(|collection| collection.name.ends_with(uuid)).unwrap().name
}

#[tokio::test]
#[ignore = "needs a Qdrant server at TEST_QDRANT_URL"]
async fn the_settings_shape_the_collection_and_filters_have_payload_indexes() {
    let layout = [("LOREBASE_QDRANT__SHARDS", "2"), ("LOREBASE_QDRANT__QUANTISATION", "binary")];
    let fixture = Fixture::without_base(&on_qdrant_server(), &layout).await;
    fixture.server.create(json!({ "name": "notes", "profile": "words" })).await;
    fixture.add_animals().await;
    assert_eq!(fixture.nearest("trout rises").await[0], "fish");
    assert!(!fixture.generation().join("vector-1").exists());

    let info =
        client().collection_info(collection_of(&fixture).await).await.unwrap().result.unwrap();
    let config = info.config.unwrap();
    assert_eq!(config.params.unwrap().shard_number, 2);
    assert!(matches!(
        config.quantization_config.unwrap().quantization,
        Some(Quantization::Binary(_))
    ));
    // The document, the tags and the shelf's number.
    assert_eq!(info.payload_schema.len(), 3);
}

#[tokio::test]
#[ignore = "needs a Qdrant server at TEST_QDRANT_URL"]
async fn points_changed_by_hand_are_noticed_and_repaired_with_no_embedding() {
    let fixture = Fixture::start(&on_qdrant_server()).await;
    fixture.add_animals().await;
    let (name, embedded) = (collection_of(&fixture).await, fixture.embedder.calls().len());
    client()
        .delete_points(DeletePointsBuilder::new(&name).points([1_u64]).wait(true))
        .await
        .unwrap();
    let points =
        [2_u64, 999].map(|id| PointStruct::new(id, vec![0.1; DIMENSION], [("stamp", 999.into())]));
    client().upsert_points(UpsertPointsBuilder::new(&name, points).wait(true)).await.unwrap();

    let detail = "chunks: 1 missing, 1 altered, 1 too many";
    for repaired in [false, true] {
        let checked = fixture.check(repaired).await;
        assert_eq!(
            checked["vector"],
            json!({ "state": "differs", "detail": detail, "repaired": repaired })
        );
        assert_eq!(checked["ok"], repaired);
    }
    fixture.assert_sound(3).await;
    assert_eq!(fixture.embedder.calls().len(), embedded);
}

#[tokio::test]
#[ignore = "needs a Qdrant server at TEST_QDRANT_URL"]
async fn a_deleted_bases_collection_is_dropped_and_another_catalogs_is_not() {
    let settings = on_qdrant_server();
    let (ours, mut theirs) = tokio::join!(Fixture::start(&settings), Fixture::start(&settings));
    tokio::join!(ours.add_animals(), theirs.add_animals());
    let (dropped, kept) = (collection_of(&ours).await, collection_of(&theirs).await);
    // It would make its collection again.
    theirs.server.kill();
    Reply::to(ours.server.request(Method::DELETE, &ours.notes().path)).await.expect(204);
    eventually("the collection is dropped", async || {
        !client().collection_exists(&dropped).await.unwrap()
    })
    .await;
    assert!(client().collection_exists(&kept).await.unwrap());
}
