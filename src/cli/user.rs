//! `lorebase user`: the first administrator, and a way back in for one who is locked out.

use std::io::IsTerminal;

use anyhow::ensure;
use lorebase_common::config::Settings;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::json;

use super::client::{self, Client};
use super::exit::Exit;
use super::output::shown;

#[derive(clap::Subcommand)]
#[command(after_help = "The password is asked for, or read from standard input.

Examples:
  lorebase user add admin
  lorebase user add clerk --group hr
  lorebase user password admin")]
pub enum Command {
    /// Add a user. The first one administers the service, and from then on everybody must sign in
    Add {
        name: String,
        /// A group to put the user in; may be repeated
        #[arg(long = "group", value_name = "GROUP")]
        groups: Vec<String>,
        /// Let the user administer the service
        #[arg(long)]
        admin: bool,
    },
    /// Give a user another password
    Password { name: String },
}

pub async fn run(settings: Settings, command: Command) -> anyhow::Result<Exit> {
    if matches!(command, Command::Password { .. }) {
        client::check_there_is_data(&settings)?;
    }
    let password = read_password()?;
    let client = Client::connect(settings).await?;
    let outcome = carry_out(&client, command, password).await;
    client.close().await;
    outcome.map(|()| Exit::Done)
}

async fn carry_out(client: &Client, command: Command, password: String) -> anyhow::Result<()> {
    match command {
        Command::Add { name, groups, admin } => {
            let admin = admin || client.get("/api/v1/sign-in").await?["has_users"] == false;
            let new =
                json!({ "name": name, "password": password, "groups": groups, "admin": admin });
            let user =
                client::json(client.request(Method::POST, "/api/v1/users").json(&new)).await?;
            eprintln!(
                "added the {} {}",
                if admin { "administrator" } else { "user" },
                shown(&user["name"])
            );
        }
        Command::Password { name } => {
            let path = format!("/api/v1/users/{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
            let edit = json!({ "password": password });
            let user = client::json(client.request(Method::PATCH, &path).json(&edit)).await?;
            eprintln!("changed the password of {}", shown(&user["name"]));
        }
    }
    Ok(())
}

fn read_password() -> anyhow::Result<String> {
    if !std::io::stdin().is_terminal() {
        return Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default());
    }
    let ask = |prompt: &str| {
        eprint!("{prompt}");
        console::Term::stderr().read_secure_line()
    };
    let password = ask("Password: ")?;
    ensure!(password == ask("Once more: ")?, "the two passwords differ");
    Ok(password)
}
