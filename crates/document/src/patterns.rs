//! Regular expressions that are fixed in the source.

/// Declares each as a static that is compiled on first use. The crate that calls it depends on `regex`.
#[macro_export]
macro_rules! patterns {
    ($($(#[$note:meta])* $visibility:vis $name:ident = $pattern:expr;)*) => {$(
        $(#[$note])*
        $visibility static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&$pattern).expect("the pattern is fixed"));
    )*};
}
