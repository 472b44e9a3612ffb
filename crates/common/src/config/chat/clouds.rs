//! The hosts of providers whose models are large, and the protocol that each speaks.

use reqwest::Url;

use super::Preset;

pub struct Cloud {
    /// One that starts with a dot stands for all hosts under it.
    pub host: &'static str,
    /// What an address with no path stands for.
    pub path: &'static str,
    pub preset: Preset,
}

const DASHSCOPE_PATH: &str = "/compatible-mode/v1";
const AZURE_PATH: &str = "/openai/v1";
const ANTHROPIC: &str = "api.anthropic.com";

/// A preset's own address is its first here.
const CLOUDS: &[Cloud] = &[
    cloud("api.openai.com", "/v1", Preset::Openai),
    cloud(".api.openai.com", "/v1", Preset::Openai),
    cloud(".openai.azure.com", AZURE_PATH, Preset::Openai),
    cloud(".cognitiveservices.azure.com", AZURE_PATH, Preset::Openai),
    cloud(".services.ai.azure.com", AZURE_PATH, Preset::Compatible),
    cloud("api.deepseek.com", "", Preset::Deepseek),
    cloud("dashscope.aliyuncs.com", DASHSCOPE_PATH, Preset::Dashscope),
    cloud("dashscope-intl.aliyuncs.com", DASHSCOPE_PATH, Preset::Dashscope),
    cloud("dashscope-us.aliyuncs.com", DASHSCOPE_PATH, Preset::Dashscope),
    cloud(".dashscope.aliyuncs.com", DASHSCOPE_PATH, Preset::Dashscope),
    cloud(".maas.aliyuncs.com", DASHSCOPE_PATH, Preset::Dashscope),
    cloud("ark.cn-beijing.volces.com", "/api/v3", Preset::Ark),
    cloud("open.bigmodel.cn", "/api/paas/v4", Preset::Zhipu),
    cloud("api.z.ai", "/api/paas/v4", Preset::Zhipu),
    cloud(ANTHROPIC, "/v1", Preset::Compatible),
    cloud("generativelanguage.googleapis.com", "/v1beta/openai", Preset::Compatible),
    cloud("openrouter.ai", "/api/v1", Preset::Compatible),
];

const fn cloud(host: &'static str, path: &'static str, preset: Preset) -> Cloud {
    Cloud { host, path, preset }
}

impl Cloud {
    pub fn at(url: &Url) -> Option<&'static Self> {
        let host = url.host_str()?;
        CLOUDS.iter().find(|cloud| {
            host == cloud.host || cloud.host.starts_with('.') && host.ends_with(cloud.host)
        })
    }

    pub fn of(preset: Preset) -> Option<&'static Self> {
        CLOUDS.iter().find(|cloud| cloud.preset == preset && preset != Preset::Compatible)
    }

    pub fn is_azure(&self) -> bool {
        self.path == AZURE_PATH
    }

    pub fn is_anthropic(&self) -> bool {
        self.host == ANTHROPIC
    }
}
