//! S3 and its relatives. They get the source's own key or none, and never one that the machine holds.

use lorebase_common::error::Result;
use opendal::services::{Cos, Oss, S3};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{Storage, invalid};
use crate::Context;
use crate::context::check_name;
use crate::net::{address, below};
use crate::tree::FileChoice;

const KEY: &[&str] = &["access_key", "secret_key"];
const TEMPORARY_KEY: &[&str] = &["access_key", "secret_key", "session_token"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BucketSource {
    bucket: String,
    /// The service's address, without the bucket. For `s3` the default is Amazon's.
    pub endpoint: Option<String>,
    /// For `s3`. The default is `us-east-1`.
    region: Option<String>,
    /// A folder in the bucket.
    #[serde(default)]
    prefix: String,
    /// Whether the bucket goes into the host's name, as it does anyway at Amazon, OSS and COS.
    #[serde(default)]
    virtual_host: bool,
    #[serde(flatten)]
    pub files: FileChoice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Provider {
    S3,
    Oss,
    Cos,
}

impl Storage {
    pub fn bucket(context: &Context, provider: Provider, spec: BucketSource) -> Result<Self> {
        let (bucket, region) = (&spec.bucket, spec.region.as_deref().unwrap_or("us-east-1"));
        check_name("bucket", bucket, "-._")?;
        check_name("region", region, "-_")?;
        let endpoint = match (&spec.endpoint, provider) {
            (Some(endpoint), _) => endpoint.clone(),
            (None, Provider::S3) if region.starts_with("cn-") => {
                format!("https://s3.{region}.amazonaws.com.cn")
            }
            (None, Provider::S3) => format!("https://s3.{region}.amazonaws.com"),
            (None, _) => return Err(invalid("give the `endpoint` of the bucket's region")),
        };
        let endpoint = address::parse(&context.settings.sources, &endpoint)?;
        let is_virtual = match provider {
            Provider::S3 => spec.virtual_host || spec.endpoint.is_none() && !bucket.contains('.'),
            Provider::Oss => endpoint.domain().is_some(),
            Provider::Cos => true,
        };
        let root = root_of(&endpoint, bucket, is_virtual)?;
        let endpoint = endpoint.as_str().trim_end_matches('/');

        // Each signer looks further, as far as the machine's metadata service, only if it has no key and must sign.
        let given = &context.credentials;
        match provider {
            Provider::S3 => given.expect(&[KEY, TEMPORARY_KEY, &[]])?,
            Provider::Oss | Provider::Cos => given.expect(&[KEY, TEMPORARY_KEY])?,
        }
        let [key, secret, token] =
            ["access_key", "secret_key", "session_token"].map(|name| given.text(name));
        let (prefix, files) = (&spec.prefix, &spec.files);
        match provider {
            Provider::S3 => {
                let mut s3 = S3::default().endpoint(endpoint).bucket(bucket).region(region);
                s3 = s3.disable_config_load().disable_ec2_metadata();
                s3 = s3.access_key_id(key).secret_access_key(secret).session_token(token);
                s3 = if key.is_empty() { s3.skip_signature() } else { s3 };
                s3 = if is_virtual { s3.enable_virtual_host_style() } else { s3 };
                Self::new(context, s3, root, prefix, files)
            }
            Provider::Oss => {
                let oss = Oss::default().endpoint(endpoint).bucket(bucket);
                let oss = oss.addressing_style(if is_virtual { "virtual" } else { "path" });
                let oss = oss.access_key_id(key).access_key_secret(secret).security_token(token);
                Self::new(context, oss, root, prefix, files)
            }
            Provider::Cos => {
                let cos = Cos::default().endpoint(endpoint).bucket(bucket).disable_config_load();
                let cos = cos.secret_id(key).secret_key(secret).security_token(token);
                Self::new(context, cos, root, prefix, files)
            }
        }
    }
}

fn root_of(endpoint: &Url, bucket: &str, is_virtual: bool) -> Result<Url> {
    let host = endpoint.host_str().unwrap_or_default();
    if endpoint.query().is_some() || host.starts_with(&format!("{bucket}.")) {
        return Err(invalid("give the `endpoint` without the bucket's name or a query"));
    }
    if !is_virtual {
        return Ok(below(endpoint, [bucket]));
    }
    let mut root = endpoint.clone();
    let named = endpoint.domain().map(|domain| root.set_host(Some(&format!("{bucket}.{domain}"))));
    match named {
        Some(Ok(())) => Ok(root),
        _ => Err(invalid("the bucket's name goes into the host's, so the `endpoint` needs a name")),
    }
}
