//! Databases on the PostgreSQL server that `.ci/run` starts.

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::provided;

pub struct Postgres;

impl Postgres {
    /// The address of a new, empty database.
    pub async fn database() -> String {
        let mut url: url::Url = provided("TEST_POSTGRES_URL").parse().unwrap();
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let mut server = PgConnection::connect(url.as_str()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut server)
            .await
            .unwrap();
        url.set_path(&name);
        url.into()
    }
}
