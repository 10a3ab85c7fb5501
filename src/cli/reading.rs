//! `errand scrape` and `errand crawl`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::output::{print, tell};
use super::run::{follow_events, read_json};
use super::settings::Remote;

/// The fields have the API's names.
#[derive(clap::Args, Serialize)]
struct Page {
    url: String,
    /// Leave out the site's navigation, header, footer and sidebars
    #[arg(long = "main")]
    only_main_content: bool,
    /// What to extract, in words
    #[arg(long)]
    instructions: Option<String>,
    /// A file with the JSON Schema of what to extract
    #[arg(long)]
    #[serde(skip)]
    schema: Option<PathBuf>,
    /// Read only what this selector matches
    #[arg(long)]
    selector: Option<String>,
    /// A selector to wait for
    #[arg(long)]
    wait_for: Option<String>,
    /// What to give besides the Markdown
    #[arg(long, value_delimiter = ',', value_parser = ["metadata", "json_ld", "links", "images", "html", "screenshot"])]
    formats: Vec<String>,
    /// The id of a profile
    #[arg(long)]
    profile: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    remote: Remote,
}

#[derive(clap::Args)]
pub struct Scrape {
    #[command(flatten)]
    page: Page,
    /// Print the whole answer
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Serialize)]
pub struct Crawl {
    #[command(flatten)]
    #[serde(flatten)]
    page: Page,
    /// How many pages at most [default: 1000]
    #[arg(long)]
    limit: Option<u32>,
    /// How many links away from the start [default: 10]
    #[arg(long)]
    max_depth: Option<u32>,
    /// A path such as "/docs/*"; may be given again
    #[arg(long)]
    include: Vec<String>,
    #[arg(long)]
    exclude: Vec<String>,
    /// For each host [default: 5]
    #[arg(long)]
    pages_per_second: Option<f64>,
    /// How many pages are read at once [default: 2]
    #[arg(long)]
    concurrency: Option<u32>,
}

impl Page {
    fn with_schema(&self, mut body: Value) -> anyhow::Result<Value> {
        body["response_format"] = self.schema.as_deref().map(read_json).transpose()?.into();
        Ok(body)
    }
}

fn tell_missing(page: &Value) {
    page["missing"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .for_each(|part| tell(&format!("Missing: {part}")));
}

pub async fn scrape(Scrape { page, json }: Scrape) -> anyhow::Result<bool> {
    let scraped = page.remote.client()?.post("/scrape", &page.with_schema(json!(page))?).await?;
    match (&scraped["output"], scraped["markdown"].as_str()) {
        _ if json || !page.formats.is_empty() => print(&scraped),
        (Value::Null, Some(markdown)) => {
            print(markdown.replace(|sign: char| sign.is_control() && !matches!(sign, '\n' | '\t'), ""))
        }
        (output, _) => print(output),
    }
    tell_missing(&scraped);
    if !scraped["output"].is_null() && scraped["verified"] == false {
        tell("The output is not verified; --json shows why.");
    }
    let failure = scraped["status"].as_u64().filter(|status| *status >= 400);
    Ok(failure.inspect(|status| tell(&format!("The site answered {status}."))).is_none())
}

pub async fn crawl(arguments: Crawl) -> anyhow::Result<bool> {
    let (client, mut count) = (arguments.page.remote.client()?, 0);
    let started = client.post("/crawls", &arguments.page.with_schema(json!(arguments))?).await?;
    let show = |_: &str, page: Value| {
        count += 1;
        let error = page["error"]["message"].as_str().map(|why| format!(": {why}")).unwrap_or_default();
        tell(&format!("{count}. {}{error}", page["url"].as_str().unwrap_or_default()));
        tell_missing(&page);
        print(page.to_string());
        Ok(())
    };
    let id = started["id"].as_str().unwrap_or_default();
    let ended = follow_events(&client, &format!("/crawls/{id}"), show).await?;
    let (status, failed) = (ended["status"].as_str().unwrap_or_default(), &ended["pages_failed"]);
    let limit =
        ended["limited_by"].as_str().map(|limit| format!(" More pages lie past its {limit}.")).unwrap_or_default();
    tell(&format!("{id} {status}: {} pages, of which {failed} failed.{limit}", ended["pages_done"]));
    Ok(status == "succeeded" && *failed == 0)
}
