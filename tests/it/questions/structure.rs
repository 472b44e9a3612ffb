//! Answers whose unit follows the document: an entry of a FAQ, a list, a clause, a page, a summary.

use super::{FAQ, add_files, assert_says, follow_up, procedure};
use crate::support::{Server, each, files, list, text};

const LEASE: &str = "# 仓库租赁合同\n\n第一条 租金\n\n1.1 月租金为52,000元。\n\n1.2 租金每季度首月5日前支付。\n\n\
    第二条 维修\n\n2.1 屋顶由出租方维修。\n\n2.2 门窗由承租方维修。\n\n第十一条 期限\n\n11.1 租期为三年。\n";

#[tokio::test]
async fn a_faq_answers_with_its_answer_from_text_and_from_a_sheet() {
    let server = Server::start().await;
    let base = server.base("default");
    let sheet =
        "问题,答案\n饭卡怎么充值？,在一楼服务台充值。\n班车几点发车？,早上7:40从东门发车。\n";
    add_files(&base, &[("depot.txt", FAQ), ("问答.csv", sheet)]).await;
    assert_eq!(each(&base.chunks("问答.csv").await, "text").len(), 2);
    assert_eq!(
        base.ask("Can I park at the depot?").await["answer"],
        "Yes, behind gate 4, with a green badge. [1]"
    );
    assert_eq!(
        base.ask("What are the workshop's opening hours?").await["answer"],
        "From 07:30 to 16:00 on weekdays. [1]"
    );
    assert_eq!(base.ask("班车什么时候开？").await["answer"], "早上7:40从东门发车。 [1]");
    assert_says(&base.ask("谁帮我修自行车？").await, &["apprentices"], &["?"]);
}

#[tokio::test]
async fn a_list_is_given_whole_or_by_the_step() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("descaling.md", &procedure()), ("depot.txt", FAQ)]).await;
    assert!(list(&base.chunks("descaling.md").await).len() > 3);
    let reply = base.ask("What are the steps of the boiler descaling?").await;
    assert_says(&reply, &[], &["extension", "only a part"]);
    let places: Vec<_> = (1..=12)
        .map(|number| text(&reply["answer"]).find(&format!("{number}. ")).unwrap())
        .collect();
    assert!(places.is_sorted());
    assert_says(
        &base.ask("What is step 7 of the boiler descaling?").await,
        &["Scrape"],
        &["Pour", "Remove"],
    );
    assert_says(&base.ask("锅炉除垢的最后一步是什么？").await, &["logbook"], &["Refill"]);
    assert_says(
        &base.ask("In the descaling, what comes after emptying the tank?").await,
        &["inspection cover"],
        &["Empty"],
    );
    let reply = follow_up(
        &base,
        ["What is step 9 of the boiler descaling?", "Rinse three times.", "What comes after that?"],
    )
    .await;
    assert_says(&reply, &["gasket"], &["Rinse"]);
}

#[tokio::test]
async fn a_list_that_is_cut_says_so() {
    let server = Server::start().await;
    let base = server.base("default");
    let steps: String = (1..=150).map(|number| format!("{number}. Tighten bolt {number} of the crane to the torque that is stamped on it.\n")).collect();
    add_files(&base, &[("crane.md", &format!("# Crane assembly\n\n## Steps\n\n{steps}"))]).await;
    assert_says(
        &base.ask("List all steps of the crane assembly").await,
        &["1. Tighten bolt 1 ", "only a part"],
        &["bolt 150"],
    );
}

#[tokio::test]
async fn a_clause_or_a_page_is_found_by_its_number() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("租赁合同.md", LEASE)]).await;
    base.upload("pump-manual.pdf", files::sample("pump-manual.pdf")).await;
    assert_says(&base.ask("租赁合同第2.2条是什么？").await, &["门窗"], &["屋顶"]);
    assert_says(&base.ask("租赁合同第1条").await, &["52,000", "每季度"], &["屋顶", "三年"]);
    assert_says(&base.ask("第十一条写的是什么？").await, &["三年"], &["52,000"]);
    let reply = base.ask("What does page 3 of the pump manual say?").await;
    assert_says(&reply, &["three years"], &["230 V"]);
    assert_eq!(reply["citations"][0]["page"], 3);
}

#[tokio::test]
async fn a_summary_covers_every_section() {
    let server = Server::start().await;
    let base = server.base("default");
    add_files(&base, &[("descaling.md", &procedure()), ("租赁合同.md", LEASE)]).await;
    let reply = base.ask("Summarise the boiler descaling").await;
    assert_says(
        &reply,
        &["90 days", "Close the inlet", "Sign the logbook", "4410", "excerpts"],
        &["租"],
    );
    assert_says(&base.ask("总结一下仓库租赁合同").await, &["52,000", "门窗", "三年"], &["摘录"]);
}
