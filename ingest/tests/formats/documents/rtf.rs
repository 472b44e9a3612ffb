//! RTF files.

use crate::support::{lines, read};

#[track_caller]
fn rtf(content: &str) -> Vec<String> {
    let fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset134 SimSun;}{\f3\fcharset2 Wingdings;}}";
    lines(&read("a.rtf", format!(r"{{\rtf1\ansi\deff0{fonts}{content}}}")))
}

#[test]
fn what_is_deleted_struck_out_or_hidden_is_left_out() {
    assert_eq!(
        rtf(r"{\deleted 30}{\revised 60} days{\strike  or}\striked1  so\striked0{\v  hidden}\par"),
        ["60 days"]
    );
}

#[test]
fn symbols_hyphens_and_raised_text_are_kept() {
    assert_eq!(
        rtf(r"40{\f1\'b1}2, 3\_5 da\-ys, 10\super 5\nosupersub , H{\sub 2}O {\f3\u-3842\'fe}"),
        ["40±2, 3-5 days, 10⁵, H₂O ☑"]
    );
    assert_eq!(
        rtf(r"{\f2\'cb\'ae\uc2\u27893\'b1\'c3} caf\'e9 \u-10179?\u-8704?"),
        ["水泵 café 😀"]
    );
}

#[test]
fn fields_give_what_they_show() {
    let field = |instruction: &str, result: &str| {
        format!(r"{{\field{{\*\fldinst {instruction}}}{{\fldrslt {result}}}}}")
    };
    let fields = [
        field(r#"HYPERLINK "a""#, "link "),
        field(r#"SYMBOL 177 \\f "Symbol""#, ""),
        field(r"FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}", ""),
        field(r"FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl Low}{\*\ffl High}}}", ""),
    ];
    assert_eq!(rtf(&fields.concat()), ["link ±☒High"]);
}

#[test]
fn numbers_are_those_that_were_shown_or_else_are_counted() {
    let list = r"{\*\listtable{\list{\listlevel\levelnfc39\levelstartat4{\leveltext\'03\u31532?\'00\u26465?;}}\listid9}}
        {\*\listoverridetable{\listoverride\listid9\ls1}}";
    let items = r"\pard\ls1 a\par b\par{\listtext II.02\tab}c\par\pard{\pntext\f1\'b7\tab}d\par";
    assert_eq!(rtf(&[list, items].concat()), ["- 第四条 a", "- 第五条 b", "- II.02 c", "- d"]);
}

#[test]
fn tables_keep_their_merged_cells_and_inner_tables() {
    let inner = r"\pard\intbl\itap2 a\nestcell b\nestcell{\*\nesttableprops\trowd\cellx9\cellx99\nestrow}{\nonesttables\par}";
    let rows = [
        r"\trowd\cellx900\cellx1800\pard\intbl Kind\cell Price\cell\row",
        r"\trowd\clvmgf\cellx910\cellx1800\pard\intbl Van\cell 4\cell\row",
        r"\trowd\clvmrg\cellx900\cellx1800\pard\intbl\cell",
        inner,
        r"\pard\intbl\cell\row\pard End",
    ];
    assert_eq!(rtf(&rows.concat()), ["[[Kind|Price]]", "[Van|4]", "[Van|a, b]", "End"]);
}

#[test]
fn headers_notes_comments_boxes_and_equations_are_read() {
    let parts = [
        r"{\stylesheet{\s1 heading 1;}}{\header QP-7, page \chpgn\par}{\headerf Draft\par}\pard\s1 Pumps\par\pard ",
        r"$250{\super\chftn{\footnote\pard\chftn Net.}}{\*\atnauthor Auditor}{\*\annotation Why?}",
        r"{\shp{\*\shpinst{\shptxt Mind the frost\par}}{\shprslt Mind the frost}}\par",
        r"{\mmath{\*\moMath{\mf{\mnum{\mr a}}{\mden{\mr 2}}}}{\mmathPict picture}}",
    ];
    assert_eq!(
        rtf(&parts.concat()),
        [
            "# Pumps",
            "QP-7",
            "$250[^1]",
            "[^1]: Net.",
            "Comment (Auditor): Why?",
            "Mind the frost",
            r"\frac{a}{2}"
        ]
    );
}
