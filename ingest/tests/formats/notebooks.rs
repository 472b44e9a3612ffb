//! Jupyter notebooks.

use serde_json::json;

use crate::support::{lines, read};

fn picture() -> String {
    "iVBORw0KGgo".repeat(40)
}

pub fn sample() -> String {
    let prose = [
        "# Wear\n",
        "\n",
        "Seals last\n",
        "a year.",
        &format!("![](data:image/png;base64,{})", picture()),
    ];
    let table = "<table><tr><th>Part<th>Years<tr><td>seal<td>1</table>";
    let outputs = json!([
        { "output_type": "stream", "text": ["10%\r100%\n", "\u{1B}[32mdone\u{1B}[0m\n"] },
        { "output_type": "display_data", "data": { "image/png": picture(), "text/plain": ["<Figure>"] } },
        { "output_type": "execute_result", "data": { "text/html": table, "text/plain": "Part Years" } },
        { "output_type": "error", "ename": "KeyError", "evalue": "'valve'", "traceback": ["line 1"] },
    ]);
    let cells = json!([
        { "cell_type": "markdown", "source": prose, "attachments": { "a.png": { "image/png": picture() } } },
        { "cell_type": "code", "source": "wear()", "outputs": outputs },
        { "cell_type": "code", "source": [], "outputs": [] },
    ]);
    json!({ "nbformat": 4, "cells": cells }).to_string()
}

#[test]
fn a_notebook_gives_its_prose_code_and_results_without_pictures() {
    for name in ["a.ipynb", "a.json", "a"] {
        let file = read(name, sample());
        assert_eq!(file.title.as_deref(), Some("Wear"));
        assert_eq!(
            lines(&file),
            [
                "# Wear",
                "Seals last a year.",
                "<wear()>",
                "<100%\ndone>",
                "[[Part|Years]]",
                "[seal|1]",
                "<KeyError: 'valve'>"
            ]
        );
    }
}

#[test]
fn a_notebook_of_version_3_is_read() {
    let cells = json!([
        { "cell_type": "heading", "level": 2, "source": ["Wear"] },
        { "cell_type": "code", "input": ["wear()"], "outputs": [{ "text": ["1"], "png": picture() }] },
    ]);
    let notebook = json!({ "nbformat": 3, "worksheets": [{ "cells": cells }] });
    assert_eq!(lines(&read("a.ipynb", notebook.to_string())), ["## Wear", "<wear()>", "<1>"]);
}

#[test]
fn other_json_loses_its_base64_and_nothing_else() {
    let gene = "GATTACA".repeat(50);
    let record = json!({ "gene": gene, "logo": format!("data:image/png;base64,{}==", picture()) });
    assert_eq!(lines(&read("a.json", record.to_string())), [format!("<gene: {gene}>")]);
}
