//! The `lorebase` program.

fn main() -> std::process::ExitCode {
    lorebase::run()
}
