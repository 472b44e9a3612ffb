//! Equations as LaTeX. Letters and signs stay the characters that a person would search for.

use roxmltree::Node;

use super::xml::{self, child, children, elements, name};

/// From Office's own markup.
pub(super) fn from_office(node: Node) -> String {
    let part = |name| child(node, name).map(inside).unwrap_or_default();
    let each =
        |name, between| children(node, name).map(from_office).collect::<Vec<_>>().join(between);
    let script = |sign, name| {
        Some(part(name))
            .filter(|text| !text.is_empty())
            .map_or_else(String::new, |text| format!("{sign}{{{text}}}"))
    };
    let scripts = || script('_', "sub") + &script('^', "sup");
    let setting = |name, default: &str| setting(node, name).unwrap_or_else(|| default.to_owned());
    match name(node) {
        "t" => escaped(node.text().unwrap_or_default()),
        "r" if is_struck(node) => String::new(),
        "f" => match &*setting("type", "") {
            "lin" | "skw" => format!("{}/{}", grouped(part("num")), grouped(part("den"))),
            "noBar" => format!("{{{} \\atop {}}}", part("num"), part("den")),
            _ => format!("\\frac{{{}}}{{{}}}", part("num"), part("den")),
        },
        "sSup" | "sSub" | "sSubSup" => grouped(part("e")) + &scripts(),
        "sPre" => format!("{{}}{}{}", scripts(), grouped(part("e"))),
        "rad" => root(&part("deg"), &part("e")),
        "d" => {
            let (open, close) = (setting("begChr", "("), setting("endChr", ")"));
            let parts: Vec<_> = children(node, "e").map(inside).collect();
            escaped(&open) + &parts.join(&setting("sepChr", "|")) + &escaped(&close)
        }
        "nary" => format!("{}{}{{{}}}", operator(&setting("chr", "∫")), scripts(), part("e")),
        "func" => format!("{} {}", part("fName"), grouped(part("e"))),
        "acc" => format!("{}{{{}}}", accent(&setting("chr", "")), part("e")),
        "bar" if setting("pos", "") == "top" => format!("\\overline{{{}}}", part("e")),
        "bar" => format!("\\underline{{{}}}", part("e")),
        "limLow" => part("e") + &script('_', "lim"),
        "limUpp" => part("e") + &script('^', "lim"),
        "m" => matrix(&each("mr", " \\\\ ")),
        "mr" => each("e", " & "),
        "eqArr" => each("e", " \\\\ ").replace("\\&", ""),
        "oMathPara" => each("oMath", "\n"),
        "del" | "moveFrom" => String::new(),
        properties if properties.ends_with("Pr") => String::new(),
        _ => inside(node),
    }
}

fn inside(node: Node) -> String {
    elements(node).map(from_office).collect()
}

fn is_struck(run: Node) -> bool {
    let mut properties = children(run, "rPr").flat_map(elements);
    properties.any(|found| matches!(name(found), "strike" | "dstrike") && xml::is_on(found))
}

/// RTF has as text what DOCX has as an attribute.
fn setting(node: Node, setting: &'static str) -> Option<String> {
    let found = child(elements(node).find(|first| name(*first).ends_with("Pr"))?, setting)?;
    Some(found.attribute("val").map_or_else(|| xml::text(found), str::to_owned))
}

/// From MathML.
pub(super) fn from_mathml(node: Node) -> String {
    if matches!(name(node), "annotation" | "annotation-xml" | "mphantom") {
        return String::new();
    }
    let parts: Vec<_> = elements(node).map(from_mathml).collect();
    match (name(node), &parts[..]) {
        ("mo", _) => operator(xml::text(node).trim()),
        ("mi" | "mn" | "mtext" | "ms", _) => escaped(xml::text(node).trim()),
        ("mspace", _) => " ".to_owned(),
        ("mfrac", [above, below]) => format!("\\frac{{{above}}}{{{below}}}"),
        ("msup" | "mover", [base, above]) => format!("{}^{{{above}}}", grouped(base.clone())),
        ("msub" | "munder", [base, below]) => format!("{}_{{{below}}}", grouped(base.clone())),
        ("msubsup" | "munderover", [base, below, above]) => {
            format!("{}_{{{below}}}^{{{above}}}", grouped(base.clone()))
        }
        ("msqrt", _) => root("", &parts.concat()),
        ("mroot", [base, degree]) => root(degree, base),
        ("mfenced", _) => {
            let side = |side, default| escaped(node.attribute(side).unwrap_or(default));
            side("open", "(") + &parts.join(",") + &side("close", ")")
        }
        ("mtable", _) => matrix(&parts.join(" \\\\ ")),
        ("mtr", _) => parts.join(" & "),
        _ => parts.concat(),
    }
}

fn grouped(text: String) -> String {
    if text.chars().count() == 1 { text } else { format!("{{{text}}}") }
}

fn root(degree: &str, base: &str) -> String {
    match degree {
        "" => format!("\\sqrt{{{base}}}"),
        _ => format!("\\sqrt[{degree}]{{{base}}}"),
    }
}

fn matrix(rows: &str) -> String {
    format!("\\begin{{matrix}} {rows} \\end{{matrix}}")
}

fn operator(sign: &str) -> String {
    match sign {
        "∑" => "\\sum ".to_owned(),
        "∏" => "\\prod ".to_owned(),
        "∫" => "\\int ".to_owned(),
        _ => escaped(sign),
    }
}

fn accent(mark: &str) -> &'static str {
    match mark {
        "\u{303}" | "~" => "\\tilde",
        "\u{304}" | "\u{305}" | "¯" => "\\bar",
        "\u{307}" => "\\dot",
        "\u{308}" => "\\ddot",
        "\u{20D7}" | "→" => "\\vec",
        _ => "\\hat",
    }
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    // The operators from U+2061 to U+2064 are invisible.
    for c in text.chars().filter(|c| !('\u{2061}'..='\u{2064}').contains(c)) {
        if "{}%#&$_".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
