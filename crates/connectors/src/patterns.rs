//! Which files of a folder count.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lorebase_common::error::{Code, Result};

const MAX_PATTERNS: usize = 200;
const MAX_PATTERN_BYTES: usize = 256;
/// What systems and programs leave among people's files. Hidden names are left out too.
const LITTER: &[&str] = &[
    "thumbs.db",
    "desktop.ini",
    "__macosx",
    "$recycle.bin",
    "#recycle",
    "@eadir",
    "lost+found",
    "system volume information",
];
/// Backups of editors, and downloads under way.
const LITTER_ENDINGS: &[&str] = &["~", ".tmp", ".part", ".partial", ".crdownload"];

pub struct Patterns {
    include: GlobSet,
    exclude: GlobSet,
}

impl Patterns {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self> {
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    /// `path` starts at the source's folder.
    pub fn excludes(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| is_litter(&name.to_string_lossy().to_lowercase()))
            || self.exclude.is_match(path)
    }

    pub fn includes(&self, file: &Path) -> bool {
        self.include.is_empty() || self.include.is_match(file)
    }
}

fn is_litter(name: &str) -> bool {
    // Microsoft Office locks a file with `~$NAME`, and LibreOffice with `.~lock.NAME#`.
    name.starts_with('.')
        || name.starts_with("~$")
        || LITTER.contains(&name)
        || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn compile(patterns: &[String]) -> Result<GlobSet> {
    if patterns.len() > MAX_PATTERNS
        || patterns.iter().any(|pattern| pattern.len() > MAX_PATTERN_BYTES)
    {
        return Err(Code::LimitExceeded.because(format!(
            "`include` and `exclude` may each have {MAX_PATTERNS} patterns of up to {MAX_PATTERN_BYTES} bytes"
        )));
    }
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let refuse = |fault: &dyn std::fmt::Display| {
            Code::InvalidRequest.because(format!("cannot use the pattern `{pattern}`: {fault}"))
        };
        let whole = match pattern.trim_end_matches('/') {
            "" => return Err(refuse(&"it is empty")),
            other if other.starts_with('!') => {
                return Err(refuse(&"use `exclude` in place of `!`"));
            }
            path if path.contains('/') => {
                path.trim_start_matches("./").trim_start_matches('/').to_owned()
            }
            name => format!("**/{name}"),
        };
        for glob in [&whole, &format!("{whole}/**")] {
            let glob =
                GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
            set.add(glob.map_err(|error| refuse(error.kind()))?);
        }
    }
    set.build().map_err(|_| Code::InvalidRequest.because("the patterns are too complex; use fewer"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_at_any_depth_and_a_path_from_the_top() {
        for (pattern, path, matches) in [
            ("*.pdf", "a/b/Report.PDF", true),
            ("*.{md,txt}", "a.txt", true),
            ("*.pdf", "a.pdf.bak", false),
            ("drafts", "a/drafts/b/c.md", true),
            ("drafts/", "drafts/c.md", true),
            ("/drafts", "a/drafts/c.md", false),
            ("./a/*.md", "a/c.md", true),
            ("a/*.md", "a/b/c.md", false),
            ("a/**/*.md", "a/b/c.md", true),
            ("**", "a/b.md", true),
            ("合同*", "法务/合同 2.docx", true),
        ] {
            let one = [pattern.to_owned()];
            let (patterns, path) = (Patterns::new(&one, &one).unwrap(), Path::new(path));
            let found = (patterns.includes(path), patterns.excludes(path));
            assert_eq!(found, (matches, matches), "{pattern} on {path:?}");
        }
    }
}
