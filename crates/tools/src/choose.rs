//! Chooses the few tools and skills that the model is told of for one question.

use std::sync::Arc;

use lorebase_catalog::{AnswerSettings, Base};
use lorebase_common::error::Result;
use lorebase_search::{Mode, Report};
use serde::Serialize;
use utoipa::ToSchema;

use super::ranking::{Ranking, Scores};
use super::tool::Action;
use super::{Skill, Tool, Tools, builtin};

/// No model that ranks reads further.
const DESCRIPTION_BYTES: usize = 2_000;

#[derive(Clone, Copy)]
pub struct ChoiceOptions {
    pub top_k: usize,
    pub mode: Mode,
    pub rerank: bool,
    /// Whether to rank even so few that all of them are chosen.
    pub needs_scores: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Choice {
    /// Offered whatever the question.
    #[schema(value_type = Vec<Tool>)]
    pinned: Vec<Arc<Tool>>,
    /// Best first.
    tools: Vec<ChosenTool>,
    skills: Vec<ChosenSkill>,
    /// All that the base allows. The model may know of more than it is offered, such as from a skill.
    #[serde(skip)]
    allowed: Vec<Arc<Tool>>,
}

#[derive(Serialize, ToSchema)]
struct ChosenTool {
    #[serde(flatten)]
    #[schema(value_type = Tool)]
    tool: Arc<Tool>,
    #[serde(flatten)]
    scores: Scores,
}

#[derive(Serialize, ToSchema)]
struct ChosenSkill {
    #[serde(flatten)]
    #[schema(value_type = Skill)]
    skill: Arc<Skill>,
    #[serde(flatten)]
    scores: Scores,
}

impl Choice {
    pub fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.pinned.iter().chain(self.tools.iter().map(|chosen| &chosen.tool)).map(Arc::as_ref)
    }

    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().map(|chosen| &*chosen.skill)
    }

    pub fn allowed(&self, name: &str) -> Option<&Tool> {
        self.allowed.iter().map(Arc::as_ref).find(|tool| tool.name == name)
    }
}

impl Tools {
    pub fn usual_options(&self) -> ChoiceOptions {
        let top_k = self.searcher.settings.tools.top_k;
        ChoiceOptions { top_k, mode: Mode::Hybrid, rerank: true, needs_scores: false }
    }

    /// `query_table` alone, if the base allows it.
    pub fn for_tables(&self, base: &Base) -> Choice {
        let patterns = allowed_tools(&base.answering);
        let tools = self
            .own
            .iter()
            .filter(|tool| tool.name == builtin::QUERY_TABLE && tool.is_allowed_by(&patterns));
        let allowed: Vec<_> = tools.cloned().collect();
        Choice { pinned: allowed.clone(), tools: Vec::new(), skills: Vec::new(), allowed }
    }

    pub async fn choose(
        &self,
        base: &Base,
        question: &str,
        options: ChoiceOptions,
        report: &Report,
    ) -> Result<Choice> {
        let (searcher, settings) = (&*self.searcher, &self.searcher.settings);
        let profile = settings.profile(&base.generation.profile)?;
        let ranking = Ranking { searcher, profile, question, options, report };
        let mut allowed = self.all().await;
        let patterns = allowed_tools(&base.answering);
        allowed.retain(|tool| tool.is_allowed_by(&patterns));
        // A list of skills is of no use without the tools that read them.
        let (pinned, others): (Vec<_>, Vec<_>) =
            allowed.iter().cloned().partition(|tool| match &settings.tools.pinned {
                Some(patterns) => tool.is_among(&patterns.0) || tool.is_for_skills(),
                None => matches!(tool.action, Action::Builtin(_)),
            });
        let mut skills = self.skills.all().await;
        skills.retain(|_| pinned.iter().any(|tool| tool.is_for_skills()));

        let texts = others.iter().map(|tool| match &tool.action {
            Action::Mcp(remote) => described(&remote.name, &tool.description),
            _ => described(&tool.name, &tool.description),
        });
        let tools = self.best(texts.collect(), &ranking).await?;
        let tools =
            tools.map(|(at, scores)| ChosenTool { tool: others[at].clone(), scores }).collect();
        let texts = skills.iter().map(|skill| described(&skill.name, &skill.description));
        let chosen = self.best(texts.collect(), &ranking).await?;
        let skills =
            chosen.map(|(at, scores)| ChosenSkill { skill: skills[at].clone(), scores }).collect();
        Ok(Choice { pinned, tools, skills, allowed })
    }

    async fn best(
        &self,
        texts: Vec<String>,
        by: &Ranking<'_>,
    ) -> Result<impl Iterator<Item = (usize, Scores)> + use<>> {
        let ranked = match texts.len() > by.options.top_k || by.options.needs_scores {
            true => self.ranker.rank(texts, by).await?,
            false => (0..texts.len()).map(|at| (at, Scores::default())).collect(),
        };
        Ok(ranked.into_iter().take(by.options.top_k))
    }
}

/// Outside tools act with the service's own keys, so a base has only those that it was granted.
pub fn allowed_tools(answering: &AnswerSettings) -> Vec<String> {
    answering.allowed_tools.clone().unwrap_or_else(|| builtin::NAMES.map(String::from).into())
}

/// `getWeather` and `get_weather` read as `get weather`.
fn described(name: &str, description: &str) -> String {
    let (mut words, mut before) = (String::new(), ' ');
    for letter in name.chars() {
        words.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        words.push(if letter.is_alphanumeric() { letter } else { ' ' });
        before = letter;
    }
    format!("{words}: {}", &description[..description.floor_char_boundary(DESCRIPTION_BYTES)])
}
