//! SCAFFOLD

use std::process::ExitCode;

use crate::config::Settings;

#[derive(clap::Args)]
pub struct BackupArguments {}

pub async fn back_up(_: Settings, _: BackupArguments) -> anyhow::Result<ExitCode> {
    Ok(ExitCode::FAILURE)
}

#[derive(clap::Args)]
pub struct RestoreArguments {}

pub async fn restore(_: Settings, _: RestoreArguments) -> anyhow::Result<ExitCode> {
    Ok(ExitCode::FAILURE)
}
