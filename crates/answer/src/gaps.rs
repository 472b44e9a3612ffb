//! Groups questions that ask much the same.

use lorebase_catalog::Base;
use lorebase_common::cpu::{self, Urgency};
use lorebase_common::error::Result;
use lorebase_indexes::analyser;
use lorebase_search::Searcher;

use crate::curated::are_rivals;
use crate::marks::Held;

/// On unrelated subjects. Models differ in how near they put any two questions, and these show it.
const STRANGERS: [&str; 6] = [
    "How deep do tulip bulbs go?",
    "Who composed this sonata?",
    "When does the ferry leave?",
    "红烧肉要炖多久？",
    "月食是怎么形成的？",
    "哪里可以学游泳？",
];
/// Where 0 is as near as strangers, and 1 the same: enough by itself, and enough with half of the words shared.
const NEAR: f32 = 0.62;
const NEAR_WITH_WORDS: f32 = 0.45;

/// Each group as the places of its questions. Its first is the one that the others resemble.
pub async fn group_questions(
    searcher: &Searcher,
    base: &Base,
    questions: Vec<String>,
) -> Result<Vec<Vec<usize>>> {
    if questions.len() < 2 {
        return Ok((0..questions.len()).map(|at| vec![at]).collect());
    }
    let profile = searcher.settings.profile(&base.generation.profile)?;
    let model = searcher.models.embedder(&profile.embedding).await?;
    let texts: Vec<_> = questions.iter().map(String::as_str).chain(STRANGERS).collect();
    let mut vectors = model.embed_passages(&texts).await?;
    cpu::run(Urgency::Question, move || {
        let strangers = vectors.split_off(questions.len());
        let pairs = strangers
            .iter()
            .enumerate()
            .flat_map(|(at, one)| strangers[..at].iter().map(move |other| cosine(one, other)));
        let usual = pairs.sum::<f32>() / (STRANGERS.len() * (STRANGERS.len() - 1) / 2) as f32;
        let words: Vec<_> =
            questions.iter().map(|text| (analyser::content_words(text), Held::new(text))).collect();
        let nearness = |one: usize, other: usize| {
            let near = (cosine(&vectors[one], &vectors[other]) - usual) / (1.0 - usual);
            let shared =
                words[one].1.share_of(&words[other].0).min(words[other].1.share_of(&words[one].0));
            let is_near = near >= if shared >= 0.5 { NEAR_WITH_WORDS } else { NEAR };
            (is_near && !are_rivals(&questions[one], &questions[other])).then_some(near)
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for at in 0..questions.len() {
            let near = groups.iter_mut().filter_map(|group| Some((nearness(group[0], at)?, group)));
            match near.max_by(|one, other| one.0.total_cmp(&other.0)) {
                Some((_, group)) => group.push(at),
                None => groups.push(vec![at]),
            }
        }
        groups
    })
    .await
}

fn cosine(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}
